"""Prodigy's exports, in which `answer` says whether the annotator accepted, rejected or ignored the row's label."""

from clausewise.core.values import is_blank, label_key
from clausewise.data.table import Notes, RawTable, Record

_REASONS = {"reject": "rejected label", "ignore": "ignored by the annotator"}
_ANSWERS = {"accept", *_REASONS}


def is_export(table: RawTable, records: list[Record]) -> bool:
    """Whether most answers are Prodigy's, beside a label or the accepted options."""
    known = [label_key(record["answer"]) in _ANSWERS for record in records if not is_blank(record.get("answer"))]
    return sum(known) > len(known) / 2 and not {"label", "accept"}.isdisjoint(table.columns)


def apply_answers(table: RawTable, records: list[Record], label_is_answer: bool, notes: Notes) -> None:
    """Mark the label column, and the rows to leave out. A rejected label does not say which one is right."""
    answers = ["" if is_blank(record.get("answer")) else label_key(record["answer"]) for record in records]
    asked = {label_key(record["label"]) for record in records if not is_blank(record.get("label"))}
    table.format, table.labels = "prodigy", ["accept" if "accept" in table.columns else "label"]
    if table.labels == ["label"] and len(asked) == 1 and "reject" in answers:
        notes.append(f"Every row asks about the label {asked.pop()!r}, so the answer is the label.")
        table.labels, label_is_answer = ["answer"], True
    table.metadata = [] if label_is_answer else ["answer"]
    kept = ("", "accept", "reject") if label_is_answer else ("", "accept")
    table.left_out = {
        row: _REASONS.get(answer, "unknown answer") for row, answer in enumerate(answers, 1) if answer not in kept
    }
