"""A user's file becomes rows here, and rows become files. `docs/reference/files.md` states the rules.

Reading has three steps. `source` turns a path or a pipe into characters; one module per format
turns those into a `RawTable`; `columns` and `labels` find the texts and the labels in it.
"""

from clausewise.data.dataset import Dataset, Row, RowStream
from clausewise.data.output import check_output
from clausewise.data.reader import read
from clausewise.data.skipped import UNLABELLED, Skipped
from clausewise.data.streaming import stream
from clausewise.data.writer import with_results, write_rows

__all__ = [
    "UNLABELLED",
    "Dataset",
    "Row",
    "RowStream",
    "Skipped",
    "check_output",
    "read",
    "stream",
    "with_results",
    "write_rows",
]
