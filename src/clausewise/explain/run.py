"""The one way in to every explanation method."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.progress import Advance, Reporter, ignore
from clausewise.core.settings import check_choice
from clausewise.core.values import native
from clausewise.explain.aim import Aim
from clausewise.explain.columns import score_columns
from clausewise.explain.explanation import ExplainedText, ScoredSpan
from clausewise.explain.methods import Explainer, choose_explainer
from clausewise.explain.opinions import explain_opinions
from clausewise.explain.subject import Subject, prepare
from clausewise.explain.variants import LogitCache
from clausewise.model.predictor import Predictions, Predictor
from clausewise.task.spans import SpanColumn, checked_spans
from clausewise.text import SEGMENTERS, Span, split_words

UNITS: dict[str, Callable[[Predictor, Sequence[str]], list[list[Span]]]] = {
    "clause": Predictor.split,
    "word": lambda model, texts: [split_words(model.ignored.blank_out(text)) for text in texts],
    "punctuation": lambda model, texts: SEGMENTERS["punctuation"]([*map(model.ignored.blank_out, texts)]),
}
"""From a unit to how a model cuts texts into its spans."""
_CHARACTERS_AT_ONCE = 2**16
_CHARACTERS_WORTH_A_WORD = 100_000


def check(model: Predictor, method: str, unit: str) -> Explainer:
    """Refuse an unknown method or unit, or a method that this model cannot serve."""
    explainer = choose_explainer(model.encoder, method)
    check_choice("unit", unit, UNITS)
    return explainer


def explain(
    model: Predictor,
    texts: Sequence[str],
    *,
    method: str = "auto",
    unit: str = "clause",
    label: Any = None,
    clauses: SpanColumn | None = None,
    advance: Advance = ignore,
    reporter: Reporter | None = None,
) -> list[ExplainedText]:
    """Explain each text. `label` is the class to explain, by default the predicted one; with a list, each in turn.

    Unless a class is named, the scores of an ordered question are changes of its expected rating.
    `clauses` replace our own cuts when the unit is the clause. `advance` is called with numbers of texts done.
    `reporter` is shown the progress within a long text.
    """
    task, several = model.task, native(label)
    labels = several if isinstance(several, list) else [label]
    if model.sentiment:

        def by_word(alone: Predictor, parts: list[str], named: Any) -> list[ExplainedText]:
            return explain(alone, parts, method=method, unit=unit, label=named)

        return explain_opinions(model, texts, labels or [None], unit, check(model, method, unit).name, by_word, advance)
    aims = [Aim.of(task, each) for each in labels or [None]]
    explainer, cache = check(model, method, unit), LogitCache(model.at_full_depth())
    given = checked_spans("clauses", clauses if unit == "clause" else None, texts, disjoint=True)
    no_columns: dict[str, float] | None = {} if model.features else None
    blank = ExplainedText("", None, None, explainer.name, unit, None, [], True, "blank", features=no_columns)
    effects = [each / model.calibration.temperature for each in model.features.each(texts)]
    offsets = sum(effects, np.zeros((len(texts), len(task.classes))))
    found = [[replace(blank, text=text, on_scale=aim.is_a_scale) for aim in aims] for text in texts]
    characters = _CHARACTERS_AT_ONCE // explainer.passes // len(aims)
    for group in _groups(texts, characters):
        longest = max(len(texts[row]) for row in group)
        within, name = (
            reporter if reporter and longest > characters else Reporter(),
            f"a text of {longest:,} characters",
        )
        if longest >= _CHARACTERS_WORTH_A_WORD:
            within.status(f"Explaining {name}, which takes a while.")
        rows = [row for row in group if not model.is_blank(texts[row])]
        own = iter(UNITS[unit](model, [texts[row] for row in rows if given[row] is None]))
        spans = [next(own) if (cuts := given[row]) is None else cuts for row in rows]
        covered = [(cuts := given[row]) is None or _covers(model.ignored.blank_out(texts[row]), cuts) for row in rows]
        # Most methods compare with the empty text, which costs least as a row of this batch.
        with within.stage(f"Reading {name}", len(rows) + 1) as reading:
            batch = [*(texts[row] for row in rows), ""], [*spans, []], [*covered, True]
            *subjects, empty = prepare(cache.model, *batch, reading)
        cache.know([*subjects, empty])
        said = _said(model, cache.model, [*subjects, empty], np.pad(offsets[rows], ((0, 1), (0, 0))))
        answers = zip(task.decode(said.predicted), said.confidence.tolist(), said.abstain_reasons, strict=True)
        asked = [
            aim.at(replace(each, are_clauses=unit == "clause" and given[row] is None, are_words=unit == "word"), own)
            for row, each, own in zip(rows, subjects, said.probabilities, strict=False)
            for aim in aims
        ]
        with within.stage(
            f"Explaining {name}", _tokens(cache, explainer, asked) if within.watched else None
        ) as scoring:
            cache.advance = scoring
            asked = _with_starts(cache, explainer, asked)
            results = zip(asked, _score(cache, explainer, asked), strict=True)
        outcomes = zip(rows, said.logits, task.indicators(said.predicted), answers, strict=False)
        for row, logits, named, (prediction, confidence, reason) in outcomes:
            known = texts[row], prediction, confidence, explainer.name, unit
            columns = dict(zip(model.features.names, (each[row] for each in effects), strict=True))
            found[row] = [
                ExplainedText(
                    *known,
                    subject.name,
                    scored,
                    reason is not None,
                    reason,
                    None if subject.start is None else float(subject.outcome(subject.start)),
                    score_columns(subject, columns, explainer.in_probability),
                    in_answers=bool((named & subject.classes).any()),
                    **_rating(subject, logits, explainer),
                )
                for subject, scored in islice(results, len(aims))
            ]
        advance(len(group))
    return [explanation for explanations in found for explanation in explanations]


def _rating(subject: Subject, logits: Floats, explainer: Explainer) -> dict[str, Any]:
    """The fields of an explanation that is about a rating. `logits` are the row's, with its other columns."""
    if not (scale := subject.scale):
        return {}
    expected = float(subject.outcome(logits))
    is_low = explainer.signed and expected < scale.steps[0] + scale.span / 2
    return {"on_scale": True, "expected": expected, "direction": -1 if is_low else 1}


def _said(model: Predictor, scorer: Predictor, subjects: Sequence[Subject], offsets: Floats) -> Predictions:
    """What `predict` says. Scores compare variants of a text, so they alone come from a `scorer` without exits."""
    tokens = [subject.ids for subject in subjects]
    if scorer is model:
        return model.predict(np.stack([subject.vector for subject in subjects]), tokens, offsets)
    return model.predict(model.encoder.represent_tokens(tokens), tokens, offsets)


def _score(cache: LogitCache, explainer: Explainer, subjects: Sequence[Subject]) -> list[list[ScoredSpan]]:
    readable = [subject for subject in subjects if len(subject.parts)]
    found, scored = iter(explainer.score(cache, readable) if readable else []), []
    for subject in subjects:
        scores = [0.0] * len(subject.spans)
        if len(subject.parts):
            scores = subject.spread(next(found), divide=explainer.additive).tolist()
        scored.append([ScoredSpan(*span, value) for span, value in zip(subject.spans, scores, strict=True)])
    return scored


def _with_starts(cache: LogitCache, explainer: Explainer, subjects: list[Subject]) -> list[Subject]:
    """Each with the logits where its scores start from. Scores without a sign have no start."""
    if not (explainer.signed and subjects):
        return subjects
    starts = explainer.baseline.logits(cache, subjects)
    return [replace(subject, start=start) for subject, start in zip(subjects, starts, strict=True)]


def _tokens(cache: LogitCache, explainer: Explainer, subjects: Sequence[Subject]) -> int:
    """How many tokens the method will read for these subjects."""
    reads = explainer.reads or (lambda _, subject: [len(subject.ids) * explainer.passes])
    return sum(sum(reads(cache, subject)) for subject in subjects if len(subject.parts))


def _groups(texts: Sequence[str], characters: int) -> Iterator[range]:
    """Runs of rows that hold about that many characters."""
    start = size = 0
    for row, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= characters or row == len(texts):
            yield range(start, row)
            start, size = row, 0


def _covers(text: str, spans: Sequence[Span]) -> bool:
    """Whether the spans leave out nothing but punctuation and space."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    gaps = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return not any(character.isalnum() for gap in gaps for character in gap)
