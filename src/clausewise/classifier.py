"""`TextClassifier`: a `Predictor`, and the training that makes one, behind scikit-learn's verbs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from clausewise.api import models, parameters
from clausewise.api.attention import AttentionMap, attention
from clausewise.api.calibrate import calibrate
from clausewise.api.evaluate import evaluate
from clausewise.api.explain import Explanation, explain
from clausewise.api.export import export
from clausewise.api.predict import accuracy, predict, predict_stream, read, represent, stream_of, warn_of_cuts
from clausewise.api.suggest import suggest
from clausewise.api.summarize import summarize
from clausewise.api.train import TrainingSettings, train, update
from clausewise.core.arrays import Flags, Floats
from clausewise.core.progress import Reporter
from clausewise.core.result import as_json
from clausewise.core.values import as_texts
from clausewise.core.wording import some_rows
from clausewise.data import RowStream, with_results
from clausewise.model.predictor import Predictor
from clausewise.report.progress import make_reporter
from clausewise.server.limits import Limits
from clausewise.task.labels import class_numbers, from_matrix, label_array, sorted_labels
from clausewise.task.spans import SpanColumn

if TYPE_CHECKING:
    from clausewise.backbones.settings import BackboneSettings
    from clausewise.training.hooks import Augmenter


class TextClassifier(ClassifierMixin, BaseEstimator):
    """A text classifier that shows which clause decided each prediction.

    Parameters
    ----------
    backbone : str, Path, Transformer, SANet or TextCNN, default="auto"
        "auto", "sanet", "sanet-big", "sanet-poster", "sanet-poster-big", "textcnn", or an encoder's hub name or folder.
        A name may carry settings, as in
        "sanet:blocks=2".
    augment : str, ATMix, Mixup, TMix, SSMix, TreeMix or a list of them, default="auto"
        "auto" (ATMIX for the rare classes of SANet and TextCNN; a contrastive loss for few-shot data), "none",
        "atmix", "mixup", "tmix", "ssmix" or "treemix". Several combine, as a list or as "atmix+mixup".
    class_weight : {"balanced", "none"} or mapping from label to weight, optional
        By default, only classes that are very small weigh more.
    random_state : int, Generator, RandomState or None, default=0
        The same data, settings and seed give the same model on the same machine.
    preset : {"fast", "balanced", "best"}, default="balanced"
        The encoder that "auto" stands for, and how long to train.
    target_accuracy : float, optional
        Abstain on as many texts as it takes for the rest to be this accurate. By default, abstain on about a tenth.
        It may be changed after training.
    epochs : int, optional
        The total number. By default it follows from the data's size.
    precision : {"auto", "fp32", "bf16"}, default="auto"
        "auto" trains in bfloat16 where the hardware has it, and predicts in fp32. The others hold for both.
    verbose : bool, default=False
        Show progress and notes on standard error. Otherwise the messages go to the logger "clausewise".
    device : str, default="auto"
        Where `fit` trains and the model then stays: "cpu", "cuda" or "cuda:N". "auto" is a GPU if there is one.
    ignore : str or list of str, optional
        Boilerplate, such as a signature, to remove in training and from every text that the model reads later. Case
        and spacing do not count, and "{number}" stands for any digits.
    fast : bool, default=False
        Predict in 8 bits, and stop at an earlier layer where the model is sure, for at most half a point of accuracy
        on its held-out rows. A model that cannot do so warns, and does what it can. It may be changed after training.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels in sorted order, which is that of `predict_proba`'s columns. If `fit` got an indicator matrix, they
        are in the order of its columns.
    text_columns_ : list of str
        The columns that the training texts came from, if `fit` got a `Dataset`'s texts or a data frame's column.
    training_ : dict
        What each "auto" became, and the best epoch.
    history_ : list of dict
        One record an epoch.
    notes_ : list of str
        The choices made and the warnings given during training.
    mixes_ : list of dict
        Every text that an augmenter added. Like the notes that quote a text, it is neither saved nor pickled.

    Examples
    --------
    The examples of the methods below use this model, which needs no download.

    >>> from clausewise import TextClassifier
    >>> texts = [f"the {dish} was {word}" for dish in ("soup", "fish", "wine", "cake") for word in ("lovely", "awful")]
    >>> model = TextClassifier("textcnn").fit(texts, ["good", "bad"] * 4)
    >>> model.predict(["lovely"]).tolist()
    ['good']
    """

    _made_fast: tuple[tuple[Any, ...], Predictor] | None = None

    def __init__(
        self,
        backbone: "str | Path | BackboneSettings" = "auto",
        augment: "str | Augmenter | list[str | Augmenter] | None" = "auto",
        class_weight: Any = None,
        random_state: int | None = 0,
        *,
        preset: str = "balanced",
        target_accuracy: float | None = None,
        epochs: int | None = None,
        precision: str = "auto",
        verbose: bool = False,
        device: str = "auto",
        ignore: str | Sequence[str] | None = None,
        fast: bool = False,
    ) -> None:
        self.backbone = backbone
        self.augment = augment
        self.class_weight = class_weight
        self.random_state = random_state
        self.preset = preset
        self.target_accuracy = target_accuracy
        self.epochs = epochs
        self.precision = precision
        self.verbose = verbose
        self.device = device
        self.ignore = ignore
        self.fast = fast

    def fit(
        self,
        texts: Any = None,
        labels: Any = None,
        validation: tuple[Any, Any] | None = None,
        *,
        classes: Any = None,
        rationales: Any = None,
        teacher: "TextClassifier | str | Path | None" = None,
        unlabelled: Any = None,
        checkpoint: str | Path | None = None,
        resume: bool = False,
        sample_weight: Any = None,
        distributed: bool = True,
        X: Any = None,
        y: Any = None,
    ) -> Self:
        """Train from the start, keep the best epoch, and calibrate it.

        Parameters
        ----------
        texts : array-like of str
            A list, an array, or a pandas or `datasets` column. Rows with a blank text are skipped.
        labels : array-like of shape (rows,) or (rows, classes)
            The task is multi-label if any row's label is a list, or if this is an indicator matrix. A text with a blank
            label is unlabelled. With `classes`, all may be, and `labels` may be None.
        validation : (texts, labels), optional
            The rows that choose the epoch and calibrate. By default, some rows are held out.
        classes : list of names, mapping from name to description, list of dicts, or Topics, optional
            A class without a labelled row is learned from its name and the unlabelled texts. `notes_` then has its
            most typical texts, and the accuracy is unmeasured. A dict has a `name`, and perhaps a `description` and
            `examples`, which count as guesses. What `discover` returns has those.
        rationales : array-like of shape (rows,), optional
            For each text, the evidence that a person marked, or None: a list of `(start, end)` offsets or of quotes.
            `(start, end, label)` says which class a mark speaks for. Any share of the rows may have marks.
        teacher : TextClassifier, or what `load` opens, optional
            Labels mixes of the texts for this model to learn from (distillation).
        unlabelled : array-like of str, optional
            Further texts, for self-training or for the teacher to label.
        checkpoint : str or Path, optional
            A file that keeps the run's state. Delete it once the model is saved.
        resume : bool, default=False
            Continue from the checkpoint.
        sample_weight : array-like of shape (rows,), optional
            What each row counts in the loss and in the choice of epoch. A row of weight 0 is left out.
        distributed : bool, default=True
            Under `torchrun`, train one model with the other processes. False trains alone there too.
        X, y : optional
            scikit-learn's names for `texts` and `labels`.

        Returns
        -------
        self

        Examples
        --------
        >>> tags = {"hot soup": ["food", "hot"], "cold soup": ["food"], "hot tea": ["hot"]}
        >>> tagger = TextClassifier("textcnn").fit([*tags], [*tags.values()])
        >>> tagger.classes_.tolist()
        ['food', 'hot']
        >>> notes = ["we sat outside, lovely soup", "we sat inside, awful soup"]
        >>> marked = TextClassifier("textcnn:min_count=1")  # Learn even the words of a single row.
        >>> marked = marked.fit(notes, ["good", "bad"], rationales=[["lovely"], [(15, 20)]])
        >>> marked.predict(["we sat inside, lovely soup"]).tolist()
        ['good']
        """
        model = train(
            X if texts is None else texts,
            y if labels is None else labels,
            TrainingSettings.of(self),
            make_reporter(self.verbose),
            validation=validation,
            classes=classes,
            rationales=rationales,
            teacher=None if teacher is None else self._opened(teacher),
            unlabelled=unlabelled,
            sample_weight=sample_weight,
            checkpoint=checkpoint,
            resume=resume,
            distributed=distributed,
        )
        return self._adopt(model)

    def update(
        self,
        texts: Any,
        labels: Any,
        validation: tuple[Any, Any] | None = None,
        *,
        rationales: Any = None,
        sample_weight: Any = None,
        epochs: int | None = None,
        checkpoint: str | Path | None = None,
        resume: bool = False,
        distributed: bool = True,
    ) -> Self:
        """A new model that has also learned these corrections, new rows or new classes. This one is unchanged.

        Parameters
        ----------
        texts, labels
            As for `fit`. One class is enough, and the old rows may be among them or not.
        validation, rationales, sample_weight, checkpoint, resume, distributed
            As for `fit`.
        epochs : int, optional
            Train the encoder too, for so many epochs. That needs rows of every class. By default it trains only if
            the rows bring much that is new and stand for every class; otherwise the head alone changes.

        Returns
        -------
        TextClassifier
            Its `training_["update"]` says what changed.

        Examples
        --------
        >>> newer = model.update(["where is my order", "has my order left"], ["question", "question"])
        >>> newer.predict(["where is my order", "the tea was lovely"]).tolist(), model.classes_.tolist()
        (['question', 'good'], ['bad', 'good'])
        """
        model = update(
            self._exact(),
            texts,
            self._named(labels),
            TrainingSettings.of(self),
            make_reporter(self.verbose),
            validation=self._named_pair(validation),
            rationales=rationales,
            sample_weight=sample_weight,
            epochs=epochs,
            checkpoint=checkpoint,
            resume=resume,
            distributed=distributed,
        )
        ignore = list(model.ignored.phrases) or None
        return self._successor(model, ignore=ignore, target_accuracy=model.calibration.target_accuracy)

    def calibrate(
        self, texts: Any, labels: Any, *, out_of_scope: Any = None, target_accuracy: float | None = None
    ) -> Self:
        """A new model with the same predictions, whose confidence and abstention are fitted on these rows.

        Parameters
        ----------
        texts, labels
            As for `fit`: a sample of what the model meets in use, and not its training rows.
        out_of_scope : label, optional
            The label of the rows that fit no class, which the model should reject.
        target_accuracy : float, optional
            Abstain until the answers are this accurate. By default, this model's own target.

        Returns
        -------
        TextClassifier
            Its `training_["calibration"]` has the share answered and the accuracy on those.

        Examples
        --------
        >>> live = [f"{word} {dish}" for dish in ("tea", "pie", "ham", "rice") for word in ("lovely", "awful", "sell")]
        >>> tuned = model.calibrate(live, ["good", "bad", "other"] * 4, out_of_scope="other")
        >>> tuned.training_["calibration"]["out_of_scope_rows"]
        4
        """
        target = self.target_accuracy if target_accuracy is None else target_accuracy
        labels, reporter = self._named(labels), make_reporter(self.verbose)
        model = calibrate(self._exact(), texts, labels, reporter, out_of_scope=out_of_scope, target_accuracy=target)
        return self._successor(model, target_accuracy=target)

    def predict(self, texts: Any) -> NDArray[Any]:
        """The most probable label of each text. A blank text is read as the empty text.

        Parameters
        ----------
        texts : array-like of str

        Returns
        -------
        ndarray of shape (rows,)
            From a multi-label model, each item is a list of labels; or, if `fit` got an indicator matrix, a row of one.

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
        texts : array-like of str

        Returns
        -------
        ndarray of shape (rows, classes)
            The columns are in the order of `classes_`.

        Examples
        --------
        >>> model.predict_proba(["the tea was lovely"]).shape
        (1, 2)
        """
        model, texts = self._model(), as_texts(texts)
        if blank := [row for row, text in enumerate(texts, 1) if model.is_blank(text)]:
            make_reporter(self.verbose).warn(
                f"Blank or missing text in {some_rows(blank)}, counting from 1. A prediction for a blank text means "
                "nothing, and `abstains` is true for it."
            )
        return model.probabilities(self._represent(model, texts))[:, self._order]

    def predict_rows(self, texts: Any) -> list[dict[str, Any]]:
        """All that the `predict` command says of each text, from one pass through the model.

        Parameters
        ----------
        texts : array-like of str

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
        model, texts = self._abstaining(), as_texts(texts)
        return [row.to_json() for row in model.rows(texts, read(model, texts, make_reporter(self.verbose)))]

    def predict_stream(self, texts: Iterable[Any], *, per_clause: bool = False) -> Iterator[dict[str, Any]]:
        """Predict a file or an iterable of any length. Only a few thousand texts are in memory at a time.

        Parameters
        ----------
        texts : iterable of str, or the rows of a file from `clausewise.stream`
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
        stream = texts if isinstance(texts, RowStream) else stream_of(texts)
        model = self._abstaining()
        stream.follow(self.text_columns_)
        results = predict_stream(model, stream, make_reporter(self.verbose), per_clause=per_clause)
        return (with_results(row.columns, result.to_json()) for row, result in results)

    def predict_clauses(self, texts: Any) -> list[dict[str, Any]]:
        """A label for each clause: both requests in one message, or the praise and the complaint in one review.

        Parameters
        ----------
        texts : array-like of str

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
        model, texts = self._abstaining(), as_texts(texts)
        self._warn_of_cuts(model, texts)
        with make_reporter(self.verbose).stage("Reading clauses", len(texts)) as advance:
            return as_json(predict(model, texts, per_clause=True, advance=advance))

    def embed(self, texts: Any) -> Floats:
        """R(x), the vector that the linear head reads.

        Parameters
        ----------
        texts : array-like of str

        Returns
        -------
        ndarray of shape (rows, width)

        Examples
        --------
        >>> model.embed(["the tea was lovely"]).shape
        (1, 300)
        """
        return self._represent(self._model().at_full_depth(), as_texts(texts))

    def abstains(self, texts: Any) -> Flags:
        """Where the prediction should not be used: the text is blank or unfamiliar, or the model is unsure.

        Parameters
        ----------
        texts : array-like of str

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
        texts : array-like of str

        Returns
        -------
        ndarray of shape (rows,)
            Infinite for a blank text.

        Examples
        --------
        >>> model.doubt(["the soup was lovely", ""]).argmax().item()
        1
        """
        model, texts = self._abstaining(), as_texts(texts)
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
        return accuracy(self._model().task, self._in_head_order, texts, self._named(labels), sample_weight)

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
        texts : array-like of str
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
        model, texts = self._abstaining(), as_texts(texts)
        self._warn_of_cuts(model, texts)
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
            texts,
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
        return as_json(scores)

    def suggest(
        self, texts: Any, n: int = 20, *, labels: Any = None, random_state: int | None = 0
    ) -> list[dict[str, Any]]:
        """The texts most worth labelling next: uncertain, varied, and neither copies nor trained on.

        Parameters
        ----------
        texts : array-like of str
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
        return as_json(suggest(self._model(), texts, n, labels=labels, random_state=random_state, verbose=self.verbose))

    def summarize(
        self,
        texts: Any,
        *,
        by: Any = None,
        date_order: str | None = None,
        labelled: tuple[Any, Any] | None = None,
        report: str | Path | None = None,
    ) -> dict[str, Any]:
        """How many texts are about what, corrected for the model's errors, and the reasons that recur in each class.

        Parameters
        ----------
        texts : array-like of str
        by : array-like of shape (rows,), optional
            A value for each text. Its groups are compared or, if the values are dates, their periods.
        date_order : {"dmy", "mdy", "ymd"}, optional
            The order of day, month and year, where the dates of `by` do not show it.
        labelled : (texts, labels), optional
            Rows to measure the model's errors by; any that it trained on are left out. Their class shares may differ
            from those of `texts`. By default, the model's held-out rows; without any, the shares are marked as
            uncorrected.
        report : str or Path, optional
            An HTML page to write.

        Returns
        -------
        dict
            The JSON of the `summarize` command.

        Examples
        --------
        >>> summary = model.summarize(["the tea was lovely", "the pie was lovely", "the tea was awful"])
        >>> {label: found["predicted"] for label, found in summary["classes"].items()}
        {'bad': 1, 'good': 2}
        """
        name = getattr(by, "name", None)  # A column of a data frame has one.
        labelled = self._named_pair(labelled)
        name, model = name if isinstance(name, str) else None, self._model()
        summary = summarize(
            model,
            texts,
            by=by,
            labelled=labelled,
            by_name=name,
            date_order=date_order,
            report=report,
            verbose=self.verbose,
        )
        return as_json(summary)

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
        return models.describe(self._exact()).to_json()

    def save(self, path: str | Path) -> None:
        """Write the model's folder.

        Parameters
        ----------
        path : str or Path
            An earlier model there is replaced; any other folder is refused.

        Examples
        --------
        >>> model.save("model")
        """
        models.save(self._recorded(), path)

    def export(
        self, path: str | Path, format: str = "onnx", *, texts: Any = None, labels: Any = None, force: bool = False
    ) -> dict[str, Any]:
        """Write the model for another engine, and keep it only if it answers alike.

        Parameters
        ----------
        path : str or Path
            The folder to write.
        format : {"onnx", "onnx-int8", "sentence-transformers"}, default="onnx"
        texts, labels : array-like, optional
            The rows to check it on. "onnx-int8" needs `texts`; the other formats can use bundled ones.
        force : bool, default=False
            Keep an int8 export without `texts`, or one that loses more than one point of accuracy on them.

        Returns
        -------
        dict
            The result of the check.

        Examples
        --------
        >>> model.export("exported")["agreement"]
        1.0
        """
        model, labels = self._recorded(), self._named(labels)
        return export(model, path, format, texts=texts, labels=labels, force=force, verbose=self.verbose).to_json()

    def serve(
        self,
        host: str = "127.0.0.1",
        port: int = 8000,
        *,
        name: str = "model",
        token: str | None = None,
        allow_host: str | Sequence[str] = (),
        max_bytes: int = Limits.max_bytes,
        max_texts: int = Limits.max_texts,
        max_queue: int = Limits.max_queue,
        max_tokens: int = Limits.max_tokens,
        ready: Callable[[str], object] | None = None,
    ) -> None:
        """Answer over HTTP, as the `serve` command does, and return after Ctrl-C or SIGTERM.

        Each request is logged to the logger "clausewise.server", at the level INFO.

        Parameters
        ----------
        host : str, default="127.0.0.1"
            Where to listen. The default is this machine only.
        port : int, default=8000
            0 picks a free one.
        name : str, default="model"
            What `GET /info` calls the model.
        token : str, optional
            The bearer token to require. By default, that of the environment variable CLAUSEWISE_TOKEN. Failing
            that, a server that other machines can reach makes one, and gives it in a warning.
        allow_host : str or list of str, optional
            Further names to accept in the `Host` header, such as a proxy's, when listening on this machine only.
        max_bytes : int, default=1000000
            The largest request body.
        max_texts : int, default=256
            The most texts in one request.
        max_queue : int, default=256
            The most requests of like cost that may wait.
        max_tokens : int, default=100000
            The most tokens that one request may make the model read.
        ready : callable, optional
            Called with the server's URL, once it answers.

        Returns
        -------
        None

        Examples
        --------
        >>> import signal, httpx
        >>> def ask_and_stop(url):
        ...     answer = httpx.post(f"{url}/predict", json={"texts": ["lovely"]}, timeout=60, trust_env=False)
        ...     print(answer.json()["results"][0]["prediction"])
        ...     signal.raise_signal(signal.SIGINT)  # As Ctrl-C does.
        >>> model.serve(port=0, ready=ask_and_stop)
        good
        """
        from clausewise.server.serve import serve

        limits, reporter = Limits(max_bytes, max_texts, max_queue, max_tokens), make_reporter(self.verbose)
        serve(
            self._abstaining, host, port, limits, reporter, name=name, token=token, allow_host=allow_host, ready=ready
        )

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

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn. Naming a setting turns a name such as "atmix" into its object.

        Examples
        --------
        >>> TextClassifier(augment="atmix").set_params(augment__mixnum=3).augment.mixnum
        3
        """
        for name in {key.partition("__")[0] for key in params if "__" in key} & {"backbone", "augment"}:
            params[name] = parameters.as_object(name, params.get(name, getattr(self, name)))
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array, tags.classifier_tags.multi_label = False, True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A trained model is pickled as it is saved: without its mixes, private notes or trees."""
        state = dict(super().__getstate__())
        if "predictor_" in state:
            notes, augment = self.predictor_.record.public_notes, parameters.without_texts(self.augment)
            state |= {"mixes_": [], "notes_": notes, "augment": augment}
        return state

    def __sklearn_clone__(self) -> Self:
        """The clone of a trained model has no trees either. An untrained one keeps them, since it has to train."""
        twin = super().__sklearn_clone__()
        if hasattr(self, "predictor_"):
            twin.augment = parameters.without_texts(twin.augment)
        return twin

    def _successor(self, model: Predictor, **params: Any) -> Self:
        return TextClassifier._adopt(super().__sklearn_clone__().set_params(**params), model)

    def _in_head_order(self, texts: Any) -> Floats:
        return self.predict_proba(texts)[:, np.argsort(self._order)]

    def _named(self, labels: Any) -> Any:
        """The columns of an indicator matrix follow `classes_`. Where the head's order is another, they get names."""
        classes = self._exact().task.classes
        shown = [classes[number] for number in self._order]
        return matrix[0] if shown != classes and (matrix := from_matrix(labels, shown)) else labels

    def _named_pair(self, pair: Any) -> Any:
        return (pair[0], self._named(pair[1])) if isinstance(pair, tuple | list) and len(pair) == 2 else pair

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

    def _represent(self, model: Predictor, texts: list[str]) -> Floats:
        return represent(model, texts, make_reporter(self.verbose))

    def _warn_of_cuts(self, model: Predictor, texts: list[str]) -> None:
        warn_of_cuts(model, model.tokenizer.count_cut(texts), make_reporter(self.verbose))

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
        self.text_columns_ = record.training.text_columns
        if record.training.indicator_matrix and len(classes) == 2:
            # scikit-learn's scorers would take two labels for a binary task. This is its multi-output form.
            self.classes_ = np.array([[0, 1], [0, 1]])
        return self

    def _opened(self, other: "TextClassifier | str | Path") -> Predictor:
        opened = other if isinstance(other, TextClassifier) else self.load(other, device=self.device)
        return TextClassifier._model(opened)
