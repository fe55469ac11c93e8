"""The training rows without the phrases that the user ignores, so that splits, vocabulary and mixes never see those."""

from dataclasses import replace

import numpy as np

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.values import in_place_of, is_blank
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.task.spans import Mark, label_of
from clausewise.text import Span
from clausewise.text.phrases import Ignored


def for_training(ignored: Ignored, task: Task, rows: Examples, reporter: Reporter) -> Examples:
    """`without`, and what that did."""
    if not ignored:
        return rows
    left, name = without(ignored, rows), argument_name("ignore")
    if absent := [phrase for phrase in ignored.phrases if not any(map(Ignored((phrase,)).find, rows.texts))]:
        reporter.warn(f"No training text holds {listed(absent)}, which {name} names. Check its spelling.")
    unchanged = set(left.texts)
    if changed := sum(text not in unchanged for text in rows.texts):
        emptied = len(rows) - len(left)
        skipped = f" Rows that hold nothing else are skipped ({emptied:,})." if emptied else ""
        reporter.note(f"Ignored text is removed from {counted(changed, 'row')}, and from every later text.{skipped}")
    if len(lost := np.flatnonzero((task.counts(rows.labels) > 0) & (task.counts(left.labels) == 0))):
        raise InputError(f"{name} leaves no text of {listed([task.classes[number] for number in lost])}. Ignore less.")
    return left


def without(ignored: Ignored, rows: Examples) -> Examples:
    """Marks move with their words. A row that holds nothing else is left out."""
    if not ignored:
        return rows
    texts = [in_place_of(text, ignored.remove(text)) for text in rows.texts]
    spans = [marks and _moved(ignored, text, marks) for text, marks in zip(rows.texts, rows.spans, strict=True)]
    return replace(rows, texts=texts, spans=spans).take([row for row, text in enumerate(texts) if not is_blank(text)])


def _moved(ignored: Ignored, text: str, marks: list[Span]) -> list[Span]:
    edges = ignored.moved(text, [edge for mark in marks for edge in mark])
    moved = zip(marks, edges[::2], edges[1::2], strict=True)
    return [Mark((start, end), label_of(mark)) for mark, start, end in moved if start < end]
