"""What a labelling project starts from. `learning_head` fits its head, and `learning_advice` draws on that head."""

import numpy as np

from clausewise.backbones.settings.names import resolve_backbone
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name
from clausewise.core.progress import Reporter
from clausewise.model.predictor import Head, Predictor
from clausewise.task import Task


def check_encoder(backbone: str | None, device: str) -> None:
    """Refuse at once what `open_encoder` could not use. With the default device, this imports no torch."""
    if device not in ("auto", "cpu"):
        from clausewise.backbones.devices import choose_device

        choose_device(device)
    if backbone and not resolve_backbone(backbone).pretrained:
        raise InputError(f"Guesses need a pretrained encoder. Give another {argument_name('backbone')}, or a model.")


def open_encoder(backbone: str, texts: list[str], device: str, reporter: Reporter) -> Predictor:
    """A pretrained encoder as a model with no classes. The backbone "auto" goes by the language of the texts."""
    from clausewise.backbones.devices import choose_device, has_bfloat16
    from clausewise.backbones.encoder import for_learning
    from clausewise.training.options import Options, resolved_backbone

    settings, place = resolved_backbone(Options(backbone=backbone), texts, reporter), choose_device(device)
    encoder = for_learning(settings.create([], reporter).to(place).eval(), has_bfloat16(place))
    return Predictor(encoder, Head.of(np.zeros((0, encoder.width)), np.zeros(0)), Task.choice([]))
