"""Predicting the label of each text, and of each of its clauses."""

from collections.abc import Iterable, Iterator, Sequence

from clausewise.core.progress import Advance, Reporter, ignore
from clausewise.explain import cost
from clausewise.explain.clause_labels import label_clauses
from clausewise.model.prediction import Prediction
from clausewise.model.predictor import Predictor

ROWS_AT_ONCE = 2048
_CHARACTERS_AT_ONCE = 1_000_000


def predict(
    model: Predictor, texts: Sequence[str], *, per_clause: bool = False, advance: Advance = ignore
) -> Sequence[Prediction]:
    """One result for each text. With `per_clause`, each is a `ClausePrediction`."""
    if per_clause:
        return label_clauses(model, texts, advance)
    return model.rows(texts, model.encoder.represent(texts, advance))


def predict_stream(
    model: Predictor, texts: Iterable[str], reporter: Reporter, *, per_clause: bool = False, size: int = ROWS_AT_ONCE
) -> Iterator[Prediction]:
    """The same for any number of texts, of which at most `size` are held at a time."""
    for batch in batches(model, texts, reporter, size):
        yield from predict(model, batch, per_clause=per_clause)


def predict_costs(model: Predictor, text: str, *, per_clause: bool = False) -> Iterator[int]:
    """Amounts of tokens that add up to what `predict` would read for one text. The model does not run."""
    return (cost.of_labelling_clauses if per_clause else cost.of_predicting)(model, text)


def batches(model: Predictor, texts: Iterable[str], reporter: Reporter, size: int) -> Iterator[list[str]]:
    """The texts in lists of bounded size. After the last comes one warning about all that `max_length` cut."""
    batch: list[str] = []
    characters = cut = 0
    for text in texts:
        batch.append(text)
        characters += len(text)
        if len(batch) >= size or characters >= _CHARACTERS_AT_ONCE:
            cut += model.tokenizer.count_cut(batch)
            yield batch
            batch, characters = [], 0
    if batch:
        cut += model.tokenizer.count_cut(batch)
        yield batch
    warn_of_cuts(model, cut, reporter)


def warn_of_cuts(model: Predictor, count: int, reporter: Reporter) -> None:
    """Say that so many texts lost their end, if any did."""
    if count:
        reporter.warn(f"The model's max_length cut {count:,} of the texts after {model.tokenizer.max_length} tokens.")
