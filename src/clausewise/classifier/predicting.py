"""The estimator's methods that answer for each text."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clausewise import data
from clausewise.api.predict import (
    accuracy,
    example_row,
    output_rows,
    predict,
    predict_stream,
    probabilities_of,
    read,
    represent,
    stream_of,
)
from clausewise.classifier.base import ModelHolder
from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.notebook import ShownRows
from clausewise.core.result import as_json
from clausewise.core.wording import some_rows
from clausewise.data import RowStream
from clausewise.data.in_memory import frame_like, is_table
from clausewise.model.predictor import Predictor
from clausewise.report.progress import make_reporter
from clausewise.task.ordered import scales_of


class Predicting(ModelHolder):
    """Labels, probabilities and abstention."""

    def predict(self, texts: Any) -> NDArray[Any]:
        """The most probable label of each text. A blank text is read as the empty text.

        Parameters
        ----------
        texts : array-like of str, or a table

        Returns
        -------
        ndarray of shape (rows,)
            From a multi-label model, each item is a list of labels; or, if `fit` got an indicator matrix, a row of one.
            With several label columns, the shape is (rows, columns).

        Examples
        --------
        >>> model.predict(["the tea was lovely", "the tea was awful"]).tolist()
        ['good', 'bad']
        """
        task = self._model().task
        predicted, _ = task.decide(self._in_head_order(texts))
        as_matrix = self.predictor_.record.training.indicator_matrix
        return predicted.astype(np.int64) if as_matrix else task.decode_array(predicted)

    def predict_proba(self, texts: Any) -> Floats:
        """The calibrated probability of each class. In a multi-label model they need not sum to 1.

        Parameters
        ----------
        texts : array-like of str, or a table

        Returns
        -------
        ndarray of shape (rows, classes)
            The columns are in the order of `classes_`.

        Examples
        --------
        >>> model.predict_proba(["the tea was lovely"]).shape
        (1, 2)
        """
        model, texts = self._model(), self._texts(texts)
        if blank := [row + 1 for row in model.blank_rows(texts)]:
            make_reporter(self.verbose).warn(
                f"Blank or missing text in {some_rows(blank)}, counting from 1. A prediction for a blank text means "
                "nothing, and `abstains` is true for it."
            )
        return probabilities_of(model, texts, make_reporter(self.verbose))[:, self._order]

    def predict_expected(self, texts: Any) -> Floats:
        """The expected rating of each text, which is the mean under the probabilities. The labels must be ordered.

        Parameters
        ----------
        texts : array-like of str, or a table

        Returns
        -------
        ndarray of shape (rows,), or (rows, ordered columns) from a model with several label columns
            Names count as 1, 2, 3 and so on.

        Examples
        --------
        >>> texts = ["the soup was lovely", "the soup was awful", "lovely fish", "awful fish"] * 2
        >>> stars = TextClassifier("textcnn", ordered=True).fit(texts, [5, 1] * 4)
        >>> bool(3 < stars.predict_expected(["lovely"])[0] < 5)
        True
        """
        model = self._model()
        if not scales_of(model.task):
            raise InputError("This model's labels are not ordered. Train it with ordered=True.")
        expected = model.expected(self._in_head_order(texts))
        return expected if model.task.columns else expected[:, 0]

    def predict_rows(self, texts: Any) -> list[dict[str, Any]]:
        """All that the `predict` command says of each text, from one pass through the model.

        Parameters
        ----------
        texts : array-like of str, or a table

        Returns
        -------
        list of dict
            `prediction`, `confidence`, `probabilities`, `abstain`, `abstain_reason` and `doubt`. A blank text
            abstains, and has None for what was not computed.

        Examples
        --------
        >>> [row["prediction"] for row in model.predict_rows(["the tea was lovely", ""])]
        ['good', None]
        """
        model, texts = self._abstaining(), self._texts(texts)
        return ShownRows(as_json(model.rows(texts, read(model, texts, make_reporter(self.verbose)))))

    def predict_frame(self, texts: Any) -> Any:
        """`predict_rows` as a data frame that has the input's index, so that the two can be joined.

        Parameters
        ----------
        texts : array-like of str, or a table

        Returns
        -------
        DataFrame
            The columns that the `predict` command adds to a CSV file, with one for each probability. Polars and Arrow
            get a table of their own kind, and anything else a pandas frame.

        Examples
        --------
        >>> import pandas
        >>> model.predict_frame(pandas.Series({"T7": "the tea was lovely"})).prediction.to_dict()
        {'T7': 'good'}
        """
        return frame_like(texts, self.predict_rows(texts), example_row(self._exact()).to_json())

    def predict_stream(self, texts: Iterable[Any], *, per_clause: bool = False) -> Iterator[dict[str, Any]]:
        """Predict a file or an iterable of any length. Only a few thousand texts are in memory at a time.

        Parameters
        ----------
        texts : iterable of str, a table, or the rows of a file from `clausewise.stream`
            Unless `stream` was given `text`, a file is read by the model's `text_columns_`, as the command reads it.
        per_clause : bool, default=False
            Also label each clause, as `predict_clauses` does.

        Returns
        -------
        iterator of dict
            The rows that the `predict` command writes: the file's columns, or `text`, and the keys of `predict_rows`.

        Examples
        --------
        >>> lines = (f"the {dish} was lovely" for dish in ("tea", "pie"))
        >>> [(row["text"], row["prediction"]) for row in model.predict_stream(lines)]
        [('the tea was lovely', 'good'), ('the pie was lovely', 'good')]
        """
        stream = texts if isinstance(texts, RowStream) else data.stream(texts) if is_table(texts) else stream_of(texts)
        model = self._abstaining()
        stream.follow(self.text_columns_, self.features_)
        return output_rows(predict_stream(model, stream, make_reporter(self.verbose), per_clause=per_clause))

    def predict_on_ray(
        self,
        source: str | Path,
        output: str | Path,
        address: str | None = None,
        *,
        per_clause: bool = False,
        raw: bool = False,
        **keywords: Any,
    ) -> int:
        """Predict files on a Ray cluster, as `predict --ray` does. It needs the `ray` extra.

        Parameters
        ----------
        source : str or Path
            A file, or a folder of tables. Every machine must see it, and the folder above `output`, at the same path.
        output : str or Path
            A new folder, which gets a file for each input; or one file, in the format of its extension.
        address : str, optional
            The head's "HOST:PORT", "auto", or "local" for a cluster on this machine that ends with the call. By
            default it is RAY_ADDRESS, or else "local". If this process has called `ray.init`, that cluster is used.
        per_clause : bool, default=False
            Also label each clause, as `predict_clauses` does.
        raw : bool, default=False
            In a CSV file, do not escape cells that look like formulas.
        **keywords
            How to read each file, as for `clausewise.stream`.

        Returns
        -------
        int
            The number of rows written.

        Examples
        --------
        >>> model.predict_on_ray("tickets/", "labelled/", "auto")  # doctest: +SKIP
        1000000
        """
        from clausewise.api.cluster import predict_on_ray

        model, reporter = self._abstaining(), make_reporter(self.verbose)
        keywords = {"trained_on": self.text_columns_, "features": self.features_} | keywords
        return predict_on_ray(
            model, source, output, reporter, address=address, per_clause=per_clause, raw=raw, keywords=keywords
        )

    def predict_clauses(self, texts: Any) -> list[dict[str, Any]]:
        """A label for each clause: both requests in one message, or the praise and the complaint in one review.

        Parameters
        ----------
        texts : array-like of str, or a table

        Returns
        -------
        list of dict
            The keys of `predict_rows`; `spans`, with each clause's `start`, `end`, `text`, `prediction`,
            `confidence`, `abstain` and `abstain_reason`; and `found`, their distinct labels. A clause that says
            nothing has the prediction None.

        Examples
        --------
        >>> model.predict_clauses(["the soup was lovely but the fish was awful"])[0]["found"]
        ['good', 'bad']
        """
        model, texts = self._abstaining(), self._texts(texts)
        self._warn_of_rows(model, texts)
        with make_reporter(self.verbose).stage("Reading clauses", len(texts)) as advance:
            return ShownRows(as_json(predict(model, texts, per_clause=True, advance=advance)))

    def embed(self, texts: Any) -> Floats:
        """R(x), the vector that the linear head reads.

        Parameters
        ----------
        texts : array-like of str, or a table

        Returns
        -------
        ndarray of shape (rows, width)

        Examples
        --------
        >>> model.embed(["the tea was lovely"]).shape
        (1, 300)
        """
        return self._represent(self._model().at_full_depth(), self._texts(texts, features=[]))

    def abstains(self, texts: Any) -> Flags:
        """Where the prediction should not be used: the text is blank or unfamiliar, or the model is unsure.

        Parameters
        ----------
        texts : array-like of str, or a table

        Returns
        -------
        ndarray of bool, shape (rows,)

        Examples
        --------
        >>> model.abstains([" "]).tolist()
        [True]
        """
        return self.doubt(texts) > 0

    def doubt(self, texts: Any) -> Floats:
        """The score behind `abstains`, by which to sort texts for review. The model abstains above 0.

        Parameters
        ----------
        texts : array-like of str, or a table

        Returns
        -------
        ndarray of shape (rows,)
            Infinite for a blank text.

        Examples
        --------
        >>> model.doubt(["the soup was lovely", ""]).argmax().item()
        1
        """
        model, texts = self._abstaining(), self._texts(texts)
        return np.where([*map(model.is_blank, texts)], np.inf, read(model, texts, make_reporter(self.verbose)).doubt)

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a text and a label. A label unknown to the model is an error.

        Parameters
        ----------
        texts, labels, sample_weight
            As for `fit`.

        Returns
        -------
        float

        Examples
        --------
        >>> model.score(["the tea was lovely", "the tea was awful"], ["good", "fair"])
        0.5
        """
        return accuracy(self._model().task, self._in_head_order, self._texts(texts), self._named(labels), sample_weight)

    def _in_head_order(self, texts: Any) -> Floats:
        return self.predict_proba(texts)[:, np.argsort(self._order)]

    def _represent(self, model: Predictor, texts: list[str]) -> Floats:
        return represent(model, texts, make_reporter(self.verbose))
