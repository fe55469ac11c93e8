"""`clausewise label`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, launch

from clausewise.cli.options import AllowHostOption, DeviceOption, HostOption, PortOption, Reading, reads_data
from clausewise.labelling import label as api
from clausewise.labelling.folder import LAUNCHER


@reads_data
def label(
    reading: Reading,
    project: Annotated[Path, Option("--output", "-o", metavar="PROJECT", help="The folder that keeps your labels.")],
    source: Annotated[
        str | None,
        Argument(metavar="[DATA]", help="A file of texts, with or without labels. Leave it out to resume a project."),
    ] = None,
    classes: Annotated[
        str | None,
        Option(
            metavar="NAMES|FILE",
            help="Class names with commas between them, or a file of names and descriptions. "
            "You can also name them in the page.",
        ),
    ] = None,
    multi_label: Annotated[bool, Option("--multi-label", help="Let a text have several classes.")] = False,
    sentiment: Annotated[bool, Option("--sentiment", help="Label each clause's topic and sentiment.")] = False,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Take the first guesses from this model.")
    ] = None,
    backbone: Annotated[
        str | None,
        Option(
            metavar="NAME", help="A pretrained encoder's hub name or folder. The default suits the texts' language."
        ),
    ] = None,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8001,
    allow_host: AllowHostOption = None,
    browser: Annotated[bool, Option("--browser/--no-browser", help="Open the page in your browser.")] = True,
    device: DeviceOption = "auto",
) -> None:
    """Label texts in a page that learns as you go."""
    from clausewise.data.class_list import read_classes  # NumPy would slow `--help`.

    def open_browser(_: str) -> None:
        # The link holds the token, and every user of the machine can read a program's arguments.
        launch(str(project.expanduser().absolute() / LAUNCHER))

    api.label(
        source,
        project,
        classes=None if classes is None else read_classes(classes),
        multi_label=multi_label,
        sentiment=sentiment,
        model=model,
        backbone=backbone,
        host=host,
        port=port,
        allow_host=allow_host or (),
        device=device,
        ready=open_browser if browser and sys.stderr.isatty() else None,
        reading=vars(reading),
    )
