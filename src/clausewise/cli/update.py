"""What `clausewise train --from` does differently."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from clausewise.core.errors import InputError

if TYPE_CHECKING:
    from clausewise.classifier import TextClassifier

FromOption = Annotated[
    str | None,
    Option("--from", metavar="MODEL", help="Update this model with corrections, new rows or new classes. It is kept."),
]


def refuse_with_from(**given: bool) -> None:
    """Refuse the flags that say how to make a model from nothing, if they were given."""
    if flags := [f"--{name}" for name, is_given in given.items() if is_given]:
        raise InputError(f"--from keeps the old model's encoder, so {flags[0]} cannot apply. Leave one of them out.")


def open_to_update(name: str, device: str) -> "TextClassifier":
    """The old model, with its own settings."""
    from clausewise.classifier import TextClassifier

    return TextClassifier.load(name, device=device)
