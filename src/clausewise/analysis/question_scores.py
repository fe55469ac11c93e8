"""The scores of each label column, or of each level, and of answering at the deepest level that is sure."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from sklearn.metrics import f1_score

from clausewise.analysis.findings import EvaluatedRows
from clausewise.analysis.ordered_scores import OrderedScores
from clausewise.core.arrays import Flags, Numbers
from clausewise.core.result import Bar, Table
from clausewise.metrics.labels import calibration_error, share
from clausewise.model.answers import LevelAnswers
from clausewise.task.levels import Level, path_key
from clausewise.task.question import BLANK


class QuestionScores(Struct, omit_defaults=True):
    """Over the `rows` that fill the column. At a lower level, an answer is right only if its parents are too."""

    rows: int
    accuracy: float | None
    macro_f1: float | None
    ece: float | None
    coverage: float | None
    covered_accuracy: float | None
    ordered: OrderedScores | None = None

    @classmethod
    def of(cls, rows: EvaluatedRows, said: LevelAnswers, numbers: Sequence[int]) -> Self:
        gold = _gold_nodes(rows, said.level)
        given = gold >= 0
        gold, nodes, answered = gold[given], said.nodes[given], ~said.abstain[given]
        if not len(gold):
            return cls(0, None, None, None, None, None)
        right = nodes == gold
        return cls(
            rows=len(gold),
            accuracy=share(right),
            macro_f1=float(f1_score(gold, nodes, average="macro")),
            ece=calibration_error(said.confidence[given], right),
            coverage=share(answered),
            covered_accuracy=share(right[answered]),
            ordered=OrderedScores.of(rows, said.level.question, numbers),
        )


class AnyLevel(Struct):
    """Each row is answered at the deepest level that the model is sure of. `coverage` is the share that has one."""

    coverage: float | None
    covered_accuracy: float | None

    @classmethod
    def of(cls, rows: EvaluatedRows, levels: list[LevelAnswers]) -> Self | None:
        """None where no columns nest. With several trees, each counts once for a row."""
        answered: list[Flags] = []
        right: list[Flags] = []
        for place in (place for place, question in enumerate(rows.model_task.questions) if question.paths):
            own = [(each, _gold_nodes(rows, each.level)) for each in levels if each.level.question == place]
            sure = [~each.abstain & (gold >= 0) for each, gold in own]
            given = np.any([gold >= 0 for _, gold in own], axis=0)
            wrong = [is_sure & (each.nodes != gold) for is_sure, (each, gold) in zip(sure, own, strict=True)]
            answered.append(np.any(sure, axis=0)[given])
            right.append(~np.any(wrong, axis=0)[np.any(sure, axis=0)])
        return cls(share(np.concatenate(answered)), share(np.concatenate(right))) if answered else None


def first_wrong(rows: EvaluatedRows, place: int) -> str | None:
    """The first column, or the broadest level, that the model has wrong in one row."""
    gold = ((each, _gold_nodes(rows, each.level)[place]) for each in rows.levels)
    return next((each.level.name for each, node in gold if node not in (-1, each.nodes[place])), None)


def questions_table(questions: dict[str, QuestionScores], any_level: AnyLevel | None) -> Table:
    """One line for each column."""

    def cells(*shares: float | None) -> list[str]:
        return ["n/a" if each is None else f"{each:.1%}" for each in shares]

    lines: list[list[str | Bar]] = [
        [name, f"{each.rows:,}", *cells(each.accuracy, each.macro_f1, each.coverage, each.covered_accuracy)]
        for name, each in questions.items()
    ]
    caption = ""
    if any_level:
        coverage, accuracy = cells(any_level.coverage, any_level.covered_accuracy)
        caption = f"At the deepest level that it is sure of, the model answers {coverage} of the rows"
        caption += "." if any_level.covered_accuracy is None else f", and {accuracy} of those answers are right."
    heads = ["Column", "Rows", "Accuracy", "Macro F1", "Answered", "Right if answered"]
    return Table(heads, lines, "Each label column", caption)


def _gold_nodes(rows: EvaluatedRows, level: Level) -> Numbers:
    """Each row's node, or -1 where it leaves the level blank or is out of scope. New nodes follow the model's own."""
    question, answers = rows.task.questions[level.question], rows.task.answers(rows.labels)[:, level.question]
    numbers = {path_key(node): number for number, node in enumerate(level.nodes)}
    stems = {BLANK - at: stem for at, stem in enumerate(question.stems) if len(stem) >= level.depth}
    paths = dict(enumerate(question.routes)) | stems
    nodes = {answer: numbers.setdefault(path_key(path[: level.depth]), len(numbers)) for answer, path in paths.items()}
    return np.where(rows.outside, -1, [nodes.get(answer, -1) for answer in answers.tolist()])
