"""Reading all that `train` learns from: DATA, the validation rows and the unlabelled texts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from clausewise import data
from clausewise.cli.options import Reading
from clausewise.core.errors import InputError
from clausewise.core.values import cells_of
from clausewise.data.dataset import ColumnTexts, columns_of

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor
    from clausewise.task.class_names import ClassList


class TrainingRows(NamedTuple):
    """`given` are the further keywords that both training and an update take."""

    texts: list[str]
    labels: list[Any]
    given: dict[str, Any]
    unlabelled: list[str]
    trees: dict[str, str]


@dataclass(frozen=True)
class TrainingFiles:
    """The command's flags of the same names."""

    sources: list[str]
    valid: str | None
    unlabelled: str | None
    rationales: str | None
    features: list[str] | None
    rating: str | None

    def read(
        self, reading: Reading, old: "Predictor | None", named: "ClassList | None", sentiment: bool
    ) -> TrainingRows:
        """For an update of the `old` model, if there is one."""
        from clausewise.model.features import names_in
        from clausewise.task.label_table import label_columns
        from clausewise.task.labels import check_labels, flattened

        reading = reading.for_model(old) if old else reading
        if sentiment:
            self._check_for_opinions(old)
            reading = reading.with_sentiment(True).with_features([self.rating] if self.rating else None)
        elif self.features:
            reading = reading.with_features([*(old.features.names if old else ()), *self.features])
        classes = [*named] if named else None
        dataset = reading.read(self.sources, classes=classes, rationales=self.rationales, updating=bool(old))
        columns, asked = columns_of(dataset.texts), old.task.columns if old else label_columns(dataset.labels)
        alike = reading.like(columns, dataset.tags(old.task.tags if old else None), asked).with_sentiment(sentiment)
        given = {
            "validation": alike.with_features(None if sentiment else names_in(dataset.texts)).read_pair(self.valid)
        }
        further = reading.read_texts(self.unlabelled, columns) or []
        if sentiment:
            return self._with_ratings(dataset, given, further)
        if not (old or named):
            dataset.check_classes()
        check_labels([*flattened(dataset.labels), *(named or ())])
        marked = given | {"rationales": _marks(dataset)}
        return TrainingRows(dataset.texts, dataset.labels, marked, [*dataset.unlabelled, *further], dataset.trees())

    def _check_for_opinions(self, old: "Predictor | None") -> None:
        if old and not old.sentiment:
            raise InputError("The model in --from is no opinion model, and cannot become one. Train one afresh.")
        if self.features or (self.rationales or "none").lower() != "none":
            flag = "--feature" if self.features else "--rationales"
            raise InputError(f"An opinion model learns from clauses and their opinions alone. Leave out {flag}.")

    def _with_ratings(self, dataset: data.Dataset, given: dict[str, Any], further: list[str]) -> TrainingRows:
        """The unlabelled rows have ratings too. Each text carries its own, as it would a feature."""
        from clausewise.core.ratings import as_ratings

        texts = [*dataset.texts, *dataset.unlabelled]
        if self.rating:
            given = given | {
                "rating": as_ratings([cell for text in texts for cell in cells_of(text).values()], self.rating)
            }
        labels = [*dataset.labels, *[None] * len(dataset.unlabelled)]
        return TrainingRows(ColumnTexts(map(str, texts), columns_of(dataset.texts)), labels, given, further, {})


def _marks(dataset: data.Dataset) -> list[list[tuple[int, int]] | None]:
    try:
        return dataset.spans("rationales")
    except InputError as error:
        raise InputError(f"{error} To train without marks, give --rationales none.") from None
