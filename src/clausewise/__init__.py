"""Text classifiers that show which clause decided each prediction.

The public interface is the names below and those of `clausewise.extend`. Each is imported on first use, so
`import clausewise` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clausewise.api.audit import audit
    from clausewise.api.compare import compare
    from clausewise.api.discover import Topics, discover
    from clausewise.api.explain import Explanation
    from clausewise.api.report import Report, summarize
    from clausewise.augment import ATMix, Mixup, SSMix, TMix, TreeMix
    from clausewise.backbones.settings.encoders import Static, Transformer
    from clausewise.backbones.settings.word_models import SANet, TextCNN
    from clausewise.classifier import TextClassifier
    from clausewise.core.errors import InputError
    from clausewise.data import read, stream
    from clausewise.labelling.label import label
    from clausewise.text import split

__version__ = "0.1.0"
__all__ = [
    "ATMix",
    "Explanation",
    "InputError",
    "Mixup",
    "Report",
    "SANet",
    "SSMix",
    "Static",
    "TMix",
    "TextCNN",
    "TextClassifier",
    "Topics",
    "Transformer",
    "TreeMix",
    "audit",
    "compare",
    "discover",
    "label",
    "read",
    "split",
    "stream",
    "summarize",
]

_HOMES = {
    **dict.fromkeys(["ATMix", "Mixup", "SSMix", "TMix", "TreeMix"], "augment"),
    **dict.fromkeys(["SANet", "TextCNN"], "backbones.settings.word_models"),
    **dict.fromkeys(["Static", "Transformer"], "backbones.settings.encoders"),
    **dict.fromkeys(["Topics", "discover"], "api.discover"),
    **dict.fromkeys(["Report", "summarize"], "api.report"),
    "Explanation": "api.explain",
    "InputError": "core.errors",
    "TextClassifier": "classifier",
    "audit": "api.audit",
    "compare": "api.compare",
    "label": "labelling.label",
    "read": "data",
    "split": "text",
    "stream": "data",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
