"""Mixing methods: one file each."""

from typing import Any

from clausewise.augment.atmix import ATMix
from clausewise.augment.auto import Auto
from clausewise.augment.base import Augmenter
from clausewise.augment.mixup import Mixup
from clausewise.augment.ssmix import SSMix
from clausewise.augment.tmix import TMix
from clausewise.augment.treemix import TreeMix
from clausewise.errors import InputError
from clausewise.settings import parse_spec

KINDS: dict[str, type[Augmenter]] = {kind.key: kind for kind in (Augmenter, ATMix, Mixup, TMix, SSMix, TreeMix)}


def resolve_augmenter(augment: Any) -> Augmenter:
    """The settings that a name, a `name:key=value` string or a settings object stands for."""
    if isinstance(augment, Augmenter):
        return augment._build(augment.get_params())
    name, values = parse_spec(augment) if isinstance(augment, str) else ("none" if augment is None else "", {})
    kind = (ATMix if values else Auto) if name.lower() == "auto" else KINDS.get(name.lower())
    if kind is None:
        raise InputError(
            f"augment must be auto, {', '.join(KINDS)}, or one with settings such as atmix:mixnum=3, not {augment!r}."
        )
    return kind._build(values)
