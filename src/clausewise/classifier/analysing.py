"""The estimator's methods that show why a model answers as it does, how well, and what the texts say."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise.api import models
from clausewise.api.attention import AttentionMap, attention
from clausewise.api.evaluate import evaluate
from clausewise.api.explain import Explanation, explain
from clausewise.api.report import Report
from clausewise.api.suggest import suggest
from clausewise.api.summarize import summarize
from clausewise.classifier.base import ModelHolder
from clausewise.core.notebook import shown
from clausewise.data import RowStream
from clausewise.report.progress import make_reporter
from clausewise.task.spans import SpanColumn

if TYPE_CHECKING:
    from clausewise import TextClassifier


class Analysing(ModelHolder):
    """Explanations, scores and summaries."""

    def explain(
        self,
        texts: Any,
        method: str = "auto",
        unit: str = "clause",
        label: Any = None,
        *,
        clauses: SpanColumn | None = None,
    ) -> list[Explanation]:
        """Score each clause or word of each text.

        Parameters
        ----------
        texts : array-like of str, or a table
        method : str, default="auto"
            "combined" (which "auto" stands for), "attention", "shapley", "occlusion", "alone", "gradients" or "cam".
        unit : {"clause", "word", "punctuation"}, default="clause"
            What gets a score. "punctuation" gives the pieces between punctuation marks.
        label : label or list of labels, optional
            The class to explain. By default, the predicted one. With a list, each text is explained for each in turn.
        clauses : list, optional
            For each text, the `(start, end)` spans to score in place of the model's own cuts, or None.

        Returns
        -------
        list of Explanation

        Examples
        --------
        >>> (explanation,) = model.explain(["the tea was lovely"], unit="word")
        >>> start, end, score = max(explanation.spans, key=lambda span: span.score)
        >>> explanation.text[start:end]
        'lovely'
        """
        model, texts = self._abstaining(), self._texts(texts)
        self._warn_of_rows(model, texts)
        reporter = make_reporter(self.verbose)
        with reporter.stage("Explaining", len(texts)) as advance:
            return explain(
                model, texts, method=method, unit=unit, label=label, clauses=clauses, advance=advance, reporter=reporter
            )

    def attention(self, text: str, layer: int | None = None) -> AttentionMap:
        """The backbone's self-attention between the words of one text.

        Parameters
        ----------
        text : str
        layer : int, optional
            Counted from 1. By default, the last.

        Returns
        -------
        AttentionMap
            With `words`, `matrix`, `layer` and `save(path)`, which draws it.

        Examples
        --------
        >>> sanet = TextClassifier("sanet", epochs=2).fit(["good food", "bad food"], ["yes", "no"])
        >>> sanet.attention("good food").words
        ['good', 'food']
        """
        return attention(self._model(), text, layer)

    def evaluate(
        self,
        texts: Any,
        labels: Any,
        *,
        attention: bool = False,
        explanations: bool = False,
        method: str = "auto",
        unit: str = "clause",
        rationales: Any = None,
        clauses: SpanColumn | None = None,
        report: str | Path | None = None,
        against: "TextClassifier | str | Path | None" = None,
        out_of_scope: Any = None,
        by: Any = None,
    ) -> dict[str, Any]:
        """Score the model on labelled texts. Those that it trained on count only under `trained_rows`.

        Parameters
        ----------
        texts, labels
            As for `fit`.
        attention : bool, default=False
            Add measures of the backbone's self-attention.
        explanations : bool, default=False
            Add the explanations' faithfulness and, given `rationales`, their agreement with those.
        method, unit, clauses
            As for `explain`.
        rationales : array-like of shape (rows,), optional
            As for `fit`.
        report : str or Path, optional
            An HTML page to write.
        against : TextClassifier, or what `load` opens, optional
            An older model. Adds the paired difference, each class's change, and the rows fixed and broken.
        out_of_scope : label, optional
            The label of the rows that fit no class. Abstaining then counts as predicting it.
        by : array-like of shape (rows,), optional
            A value for each text, such as its language. The rows of each value are also scored apart.

        Returns
        -------
        dict
            The JSON of the `evaluate` command.

        Examples
        --------
        >>> model.evaluate(["the tea was lovely", "the tea was awful"], ["good", "good"])["confusion"]
        [[0, 0], [1, 1]]
        """
        older = None if against is None else self._opened(against)
        scores = evaluate(
            self._abstaining(),
            self._texts(texts, [*self.features_, *(older.features.names if older else ())]),
            self._named(labels),
            attention=attention,
            explanations=explanations,
            method=method,
            unit=unit,
            rationales=rationales,
            clauses=clauses,
            against=older,
            out_of_scope=out_of_scope,
            by=by,
            report=report,
            verbose=self.verbose,
        )
        return shown(scores)

    def suggest(
        self, texts: Any, n: int = 20, *, labels: Any = None, random_state: int | None = 0
    ) -> list[dict[str, Any]]:
        """The texts most worth labelling next: uncertain, varied, and neither copies nor trained on.

        Parameters
        ----------
        texts : array-like of str, or a table
        n : int, default=20
            How many.
        labels : array-like of shape (rows,), optional
            The labels so far, with None, a blank or -1 for a row that has none. A text with a label is not chosen, nor
            are its copies. If every text has one, all may be chosen.
        random_state : int or None, default=0
            The same seed gives the same rows.

        Returns
        -------
        list of dict
            The most useful first: `row` (from 1), `text`, the model's `guess`, its `confidence`, and the deciding
            `clause`.

        Examples
        --------
        >>> [row["row"] for row in model.suggest(["the soup was lovely", "", "lovely or awful"], 2)]
        [3]
        """
        model, texts = self._model(), self._texts(texts)
        return shown(suggest(model, texts, n, labels=labels, random_state=random_state, verbose=self.verbose))

    def summarize(
        self,
        texts: Any,
        *,
        by: Any = None,
        rating: Any = None,
        sentiment: bool | None = None,
        date_order: str | None = None,
        labelled: tuple[Any, Any] | None = None,
        report: str | Path | None = None,
    ) -> Report:
        """How many texts are about what, corrected for the model's errors, and the reasons that recur in each class.

        Parameters
        ----------
        texts : array-like of str, table or RowStream
            With a table or a stream, `by` and `rating` may be names of its columns.
        by : array-like of shape (rows,), optional
            A value for each text. Its groups are compared or, if the values are dates, their periods. For several
            columns, give a list of them, a mapping from their names, or a data frame.
        rating : array-like of shape (rows,), optional
            Each text's stars or score. Each class then gets the effect that its complaints have on it.
        sentiment : bool, optional
            Whether to tell praise from complaint, clause by clause. By default, it is done if there is a `rating`, or
            if the model was trained with sentiment.
        date_order : {"dmy", "mdy", "ymd"}, optional
            The order of day, month and year, where the dates of `by` do not show it.
        labelled : (texts, labels), optional
            Rows to measure the model's errors by; any that it trained on are left out. Their class shares may differ
            from those of `texts`. By default, the model's held-out rows; without any, the shares are marked as
            uncorrected.
        report : str or Path, optional
            A file to write: the page (.html), the workbook (.xlsx) or the JSON (.json).

        Returns
        -------
        Report
            A dict with the JSON of the `summarize` command.

        Examples
        --------
        >>> summary = model.summarize(["the tea was lovely", "the pie was lovely", "the tea was awful"])
        >>> {label: found["predicted"] for label, found in summary["classes"].items()}
        {'bad': 1, 'good': 2}
        """
        labelled = self._named_pair(labelled)
        model = self._model()
        if isinstance(texts, RowStream):
            texts.follow(model.record.training.text_columns, model.features.names)
        summary = summarize(
            model,
            texts,
            by=by,
            rating=rating,
            sentiment=sentiment,
            labelled=labelled,
            date_order=date_order,
            report=report,
            verbose=self.verbose,
        )
        return Report(summary.to_json(), summary)

    def describe(self) -> dict[str, Any]:
        """What the model is: its task, labels, backbone, accuracy and limits.

        Returns
        -------
        dict
            The JSON of the `inspect` command for a model.

        Examples
        --------
        >>> model.describe()["task"]
        'single-label'
        """
        return shown(models.describe(self._exact()))
