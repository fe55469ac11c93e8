"""Everything that `summarize` says of a file, in one result: how many are about what, why, and what is changing."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from clausewise.analysis.counting import Quantifier, checked_labelled
from clausewise.analysis.group_shares import compare_groups
from clausewise.analysis.groups import groups_of
from clausewise.analysis.known_labels import ReadRows, known_labels
from clausewise.analysis.reasons import find_reasons
from clausewise.analysis.summary import ClassSummary, Summary
from clausewise.analysis.summary_numbers import Doubting
from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, counted
from clausewise.core.progress import Reporter
from clausewise.core.values import as_texts
from clausewise.model.predictor import Predictor
from clausewise.task import Labels

_ROWS_AT_ONCE = 8192


def summarize(
    model: Predictor,
    texts: Any,
    reporter: Reporter,
    *,
    by: Any,
    by_name: str | None,
    date_order: str | None,
    labelled: Any,
    labels: Sequence[Any] | None,
) -> Summary:
    """Whatever can be refused is refused before the long work."""
    given = as_texts(texts)
    kept = np.array([not model.is_blank(text) for text in given], dtype=bool)
    if not kept.any():
        raise InputError("There is no row with a text to summarize.")
    texts, row_numbers = list(compress(given, kept)), (np.flatnonzero(kept) + 1).tolist()
    if by is None and date_order is not None:
        raise InputError(f"{argument_name('date_order')} needs {argument_name('by')}, the column of dates.")
    groups = None if by is None else groups_of(by, kept, reporter, by_name, date_order)
    labelled = checked_labelled(model, labelled, reporter)
    if blank := len(given) - len(texts):
        reporter.note(f"Left out: {counted(blank, 'row')} with a blank text.")

    with threadpool_limits(1, "blas"):  # Its threads would only spin against the encoder's.
        quantifier = Quantifier.of(model, labelled, reporter)
        logits, decided, unfamiliar = _predict(model, texts, reporter)
        predicted, own_labels = model.task.indicators(decided), labels and list(compress(labels, kept))
        rows = ReadRows(logits, predicted, *known_labels(model, texts, decided, own_labels, labelled))
        whole = quantifier.shares(rows)
        then = "train again" if labels else f"give them as {argument_name('labelled')}"
        cure = f"Label a random few hundred of these texts, and {then}."
        warnings = _report_limits(quantifier, rows, unfamiliar, whole.share, cure, reporter)
        *reasons, of_unfamiliar = find_reasons(model, texts, row_numbers, np.c_[predicted, unfamiliar], reporter)
        breakdown = compare_groups(quantifier, rows, groups, reporter) if groups else None
    classes = zip(quantifier.by_class(whole, predicted).items(), reasons, strict=True)
    return Summary(
        rows=len(texts),
        blank_rows=blank,
        multi_label=model.task.multi_label,
        corrected=quantifier.correction is not None,
        errors=quantifier.source,
        classes={name: ClassSummary(own.predicted, own.share, own.interval, *why) for (name, own), why in classes},
        unfamiliar_rows=int(unfamiliar.sum()) if model.calibration.abstention else None,
        unfamiliar_sampled=of_unfamiliar[0],
        unfamiliar=of_unfamiliar[1],
        by=breakdown,
        warnings=warnings,
        notes=[note for note in reporter.notes if note not in warnings],
    )


def _predict(model: Predictor, texts: Sequence[str], reporter: Reporter) -> tuple[Floats, Labels, Flags]:
    """The logits, the predictions and the unfamiliar rows. The vectors are not kept, to save memory."""
    parts = []
    with reporter.stage("Reading texts", len(texts)) as advance:
        for start in range(0, len(texts), _ROWS_AT_ONCE):
            said = model.read(texts[start : start + _ROWS_AT_ONCE], advance)
            parts.append((said.logits.astype(np.float32), said.predicted, said.abstain & said.unfamiliar))
    if cut := model.tokenizer.count_cut(texts):
        reporter.note(f"The model's max_length cuts {cut:,} of {len(texts):,} texts.")
    logits, predicted, unfamiliar = map(np.concatenate, zip(*parts, strict=True))
    return logits, predicted, unfamiliar


def _report_limits(
    quantifier: Quantifier, rows: ReadRows, unfamiliar: Flags, shares: Floats, cure: str, reporter: Reporter
) -> list[str]:
    """Tell what weakens the shares, and give the warnings."""
    if known := int(rows.known.sum()):
        reporter.note(
            f"The labels of {known:,} of the {counted(len(rows), 'row')} are known, so the shares count those rows by "
            "their labels."
        )
    if not (unknown := rows.unknown()):
        return []
    of_unknown = (len(rows) * shares - rows.truth.sum(0)) / len(unknown)
    warnings = list(quantifier.warnings(unknown.logits, of_unknown, cure))
    if (far := unfamiliar.mean()) > Doubting.share_unfamiliar and unfamiliar.sum() >= Doubting.fewest_unfamiliar:
        warnings.append(f"{far:.0%} of the texts fit no class. Each is counted in the class that it most resembles.")
    for note in quantifier.notes(cure):
        reporter.note(note)
    for warning in warnings:
        reporter.warn(warning)
    return warnings
