"""Everything that `summarize` says of a file, in one result: how many are about what, why, and what is changing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from clausewise.analysis.counting import Census, checked_labelled
from clausewise.analysis.group_shares import compare_groups
from clausewise.analysis.groups import groups_of
from clausewise.analysis.reasons import Rows, find_reasons
from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import counted
from clausewise.core.progress import Reporter
from clausewise.core.values import as_texts
from clausewise.data.own_columns import is_dated
from clausewise.model.predictor import Predictor

_ROWS_AT_ONCE = 8192
_MANY_UNFAMILIAR, _FEW_UNFAMILIAR = 0.2, 10


@dataclass(frozen=True)
class Request:
    """What to summarize by. The first two fields are arguments of `TextClassifier.summarize`."""

    by: Any = None
    labelled: Any = None
    column: str | None = None
    """The name of `by`."""


class _Said(NamedTuple):
    logits: Floats
    predicted: Flags
    unfamiliar: Flags


def summarize(model: Predictor, texts: Any, request: Request, reporter: Reporter) -> dict[str, Any]:
    """The JSON of `summarize`. Whatever can be refused is refused before the long work."""
    given = as_texts(texts)
    kept = np.array([not model.is_blank(text) for text in given], dtype=bool)
    if not kept.any():
        raise InputError("There is no row with a text to summarize.")
    texts, groups = list(compress(given, kept)), None
    if request.by is not None:
        groups = groups_of(request.by, kept, reporter, dated=is_dated(request.column or ""))
    labelled = checked_labelled(model, request.labelled, reporter)
    if blank := len(given) - len(texts):
        reporter.note(f"Left out: {counted(blank, 'row')} with a blank text.")

    with threadpool_limits(1, "blas"):  # Its threads would only spin against the encoder's.
        census = Census.of(model, labelled, reporter)
        said = _read(model, texts, reporter)
        whole = census.shares(said.logits, said.predicted)
        classes, warnings = census.as_json(whole, said.predicted), _review(census, said, whole.share, reporter)
        rows = Rows(texts, (np.flatnonzero(kept) + 1).tolist())
        reasons, strange = find_reasons(model, rows, said.predicted, said.unfamiliar, reporter)
        by = groups and compare_groups(census, said.logits, said.predicted, groups, whole, reporter)
    return {
        "rows": len(texts),
        "blank_rows": blank,
        "multi_label": model.task.multi_label,
        "corrected": census.correction is not None,
        "errors": census.describe(),
        "classes": {
            name: {**counts, "sampled": own.sampled, "reasons": own.found}
            for (name, counts), own in zip(classes.items(), reasons, strict=True)
        },
        "unfamiliar_rows": int(said.unfamiliar.sum()) if model.calibration.abstention else None,
        "unfamiliar_sampled": strange.sampled,
        "unfamiliar": strange.found,
        **({"by": {"column": request.column, **by}} if by else {}),
        "warnings": warnings,
        "notes": [note for note in reporter.notes if note not in warnings],
    }


def _read(model: Predictor, texts: Sequence[str], reporter: Reporter) -> _Said:
    """The vectors are not kept, so that memory grows by little more than the logits."""
    parts = []
    with reporter.stage("Reading texts", len(texts)) as advance:
        for start in range(0, len(texts), _ROWS_AT_ONCE):
            said = model.predict(model.encoder.represent(texts[start : start + _ROWS_AT_ONCE], advance))
            predicted = model.task.indicators(said.predicted)
            parts.append((said.logits.astype(np.float32), predicted, said.abstain & said.unfamiliar))
    if cut := model.tokenizer.count_cut(texts):
        reporter.note(f"The model's max_length cuts {cut:,} of {len(texts):,} texts.")
    return _Said(*map(np.concatenate, zip(*parts, strict=True)))


def _review(census: Census, said: _Said, shares: Floats, reporter: Reporter) -> list[str]:
    """Tell what weakens the shares, and give the warnings."""
    warnings = list(census.warnings(said.logits, shares))
    if (far := said.unfamiliar.mean()) > _MANY_UNFAMILIAR and said.unfamiliar.sum() >= _FEW_UNFAMILIAR:
        warnings.append(f"{far:.0%} of the texts fit no class, and the shares count each in its nearest.")
    for note in census.notes():
        reporter.note(note)
    for warning in warnings:
        reporter.warn(warning)
    return warnings
