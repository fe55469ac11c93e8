"""Choosing the texts most worth labelling next."""

from typing import TYPE_CHECKING, Any

from clausewise.core.values import as_texts
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor


def suggest(model: "Predictor", texts: Any, n: int, *, random_state: int | None, verbose: bool) -> list[dict[str, Any]]:
    """The `n` most useful texts, the most useful first."""
    from clausewise.analysis.suggest import suggest

    return suggest(model, as_texts(texts), n, random_state, make_reporter(verbose))
