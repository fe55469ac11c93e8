"""Everything that `summarize` says of a file, in one result: how many are about what, why, and what is changing."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import IO, Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from clausewise.analysis.clause_opinions import ClauseOpinions
from clausewise.analysis.counting import Quantifier, checked_labelled, stand_apart
from clausewise.analysis.group_shares import compare_groups
from clausewise.analysis.groups import RowGroups, groups_of_each
from clausewise.analysis.known_labels import ReadRows, known_labels
from clausewise.analysis.rating_effects import rating_effects, without_strays
from clausewise.analysis.reasons import find_reasons
from clausewise.analysis.saved_opinions import SavedOpinions
from clausewise.analysis.saved_predictions import SavedPredictions
from clausewise.analysis.summary import Summary
from clausewise.analysis.summary_input import Column, SummaryInput
from clausewise.analysis.summary_levels import level_shares
from clausewise.analysis.summary_numbers import Doubting
from clausewise.analysis.summary_parts import ClassSummary, RatingEffect, RatingScale
from clausewise.analysis.summary_rows import NONE, Mentions, SummaryRows
from clausewise.analysis.whole_texts import WholeTexts
from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name, counted
from clausewise.core.progress import Reporter
from clausewise.core.ratings import as_ratings
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors

UNMEASURED = (
    "A model has read these texts, and its accuracy on them is unmeasured. The counts are uncorrected, so read some of "
    "the texts behind a number before you act on it."
)


@dataclass(frozen=True)
class CheckedInput:
    """The rows that have a text, with their ratings and groups. Whatever can be refused is, before the long work."""

    given: SummaryInput
    kept: Flags
    texts: list[str]
    ratings: Floats | None
    groups: list[RowGroups]
    """Those of dates come first."""

    @classmethod
    def of(
        cls, given: SummaryInput, is_blank: Callable[[str], bool], date_order: str | None, reporter: Reporter
    ) -> Self:
        kept = np.array([not is_blank(text) for text in given.texts], dtype=bool)
        if not kept.any():
            raise InputError("There is no row with a text to summarize.")
        groups = groups_of_each(given.by, kept, reporter, date_order)
        ratings = None if given.rating is None else _ratings(given.rating, kept, reporter)
        if blank := int((~kept).sum()):
            reporter.note(f"Left out: {counted(blank, 'row')} with a blank text.")
        order = sorted(range(len(groups)), key=lambda place: not groups[place].period)
        given, groups = replace(given, by=[given.by[place] for place in order]), [groups[place] for place in order]
        return cls(given, kept, [*compress(given.texts, kept)], ratings, groups)

    def rows(self, mentions: Mentions) -> SummaryRows:
        given, kept, numbers = self.given, self.kept, np.flatnonzero(self.kept) + 1
        return SummaryRows(
            texts=self.texts,
            numbers=numbers,
            lines=np.array(given.lines)[kept] if given.lines else numbers,
            ids=[column.take(kept) for column in given.ids],
            by=[column.take(kept) for column in given.by],
            dates=self.groups[0].days if self.groups else None,
            ratings=self.ratings,
            unfamiliar=np.bincount(mentions.where(NONE).rows, minlength=len(self.texts)) > 0,
            mentions=mentions,
        )

    def scale(self) -> RatingScale | None:
        if self.given.rating is None or self.ratings is None:
            return None
        rated = self.ratings[~np.isnan(self.ratings)]
        return RatingScale(self.given.rating.name, len(rated), *map(float, (rated.mean(), rated.min(), rated.max())))


def _ratings(column: Column, kept: Flags, reporter: Reporter) -> Floats:
    name = column.name or "rating"
    if np.isnan(ratings := as_ratings(column.cells, name)[kept]).all():
        raise InputError(f"No row has both a text and a rating in {name!r}. Give {argument('rating')} another column.")
    ratings = without_strays(ratings, reporter)
    if blank := int(np.isnan(ratings).sum()):
        reporter.note(f"There is no rating in {counted(blank, 'row')}. Such rows count everywhere else.")
    if np.nanmin(ratings) == np.nanmax(ratings):
        reporter.warn(f"Every rating is {np.nanmax(ratings):g}, so no topic can have an effect on it.")
    return ratings


def summarize(
    model: Predictor,
    checked: CheckedInput,
    reporter: Reporter,
    *,
    labelled: Any,
    labels: Sequence[Any] | None,
    sentiment: bool = False,
    vectors: Vectors | None = None,
    saved: SavedPredictions | None = None,
) -> Summary:
    """`labels` are those of the given texts themselves, with None wherever one is not known.

    An opinion model gives its `sentiment` only if that is asked for. `vectors` has the clauses that it has read.
    With `saved` predictions, the model reads only a sample, for the reasons.
    """
    texts, labelled = checked.texts, checked_labelled(model, labelled, reporter)
    # The threads of BLAS would only spin against the encoder's.
    with threadpool_limits(1, "blas"), tempfile.TemporaryFile() as scratch:
        quantifier = Quantifier.of(model, labelled, reporter)
        said = _read(model, checked, vectors, saved, scratch, reporter, sentiment=sentiment)
        predicted, own_labels = model.task.indicators(said.decided), labels and [*compress(labels, checked.kept)]
        known, truth = known_labels(model, texts, said.decided, own_labels, labelled)
        aside = said.unfamiliar & ~known & stand_apart(model, said.unfamiliar)
        rows, said = ReadRows(said.logits, predicted & ~aside[:, None], known, truth, aside), said.without(aside)
        whole = quantifier.shares(rows)
        then = "train again" if labels else f"give them as {argument_name('labelled')}"
        cure = f"Label a random few hundred of these texts, and {then}."
        warnings = _report_limits(model, quantifier, rows, said.unfamiliar, whole.share, cure, reporter)
        behind, why = find_reasons(model, checked.rows(said.mentions), said, reporter)
        chances = said.chances if sentiment and isinstance(said, ClauseOpinions) else None
        breakdowns = compare_groups(quantifier, rows, behind, why, chances, checked.groups, reporter)
        shares = quantifier.by_class(whole, predicted)
        effects: Sequence[RatingEffect | None] = [None] * len(shares)
        if sentiment and checked.ratings is not None and isinstance(said, ClauseOpinions):
            effects = rating_effects(said.chances, said.pairs(), checked.ratings, [*shares], reporter)
    can_tell = bool(model.calibration.abstention or model.sentiment)
    return Summary(
        rows=len(texts),
        blank_rows=len(checked.kept) - len(texts),
        multi_label=model.task.multi_label,
        corrected=quantifier.correction is not None,
        errors=quantifier.source,
        sentiment=behind.mentions.count_sentiments() if sentiment else None,
        rating=checked.scale(),
        classes={
            name: ClassSummary(
                predicted=own.predicted,
                share=own.share,
                interval=own.interval,
                sampled=why[topic].sampled,
                reasons=why[topic].reasons,
                sentiment=behind.mentions.where(topic).count_sentiments() if sentiment else None,
                rating=effects[topic],
                mean_rating=behind.mean_rating(rows.predicted[:, topic]),
                set_aside=int(predicted[aside, topic].sum()),
            )
            for topic, (name, own) in enumerate(shares.items())
        },
        levels=level_shares(quantifier, rows, shares, model.record.training.themes or {}) or None,
        unfamiliar_rows=int(behind.unfamiliar.sum()) if can_tell else None,
        unfamiliar_apart=bool(aside.any() or model.sentiment),
        unfamiliar_sampled=why[NONE].sampled,
        unfamiliar=why[NONE].reasons,
        by=next(iter(breakdowns), None),
        also_by=breakdowns[1:] or None,
        warnings=warnings,
        notes=[note for note in reporter.notes if note not in warnings],
        behind=behind,
    )


def _read(
    model: Predictor,
    checked: CheckedInput,
    vectors: Vectors | None,
    saved: SavedPredictions | None,
    scratch: IO[bytes],
    reporter: Reporter,
    *,
    sentiment: bool,
) -> WholeTexts | ClauseOpinions:
    """A rating must not explain itself, so no text is judged by a sentiment that learned from its rating."""
    texts = checked.texts
    if not model.sentiment:
        return WholeTexts.of_saved(model, texts, saved) if saved else WholeTexts.read(model, texts, scratch, reporter)
    known, rated = vectors or Vectors(model.encoder), checked.ratings is not None
    if saved:
        said: ClauseOpinions = SavedOpinions.of(model, texts, saved, reporter)
    else:
        said = ClauseOpinions.read(model, texts, known, scratch, reporter, out_of_fold=rated)
    return said if sentiment else said.without_sentiment()


def _report_limits(
    model: Predictor,
    quantifier: Quantifier,
    rows: ReadRows,
    unfamiliar: Flags,
    shares: Floats,
    cure: str,
    reporter: Reporter,
) -> list[str]:
    """Tell what weakens the shares, and give the warnings."""
    if known := int(rows.known.sum()):
        reporter.note(
            f"The labels of {known:,} of the {counted(len(rows), 'row')} are known, so the shares count those rows by "
            "their labels."
        )
    warnings: list[str] = []
    unmeasured = [UNMEASURED] if model.sentiment and not quantifier.errors else []
    for note in unmeasured:  # As it holds for every summary without a model, it raises no warning.
        reporter.note(note)
    if not unmeasured and (unknown := rows.unknown()):
        warnings += quantifier.warnings(unknown.logits, (len(rows) * shares - rows.truth.sum(0)) / len(unknown), cure)
        for note in quantifier.notes(cure):
            reporter.note(note)
    if (far := unfamiliar.mean()) > Doubting.share_unfamiliar and unfamiliar.sum() >= Doubting.fewest_unfamiliar:
        warnings.append(
            f"{far:.0%} of the texts fit no class. They have a line of their own, and count for none."
            if rows.aside.any()
            else f"{far:.0%} of the texts are unlike those that the model learned from, so it cannot tell which fit no "
            "class. Each is counted in the class that it most resembles."
        )
    for warning in warnings:
        reporter.warn(warning)
    return unmeasured + warnings
