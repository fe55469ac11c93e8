"""The estimator as a step of a pipeline, whose output a later step learns from."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from clausewise.api.folds import held_out_folds, in_columns, warn_of_trained
from clausewise.classifier.predicting import Predicting
from clausewise.classifier.training import Training
from clausewise.core.arrays import Floats
from clausewise.core.errors import DataWarning, InputError
from clausewise.core.settings import check_whole
from clausewise.report.progress import make_reporter


class Transforming(TransformerMixin, Training, Predicting):
    """Probabilities as features."""

    def transform(self, X: Any) -> Floats:
        """The probabilities of `predict_proba`, as features for a later step. `set_output` makes them a data frame.

        A model is too sure of the rows that it trained on, so it warns of those. Take theirs from `fit_transform`.

        Parameters
        ----------
        X : array-like of str, or a table
            The texts, as for `predict`.

        Returns
        -------
        ndarray of shape (rows, classes)

        Examples
        --------
        >>> model.transform(["the tea was lovely"]).shape
        (1, 2)
        """
        texts = self._texts(X)
        warn_of_trained(self._exact(), texts, make_reporter(self.verbose))
        return self.predict_proba(texts)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Floats:
        """Train as `fit` does, and give each row the probabilities of another model, which trained without it.

        A later step thus learns how far to trust the model on new texts, and no label leaks into its features. This
        trains one further model for each of the `folds`.

        Parameters
        ----------
        X, y
            The texts and the labels, as for `fit`.
        **fit_params
            Further arguments of `fit`.

        Returns
        -------
        ndarray of shape (rows, classes)

        Examples
        --------
        >>> texts = [f"{word} meal number {number}" for number in range(6) for word in ("lovely", "awful")]
        >>> TextClassifier("textcnn", folds=2).fit_transform(texts, ["good", "bad"] * 6).shape
        (12, 2)
        """
        check_whole("folds", self.folds, 2)
        self.fit(X, y, **fit_params)
        texts, model = self._texts(X), self._exact()
        found, names = self.predict_proba(texts), self.get_feature_names_out().tolist()
        weights, shared = fit_params.get("sample_weight"), fit_params | {"checkpoint": None, "resume": False}
        folds = held_out_folds(model.task, texts, self._named(y), weights, self.folds, self.random_state)
        for number, (held, others) in enumerate(folds, start=1):
            make_reporter(self.verbose).status(f"Training without fold {number}, to give its rows their features.")
            with warnings.catch_warnings(action="ignore", category=DataWarning):  # `fit` has given them.
                twin = self._trained_twin(X, y, shared | {"sample_weight": others})
                own = twin.predict_proba([texts[place] for place in held])
            found[held] = in_columns(names, twin.get_feature_names_out().tolist(), own)
        return found

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of `transform`'s columns, which `predict_frame` gives them too.

        Parameters
        ----------
        input_features : optional
            Not used. scikit-learn passes it.

        Returns
        -------
        ndarray of str

        Examples
        --------
        >>> model.get_feature_names_out().tolist()
        ['probabilities.bad', 'probabilities.good']
        """
        classes = self._exact().task.classes
        return np.array([f"probabilities.{classes[number]}" for number in self._order], dtype=object)

    def _trained_twin(self, texts: Any, labels: Any, fit_params: dict[str, Any]) -> "Transforming":
        try:
            return super().__sklearn_clone__().fit(texts, labels, **fit_params)
        except InputError as error:
            raise InputError(
                f"fit_transform also trains without each of {self.folds} folds of the rows, and that failed: {error}"
            ) from error
