"""Other tools' exports, from model-written rows."""

import csv
import io
import json
from types import SimpleNamespace

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clausewise.core.errors import InputError
from clausewise.data import read, stream


def pairs(dataset):
    return list(zip(dataset.texts, dataset.labels, strict=True))


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def class_labels(path, labels, feature):
    metadata = {"huggingface": json.dumps({"info": {"features": {"text": {"_type": "Value"}, "label": feature}}})}
    table = pa.table({"text": [f"Text {n}" for n in range(len(labels))], "label": labels}, metadata=metadata)
    pq.write_table(table, path)
    return table


NAMES = {"names": ["no", "yes"], "_type": "ClassLabel"}


def test_class_label_gives_names_and_minus_one_is_unlabelled(tmp_path):
    table = class_labels(tmp_path / "a.parquet", [1, -1, 0], NAMES)

    class InMemory(list):
        features = {"label": SimpleNamespace(names=["no", "yes"])}  # noqa: RUF012

    for source in [tmp_path / "a.parquet", table, InMemory(table.to_pylist())]:
        assert (read(source).labels, read(source).unlabelled) == (["yes", "no"], ["Text 1"])
    assert [row.columns["label"] for row in stream(tmp_path / "a.parquet")] == [1, -1, 0]


@pytest.mark.parametrize("feature", [[NAMES], {"feature": NAMES, "_type": "List"}])
def test_lists_of_class_labels_are_not_vectors(tmp_path, feature):
    assert read(class_labels(tmp_path / "a.parquet", [[0, 1], [1, 0]], feature)).labels == [
        ["no", "yes"],
        ["yes", "no"],
    ]


def test_a_test_split_without_labels_is_refused(tmp_path):
    class_labels(tmp_path / "a.parquet", [-1, -1], NAMES)
    with pytest.raises(InputError, match="all 2 texts are unlabelled"):
        read(tmp_path / "a.parquet")


def prodigy(save, *rows):
    return save(json_lines({"text": f"Text {n}", "_input_hash": n, **row} for n, row in enumerate(rows)), "a.jsonl")


def test_prodigy_trains_only_on_accepted_labels(save):
    answers = [("a", "accept"), ("a", "reject"), ("b", "accept"), ("b", "ignore")]
    path = prodigy(save, *({"label": label, "answer": answer} for label, answer in answers))
    dataset = read(path)
    assert (pairs(dataset), dataset.unlabelled) == ([("Text 0", "a"), ("Text 2", "b")], [])
    assert [item.reason for item in dataset.skipped] == ["rejected label", "ignored by the annotator"]
    assert read(path, label="answer").labels == ["accept", "reject", "accept"]
    assert len(list(stream(path))) == 4


def test_prodigy_with_one_odd_answer_still_skips_the_rejected(save):
    answers = [("a", "accept"), ("b", "reject"), ("b", "maybe")]
    dataset = read(prodigy(save, *({"label": label, "answer": answer} for label, answer in answers)))
    assert [item.reason for item in dataset.skipped] == ["rejected label", "unknown answer"]


def test_prodigy_with_one_label_or_with_options(save):
    path = prodigy(save, *({"label": "RUDE", "answer": answer} for answer in ["accept", "ignore", "reject"]))
    assert read(path).labels == ["accept", "reject"]
    chosen = [(["a", "b"], "accept"), (["a"], "reject"), (["b"], "accept")]
    path = prodigy(save, *({"options": [{"id": "a"}], "accept": names, "answer": answer} for names, answer in chosen))
    assert read(path).labels == [["a", "b"], ["b"]]


def test_doccano_rows_not_yet_seen(save):
    labels = [["a"], [], ["a", "b"], [], ["b"]]
    rows = [{"id": n, "text": f"Text {n}", "label": label, "Comments": []} for n, label in enumerate(labels)]
    path = save(json_lines(rows), "a.jsonl")
    assert (read(path).labels, read(path).unlabelled) == ([["a"], ["a", "b"], ["b"]], ["Text 1", "Text 3"])
    assert read(path, missing_label="none").labels == labels


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        (lambda label: [{"taxonomy": [["Shop", label]]}], lambda label: f"Shop > {label}"),
        (lambda label: [{"rating": len(label)}], len),
        (lambda label: [{"taxonomy": [[label], ["all"]]}], lambda label: ["all", label]),
    ],
)
def test_label_studio_short_forms(save, reviews, answer, label):
    rows = [
        {"text": text, "id": n, "q": answer(name), "annotator": 1, "annotation_id": n}
        for n, (text, name) in enumerate(reviews)
    ]
    table = [list(rows[0]), *((row | {"q": json.dumps(row["q"])}).values() for row in rows)]
    for path in [save(json.dumps(rows), "a.json"), save(as_csv(table))]:
        assert pairs(read(path)) == [(text, label(name)) for text, name in reviews]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_qualtrics(save, tmp_path, reviews, kind):
    names = ["StartDate", "Status", "Finished", "ResponseId", "DistributionChannel", "Q1", "Q2"]
    questions = ["Start Date", "Response Type", "Finished", "Response ID", "Channel", "How was it?", "In a word?"]
    rows = [
        ["2024-05-01 09:00:00", n % 2, int(n > 2), f"R_{n}x", ["email", "qr"][n % 2], *pair]
        for n, pair in enumerate(reviews)
    ]
    path = save(
        as_csv([names, questions, [json.dumps({"ImportId": name}) for name in names], *rows]), encoding="utf-8-sig"
    )
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in [names, questions, *rows]:
            book.active.append(row)
        book.save(path := tmp_path / "a.xlsx")
    assert pairs(read(path)) == pairs(read(path, text="Q1", label="Q2")) == reviews
    assert [row.text for row in stream(path)] == [text for text, _ in reviews]


@pytest.mark.parametrize(
    "row",
    [
        lambda text, label: {
            "messages": [
                {"role": "system", "content": "Judge it."},
                {"role": "user", "content": "An example"},
                {"role": "assistant", "content": "other"},
                {"role": "user", "content": [{"type": "text", "text": text}]},
                {"role": "assistant", "content": label},
            ]
        },
        lambda text, label: {"conversations": [{"from": "human", "value": text}, {"from": "gpt", "value": label}]},
        lambda text, label: {"prompt": text, "completion": f" {label}"},
    ],
)
def test_chat_rows(save, reviews, row):
    path = save(json_lines(row(*pair) for pair in reviews), "a.jsonl")
    assert pairs(read(path)) == reviews
    assert [row.text for row in stream(path)] == [text for text, _ in reviews]


def test_rasa(save):
    content = """version: "3.1"
nlu:
- intent: no
  examples: |
    - not to [Oslo](city), thanks
    - never [two]{"entity": "count"} of them
- synonym: Oslo
  examples: |
    - Christiania
- intent: greet
  examples:
  - text: |
      good morning
    metadata: {mood: calm}
"""
    expected = [("not to Oslo, thanks", "no"), ("never two of them", "no"), ("good morning", "greet")]
    assert pairs(read(save(content, "nlu.yml"))) == pairs(read(save(content, "nlu"))) == expected
    for other in ["intents: [greet]", "nlu: [}"]:
        with pytest.raises(InputError, match="YAML"):
            read(save(other, "domain.yml"))


def test_arff(save):
    top = "% Reviews\n@RELATION r\n@attribute 'the words' string\n@attribute @@class@@ {good,'not good'}\n@DATA\n"
    dataset = read(
        save(top + "'It\\'s fine,\\nreally',good\n% a remark\n\"Broke\", 'not good'\n'Unsure',?\n", "a.arff")
    )
    assert (pairs(dataset), dataset.unlabelled) == ([("It's fine,\nreally", "good"), ("Broke", "not good")], ["Unsure"])
    for row, cause in [("{0 a, 1 good}", "sparse ARFF"), ("a,b,good", "row 1 has 3 values")]:
        with pytest.raises(InputError, match=cause):
            read(save(top + row, "a.arff"))


@pytest.mark.parametrize("case", [str, str.lower])
def test_coarse_and_fine_labels(save, reviews, case):
    rows = [(case(text), {"good": "UP:liked", "bad": "DOWN:broke"}[label]) for text, label in reviews]
    assert pairs(read(save("".join(f"{label} {text}\n" for text, label in rows), "a.label"))) == rows


def test_a_colon_before_the_text_is_still_a_separator(save, reviews):
    rows = [(f"{['the', 'a'][n // 6]} thing {n} is here", label) for n, (_, label) in enumerate(reviews)]
    assert pairs(read(save("".join(f"{label}:{text}\n" for text, label in rows), "a.txt"))) == rows
