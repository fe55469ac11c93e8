"""The encoder that a project's texts are read with."""

from typing import Any

import numpy as np

from clausewise.backbones.devices import choose_device, has_bfloat16
from clausewise.backbones.encoder import for_prediction
from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.core.progress import Reporter
from clausewise.model.predictor import Head, Predictor
from clausewise.persistence.store import load
from clausewise.task import Task
from clausewise.training.plan import Options, resolved_backbone


def open_start(settings: dict[str, Any], texts: list[str], device: str, reporter: Reporter) -> Predictor:
    """The project's starting model or, if it has none, a pretrained encoder with no classes."""
    if settings.get("model"):
        try:
            return load(settings["model"], device)
        except InputError as error:
            raise InputError(f"{error} The project began with it; give its place as {argument('model')}.") from None
    backbone = resolved_backbone(Options(backbone=settings.get("backbone") or "auto"), texts, reporter)
    place = choose_device(device)
    encoder = for_prediction(backbone.create([], reporter).to(place).eval(), has_bfloat16(place))
    return Predictor(encoder, Head.of(np.zeros((0, encoder.width)), np.zeros(0)), Task.choice([]))
