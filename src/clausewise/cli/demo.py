"""`clausewise demo`."""

import csv
import shlex
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from clausewise import data
from clausewise.api import evaluate as evaluating
from clausewise.api import models
from clausewise.api import summarize as summarizing
from clausewise.cli.options import DeviceOption
from clausewise.core.errors import InputError
from clausewise.core.files import write_text
from clausewise.report.console import console, literal, tell

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor

_EXAMPLES = Path(__file__).parent.parent / "demo_data"
_WRITTEN = ("reviews.xlsx", "report.html", "model", "explanations.html", "evaluation.html", "README.txt")
_REVIEWS, _REPORT, _MODEL, _EXPLANATIONS, _EVALUATION, _README = _WRITTEN
_TESTED_ROWS = 50
_LITTLE_BETTER_THAN_CHANCE = 0.65
_CREDIT = "The examples are model-written and model-labelled: they show the program at work and are no benchmark."
_ABOUT = f"`clausewise demo` wrote this folder, and replaces its files at each run.\n{_CREDIT}\n"


def demo(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the reviews, the pages and the model.")
    ] = Path("clausewise-demo"),
    backbone: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The network to train, which then reads the reviews too. sanet and textcnn need no download.",
        ),
    ] = "auto",
    device: DeviceOption = "auto",
) -> None:
    """Write a report on bundled hotel reviews, and train a small classifier to try."""
    _check_folder(output)
    models.check_target(output / _MODEL)
    write_text(output / _README, _ABOUT)
    tell(_CREDIT)
    if backbone == "auto":
        findings = _summarize(output, None, device)
        _train(output, backbone, device)
    else:  # Without a model, a summary would download an encoder.
        findings = _summarize(output, _train(output, backbone, device), device)
    closing = f"""
{findings}

Open        {output / _REPORT}
Your data   {_command("YOUR_FILE.xlsx")}
Try a text  clausewise explain {shlex.quote(str(output / _MODEL))} --input "Slow service, but a lovely meal."
More pages  {output / _EXPLANATIONS}
            {output / _EVALUATION}"""
    console().print(literal(closing), soft_wrap=True)  # Unbroken lines can be copied.


def _command(file: str) -> str:
    return f"clausewise summarize {file} --rating stars --by date -o {_REPORT}"


def _reviews() -> list[dict[str, Any]]:
    with (_EXAMPLES / "hotel.csv").open(encoding="utf-8", newline="") as file:
        rows = [*csv.DictReader(file)]
    return [row | {"date": date.fromisoformat(row["date"]), "stars": int(row["stars"])} for row in rows]


def _summarize(output: Path, model: "Predictor | None", device: str) -> str:
    """Write the spreadsheet and its report, and give the report's opening sentences."""
    rows = _reviews()
    data.write_rows(rows, output / _REVIEWS)
    tell(f"\nSummarizing {len(rows)} reviews of a hotel" + ("." if model else f": {_command(_REVIEWS)}"), "bold")
    with data.stream(output / _REVIEWS) as stream:
        topics = summarizing.TopicSource(device=device)
        summary = summarizing.summarize(
            model, stream, by="date", rating="stars", topics=topics, sentiment=not model, report=None, verbose=True
        )
    summary.data_name += " (model-written examples)"
    summarizing.save(summary, output / _REPORT)
    return "\n".join(finding.text for finding in summary.findings())


def _train(output: Path, backbone: str, device: str) -> "Predictor":
    """Save a classifier of positive and negative reviews, with the pages of its scores and its explanations."""
    from clausewise.classifier import TextClassifier
    from clausewise.data.provenance import Provenance
    from clausewise.report.pages import write_explanations
    from clausewise.report.terminal_explanations import show_explanations

    examples = data.read(_EXAMPLES / "reviews.jsonl")
    texts, labels, cut = examples.texts, examples.labels, len(examples) - _TESTED_ROWS
    tell(f"\nTraining a classifier with ATMIX on {cut} short reviews, and testing on {_TESTED_ROWS} more.", "bold")
    model = TextClassifier(backbone, "atmix", verbose=True, device=device).fit(texts[:cut], labels[:cut])
    model.save(output / _MODEL)
    source = Provenance("the demo's model", "model-written reviews", examples.rows[cut:])
    scores = evaluating.evaluate(
        model.predictor_, texts[cut:], labels[cut:], report=output / _EVALUATION, verbose=True, source=source
    )
    explanations = model.explain((_EXAMPLES / "new_texts.txt").read_text(encoding="utf-8").splitlines())
    numbered = ((str(number), each) for number, each in enumerate(explanations, 1))
    subtitle = "The demo's model on model-written reviews that it has not seen"
    write_explanations(numbered, output / _EXPLANATIONS, subtitle=subtitle)
    tell(f"It is right on {scores.accuracy:.0%} of the {scores.rows}. This is how it explains a new review:\n")
    show_explanations(explanations[:1])
    if (scores.accuracy or 0) < _LITTLE_BETTER_THAN_CHANCE:
        tell(f"A backbone that is not pretrained needs thousands of rows, and these are {cut}.", "yellow")
    return model.predictor_


def _check_folder(output: Path) -> None:
    """The user did not choose the names inside, so a file of their own must not be replaced."""
    data.check_output(output, formats=[])
    about = output / _README
    taken = [name for name in _WRITTEN if (output / name).exists()]
    if taken and not (about.is_file() and about.read_bytes().startswith(b"`clausewise demo`")):
        raise InputError(f"{output / taken[0]} exists, and the demo did not write it. Name another folder with -o.")
    if _REVIEWS in taken:  # A user may have put their own file here, to try the same command.
        with data.stream(output / _REVIEWS) as stream:
            if [row.text for row in stream] != [row["review"] for row in _reviews()]:
                raise InputError(f"{output / _REVIEWS} does not hold the demo's reviews. Name another folder with -o.")
