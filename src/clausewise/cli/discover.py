"""`clausewise discover`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from clausewise import data
from clausewise.cli.options import DeviceOption, JsonOption, Reading, TeacherModelOption, input_paths, reads_data
from clausewise.cli.shared import model_files, open_model, print_result
from clausewise.report.console import tell


@reads_data
def discover(
    reading: Reading,
    source: Annotated[str, Argument(metavar="DATA", help="A file of texts, or - for standard input.")],
    outputs: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a page to explore (.html), a table to edit and give to --classes (.csv, .tsv or .xlsx), or "
            "the JSON (.json). Repeatable.",
        ),
    ] = None,
    topics: Annotated[
        int | None, Option(metavar="N", help="How many topics to find. By default, the texts decide.")
    ] = None,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Find only the topics that this model's classes miss.")
    ] = None,
    backbone: Annotated[
        str,
        Option(
            metavar="NAME", help="A pretrained encoder's hub name or folder. The default suits the texts' language."
        ),
    ] = "auto",
    teacher: Annotated[
        str | None,
        Option(metavar="URL", help="An OpenAI-compatible address whose language model names the topics."),
    ] = None,
    teacher_model: TeacherModelOption = None,
    seed: Annotated[int, Option(metavar="N", help="The same file and seed give the same topics.")] = 0,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Find the topics of texts that have no labels and no class names."""
    from clausewise.api import discover as api
    from clausewise.report.progress import TerminalReporter

    inputs = [*input_paths(source, model), *(model_files(model) if model else [])]
    for output in outputs or []:
        data.check_output(output, inputs=inputs, formats=api.FORMATS)
    reporter, opened = TerminalReporter(), None if model is None else open_model(model, device)
    namer = api.open_namer(teacher, teacher_model, reporter)
    with (reading.for_model(opened) if opened else reading).stream(source, None) as stream:
        result = api.find(
            stream, reporter, topics=topics, model=opened, teacher=namer, backbone=backbone, seed=seed, device=device
        )
    for note in stream.notes:
        tell(note)
    for output in outputs or []:
        with reporter.stage(f"Writing {output}", None):
            api.save(result, output)
    print_result(result, as_json)
    for output in outputs or []:
        tell(f"Wrote {output}.")
    if result.topics and not (outputs or as_json):
        tell("To read each topic's rows, add -o topics.html. To train a model on the topics, add -o topics.csv.")
