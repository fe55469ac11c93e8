"""`Predictor`: a trained model. A text becomes a vector R(x), and a linear head W turns that into probabilities.

Whatever needs only R and W (prediction, clause attention, DSA, occlusion) is written against it, in NumPy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.core.progress import Advance, ignore
from clausewise.core.settings import check_choice, check_share
from clausewise.core.values import is_blank, trim
from clausewise.model.abstention import Familiarity
from clausewise.model.answers import LevelAnswers, Limits, answers_of, level_limits, sure_of
from clausewise.model.calibration import Calibration
from clausewise.model.encoder import Encoder
from clausewise.model.features import Features
from clausewise.model.held_out import HeldOut
from clausewise.model.opinions import ROWS, Clauses, Sentiment, folds_of
from clausewise.model.prediction import Answer, Prediction
from clausewise.model.record import Record
from clausewise.model.tokens import ChunkTokenizer, Tokens
from clausewise.model.trained_rows import TrainedRows
from clausewise.model.vectors import Vectors
from clausewise.task import Labels, Task
from clausewise.task.opinions import clause_task
from clausewise.task.ordered import scales_of
from clausewise.text import DEFAULT_SEGMENTER, SEGMENTERS, Span
from clausewise.text.content import contents
from clausewise.text.phrases import Ignored

PRECISIONS = ("auto", "fp32", "bf16")


class Head(NamedTuple):
    """W, shape (classes, width), and b, shape (classes,)."""

    weight: Floats
    bias: Floats

    @classmethod
    def of(cls, weight: Floats, bias: Floats) -> "Head":
        """A copy in fp32, the precision in which a head is trained and saved."""
        return cls(weight.astype(np.float32, order="C"), bias.astype(np.float32))

    def scores(self, vectors: Floats) -> Floats:
        """`W·R + b` of many vectors, with no temperature."""
        return (vectors @ self.weight.T).astype(np.float64) + self.bias


@dataclass(frozen=True)
class Predictions:
    """What a model says of some texts."""

    logits: Floats
    probabilities: Floats
    predicted: Labels
    confidence: Floats
    doubt: Floats
    unfamiliar: Flags
    clauses: Clauses | None = None
    """What an opinion model said of each clause."""

    @property
    def abstain(self) -> Flags:
        return self.doubt > 0

    @property
    def abstain_reasons(self) -> list[str | None]:
        """An unfamiliar text is called so even where the model is also unsure: its confidence means little."""
        signs = zip(self.abstain.tolist(), self.unfamiliar.tolist(), strict=True)
        return [None if not abstain else "unfamiliar" if far else "unsure" for abstain, far in signs]


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """It never changes, so threads may share it. A changed option gives a new one, with the same weights."""

    encoder: Encoder
    head: Head
    task: Task
    calibration: Calibration = field(default_factory=Calibration)
    record: Record = field(default_factory=Record)
    segmenter: str = DEFAULT_SEGMENTER
    """The name of what cuts its texts into clauses."""
    trained_rows: TrainedRows | None = None
    """For updates. An export, somebody else's model and one from release 0.1.0 have none."""
    most_unknown: float | None = None
    """A text with a larger share of unknown words is unfamiliar. R cannot tell, since those all look alike."""
    features: Features = field(default_factory=Features)
    """The columns that it reads beside a row's text. Whatever is computed from R alone is about the text alone."""
    sentiment: Sentiment | None = None
    """What makes it an opinion model, whose classes are topics, and which reads a text clause by clause."""

    @property
    def tokenizer(self) -> ChunkTokenizer:
        return self.encoder.tokenizer

    @property
    def ignored(self) -> Ignored:
        """What its tokenizer removes from every text."""
        return self.tokenizer.ignored

    def is_blank(self, text: str) -> bool:
        """Whether the text holds nothing, or only what is ignored."""
        return is_blank(self.ignored.remove(text))

    def blank_rows(self, texts: Sequence[str]) -> list[int]:
        """The places of the texts that are blank in that sense."""
        left = map(self.ignored.remove, texts) if self.ignored else texts
        return [row for row, text in enumerate(map(trim, left)) if not text]

    def with_options(self, *, precision: str, target_accuracy: float | None) -> Self:
        """In bfloat16 only if `precision` says so and torch runs the encoder, and abstaining by another target."""
        check_options(precision, target_accuracy)
        return replace(self, encoder=self.encoder.with_bfloat16(precision == "bf16")).with_target(target_accuracy)

    def with_target(self, target_accuracy: float | None) -> Self:
        return replace(self, calibration=replace(self.calibration, target_accuracy=target_accuracy))

    def at_full_depth(self) -> Self:
        """This model without early exits."""
        return self if (encoder := self.encoder.at_full_depth()) is self.encoder else replace(self, encoder=encoder)

    def with_head(self, head: Head, task: Task | None = None) -> Self:
        """The one way to change a head, perhaps with its task.

        The measured errors and the fast path belong to the old head, so they go. The temperature and the limits of
        abstention stay, as the best that is known until the model is calibrated again.
        """
        calibration = replace(self.calibration, errors=None, fast=None)
        features = self.features.widened(self.task, task) if task else self.features
        return replace(self, head=head, task=task or self.task, calibration=calibration, features=features)

    def with_record(self, **changes: Any) -> Self:
        return replace(self, record=msgspec.structs.replace(self.record, **changes))

    def with_training(self, **changes: Any) -> Self:
        return self.with_record(training=msgspec.structs.replace(self.record.training, **changes))

    def split(self, texts: Sequence[str]) -> list[list[Span]]:
        """Each text's clauses. A blank text has none, and what is ignored is in none."""
        shown = map(self.ignored.blank_out, texts)
        return SEGMENTERS[self.segmenter](["" if is_blank(text) else text for text in shown])

    def clauses(self, texts: Sequence[str]) -> list[list[str]]:
        """The same as an opinion model reads them."""
        return [*map(contents, texts, self.split(texts))]

    def offsets(self, texts: Sequence[str]) -> Floats:
        """What each row's columns add to its logits; shape (texts, classes). Rows that lack one are refused."""
        return (
            sum(self.features.each(texts), np.zeros((len(texts), len(self.head.bias)))) / self.calibration.temperature
        )

    def logits(self, vectors: Floats, offsets: Floats | float = 0.0) -> Floats:
        """`(W·R + b) / T` and any `offsets`, shape (..., classes)."""
        # einsum stays off BLAS, whose idle threads would spin against torch's.
        products = np.einsum("...d,cd->...c", vectors, self.head.weight).astype(np.float64)
        return (products + self.head.bias) / self.calibration.temperature + offsets

    def probabilities(self, vectors: Floats, offsets: Floats | float = 0.0) -> Floats:
        """Shape (..., classes)."""
        return self.task.link(self.logits(vectors, offsets))

    def predict(
        self, vectors: Floats, tokens: Sequence[Tokens] | None = None, offsets: Floats | float = 0.0
    ) -> Predictions:
        """Everything that follows from R and, if they are given, from the texts' tokens and the rows' offsets."""
        logits = self.logits(vectors, offsets)
        probabilities = self.task.link(logits)
        predicted, confidence = self.task.decide(probabilities)
        doubt, unfamiliar = self.calibration.doubt(confidence, vectors)
        if tokens is not None and self.most_unknown is not None:
            excess = self.tokenizer.unknown_shares(tokens) - self.most_unknown
            doubt, unfamiliar = np.where(excess > 0, np.maximum(doubt, excess), doubt), unfamiliar | (excess > 0)
        return Predictions(logits, probabilities, predicted, confidence, doubt, unfamiliar)

    def read(self, texts: Sequence[str], advance: Advance = ignore) -> Predictions:
        """What it says of these texts, and of the cells that they carry."""
        if self.sentiment:
            clauses = self.read_clauses(texts, advance=advance)
            vectors, offsets = self.text_vectors(clauses)
            return replace(self.predict(vectors, offsets=offsets), clauses=clauses)
        offsets, tokens = self.offsets(texts), self.tokenizer.tokenize(texts)
        return self.predict(self.encoder.represent_tokens(tokens, advance), tokens, offsets)

    def encode(self, texts: Sequence[str], read: Vectors) -> tuple[Floats, Floats]:
        """The R and the offsets from which `predict` says the same of these texts as `read` does."""
        if self.sentiment:
            return self.text_vectors(self.read_clauses(texts, read))
        offsets = self.offsets(texts)
        return read.of(texts), offsets

    def read_clauses(
        self, texts: Sequence[str], vectors: Vectors | None = None, out_of_fold: bool = False, advance: Advance = ignore
    ) -> Clauses:
        """What an opinion model says of each clause. With `out_of_fold`, no text gains from its own rating."""
        assert self.sentiment
        cuts = self.split(texts)
        clauses = [*chain.from_iterable(map(contents, texts, cuts))]
        if vectors:
            found = vectors.of(clauses, "Reading clauses")
        else:
            found = self.encoder.represent(clauses, lambda count: advance(count * len(texts) / len(clauses)))
        folds = np.repeat(folds_of(texts) if out_of_fold else np.zeros(len(texts), int), [*map(len, cuts)])
        alone, temperature = np.empty((len(found), len(self.head.bias) + ROWS)), self.calibration.temperature
        for fold in np.unique(folds).tolist():
            alone[folds == fold] = self.of_a_clause(fold).logits(found[folds == fold]) * temperature
        return Clauses.of(texts, cuts, found, alone, self.sentiment.context, self.task, temperature)

    def of_a_clause(self, fold: int = 0) -> "Predictor":
        """An opinion model as a plain one, which answers for a clause that is read alone. See `Sentiment.rows`."""
        assert self.sentiment
        head = Head.of(*map(np.concatenate, zip(self.head, self.sentiment.rows(fold), strict=True)))
        calibration = Calibration(self.calibration.temperature)
        return replace(self, head=head, task=clause_task(self.task), calibration=calibration, sentiment=None)

    def text_vectors(self, clauses: Clauses) -> tuple[Floats, Floats]:
        """To an opinion model, a text is the R of its clearest clause, and an offset for what the others add."""
        vectors = clauses.text_vectors()
        return vectors, clauses.text_logits() - self.logits(vectors)

    def held_out(
        self, vectors: Floats, labels: Labels, familiarity: Familiarity, offsets: Floats | float = 0.0, **flags: Flags
    ) -> HeldOut:
        """Rows that it did not train on, from their R."""
        return HeldOut.of(self.logits(vectors, offsets), labels, familiarity.distances(vectors), **flags)

    def rows(self, texts: Sequence[str], said: Predictions) -> list[Prediction]:
        """The same as one result for each text."""
        names = [*map(str, self.task.classes)]
        columns = (
            self.task.decode(said.predicted),
            said.confidence.tolist(),
            [dict(zip(names, shares, strict=True)) for shares in said.probabilities.tolist()],
            said.abstain.tolist(),
            said.abstain_reasons,
            said.doubt.tolist(),
        )
        rows = [Prediction(row.text) if self.is_blank(row.text) else row for row in map(Prediction, texts, *columns)]
        if levels := {each.level.name: each.rows() for each in self.answers(said)}:
            for at, row in enumerate(rows):
                row.answers = {name: Answer() if row.confidence is None else own[at] for name, own in levels.items()}
                row.sure_of = sure_of(row.answers)
        for scale, own in zip(scales_of(self.task).values(), self.expected(said.probabilities).T.tolist(), strict=True):
            for row, expected in zip(rows, own, strict=True):
                answer = row.answers[scale.levels[0]] if row.answers else row
                answer.expected = None if row.confidence is None else expected
        for row, opinions in zip(rows, said.clauses.opinions(self.task.classes) if said.clauses else (), strict=False):
            row.opinions = opinions
        return rows

    def expected(self, probabilities: Floats) -> Floats:
        """The mean rating under the probabilities; shape (texts, ordered questions)."""
        means = [scale.expected(probabilities[:, self.task.rows[at]]) for at, scale in scales_of(self.task).items()]
        return np.reshape(means, (len(means), len(probabilities))).T

    def answers(self, said: Predictions) -> list[LevelAnswers]:
        """The same for each label column or level. A flat task has none."""
        return answers_of(
            self.task, self.level_limits, said.probabilities, said.predicted, said.abstain, said.unfamiliar
        )

    @cached_property
    def level_limits(self) -> dict[str, Limits]:
        """The least confidence at which each of those answers."""
        return level_limits(self.task, self.calibration)


def check_options(precision: str, target_accuracy: float | None) -> None:
    """Refuse what `with_options` cannot take."""
    check_choice("precision", precision, PRECISIONS)
    check_share("target_accuracy", target_accuracy)
