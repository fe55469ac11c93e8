"""The results that users get in Python: the plain ones of `explain/`, which here learn to show themselves."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clausewise.explain.explanation import ExplainedText
from clausewise.explain.self_attention import AttentionMatrix


@dataclass(frozen=True)
class Explanation(ExplainedText):
    """One text's prediction, and the score of each of its clauses or words. A notebook shows it highlighted.

    Attributes
    ----------
    text : str
        The text as it was given.
    prediction : label, list of labels or None
        A list from a multi-label model; None for a blank text.
    confidence : float or None
        The probability that the prediction is right.
    method, unit : str
        How the spans were scored and cut.
    explained : label or None
        The class that the scores are about.
    spans : list of (start, end, score)
        In text order, with offsets in code points. A higher score means more support for `explained`.
    abstain : bool
        Whether the prediction should not be used.
    abstain_reason : {"blank", "unsure", "unfamiliar"} or None
        Why not.
    evidence : str or None
        The text of the top span.

    Examples
    --------
    >>> from clausewise import TextClassifier
    >>> model = TextClassifier("sanet", epochs=2).fit(["good food", "bad food"] * 4, ["yes", "no"] * 4)
    >>> (explanation,) = model.explain(["The food was good, the wine was bad."])
    >>> [explanation.text[start:end] for start, end, score in explanation.spans]
    ['The food was good,', 'the wine was bad.']
    """

    def _repr_html_(self) -> str:
        return Explanations([self])._repr_html_()


class Explanations(list[Explanation]):
    """A list that a notebook shows as highlighted text."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Explanations(found) if isinstance(index, slice) else found

    def _repr_html_(self) -> str:
        from clausewise.report.pages import explanations_fragment

        return explanations_fragment(self)


@dataclass(frozen=True)
class AttentionMap(AttentionMatrix):
    """`matrix[i, j]` is the attention that `words[i]` pays to `words[j]` in `layer`, counted from 1."""

    def save(self, path: str | Path) -> None:
        """Draw the heat map in an .html, .svg or .png file."""
        from clausewise.report.plots import save_attention

        save_attention(self, path)
