"""`read`: all the rows of a source, with their labels."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.core.values import Cells, ColumnLabels, is_blank, label_key
from clausewise.data.annotations import labels_of_spans, rationale_columns
from clausewise.data.columns import Chooser, cell, row_text_of
from clausewise.data.dataset import ColumnTexts, Dataset, Row, marks_in
from clausewise.data.exports import prodigy
from clausewise.data.label_choice import WITHOUT_LABELS, choose_labels, labels_among, labels_if_any
from clausewise.data.labels import merge_spellings, typed
from clausewise.data.notes import warnings_about
from clausewise.data.offsets import counts_utf16
from clausewise.data.opening import name_of, open_source
from clausewise.data.questions import follow_model, merge_cells, read_cells
from clausewise.data.row_labels import read_labels
from clausewise.data.skipped import UNLABELLED, Skipped
from clausewise.data.table import Notes, ReadOptions, Record, column_names
from clausewise.data.text_choice import choose_texts

_UNTYPED = ("csv", "tsv", "delimited")


def read(
    source: Any,
    *,
    text: str | int | Sequence[str | int] | None = None,
    label: str | int | Sequence[str | int] | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    label_separator: str | None = None,
    tags: Sequence[Any] | None = None,
    missing_label: Any = None,
    classes: Iterable[Any] | None = None,
    rationales: str | None = None,
    updating: bool = False,
    trained_on: Sequence[str] | None = None,
    features: str | int | Sequence[str | int] | None = None,
    questions: bool | Sequence[str] | None = None,
    sentiment: bool = False,
    trained_label: str | None = None,
) -> Dataset:
    """Read labelled texts. An ordinary file needs no keyword; what was guessed is in the result's `notes`.

    Parameters
    ----------
    source : path, list of paths or table
        A file, a folder with a subfolder per class, "-" for standard input, a pandas or Polars frame, an Arrow
        table, a Hugging Face dataset or a list of dicts. Several files are each read by the same keywords, and joined.
    text : str, int or a list of them, optional
        The text column, by name or by number from 1. Several are joined by line breaks.
    label : str, int or a list of them, optional
        The label column, likewise. "none" reads no labels. Several columns are one list of labels if they share
        their values, or say yes or no to the labels that they are named for. Otherwise each is a question, and a
        row's label is a list of its cells.
    encoding : str, optional
        The file's encoding, such as "cp1252".
    separator : str, optional
        What stands between cells: any characters, "tab", "space", or "none" for one text per line.
    header : bool, optional
        Whether a row names the columns.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1, or one of several lists in a JSON file.
    label_separator : str, optional
        What stands between several labels in one cell; "none" keeps each cell whole.
    tags : list, optional
        Known labels of a multi-label model. If given, every row's label is a list, even with one item.
    missing_label : str or int, optional
        The label that marks an unlabelled row, such as -1, "?" or "[]". With "none", -1 is a class, and an empty list
        means that no label applies. By default the file's other labels decide, and a note says how.
    classes : list, optional
        The names of the classes. If given, the source needs no labels, and without `label` only a column that holds
        these names is read as labels.
    rationales : str, optional
        The column of marked evidence, or "none". By default it is the column named "rationales".
    updating : bool, default=False
        Whether several files are for updating a model. Then a later file that relabels a text, or that has only new
        classes, gets no note.
    trained_on : list of str, optional
        A model's `text_columns_`. Without `text`, these columns are the text. A source that lacks them is refused,
        unless the model had one column and only one of the source's could be the text.
    features : str, int or a list of them, optional
        Other columns for a model to read beside the text. Each of the result's `texts` carries its cells in them.
    questions : bool or list of str, optional
        True makes each label column a question, whatever its values. A model's label columns do the same, and are
        read unless `label` names others.
    sentiment : bool, default=False
        Read for an opinion model. The source then needs no labels, and each row's label is its list of opinions.
    trained_label : str, optional
        The one label column that a model trained on. Without `label`, it is the label if the source has any in it.

    Returns
    -------
    Dataset

    Raises
    ------
    InputError
        If the source cannot be read, is ambiguous, or has no labelled row and no `classes` are given.

    Examples
    --------
    >>> data = read([{"review": "It came late.", "topic": "delivery"}, {"review": "It broke.", "topic": "quality"}])
    >>> data.texts, data.labels
    (['It came late.', 'It broke.'], ['delivery', 'quality'])
    """
    options = ReadOptions(
        text,
        label,
        encoding,
        separator,
        header,
        sheet,
        label_separator,
        missing_label,
        trained_on,
        features,
        questions,
        sentiment,
        trained_label,
    )
    classes = None if classes is None else [*classes]
    files = []
    for each in _sources(source):
        if options.unlabelled and classes is None and not sentiment:
            raise InputError(
                f"{argument('label', 'none')} reads no labels from {name_of(each)}, and they are needed here. "
                f"Leave it out, or name the label column. {WITHOUT_LABELS.format(argument('classes'))}"
            )
        dataset, _ = _read(each, options, tags, classes)
        if not (dataset.rows or (options.may_lack_labels and dataset.unlabelled)):
            raise _nothing_to_learn(dataset)
        files.append(dataset)
    if rationales is not None:
        _choose_rationales(files, rationales)
    for file in files:
        if counts_utf16(file.texts, marks_in(file, file.rationale_columns)):
            file.notes.append("The marks' offsets count an emoji as two characters, and were converted.")
    if len(files) == 1:
        dataset = files[0]
    else:
        from clausewise.data.several import joined  # NumPy would slow `--help`.

        dataset = joined(files, updating=updating)
    if sentiment:
        from clausewise.data.opinions import labelled_opinions

        dataset.labels, dataset.multi_label = labelled_opinions(dataset), True
    return dataset


def _sources(source: Any) -> Sequence[Any]:
    """The files in a list of paths. Anything else is one source."""
    if not (isinstance(source, list | tuple) and source and all(isinstance(at, str | os.PathLike) for at in source)):
        return [source]
    if twice := [path for path, times in Counter(map(os.path.realpath, source)).items() if times > 1]:
        raise InputError(f"The data names one file twice: {Path(twice[0]).name}. Give each once.")
    return source


def _choose_rationales(files: list[Dataset], wanted: str) -> None:
    for file in files:
        file.rationale_columns = [name for name in column_names(file.records) if label_key(name) == label_key(wanted)]
    if wanted.lower() != "none" and not any(file.rationale_columns for file in files):
        raise InputError(f"The data has no column {wanted!r}. Give {argument('rationales')} a column's name, or none.")


def read_every_row(
    source: Any, most: int = sys.maxsize - 1, tags: Any = None, classes: Any = None, **keywords: Any
) -> tuple[Dataset, list[Row]]:
    """Where labels are welcome but not needed: the labelled rows, of which there may be none, and all rows."""
    dataset, rows = _read(source, ReadOptions(**keywords), tags, classes, most)
    if not (dataset.rows or dataset.unlabelled):
        raise _no_text(dataset)
    return dataset, [*rows]


def _read(
    source: Any, options: ReadOptions, tags: Any, classes: Any, most: int | None = None
) -> tuple[Dataset, Iterator[Row]]:
    """With `most`, there may be no more rows than that, and they need no labels."""
    options.may_lack_labels = bool(most) or classes is not None or options.sentiment
    name, notes = name_of(source), Notes()
    with ExitStack() as resources:
        table = open_source(source, options, notes, resources)
        records = list(islice(table.records, most and most + 1))
    if not records:
        raise InputError(f"{name} has no rows. It needs a text{'' if most else ' and a label'} in each row.")
    if most and len(records) > most:
        raise InputError(f"{name} has more than {most:,} rows. Label a sample, and let the model predict the rest.")
    if prodigy.is_export(table, records):
        prodigy.apply_answers(table, records, options.labels == ["answer"], notes)
    chooser = Chooser(name, table, records, options, notes)
    follow_model(chooser)
    features, text_columns = chooser.features(), choose_texts(chooser)
    texts = [row_text_of(record, text_columns, features, name, row) for row, record in enumerate(records, 1)]
    label_columns = _label_columns(chooser, records, text_columns, classes, needed=not most)
    named = None
    if len(label_columns) == 1:
        cells = [cell(record, label_columns[0]) for record in records]
        named = labels_of_spans(cells, label_columns[0], bool(options.labels), notes)
    topics = _topics(records, label_columns, texts, name) if options.sentiment else None
    labelled = [{label_columns[0]: names} for names in named] if named else records
    in_cells: Any = not topics and read_cells(chooser, records, label_columns, tags)
    if topics or in_cells:
        labels, multi_label = topics or in_cells, bool(topics)
    else:
        labels, multi_label = read_labels(chooser, labelled, label_columns, tags)
    free = [column for column in chooser.columns if column not in (*text_columns, *label_columns, *features)]

    dataset = Dataset(name, [], [], [], [], [], text_columns, " + ".join(label_columns), table.encoding, table.format)
    dataset.texts = ColumnTexts([], text_columns if table.named else [])
    dataset.multi_label, dataset.label_columns = multi_label, label_columns
    dataset.rationale_columns = label_columns if named else rationale_columns(records, free, notes)
    for row, (record, row_text, row_labels) in enumerate(zip(records, texts, labels, strict=True), 1):
        if is_blank(row_text):
            dataset.skipped.append(Skipped(row, "empty row" if all(map(is_blank, record.values())) else "blank text"))
        elif row in table.left_out:
            dataset.skipped.append(Skipped(row, table.left_out[row]))
        elif row_labels is None:
            dataset.skipped.append(Skipped(row, UNLABELLED))
            dataset.unlabelled.append(row_text)
        else:
            dataset.texts.append(row_text)
            dataset.labels.append(row_labels)
            dataset.rows.append(row)
            dataset.records.append(record)
    if in_cells:
        dataset.label_columns = next(filter(None, in_cells), Cells([], label_columns)).columns
        dataset.label_column = " + ".join(dataset.label_columns)
        dataset.labels = merge_cells(dataset.labels, notes, untyped=table.format in _UNTYPED)
    else:
        merged = merge_spellings(dataset.labels, notes)
        merged = typed(merged) if table.format in _UNTYPED else merged
        column = dataset.label_column if table.named and len(label_columns) == 1 else ""
        dataset.labels = ColumnLabels((row if multi_label else row[0] for row in merged), column)
    dataset.notes = [*notes, *(warnings_about(dataset) if dataset else ())]
    return dataset, map(Row, count(1), texts, records)


def _label_columns(
    chooser: Chooser, records: list[Record], texts: list[str], classes: Any, *, needed: bool
) -> list[str]:
    if chooser.options.unlabelled:
        return []
    if chooser.options.sentiment:
        from clausewise.data.opinions import topic_columns  # NumPy would slow `--help`.

        return topic_columns(chooser, records, texts, classes)
    if classes is not None:
        return labels_among(chooser, [*classes], texts)
    return choose_labels(chooser, texts) if needed else labels_if_any(chooser, texts)


def _topics(records: list[Record], columns: list[str], texts: list[str], name: str) -> list[Any] | None:
    from clausewise.data.opinions import topics_in

    return topics_in(records, columns[0], texts, name) if columns else None


def _no_text(dataset: Dataset) -> InputError:
    column = dataset.text_columns[0]
    return InputError(f"{dataset.name}: no row has a text in {column!r}. Choose with {argument('text')}.")


def _nothing_to_learn(dataset: Dataset) -> InputError:
    if not dataset.label_columns:
        return _no_text(dataset)
    cure = next((note for note in dataset.notes if "unlabelled" in note), None)
    return InputError(
        f"{dataset.name}: no row has both a text in {dataset.text_columns[0]!r} and a label in {dataset.label_column!r}"
        + (f"; all {len(dataset.unlabelled):,} texts are unlabelled. " if dataset.unlabelled else ". ")
        + (cure or f"Fill them in, or choose other columns with {argument('text')} and {argument('label')}.")
        + (f" {WITHOUT_LABELS.format(argument('classes'))}" if dataset.unlabelled else "")
    )
