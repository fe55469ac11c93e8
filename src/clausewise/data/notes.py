"""What a user is told on reading a file: its columns, its skipped rows, and labels that will harm training."""

from clausewise.core.messages import argument, counted, listed
from clausewise.core.ratings import read_rating
from clausewise.core.result import Sentence
from clausewise.core.values import Cells
from clausewise.core.wording import some_rows
from clausewise.data.dataset import Dataset
from clausewise.data.duplicates import find_duplicates
from clausewise.data.skipped import UNLABELLED, rows_by_reason


def what_was_read(dataset: Dataset) -> list[Sentence]:
    """For each file, its columns and what was guessed and skipped. Then what joining the files showed."""
    if dataset.files:
        own = [sentence for file in dataset.files for sentence in what_was_read(file)]
        return [*own, *(Sentence(note, "warning") for note in dataset.notes)]
    count = counted(len(dataset) or len(dataset.unlabelled), "row")
    labels = f"the labels in {dataset.label_column}" if dataset else "there are no labels"
    columns = " + ".join(dataset.text_columns)
    read = f"Read {count} of {dataset.name}. The texts are in the column {columns}, and {labels}."
    sentences = [*map(Sentence, [read, *dataset.notes])]
    for reason, rows in rows_by_reason(dataset.skipped).items():
        if dataset or reason != UNLABELLED:
            what = f"Kept apart as unlabelled ({len(rows):,})" if reason == UNLABELLED else f"Skipped ({reason})"
            more = "; `inspect --json` lists all" if len(rows) > 10 else ""
            sentences.append(Sentence(f"{what}: {some_rows(rows)}{more}.", "warning"))
    return sentences


def warnings_about(dataset: Dataset) -> list[str]:
    """Notes on what will make training or its scores less sound."""
    notes = []
    counts = dataset.label_counts()
    decimals = [rating for rating in map(read_rating, counts) if rating and rating.value % 1]
    alone = [] if len(decimals) > max(10, len(counts) / 2) else [label for label, count in counts.items() if count == 1]
    cells = len(first) if isinstance(first := dataset.labels[0], Cells) else 1
    if len(alone) > max(10, cells * len(dataset) / 2):
        notes.append(f"Most labels occur once. If {dataset.label_column!r} holds no classes, give {argument('label')}.")
    elif alone:
        notes.append(f"Only one row is labelled {listed(alone)}: too few to learn or to test.")
    if dataset.multi_label:
        notes += _about_lists(dataset)
    if conflicts := find_duplicates(dataset.texts, dataset.labels, dataset.rows).conflicting:
        count = "One text occurs" if len(conflicts) == 1 else f"{len(conflicts):,} texts occur"
        where = "in" if len(conflicts) == 1 else "the first in"
        notes.append(f"{count} more than once with conflicting labels, {where} rows {listed(conflicts[0].rows)}.")
    return notes


def _about_lists(dataset: Dataset) -> list[str]:
    notes, one_column = [], len(dataset.label_columns) == 1 and dataset.format in ("csv", "tsv", "excel")
    if one_column and dataset.unlabelled and all(dataset.labels):
        notes.append("A blank label cell is unlabelled. To say that no label applies, write [] in it.")
    several = [row for row, labels in zip(dataset.rows, dataset.labels, strict=True) if len(labels) > 1]
    if 0 < len(several) <= len(dataset) / 50:
        notes.append(
            f"Few rows have several labels ({listed(several)}), but they make the whole task multi-label, with a "
            "yes-or-no decision for each label. If they are mistakes, give each of these rows one label."
        )
    return notes
