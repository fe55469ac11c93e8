"""Which unlabelled texts a run reads, and how they improve the head that the labelled rows gave."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clausewise.examples import Examples
from clausewise.messages import argument, counted
from clausewise.model.predictor import Head, Predictor
from clausewise.progress import Reporter
from clausewise.task import Task
from clausewise.training.self_training import Known, from_names, self_train
from clausewise.training.splits import even_sample
from clausewise.values import is_blank, text_key

_MOST_TEXTS, _LEAST_TEXTS, _TEXTS_A_CLASS = 20_000, 1000, 30
_CHARACTERS, _CHARACTERS_BESIDE_LABELS = 4_000_000, 1_000_000
_ENOUGH_ROWS_A_CLASS = 200
_MOST_KNOWN = 5000


def choose(
    task: Task, given: Sequence[str], labelled: Examples, rng: np.random.Generator, reporter: Reporter
) -> list[str]:
    """A random sample of the texts, without copies and without those that have a label. Long texts make it smaller."""
    known = set(map(text_key, labelled.texts))
    different = {key: text for text in given if not is_blank(text) and (key := text_key(text)) not in known}
    texts = [*different.values()]
    texts = [texts[row] for row in rng.permutation(len(texts))[:_MOST_TEXTS]]
    room = _CHARACTERS_BESIDE_LABELS if task.counts(labelled.labels).all() else _CHARACTERS
    fitting = int(np.searchsorted(np.cumsum([*map(len, texts)]), room, side="right"))
    if len(texts := texts[: max(fitting, enough_for(task))]) < len(different):
        reporter.note(f"Self-training reads a random {len(texts):,} of the {len(different):,} unlabelled texts.")
    return texts


def enough_for(task: Task) -> int:
    """The fewest texts that a sample holds."""
    return max(_LEAST_TEXTS, _TEXTS_A_CLASS * len(task.classes))


def can_help(task: Task, count: int, rows: int) -> bool:
    """Whether so many unlabelled texts can improve the head of a pretrained encoder, beside so many labelled rows."""
    return not task.multi_label and count >= 2 * rows and rows < _ENOUGH_ROWS_A_CLASS * len(task.classes)


def are_of_use(task: Task, count: int, rows: Examples, pretrained: bool, reporter: Reporter) -> bool:
    """Whether so many unlabelled texts can improve a model of these rows. If not, the user is told why."""
    if pretrained and can_help(task, count, len(rows)):
        return True
    unused = f"{counted(count, 'unlabelled text')} {'is' if count == 1 else 'are'} skipped"
    if task.multi_label or not pretrained:
        reason = "needs one label a row" if task.multi_label else "needs a pretrained encoder"
        reporter.warn(f"{unused}: self-training {reason}. A {argument('teacher')} model can label them.")
    elif count < 2 * len(rows):
        reporter.note(f"{unused}: self-training needs at least twice as many as there are labelled rows.")
    else:
        reporter.note(f"{unused}: beside {_ENOUGH_ROWS_A_CLASS} labelled rows a class, self-training changes nothing.")
    return False


def improved_head(
    model: Predictor, texts: list[str], train: Examples, valid: Examples, names: list[str] | None, reporter: Reporter
) -> Head:
    """The model's head after self-training, unless that makes more mistakes on the validation rows.

    `names` are the classes in words, if the user has vouched for those.
    """
    train = train.take(even_sample(train.labels, _MOST_KNOWN, np.random.default_rng(0)))
    with reporter.stage("Reading unlabelled texts", len(texts) + len(train) + len(valid)) as advance:
        vectors, own, held = (model.encoder.represent(part, advance) for part in (texts, train.texts, valid.texts))
    with reporter.stage("Self-training", None):
        named = from_names(np.vstack([vectors, own]), model.encoder.represent(names)) if names else None
        head = self_train(model.head, vectors, Known(own, train.labels, np.array(train.weights)), named)
    before, after = ((each.logits(held).argmax(1) == valid.labels).sum() for each in (model, replace(model, head=head)))
    if after < before:
        reporter.note("Self-training made more mistakes on the validation rows, so the unlabelled texts are not used.")
        return model.head
    reporter.note(f"The head is self-trained on {counted(len(texts), 'unlabelled text')}.")
    return head
