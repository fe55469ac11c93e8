"""Which unlabelled texts a run reads, and how they improve the head that the labelled rows gave."""

from collections.abc import Sequence

import numpy as np

from clausewise.core.messages import argument, counted
from clausewise.core.progress import Reporter
from clausewise.core.values import is_blank, text_key
from clausewise.heads.fit import fit_head
from clausewise.heads.probe import Encoded
from clausewise.heads.self_training import why_not_self_train
from clausewise.model.predictor import Head, Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.task.splits import even_sample
from clausewise.training.numbers import Unlabelled


def choose(
    task: Task, given: Sequence[str], labelled: Examples, rng: np.random.Generator, reporter: Reporter
) -> list[str]:
    """A random sample of the texts, without copies and without those that have a label. Long texts make it smaller."""
    known = set(map(text_key, labelled.texts))
    different = {key: text for text in given if not is_blank(text) and (key := text_key(text)) not in known}
    texts = [*different.values()]
    texts = [texts[row] for row in rng.permutation(len(texts))[: Unlabelled.most_texts]]
    room = Unlabelled.characters_beside_labels if task.counts(labelled.labels).all() else Unlabelled.characters
    fitting = int(np.searchsorted(np.cumsum([*map(len, texts)]), room, side="right"))
    if len(texts := texts[: max(fitting, enough_for(task))]) < len(different):
        reporter.note(f"Self-training reads a random {len(texts):,} of the {len(different):,} unlabelled texts.")
    return texts


def enough_for(task: Task) -> int:
    """The fewest texts that a sample holds."""
    return max(Unlabelled.least_texts, Unlabelled.texts_a_class * len(task.classes))


def are_of_use(task: Task, count: int, rows: Examples, pretrained: bool, reporter: Reporter) -> bool:
    """Whether so many unlabelled texts can improve a model of these rows. If not, the user is told why."""
    unused = f"{counted(count, 'unlabelled text')} {'is' if count == 1 else 'are'} skipped"
    never = why_not_self_train(task, count, rows, from_names=True)
    if never or not pretrained:
        reason = never or "self-training needs a pretrained encoder"
        reporter.warn(f"{unused}: {reason}. A {argument('teacher')} model can label them.")
        return False
    if reason_now := why_not_self_train(task, count, rows):
        reporter.note(f"{unused}: {reason_now}.")
    return not reason_now


def improved_head(
    model: Predictor, texts: list[str], train: Examples, valid: Examples, names: list[str] | None, reporter: Reporter
) -> Head:
    """The model's head after self-training, unless that makes more mistakes on the validation rows.

    `names` are the classes in words, if the user has vouched for those.
    """
    train = train.take(even_sample(train.labels, Unlabelled.most_known, np.random.default_rng(0)))
    vectors = Vectors(model.encoder, reporter)
    others, own, held = vectors.of(texts, "Reading unlabelled texts"), vectors.of(train.texts), vectors.of(valid.texts)
    with reporter.stage("Self-training", None):
        named = vectors.of(names) if names else None
        head = fit_head(model.task, Encoded(train, own), names=named, unlabelled=others, start=model.head).head
    before, after = ((each.scores(held).argmax(1) == valid.labels).sum() for each in (model.head, head))
    if after < before:
        reporter.note("Self-training made more mistakes on the validation rows, so the unlabelled texts are not used.")
        return model.head
    reporter.note(f"The head is self-trained on {counted(len(texts), 'unlabelled text')}.")
    return head
