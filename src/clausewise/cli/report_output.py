"""The output of the commands whose `-o` names either a page or a JSON file."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from clausewise import data
from clausewise.cli.shared import print_result
from clausewise.core.files import write_text
from clausewise.core.result import Result
from clausewise.report.console import tell

ReportOption = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="The report as .html, or the scores as .json.")
]


def checked_page(output: Path | None, inputs: list[Path]) -> Path | None:
    """Refuse an output that cannot be written, and return it if it is a page, which the operation itself writes."""
    if output:
        data.check_output(output, inputs=inputs, formats=[".html", ".json"])
    return output if output and _is_page(output) else None


def deliver(result: Result, output: Path | None, as_json: bool) -> None:
    """Print the result, and write it if the output is a JSON file."""
    if output and not _is_page(output):
        write_text(output, json.dumps(result.to_json(), indent=2, default=str) + "\n")
    print_result(result, as_json)
    if output:
        tell(f"Wrote {output}.")


def _is_page(output: Path) -> bool:
    return output.name.lower().endswith(".html")
