"""`clausewise suggest`."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from clausewise import data
from clausewise.cli.options import DeviceOption, ModelArgument, RawOption, Reading, RowsOption, input_paths, reads_data
from clausewise.cli.shared import model_files, open_model
from clausewise.core.errors import InputError
from clausewise.core.messages import counted, listed
from clausewise.core.values import is_blank, label_key, text_key
from clausewise.data.audited import findings_among, with_guesses
from clausewise.data.columns import cell, holding
from clausewise.data.names import Role, role_of
from clausewise.report.console import tell


@reads_data
def suggest(
    reading: Reading,
    model: ModelArgument,
    source: Annotated[str, Argument(metavar="DATA", help="A file of texts; - for standard input.")],
    count: Annotated[int, Option("--count", "-n", metavar="N", help="How many rows.")] = 20,
    output: RowsOption = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same rows.")] = 0,
    raw: RawOption = False,
    device: DeviceOption = "auto",
) -> None:
    """Choose the rows most worth labelling next."""
    from clausewise.analysis import suggest as analysis
    from clausewise.report.progress import TerminalReporter

    analysis.check_count(count)
    if output:
        data.check_output(output, inputs=[*input_paths(source), *model_files(model)])
    with reading.stream(source, None) as stream:
        opened, rows = open_model(model, device), list(stream)
    for note in stream.notes:
        tell(note)
    column = _label_column(reading, rows, stream.text_columns, opened.task.classes)
    rows = _without_labelled(rows, column, reading.missing_label)
    found = analysis.suggest(opened, [row.text for row in rows], count, seed, TerminalReporter())
    if output is None and sys.stdout.isatty():
        from clausewise.report.terminal_audit import show_suggestions

        show_suggestions([each | {"row": rows[each["row"] - 1].number} for each in found])
        return
    data.write_rows(with_guesses(rows, found, column), output, raw=raw)
    if output:
        tell(
            f"Wrote {counted(len(found), 'row')} to {output}. Fill in {column or 'label'}, and give the file to train."
        )


def _label_column(reading: Reading, rows: list[data.Row], texts: list[str], classes: list[Any]) -> str | None:
    """The one that the user names, or that holds the model's classes, or an empty one that is called "label"."""
    records = [row.columns for row in rows]
    names = list(dict.fromkeys(name for record in records for name in record))
    for wanted in reading.label or ():
        for number, name in enumerate(names, 1):
            if label_key(wanted) in (label_key(name), str(number)):
                return name
        raise InputError(f"DATA has no column {wanted!r}. Give --label a name or a number from 1: {listed(names)}.")
    free = [name for name in names if name not in (*texts, *findings_among(names))]
    called = (name for name in free if role_of(name) == (Role.LABEL, True))
    empty = (name for name in called if all(is_blank(record.get(name)) for record in records))
    return holding(classes, records, free) or next(empty, None)


def _without_labelled(rows: list[data.Row], column: str | None, missing: str | None) -> list[data.Row]:
    """If every row has a label, all stay, since they may have been predicted or be due for a check."""
    if column is None:
        return rows
    none = label_key(missing or -1)
    values = ((row.text, cell(row.columns, column)) for row in rows)
    done = {text_key(text) for text, value in values if not (is_blank(value) or label_key(value) == none)}
    if not (left := [row for row in rows if not is_blank(row.text) and text_key(row.text) not in done]):
        tell(f"Every row has a label in {column} already, so the rows are chosen from all, and keep theirs.", "yellow")
    elif done:
        tell(f"{counted(len(done), 'text')} with a label in {column} cannot be chosen.")
    return left or rows
