"""The file that `audit -o` writes keeps the user's columns, and is read again as the input was."""

import csv

import pytest
import tiny

from clausewise import data
from clausewise.data.audited import with_findings

TEXTS, LABELS = tiny.reviews(24)


def audited(source, target):
    """Write what an audit would, with the rows in reverse."""
    dataset = data.read(source)
    rows = list(enumerate(zip(dataset.texts, dataset.labels, strict=True), 1))[::-1]
    found = [
        {"row": row, "text": text, "label": label, "suggested": dataset.labels[-1], "score": row / 100}
        | {"suspect": row % 2 == 0, "clause": f"{text} and a little more"}
        for row, (text, label) in rows
    ]
    data.write_rows(with_findings(dataset, found, {}), target)
    return dataset, data.read(target)


def test_the_command_keeps_columns_ids_and_unlabelled_rows(cli, tmp_path):
    rows = [
        {"Ticket": f"{row:04}", "Sentiment": label, "Review": text, "Date": "2024-05-01"}
        for row, (text, label) in enumerate(zip(TEXTS, ["", *LABELS[1:]], strict=True), 1)
    ]
    data.write_rows(rows, tmp_path / "in.csv")
    code, _, _ = cli(
        "audit", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--backbone", "sanet:hidden=8,batch_size=64"
    )
    written = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert code == 0 and list(written[0]) == [*rows[0], "row", "suggested", "score", "suspect", "clause"]
    assert all({name: row[name] for name in rows[0]} == rows[int(row["row"]) - 1] for row in written)
    scores = [float(row["score"]) for row in written[:-1]]
    assert (len(written), written[-1]["Ticket"], scores) == (24, "0001", sorted(scores, reverse=True))
    written[0]["Sentiment"] = "mixed"
    data.write_rows(written, tmp_path / "mended.csv")
    again = data.read(tmp_path / "mended.csv")
    assert (again.text_columns, again.label_columns, again.labels[0]) == (["Review"], ["Sentiment"], "mixed")


TABLES = {
    "unknown names": [{"foo": text, "bar": label} for text, label in zip(TEXTS, LABELS, strict=True)],
    "a label named score": [{"Review": text, "Score": row % 5 + 1, "row": row} for row, text in enumerate(TEXTS)],
    "formulas": [{"text": f"-{text}", "label": "+-"[row % 2]} for row, text in enumerate(TEXTS)],
    "indicators": [{"text": text, "food": row % 2, "price": row % 3 // 2} for row, text in enumerate(TEXTS)],
    "lists": [{"text": text, "tags": [["a"], ["a", "b"]][row % 2]} for row, text in enumerate(TEXTS)],
    "two texts": [
        {"title": f"Visit number {n} here", "body": text, "topic": LABELS[n]} for n, text in enumerate(TEXTS)
    ],
    "label studio": [
        {"id": row, "data": {"text": text}, "annotations": [{"result": [answer]}]}
        for row, text in enumerate(TEXTS)
        for answer in [{"from_name": "mood", "type": "choices", "value": {"choices": [LABELS[row]]}}]
    ],
}


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("table", TABLES)
def test_the_file_is_read_as_the_input_was_and_audited_again(table, extension, tmp_path):
    data.write_rows(TABLES[table], tmp_path / "in.json")
    given, once = audited(tmp_path / "in.json", tmp_path / f"once.{extension}")
    assert (once.texts[::-1], [*map(str, once.labels[::-1])]) == (given.texts, [*map(str, given.labels)])
    _, twice = audited(tmp_path / f"once.{extension}", tmp_path / f"twice.{extension}")
    assert (twice.texts, list(twice.records[0])) == (given.texts, list(once.records[0]))
