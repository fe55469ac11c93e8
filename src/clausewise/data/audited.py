"""The files that `audit`, `suggest` and `label` write: the user's columns and then ours, so that they read again."""

from collections.abc import Collection
from typing import Any

from clausewise.data.dataset import Dataset, Row
from clausewise.data.flat import unguarded
from clausewise.data.table import RawTable, Record, renamed
from clausewise.data.writer import with_results

FINDINGS = ("row", "suggested", "score", "suspect", "clause")
GUESSES = ("row", "guess", "confidence", "clause")
LABELLED = ("row", "labelled_how")
_PREDICTED = {"prediction", "confidence"}
_PLAIN_FORMATS = ("csv", "tsv", "excel", "json", "jsonl", "parquet", "folder", "fasttext", "rasa", "arff")


def with_findings(dataset: Dataset, found: list[dict[str, Any]], left_out: dict[int, Record]) -> list[Record]:
    """A row for each of `found`, whose `row` counts the dataset's texts from 1; then the rows `left_out`, by number.

    The findings of an earlier audit are replaced. The user's columns keep their names, so ours give way.
    """
    names = {name for record in (*dataset.records, *left_out.values()) for name in record}
    earlier = findings_among(names)
    prefix = _free_prefix(names - set(earlier), FINDINGS, "audit_")
    plain = dataset.format in _PLAIN_FORMATS and names >= {*dataset.text_columns, *dataset.label_columns}

    def row(record: Record, findings: dict[str, Any]) -> Record:
        own = _without(record, earlier)
        if not plain:  # An annotation tool's nested labels cannot be corrected in a sheet.
            own = _without(own, dataset.label_columns) | {"text": findings["text"], "label": findings["label"]}
        elif _is_named_elsewhere(record, dataset, findings.get("label")):
            own = own | {dataset.label_columns[0]: findings["label"]}
        return own | {prefix + name: findings.get(name) for name in FINDINGS}

    judged = [row(dataset.records[each["row"] - 1], each | {"row": dataset.rows[each["row"] - 1]}) for each in found]
    return judged + [row(record, {"row": number}) for number, record in left_out.items() if plain]


def with_guesses(rows: list[Row], found: list[dict[str, Any]], label_columns: list[str]) -> list[Record]:
    """A row to fill in for each of `found`, whose `row` counts `rows` from 1. Without a label column, one is added."""
    names = {name for row in rows for name in row.columns}
    earlier = findings_among(names)
    prefix = _free_prefix(names - set(earlier), GUESSES, "suggest_")
    result = []
    for each in found:
        row = rows[each["row"] - 1]
        own = _without(row.columns, earlier)
        own = (
            own | {name: own.get(name) for name in label_columns}
            if label_columns
            else with_results(own, {"label": None})
        )
        result.append(own | {prefix + name: row.number if name == "row" else each[name] for name in GUESSES})
    return result


def findings_among(columns: Collection[str]) -> list[str]:
    """The columns that one of these commands added; none if it is no file of theirs."""
    found: list[str] = []
    for names, mark in ((FINDINGS, "suspect"), (GUESSES, "guess"), (LABELLED, "labelled_how")):
        prefixes = [name.removesuffix(mark) for name in columns if str(name).endswith(mark)]
        if whole := [prefix for prefix in prefixes if all(prefix + name in columns for name in names)]:
            found += [max(whole, key=len) + name for name in names]
    return found


def recognise(table: RawTable, columns: Collection[str]) -> None:
    """In such a file, keep the findings from being taken as text or label.

    There, and in what `predict` and `explain` write, undo the guard on formulas.
    """
    findings = findings_among(columns)
    table.metadata = [*table.metadata, *findings]
    if table.format in ("csv", "tsv") and (findings or _PREDICTED.issubset(columns)):
        table.records = (
            record | {name: unguarded(value) for name, value in record.items()} for record in table.records
        )


def _without(record: Record, columns: list[str]) -> Record:
    return renamed(record, {name: name for name in record if name not in columns})


def _free_prefix(columns: set[str], names: tuple[str, ...], step: str) -> str:
    prefix, taken = "", {name.casefold() for name in columns}
    while any(prefix + name in taken for name in names):
        prefix += step
    return prefix


def _is_named_elsewhere(record: Record, dataset: Dataset, label: Any) -> bool:
    """Whether the label's cell holds a number, whose name a Parquet file keeps in its schema."""
    named = isinstance(label, str) or (isinstance(label, list) and any(isinstance(each, str) for each in label))
    value = record.get(dataset.label_columns[0])
    numbers = value if isinstance(value, list) else [value]
    return named and len(dataset.label_columns) == 1 and all(type(each) is int for each in numbers)
