"""Predicting the label of each text, and of each of its clauses."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.batches import batches
from clausewise.core.errors import InputError
from clausewise.core.progress import Advance, Reporter, ignore
from clausewise.core.values import cell_text
from clausewise.data import Row, RowStream, with_results
from clausewise.explain.clause_labels import label_clauses
from clausewise.model.encoder import TEXTS_AT_ONCE
from clausewise.model.new_values import NewValues
from clausewise.model.prediction import Prediction
from clausewise.model.predictor import Predictions, Predictor
from clausewise.model.tokens import Tokens
from clausewise.task import Task

_ROWS_AT_ONCE = 2048
_CHARACTERS_AT_ONCE = 1_000_000


def predict(
    model: Predictor, texts: Sequence[str], *, per_clause: bool = False, advance: Advance = ignore
) -> Sequence[Prediction]:
    """One result for each text. With `per_clause`, each is a `ClausePrediction`."""
    if per_clause:
        return label_clauses(model, texts, advance)
    return model.rows(texts, model.read(texts, advance))


def predict_stream(
    model: Predictor, stream: RowStream, reporter: Reporter, *, per_clause: bool = False, size: int = _ROWS_AT_ONCE
) -> Iterator[tuple[Row, Prediction]]:
    """Each row with its result. However many there are, at most `size` are held at a time."""
    for rows in row_batches(model, stream, reporter, size):
        yield from zip(rows, predict(model, [row.text for row in rows], per_clause=per_clause), strict=True)


def settle(model: Predictor, texts: Iterable[str]) -> None:
    """Let a model that decides by its first texts how to be fast read those, as it does in `predict_stream`."""
    for batch in batches(texts, _ROWS_AT_ONCE, _CHARACTERS_AT_ONCE, len):
        if model.encoder.settled:
            return
        model.read(batch)


def output_rows(results: Iterable[tuple[Row, Prediction]]) -> Iterator[dict[str, Any]]:
    """What `predict` writes: each row's own columns, and then its result."""
    return (with_results(row.columns, result.to_json()) for row, result in results)


def example_row(model: Predictor) -> Prediction:
    """A result that has a value of the right type for every key which this model gives. The values mean nothing."""
    (row,) = model.rows(["text"], model.predict(np.ones((1, model.encoder.width), dtype=np.float32)))
    row.abstain_reason = "unsure"
    return row


def represent(model: Predictor, texts: Sequence[str], reporter: Reporter) -> Floats:
    """R(x) of each text, with a warning of any cut texts."""
    return _encoded(model, texts, reporter)[0]


def read(model: Predictor, texts: Sequence[str], reporter: Reporter) -> Predictions:
    """What the model says of each text, with the same warning."""
    if model.sentiment:
        with reporter.stage("Reading texts", len(texts)) as advance:
            return model.read(texts, advance)
    offsets = model.offsets(texts)
    return model.predict(*_encoded(model, texts, reporter), offsets)


def probabilities_of(model: Predictor, texts: Sequence[str], reporter: Reporter) -> Floats:
    """Those that `read` gives, without deciding whether to abstain where the texts need no more than R."""
    if model.sentiment or model.features or model.tokenizer.max_length:
        return read(model, texts, reporter).probabilities
    with reporter.stage("Reading texts", len(texts)) as advance:
        return model.probabilities(model.encoder.for_head(model.head.weight).represent(texts, advance))


def _encoded(model: Predictor, texts: Sequence[str], reporter: Reporter) -> tuple[Floats, list[Tokens]]:
    """Cut texts are counted on the way, so that none is tokenised twice."""
    tokenizer, vectors = model.tokenizer, np.empty((len(texts), model.encoder.width), dtype=np.float32)
    limit = tokenizer.max_length and max(1, tokenizer.max_length - tokenizer.extra)
    with reporter.stage("Reading texts", len(texts)) as advance:
        whole = (replace(tokenizer, max_length=None) if limit else tokenizer).tokenize(texts)
        tokens = [ids[:limit] for ids in whole] if limit else whole
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            rows = slice(start, start + TEXTS_AT_ONCE)
            vectors[rows] = model.encoder.represent_tokens(tokens[rows], advance)
    NewValues(model.features).count(texts).warn(reporter)
    warn_of_cuts(model, sum(len(ids) > limit for ids in whole) if limit else 0, reporter)
    return vectors, tokens


def accuracy(task: Task, probabilities: Callable[[list[str]], Floats], texts: Any, labels: Any, weights: Any) -> float:
    """The weighted share of right predictions, among the rows that have a text and a label."""
    from clausewise.metrics.labels import correct_rows
    from clausewise.task.examples import sample_weights, usable

    rows = usable(texts, labels, task=task)
    if not rows.texts:
        raise InputError("There is no row with a text and a label to score.")
    right = correct_rows(task, rows.labels, task.decide(probabilities(rows.texts))[0])
    return float(np.average(right, weights=sample_weights(weights, rows.kept)))


def predict_costs(model: Predictor, text: str, *, per_clause: bool = False) -> Iterator[int]:
    """Amounts of tokens that add up to what `predict` would read for one text. The model does not run."""
    from clausewise.explain import cost

    return (cost.of_labelling_clauses if per_clause else cost.of_predicting)(model, text)


def stream_of(texts: Iterable[Any]) -> RowStream:
    """Texts as the rows of a file whose one column is `text`."""
    if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise InputError(
            f"Expected an iterable of texts, not a {type(texts).__name__}. For a file or a table, give "
            "clausewise.stream(source); for one text, give [text]."
        )
    cells = enumerate((cell_text(item, "texts", number) for number, item in enumerate(texts, 1)), 1)
    return RowStream("the texts", ["text"], [], (Row(number, text, {"text": text}) for number, text in cells))


def text_batches(rows: Iterable[Row], size: int = _ROWS_AT_ONCE) -> Iterator[list[Row]]:
    """The rows in lists of bounded size."""
    return batches(rows, size, _CHARACTERS_AT_ONCE, lambda row: len(row.text))


def row_batches(
    model: Predictor, stream: RowStream, reporter: Reporter, size: int = _ROWS_AT_ONCE
) -> Iterator[list[Row]]:
    """The same of a stream. After the last come the reader's notes, and any warnings of the rows."""
    cut, new = 0, NewValues(model.features)
    for batch in text_batches(stream, size):
        cut += model.tokenizer.count_cut([row.text for row in batch])
        new.count([row.text for row in batch])
        yield batch
    for note in stream.notes:
        reporter.status(note)
    new.warn(reporter)
    warn_of_cuts(model, cut, reporter)


def warn_of_cuts(model: Predictor, count: int, reporter: Reporter) -> None:
    """Say that so many texts lost their end, if any did."""
    if count:
        reporter.warn(f"The model's max_length cut {count:,} of the texts after {model.tokenizer.max_length} tokens.")
