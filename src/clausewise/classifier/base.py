"""What every part of the estimator shares: the trained model, in the form that its parameters ask for."""

from collections.abc import Sequence
from inspect import signature
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from clausewise.api import models, parameters
from clausewise.api.predict import warn_of_cuts
from clausewise.core.progress import Reporter
from clausewise.core.result import as_json
from clausewise.core.values import is_pair
from clausewise.data.dataset import ColumnTexts
from clausewise.data.in_memory import texts_of
from clausewise.model.new_values import NewValues
from clausewise.model.predictor import Predictor
from clausewise.report.progress import make_reporter
from clausewise.task.labels import class_numbers, from_matrix, label_array, sorted_labels


class ModelHolder(ClassifierMixin, BaseEstimator):
    """Holds the `Predictor` and the attributes that describe it."""

    _made_fast: tuple[tuple[Any, ...], Predictor] | None = None

    @classmethod
    def load(cls, path: str | Path, *, device: str = "auto", fast: bool = False) -> Self:
        """Open a trained model.

        Parameters
        ----------
        path : str or Path
            A saved folder, an ONNX export, or a fine-tuned sequence classifier's folder or hub name.
        device : str, default="auto"
            As for the constructor. An ONNX export runs on the CPU.
        fast : bool, default=False
            As for the constructor.

        Returns
        -------
        TextClassifier

        Examples
        --------
        >>> model.save("model")
        >>> TextClassifier.load("model").classes_.tolist()
        ['bad', 'good']
        """
        # The saved precision becomes the argument `precision`, which may change and so applies at each use.
        model = models.open_model(
            path, Reporter(), device=device, precision="fp32", arguments=signature(cls).parameters
        )
        classifier = cls(**parameters.restored(model, path), device=device)
        classifier.fast = fast
        return cls._adopt(classifier, model)

    def _successor(self, model: Predictor, **params: Any) -> Self:
        return ModelHolder._adopt(super().__sklearn_clone__().set_params(**params), model)

    def _named(self, labels: Any) -> Any:
        """The columns of an indicator matrix follow `classes_`. Where the head's order is another, they get names."""
        classes = self._exact().task.classes
        shown = [classes[number] for number in self._order]
        return matrix[0] if shown != classes and (matrix := from_matrix(labels, shown)) else labels

    def _named_pair(self, pair: Any) -> Any:
        return (self._texts(pair[0]), self._named(pair[1])) if is_pair(pair) else pair

    def _texts(self, source: Any, features: Sequence[Any] | None = None) -> ColumnTexts:
        """A table is read by the columns that the model trained on, or with other `features` than its own."""
        model, reporter = self._exact(), make_reporter(self.verbose)
        features = model.features.names if features is None else features
        return texts_of(source, reporter, model.record.training.text_columns, features)

    def _exact(self) -> Predictor:
        if not hasattr(self, "predictor_"):
            raise NotFittedError("This TextClassifier is not trained yet. Call fit, or TextClassifier.load.")
        return self.predictor_.with_options(precision=self.precision, target_accuracy=self.target_accuracy)

    def _model(self) -> Predictor:
        """As it predicts. The fast form is made once for each model and options, so its note is given once."""
        model = self._exact()
        if not self.fast:
            return model
        key = self.predictor_, self.precision, self.target_accuracy
        if self._made_fast is None or self._made_fast[0] != key:
            self._made_fast = key, models.make_fast(model, make_reporter(self.verbose))
        return self._made_fast[1]

    def _abstaining(self, *, exact: bool = False) -> Predictor:
        """The model, with a word on a target that was set after training and makes it laxer or is out of reach."""
        model = self._exact() if exact else self._model()
        if self.target_accuracy != self.predictor_.calibration.target_accuracy:
            models.warn_of_target(model, Reporter())
        return model

    def _recorded(self) -> Predictor:
        return parameters.recorded(self._abstaining(exact=True), self.get_params(deep=False))

    def _adopt(self, model: Predictor) -> Self:
        self.predictor_, record, classes = model, model.record, model.task.classes
        self.training_, self.history_ = record.training.to_json(), as_json(record.history)
        self.notes_, self.mixes_ = record.notes, as_json(record.mixes)
        # scikit-learn's scorers take the columns to be sorted, but an update adds its classes at the head's end.
        shown = classes if record.training.indicator_matrix else sorted_labels(classes)
        self.classes_, self._order = label_array(shown), class_numbers(shown, classes)
        self.text_columns_, self.features_ = record.training.text_columns, model.features.names
        if record.training.indicator_matrix and len(classes) == 2:
            # scikit-learn's scorers would take two labels for a binary task. This is its multi-output form.
            self.classes_ = np.array([[0, 1], [0, 1]])
        return self

    def _opened(self, other: "ModelHolder | str | Path") -> Predictor:
        opened = other if isinstance(other, ModelHolder) else self.load(other, device=self.device)
        return ModelHolder._model(opened)

    def _warn_of_rows(self, model: Predictor, texts: list[str]) -> None:
        NewValues(model.features).count(texts).warn(reporter := make_reporter(self.verbose))
        warn_of_cuts(model, model.tokenizer.count_cut(texts), reporter)
