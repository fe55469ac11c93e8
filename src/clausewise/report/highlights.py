"""An explanation as runs of text with a shade each. The terminal and the pages colour the same runs.

The text is cut here, in Python, so that no browser counts offsets in its own UTF-16 units.
"""

import math
from typing import NamedTuple

from clausewise.core.values import is_blank
from clausewise.core.wording import excerpt
from clausewise.data.flat import as_string
from clausewise.explain.explanation import ExplainedText
from clausewise.model.features import cell_in

SHADES = 4
_LONGEST_CELL = 40
# A text has few clauses, and a weak one against is worth seeing. Among its many words, the weak ones are noise.
_FAINTEST = {"clause": 0.025, "punctuation": 0.025, "word": 0.08}


class Highlight(NamedTuple):
    """`tone` is `for`, `against` or, where scores have no sign, `weight`; `shade` runs from 0 to `SHADES`.

    What lies between the scored spans has no tone and no score.
    """

    text: str
    tone: str = ""
    shade: int = 0
    score: str = ""


def scored_runs(explanation: ExplainedText) -> list[Highlight]:
    """One run for each span. Shades are relative to the row's own strongest span or column."""
    scores, signed, most = [span.score for span in explanation.spans], explanation.signed, strongest(explanation)
    # Attention is often nearly even, so its shades start from the weakest span and not from zero.
    least = 0.0 if signed or min(scores, default=0.0) == most else min(scores)
    digits = _digits(most)
    runs = []
    for start, end, score in explanation.spans:
        strength = (abs(score) - least) / (most - least) if most else 0.0
        tone = "weight" if not signed else "against" if score < 0 else "for"
        shade = math.ceil(strength * SHADES) if strength >= _FAINTEST[explanation.unit] else 0
        runs.append(Highlight(explanation.text[start:end], tone, shade, f"{score:{'+' if signed else ''}z.{digits}f}"))
    return runs


def strongest(explanation: ExplainedText) -> float:
    """The size of the largest score. Those of columns compare with any method's but attention's."""
    columns = (explanation.features or {}).values() if explanation.signed else ()
    return max(map(abs, [*(span.score for span in explanation.spans), *columns]), default=0.0)


def column_runs(explanation: ExplainedText) -> list[Highlight]:
    """One run for each of the row's other columns, with its cell. Their scores always have a sign."""
    scores, runs = explanation.features or {}, []
    most = max([strongest(explanation) * explanation.signed, *map(abs, scores.values())])
    for name, score in scores.items():
        cell, strength = cell_in(explanation.text, name), abs(score) / (most or 1)
        shown = f"{name}: {'(blank)' if is_blank(cell) else excerpt(as_string(cell), _LONGEST_CELL)}"
        shade = math.ceil(strength * SHADES) if strength >= _FAINTEST["clause"] else 0
        runs.append(Highlight(shown, "against" if score < 0 else "for", shade, f"{score:+z.{_digits(most)}f}"))
    return runs


def _digits(most: float) -> int:
    return 2 if most >= 0.1 else 3


def runs(explanation: ExplainedText) -> list[Highlight]:
    """Runs that, put together, give exactly the text."""
    result, reached = [], 0
    for span, run in zip(explanation.spans, scored_runs(explanation), strict=True):
        result += [Highlight(explanation.text[reached : span.start]), run]
        reached = span.end
    return [run for run in (*result, Highlight(explanation.text[reached:])) if run.text]
