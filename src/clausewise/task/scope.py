"""Out-of-scope rows: those that the user labels as fitting no class, so that a model should reject them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name, listed
from clausewise.core.progress import Reporter
from clausewise.core.values import is_blank, label_key
from clausewise.task import Labels, Task
from clausewise.task.labels import class_numbers, flattened


def check_scope(task: Task, labels: Sequence[Any], out_of_scope: Any, reporter: Reporter) -> None:
    """Refuse a label for out-of-scope rows that is probably mistyped."""
    if out_of_scope is None:
        return
    if is_blank(out_of_scope) or not isinstance(out_of_scope, str | int | float):
        raise InputError(f"{argument_name('out_of_scope')} takes one label, not {out_of_scope!r}.")
    if class_numbers([out_of_scope], list(dict.fromkeys(flattened(labels))))[0] >= 0:
        named = [row for row in labels if task.columns and label_key(out_of_scope) in map(label_key, row or ())]
        if mixed := [row for row in named if len(flattened([row])) > 1 or is_blank(row[0])]:
            raise InputError(
                f"With several label columns, an out-of-scope row has {out_of_scope!r} in the first and leaves the "
                f"others blank, but one has {listed(mixed[0])}."
            )
        return
    absent = f"No row has the label of {argument('out_of_scope', out_of_scope)}."
    if unknown := task.unknown(labels):
        raise InputError(f"{absent} The labels that the model does not know are {listed(unknown)}.")
    reporter.warn(absent)


def rows_of(task: Task, labels: Labels, out_of_scope: Any) -> Flags:
    """Which rows have that label, which `task` must be extended by."""
    if out_of_scope is None:
        return np.zeros(len(labels), dtype=bool)
    return task.indicators(labels)[:, task.number(out_of_scope)]
