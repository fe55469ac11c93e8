"""Files as their authors saved them, read without a flag."""

import pytest
from needs import shared

from clausewise.core.errors import InputError
from clausewise.data import read, stream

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
    assert labels.items() <= dataset.describe()["labels"].items()
    assert dataset.multi_label == name.startswith("goemotions")
    assert [row.text for row in stream(path) if row.text] == dataset.texts


def test_span_export_is_refused():
    with pytest.raises(InputError, match="spans inside the text"):
        read(shared("files-as-saved/doccano_spans_export.jsonl"))


TEAMS = {"quality": 11, "delivery": 10, "billing": 9}
# Rows, skipped rows (the unlabelled among them) and labels.
REPORTED = {
    "multihot_zero.csv": (70, 0, {"0": 23, "1": 24, "2": 30}),
    "one_column_a_label.csv": (24, 0, dict.fromkeys(TEAMS, 10)),
    "jira_labels.csv": (60, 0, {"billing": 23, "delivery": 24, "quality": 30}),
    "hf_minus1.parquet": (75, 15, {"billing": 29, "delivery": 23, "quality": 23}),
    "prodigy_reject.jsonl": (20, 10, {"delivery": 8, "billing": 6, "quality": 6}),
    "doccano_partly_labelled.jsonl": (10, 30, {"delivery": 4, "quality": 4, "billing": 3}),
    "label_studio_min.json": (12, 0, {f"shop > {team}": 4 for team in TEAMS}),
    "qualtrics.csv": (30, 0, TEAMS),
    "merged.xlsx": (30, 0, dict.fromkeys(TEAMS, 10)),
    "coarse_fine.label": (40, 0, {"ITEM:finish": 6, "PAY:amount": 3}),
    "openai_chat.jsonl": (30, 0, TEAMS),
    "rasa_nlu.yml": (30, 0, TEAMS),
    "tickets.arff": (30, 0, TEAMS),
    "stray_cell_D1048576.xlsx": (12, 0, {"positive": 6, "negative": 6}),
}


@pytest.mark.parametrize("name", REPORTED)
def test_reported_files(name):
    rows, skipped, labels = REPORTED[name]
    summary = read(shared(f"reported/{name}")).describe()
    assert (summary["rows"], len(summary["skipped"])) == (rows, skipped)
    assert summary["unlabelled"] == (0 if name.startswith("prodigy") else skipped)
    assert labels.items() <= summary["labels"].items()


def test_reported_file_without_a_label_is_refused():
    with pytest.raises(InputError, match="label="):
        read(shared("reported/jira_dates_3.csv"))
