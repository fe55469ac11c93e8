"""`stream`: rows to predict, one at a time."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from clausewise.data.columns import Chooser, row_text_of
from clausewise.data.dataset import Row, RowStream
from clausewise.data.opening import name_of, open_source
from clausewise.data.table import Notes, ReadOptions, Record, characters, peek
from clausewise.data.table_folders import stream_tables, tables_in
from clausewise.data.text_choice import choose_texts


def stream(source: Any, **keywords: Any) -> RowStream:
    """Read rows one at a time, blank ones too, so that a large file need not fit in memory. It needs no labels.

    Parameters
    ----------
    source : path or table
        One file, folder or table, as for `read`; or a folder of tables, which are read one after another.
    **keywords
        `text`, `encoding`, `separator`, `header`, `sheet`, `trained_on` and `features`, as for `read`. `label`
        only keeps that column from being taken as the text.

    Returns
    -------
    RowStream
        An iterator of rows, each with its `number` from 1, its `text` and its `columns`. The file is closed after
        the last row, or at the end of a `with` block.

    Examples
    --------
    >>> [(row.number, row.text) for row in stream([{"review": "It came late."}, {"review": "It broke."}])]
    [(1, 'It came late.'), (2, 'It broke.')]
    """
    options = ReadOptions(**keywords, needs_labels=False)
    name, notes = name_of(source), Notes()
    if tables := tables_in(source, notes):
        return stream_tables(name, tables, notes, lambda file: stream(file, **keywords))
    with ExitStack() as resources:
        table = open_source(source, options, notes, resources)
        sample, records = peek(table.records, lambda record: characters(record.values()))
        chooser, told = Chooser(name, table, sample, options, notes), len(notes)
        columns: list[str] = []
        features: list[str] = []

        def choose(trained_on: Sequence[str] | None, others: Any) -> None:
            del notes[told:]
            options.trained_on, options.features = trained_on, others
            features[:], columns[:] = (chooser.features(), choose_texts(chooser)) if sample else ([], [])

        choose(options.trained_on, options.features)
        rows = _rows(records, table.lines, columns, features, name, notes)
        return RowStream(name, columns, notes, rows, resources.pop_all(), choose)


def _rows(
    records: Iterator[Record], lines: deque[int], columns: list[str], features: list[str], name: str, notes: Notes
) -> Iterator[Row]:
    for number, record in enumerate(records, 1):
        text = row_text_of(record, columns, features, name, number)
        if not text and columns[0].partition(".")[0] not in record and columns[0] not in record:
            notes.tally(f"There is no {columns[0]!r}, so the text is blank", number)
        yield Row(number, text, record, lines.popleft() if lines else None)
