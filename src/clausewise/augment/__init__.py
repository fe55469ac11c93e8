"""Augmenters: one file or folder for each source of extra examples or loss, and the table from a name to them."""

import re
from typing import Any

from clausewise.augment.atmix import ATMix
from clausewise.augment.auto import Auto
from clausewise.augment.mixup import Mixup
from clausewise.augment.ssmix import SSMix
from clausewise.augment.tmix import TMix
from clausewise.augment.treemix.treemix import TreeMix
from clausewise.core.errors import InputError
from clausewise.core.settings import parse_spec
from clausewise.training.hooks import Augmenter

AUGMENTERS: dict[str, type[Augmenter]] = {
    kind.key: kind for kind in (Auto, Augmenter, ATMix, Mixup, TMix, SSMix, TreeMix)
}


def resolve_augmenters(augment: Any) -> tuple[Augmenter, ...]:
    """The settings that a settings object, a `name:key=value` string, several joined by `+`, or a list stands for.

    >>> [each.key for each in resolve_augmenters("atmix:mixnum=3+mixup")]
    ['atmix', 'mixup']
    """
    if isinstance(augment, list | tuple):
        return tuple(augmenter for item in augment for augmenter in resolve_augmenters(item))
    if isinstance(augment, Augmenter):
        return (augment.from_values(augment.get_params()),)
    if augment is None:
        return (Augmenter(),)
    names = "|".join(map(re.escape, AUGMENTERS))  # A plus sign may also stand in a number or a file's name.
    specs = re.split(rf"\+(?=\s*(?:{names})\s*(?:[:+]|$))", augment, flags=re.I) if isinstance(augment, str) else [""]
    return tuple(_named(spec, augment) for spec in specs)


def _named(spec: str, given: Any) -> Augmenter:
    name, values = parse_spec(spec)
    if (kind := AUGMENTERS.get(name.lower())) is None:
        raise InputError(
            f"augment must be {', '.join(AUGMENTERS)}, one with settings such as atmix:mixnum=3, or several such as "
            f"atmix+mixup, not {given!r}."
        )
    return (ATMix if kind is Auto and values else kind).from_values(values)
