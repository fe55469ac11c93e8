"""`clausewise explain`."""

from typing import Annotated

from typer import Option

MethodOption = Annotated[
    str, Option(metavar="NAME", help="How to explain: auto, attention, shapley, occlusion, alone, gradients or cam.")
]
UnitOption = Annotated[str, Option(metavar="clause|word", help="What gets a score.")]


def explain() -> None:
    """To be written."""
    raise NotImplementedError
