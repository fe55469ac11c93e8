"""The clause that speaks most for a class, for callers that have read the texts already and want nothing else.

It is the top clause of the default method. That needs no reading of a long text as a whole, and none at all of a text
of one clause.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from clausewise.core.batches import batches
from clausewise.core.progress import Advance, ignore
from clausewise.explain import combined
from clausewise.explain.subject import unread
from clausewise.explain.variants import LogitCache
from clausewise.model.predictor import Predictor
from clausewise.text import Span

_TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE = 512, 2**15


def deciding_clauses(
    model: Predictor, texts: Sequence[str], label: Any, advance: Advance = ignore
) -> list[Span | None]:
    """For each text, or None if it has no clause. The model is no opinion model."""
    cache, number = LogitCache(model.at_full_depth()), model.task.number(label)
    found: list[Span | None] = []
    for some in batches(texts, _TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE, len):
        subjects = [
            replace(unread(model, text, spans), explained=number, are_clauses=True)
            for text, spans in zip(some, model.split(some), strict=True)
        ]
        rivals = [each for each in subjects if len(each.spans) > 1 and len(each.parts)]
        scores = dict(zip(map(id, rivals), combined.score(cache, rivals) if rivals else [], strict=True))
        for each in subjects:
            top = int(each.spread(scores[id(each)], divide=False).argmax()) if id(each) in scores else 0
            found.append(each.spans[top] if each.spans else None)
        advance(len(some))
    return found
