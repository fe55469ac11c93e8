"""`clausewise suggest`."""

import sys
from typing import Annotated

from typer import Argument, Option

from clausewise import data
from clausewise.cli.options import DeviceOption, ModelArgument, RawOption, Reading, RowsOption, input_paths, reads_data
from clausewise.cli.shared import model_files, open_model
from clausewise.core.messages import counted
from clausewise.report.console import tell


@reads_data
def suggest(
    reading: Reading,
    model: ModelArgument,
    source: Annotated[str, Argument(metavar="DATA", help="A file of texts; - for standard input.")],
    count: Annotated[int, Option("--count", "-n", metavar="N", help="How many rows to choose.")] = 20,
    output: RowsOption = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same rows.")] = 0,
    raw: RawOption = False,
    device: DeviceOption = "auto",
) -> None:
    """Choose the rows most worth labelling next."""
    from clausewise.api.suggest import suggest_from_file

    if output:
        data.check_output(output, inputs=[*input_paths(source), *model_files(model)])
    opened = open_model(model, device)
    with reading.for_model(opened).stream(source, None) as stream:
        label = reading.label[0] if reading.label else None
        found, to_fill, column = suggest_from_file(
            opened, stream, count, label=label, missing_label=reading.missing_label, seed=seed
        )
    if output is None and sys.stdout.isatty():
        from clausewise.report.terminal_audit import show_suggestions

        show_suggestions(found)
        return
    data.write_rows(to_fill, output, raw=raw)
    if output:
        tell(f"Wrote {counted(len(to_fill), 'row')} to {output}. Fill in its column {column}, and give it to train.")
