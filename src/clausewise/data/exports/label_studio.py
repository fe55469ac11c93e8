"""Label Studio's exports.

The full JSON has a task per row, with its text under `data` and its labels under `annotations`. JSON-MIN and CSV are
plain tables, but for the answers in their cells.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from clausewise.data.table import Notes, RawTable, Record, column_names


def is_export(tasks: list[Record]) -> bool:
    """Whether these objects are tasks."""
    marks = ("annotations", "completions", "predictions")
    return (
        bool(tasks)
        and all(isinstance(task.get("data"), dict) for task in tasks)
        and any(mark in task for task in tasks for mark in marks)
    )


def read_tasks(sample: list[Record], tasks: Iterator[Record], notes: Notes) -> RawTable:
    """Each task's own data, and a column per question that was put to the annotators."""
    answers = [answer for task in sample for answer in map(_answers, _annotations(task))]
    questions = column_names(answers)
    columns = column_names(task["data"] for task in sample)
    table = RawTable("label-studio", [*columns, *(name for name in questions if name not in columns)], iter(()))
    table.records = _records(tasks, table.labels, notes)
    return table


def _records(tasks: Iterator[Record], questions: list[str], notes: Notes) -> Iterator[Record]:
    for number, task in enumerate(tasks, 1):
        record = dict(task["data"]) if isinstance(task.get("data"), dict) else {}
        if "id" in task:
            record.setdefault("id", task["id"])
        annotations = _annotations(task)
        answers = [_answers(item) for item in [item for item in annotations if item.get("ground_truth")] or annotations]
        for question in column_names(answers):
            if question not in questions:
                questions.append(question)
        for question in questions:
            if question in record:  # a label that was imported with the text, and then reviewed
                record[f"input_{question}"] = record[question]
            given = [answer[question] for answer in answers if question in answer]
            record[question] = None if any(map(_is_spans, given)) else _majority(given, number, notes)
        yield record | _agreed_spans(answers, record)


def _is_spans(answer: Any) -> bool:
    return isinstance(answer, list) and any(isinstance(item, dict) for item in answer)


def _agreed_spans(answers: list[Record], record: Record) -> Record:
    """Two people seldom mark the same words, so spans get no vote. Those count whose annotator was not outvoted."""
    spans: Record = {question: [] for answer in answers for question, value in answer.items() if _is_spans(value)}
    for answer in answers:
        if all(record[question] == value for question, value in answer.items() if question not in spans):
            for question in spans:
                spans[question] += answer[question] if _is_spans(answer.get(question)) else []
    return spans


def _objects(items: Any) -> list[Record]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _annotations(task: Record) -> list[Record]:
    annotations = _objects(task.get("annotations") or task.get("completions"))
    return [item for item in annotations if not item.get("was_cancelled") and not item.get("skipped")]


def _answers(annotation: Record) -> Record:
    """Question → answer. Marked spans are passed on as they are."""
    answers: Record = {}
    spans: dict[str, list[Any]] = {}
    for result in _objects(annotation.get("result")):
        value, question = result.get("value"), str(result.get("from_name", "label"))
        if not isinstance(value, dict):
            continue
        if "start" in value:
            spans.setdefault(question, []).append(value)
        elif (names := labels_in(value)) is not None:
            answers[question] = names[0] if len(names) == 1 else names
    return spans | answers


def labels_in(answer: Record) -> list[Any] | None:
    """The labels of a choice, a taxonomy or a rating; None for any other object."""
    if isinstance(choices := answer.get("choices", answer.get("taxonomy")), list):
        return sorted(" > ".join(map(str, choice)) if isinstance(choice, list) else str(choice) for choice in choices)
    return [answer["rating"]] if "rating" in answer else None


def _majority(answers: list[Any], number: int, notes: Notes) -> Any:
    votes = Counter(map(repr, answers)).most_common(2)
    if len(votes) < 2:
        return next(iter(answers), None)
    if votes[0][1] == votes[1][1]:
        notes.tally("The annotators are evenly split, so there is no label", number)
        return None
    notes.tally("The annotators disagree, and the majority's label was taken", number)
    return next(answer for answer in answers if repr(answer) == votes[0][0])
