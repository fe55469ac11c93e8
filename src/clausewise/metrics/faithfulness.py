"""Does the model depend on what an explanation ranks first? ERASER's two measures (DeYoung et al., 2020).

Both are the fall in the predicted class's probability, averaged over the top 1, 5, 10, 20 and 50% of the spans
(rounded up). Comprehensiveness deletes those spans; sufficiency keeps only them. The shortened texts are classified
as any other text is, so the measures owe nothing to the way in which a method perturbs its input.
"""

from collections.abc import Sequence

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.model.predictor import Predictor
from clausewise.text import Span

PERCENTAGES = (1, 5, 10, 20, 50)


def faithfulness(model: Predictor, texts: Sequence[str], rankings: Sequence[Sequence[Sequence[Span]]]) -> Floats:
    """Comprehensiveness and sufficiency, shape (texts, rankings, 2).

    Each text has the same number of rankings, and each ranking lists its spans from the best down.
    """
    variants = [
        [[(without(text, top), only(text, top)) for top in _tops(ranking)] for ranking in several]
        for text, several in zip(texts, rankings, strict=True)
    ]
    places = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    index = [
        [[[places.setdefault(variant, len(places)) for variant in pair] for pair in tops] for tops in several]
        for several in variants
    ]
    probabilities = (
        model.read([*places]).probabilities
        if model.sentiment
        else model.probabilities(model.encoder.represent([*places]))
    )
    whole = probabilities[[places[text] for text in texts]]
    predicted = model.task.leading(whole)
    before = whole[np.arange(len(texts)), predicted]
    return before[:, None, None] - probabilities[np.array(index), predicted[:, None, None, None]].mean(2)


def without(text: str, spans: Sequence[Span]) -> str:
    """The text with these ordered spans deleted, and no double space where they stood."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    kept: list[str] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if chunk := text[start:end].lstrip() if not kept or kept[-1][-1].isspace() else text[start:end]:
            kept.append(chunk)
    return "".join(kept).rstrip()


def only(text: str, spans: Sequence[Span]) -> str:
    """These ordered spans alone, with a space between those that did not touch."""
    ends = [end for _, end in spans]
    return "".join(
        (" " if index and start > ends[index - 1] else "") + text[start:end] for index, (start, end) in enumerate(spans)
    )


def _tops(ranking: Sequence[Span]) -> list[list[Span]]:
    return [sorted(ranking[: -(-len(ranking) * percentage // 100)]) for percentage in PERCENTAGES]
