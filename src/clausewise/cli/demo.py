"""`clausewise demo`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from clausewise import data
from clausewise.api import evaluate as api
from clausewise.api import models
from clausewise.cli.options import DeviceOption
from clausewise.core.errors import InputError
from clausewise.core.files import write_text
from clausewise.report.console import console, literal, tell

_EXAMPLES = Path(__file__).parent.parent / "demo_data"
_TESTED_ROWS = 50
_LITTLE_BETTER_THAN_CHANCE = 0.65
_CREDIT = "The examples are model-written and model-labelled: they show the program at work and are no benchmark."
_ABOUT = f"`clausewise demo` wrote this folder, and replaces the model and the pages at each run.\n{_CREDIT}\n"


def demo(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the model and the pages.")
    ] = Path("clausewise-demo"),
    backbone: Annotated[
        str, Option(metavar="NAME", help="The network to train. sanet and textcnn need no download.")
    ] = "auto",
    device: DeviceOption = "auto",
) -> None:
    """Train on bundled examples, explain a few new texts and write a report."""
    saved, page, report = output / "model", output / "explanations.html", output / "report.html"
    _check_folder(output)
    models.check_target(saved)
    examples = data.read(_EXAMPLES / "reviews.jsonl")
    texts, labels, cut = examples.texts, examples.labels, len(examples) - _TESTED_ROWS
    tell(f"Training with ATMIX on {cut} short reviews, and testing on {_TESTED_ROWS} more.", "bold")
    tell(_CREDIT)

    from clausewise.classifier import TextClassifier
    from clausewise.data.provenance import Provenance
    from clausewise.report.pages import write_explanations
    from clausewise.report.terminal_explanations import show_explanations

    model = TextClassifier(backbone, "atmix", verbose=True, device=device).fit(texts[:cut], labels[:cut])
    write_text(output / "README.txt", _ABOUT)
    model.save(saved)
    source = Provenance("the demo's model", "model-written reviews", examples.rows[cut:])
    scores = api.evaluate(model.predictor_, texts[cut:], labels[cut:], report=report, verbose=True, source=source)
    explanations = model.explain((_EXAMPLES / "new_texts.txt").read_text(encoding="utf-8").splitlines())
    subtitle = "The demo's model on model-written reviews that it has not seen"
    write_explanations(((str(number), each) for number, each in enumerate(explanations, 1)), page, subtitle=subtitle)
    tell("")
    show_explanations(explanations)
    summary = f"""
Accuracy    {scores.accuracy:.0%} on {scores.rows} reviews that were not trained on
Model       {saved}
Pages       {page}
            {report}
Try a text  clausewise explain {shlex.quote(str(saved))} --input "Slow service, but a lovely meal."
Your data   clausewise train YOUR_FILE.csv -o my-model"""
    console().print(literal(summary), soft_wrap=True)  # Unbroken lines can be copied.
    if (scores.accuracy or 0) < _LITTLE_BETTER_THAN_CHANCE:
        tell(f"A backbone that is not pretrained needs thousands of rows, and these are {cut}.", "yellow")


def _check_folder(output: Path) -> None:
    """The user did not choose the names inside, so a model or a page of their own must not be replaced."""
    data.check_output(output, formats=[])
    about = output / "README.txt"
    taken = [name for name in ("model", "explanations.html", "report.html", about.name) if (output / name).exists()]
    if taken and not (about.is_file() and about.read_bytes().startswith(b"`clausewise demo`")):
        raise InputError(f"{output / taken[0]} exists, and the demo did not write it. Name another folder with -o.")
