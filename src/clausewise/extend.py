"""The hooks for adding a backbone, an augmenter or an explainer. docs/contributing.md has a recipe for each."""

from typing import Any

from clausewise.augment import AUGMENTERS
from clausewise.backbones.base import Attentive, Backbone, Layered, MaxPooled
from clausewise.backbones.settings.base import BackboneSettings
from clausewise.backbones.settings.names import BACKBONES
from clausewise.backbones.word_table import learn_vocabulary
from clausewise.core.errors import InputError
from clausewise.explain.methods import EXPLAINERS, Explainer
from clausewise.task.examples import Examples
from clausewise.training.hooks import Augmentation, Augmenter, Batch, Selection

__all__ = [
    "Attentive",
    "Augmentation",
    "Augmenter",
    "Backbone",
    "BackboneSettings",
    "Batch",
    "Examples",
    "Explainer",
    "Layered",
    "MaxPooled",
    "Selection",
    "learn_vocabulary",
    "register",
]


def register(addition: type[BackboneSettings] | type[Augmenter] | Explainer) -> None:
    """Make an addition known by its name in this process: to `backbone`, `augment`, `method` and `load`.

    Parameters
    ----------
    addition : subclass of BackboneSettings or Augmenter, or an Explainer
        A class is known by its `key`, and an explainer by its `name`. A name that clausewise uses is refused.

    Examples
    --------
    >>> from clausewise import extend
    >>> extend.register(extend.Explainer("shapley", lambda cache, subjects: []))
    Traceback (most recent call last):
    clausewise.core.errors.InputError: The name 'shapley' is taken by one of clausewise's own. Choose another.
    """
    table: Any
    if isinstance(addition, Explainer):
        table, name = EXPLAINERS, addition.name
    elif isinstance(addition, type) and issubclass(addition, BackboneSettings | Augmenter) and "key" in vars(addition):
        table, name = BACKBONES if issubclass(addition, BackboneSettings) else AUGMENTERS, addition.key
    else:
        raise InputError(
            f"register takes an Explainer, or a subclass of BackboneSettings or Augmenter with a key, not {addition!r}."
        )
    if name in _OWN_NAMES:
        raise InputError(f"The name {name!r} is taken by one of clausewise's own. Choose another.")
    if not (name.isidentifier() and name.islower()):
        raise InputError(f"The name {name!r} must be one word in lower case.")
    table[name] = addition


_OWN_NAMES = frozenset([*AUGMENTERS, *BACKBONES, *EXPLAINERS, "finetuned", "onnx"])
