"""Text classifiers that show which clause decided each prediction.

The names below are the whole public interface. Each is imported on first use, so `import clausewise` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clausewise.augment import ATMix, Mixup, SSMix, TMix, TreeMix
    from clausewise.classifier import TextClassifier
    from clausewise.data import read
    from clausewise.errors import InputError
    from clausewise.evaluate.auditing import audit
    from clausewise.evaluate.comparison import compare
    from clausewise.explain.explanation import Explanation
    from clausewise.models.specs import SANet, TextCNN, Transformer

__version__ = "0.1.0"
__all__ = [
    "ATMix",
    "Explanation",
    "InputError",
    "Mixup",
    "SANet",
    "SSMix",
    "TMix",
    "TextCNN",
    "TextClassifier",
    "Transformer",
    "TreeMix",
    "audit",
    "compare",
    "read",
]

_HOMES = {
    **dict.fromkeys(["ATMix", "Mixup", "SSMix", "TMix", "TreeMix"], "augment"),
    **dict.fromkeys(["SANet", "TextCNN", "Transformer"], "models.specs"),
    "Explanation": "explain.explanation",
    "InputError": "errors",
    "TextClassifier": "classifier",
    "audit": "evaluate.auditing",
    "compare": "evaluate.comparison",
    "read": "data",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
