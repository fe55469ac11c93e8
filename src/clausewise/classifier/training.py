"""The estimator's methods that make a model."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from clausewise.api.calibrate import calibrate
from clausewise.api.teachers import open_teacher
from clausewise.api.train import TrainingSettings, train, update
from clausewise.classifier.base import ModelHolder
from clausewise.data.in_memory import check_features, pair_like, texts_of, training_texts
from clausewise.data.table import ReadOptions
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise import TextClassifier


class Training(ModelHolder):
    """Training, updating and calibrating."""

    def fit(
        self,
        texts: Any = None,
        labels: Any = None,
        validation: tuple[Any, Any] | None = None,
        *,
        features: Any = None,
        classes: Any = None,
        rationales: Any = None,
        teacher: "TextClassifier | str | Path | Callable[[list[str]], Any] | None" = None,
        teacher_model: str | None = None,
        teacher_rows: int | None = None,
        unlabelled: Any = None,
        rating: Any = None,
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
        texts : array-like of str, or a table
            A list, an array or a column; or a pandas or Polars frame, an Arrow table, a Hugging Face dataset or a list
            of dicts. A table's columns of text are joined, and the other methods read a table by the same columns.
            Rows with a blank text are skipped.
        labels : array-like of shape (rows,) or (rows, classes)
            The task is multi-label if any row's label is a list, or if this is an indicator matrix or a table whose
            columns share their values. The columns of any other table, or the keys of a dict for each row, are
            separate questions, or levels where they nest. A text with a blank label is unlabelled. With `classes`,
            all may be, and `labels` may be None. With `sentiment`, a row's label is a list of topics, or of dicts
            with a `topic`, a `sentiment` and perhaps the `start` and `end` of its clause; with neither labels nor
            `classes`, the topics are discovered.
        validation : (texts, labels), optional
            The rows that choose the epoch and calibrate. By default, some rows are held out.
        features : list of str, optional
            A table's columns of numbers, categories or dates to learn from beside the text. The model then needs them
            wherever it predicts.
        classes : list of names, mapping from name to description, list of dicts, or Topics, optional
            A class without a labelled row is learned from its name and the unlabelled texts. `notes_` then has its
            most typical texts, and the accuracy is unmeasured. A dict has a `name`, and perhaps a `description` and
            `examples`, which count as guesses. What `discover` returns has those.
        rationales : array-like of shape (rows,), optional
            For each text, the evidence that a person marked, or None: a list of `(start, end)` offsets or of quotes.
            `(start, end, label)` says which class a mark speaks for. Any share of the rows may have marks.
        teacher : a function, an OpenAI-compatible address, a TextClassifier, or what `load` opens, optional
            It labels the unlabelled texts that are most worth asking about. A function takes a list of texts and gives
            for each a label, a probability for each class, or None. `training_["teacher"]` has the student's agreement
            with it. Without `teacher_rows`, a saved model labels mixes of the labelled rows instead (distillation).
        teacher_model : str, optional
            The name of the model at the address.
        teacher_rows : int, optional
            The most texts to ask the teacher about. By default, 500.
        unlabelled : array-like of str, or a table, optional
            Further texts, for self-training or for the teacher to label.
        rating : array-like of shape (rows,), optional
            With `sentiment`, each text's stars or score, from which the sentiment learns. Any may be blank.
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
        reporter, labels = make_reporter(self.verbose), y if labels is None else labels
        texts = training_texts(X if texts is None else texts, labels, reporter, features)
        model = train(
            texts,
            labels,
            TrainingSettings.of(self),
            reporter,
            validation=pair_like(validation, texts, reporter),
            classes=classes,
            rationales=rationales,
            teacher=open_teacher(teacher, teacher_model, reporter, self._opened),
            teacher_rows=teacher_rows,
            unlabelled=None if unlabelled is None else texts_of(unlabelled, reporter, texts.text_columns),
            rating=rating,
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
        features: Any = None,
        rationales: Any = None,
        rating: Any = None,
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
        features : list of str, optional
            Further columns to learn from, beside the model's own. The encoder then trains too.
        validation, rationales, rating, sample_weight, checkpoint, resume, distributed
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
        wanted = [*self._exact().features.names, *ReadOptions(features=features).feature_columns]
        texts, reporter = self._texts(texts, wanted), make_reporter(self.verbose)
        check_features(texts, wanted)
        model = update(
            self._exact(),
            texts,
            self._named(labels),
            TrainingSettings.of(self),
            reporter,
            validation=self._named_pair(pair_like(validation, texts, reporter)),
            rationales=rationales,
            rating=rating,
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
        texts, labels, reporter = self._texts(texts), self._named(labels), make_reporter(self.verbose)
        model = calibrate(self._exact(), texts, labels, reporter, out_of_scope=out_of_scope, target_accuracy=target)
        return self._successor(model, target_accuracy=target)
