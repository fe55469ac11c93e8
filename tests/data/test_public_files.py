"""Files as their authors saved them, read without a flag."""

import pytest
from needs import shared

from clausewise.data import describe, read, stream
from clausewise.errors import InputError

COUNTS = {
    "kaggle_spam.csv": (5572, {"ham": 4825, "spam": 747}),
    "SMSSpamCollection": (5574, {"ham": 4827, "spam": 747}),
    "ag_news_test.csv": (4000, {"1": 1035, "2": 1014, "3": 948, "4": 1003}),
    "sst_dev_fasttext.txt": (1101, {"1": 139, "2": 289, "3": 229, "4": 279, "5": 165}),
    "10kgnad_test.csv": (400, {"Web": 67, "International": 61, "Panorama": 60, "Wirtschaft": 54, "Kultur": 27}),
    "imdb_labelled.txt": (1000, {"0": 500, "1": 500}),
    "Sentences_AllAgree.txt": (2264, {"neutral": 1391, "positive": 570, "negative": 303}),
    "spam.xlsx": (5572, {"ham": 4825, "spam": 747}),
    # One more row is labelled Olumlu, but its text is empty.
    "magaza_yorumlari_utf16.csv": (3000, {"Olumsuz": 1148, "Olumlu": 1097, "Tarafsız": 754}),
    "goemotions_dev.tsv": (5426, {"27": 1766, "0": 488, "4": 397}),
    "label_studio_export.json": (60, {"Negative": 25, "Positive": 19, "Neutral": 16}),
    "hotel_gbk": (199, {"neg": 99, "pos": 100}),
}


@pytest.mark.parametrize("name", COUNTS)
def test_counts(name):
    rows, labels = COUNTS[name]
    path = shared(f"files-as-saved/{name}")
    dataset = read(path)
    assert len(dataset) + len(dataset.skipped) == rows
    assert len(dataset.skipped) == name.startswith("magaza")
    assert labels.items() <= describe(dataset)["labels"].items()
    assert dataset.multi_label == name.startswith("goemotions")
    assert [row.text for row in stream(path) if row.text] == dataset.texts


def test_span_export_is_refused():
    with pytest.raises(InputError, match="spans inside the text"):
        read(shared("files-as-saved/doccano_spans_export.jsonl"))
