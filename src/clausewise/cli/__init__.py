"""The command line: one thin file per command. Each imports its heavy parts only when it runs."""

import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from clausewise import __version__
from clausewise.cli import (
    attention,
    audit,
    calibrate,
    compare,
    demo,
    discover,
    evaluate,
    explain,
    export,
    inspect,
    label,
    predict,
    serve,
    suggest,
    summarize,
    train,
)
from clausewise.cli.flags import as_flag
from clausewise.cli.help import Command, CommandList
from clausewise.cli.process import discard_output, prepare_process
from clausewise.core.errors import InputError
from clausewise.core.memory import needing_memory
from clausewise.core.messages import spelled
from clausewise.report.console import tell

app = typer.Typer(
    cls=CommandList,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Try it": [demo.demo, summarize.summarize],
    "Prepare your data": [inspect.inspect, discover.discover, label.label],
    "Train and test a model": [train.train, evaluate.evaluate],
    "Use a model": [predict.predict, explain.explain, attention.attention],
    "Improve a model": [suggest.suggest, audit.audit, calibrate.calibrate, compare.compare],
    "Deploy a model": [export.export, serve.serve],
}
for heading, commands in _COMMANDS.items():
    for command in commands:
        app.command(cls=Command, rich_help_panel=heading)(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"clausewise {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find what your texts say, and train classifiers that show which clause decided. Start with: clausewise demo"""


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command and give its exit code. A mistake in the input is 2, with a message and no traceback."""
    try:
        with spelled(as_flag), needing_memory("for this command"):
            return _dispatch(arguments)
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        discard_output()
    except (InputError, MemoryError) as error:
        tell(f"Error: {error}", "red")
        return 2
    except OSError as error:
        tell(f"Error: {error.filename or 'reading or writing failed'}: {error.strerror or error}.", "red")
        return 2
    return 0


def _dispatch(arguments: Sequence[str] | None) -> int:
    try:
        app(args=arguments, prog_name="clausewise", windows_expand_args=False)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Typer and Rich turn it into a failure.
            raise BrokenPipeError from stop
        if stop.code:
            return int(stop.code)
    if sys.stdout:
        sys.stdout.flush()
    return 0


def main() -> None:
    """The `clausewise` program."""
    prepare_process()
    sys.exit(run())
