"""ATMIX for opinions: a clause of known topic and sentiment is spliced into a text that says the opposite.

The targets are the texts that the model still gets wrong. The clause that gives way is the one that says least, and a
donor's topic is one that the target lacks, so the mix has exactly the opinions of both.
"""

from collections.abc import Iterator

import numpy as np

from clausewise.model.predictor import Predictor
from clausewise.task.examples import Origin
from clausewise.task.opinions import NEGATIVE, POSITIVE, SENTIMENTS
from clausewise.text.splice import swap_clause
from clausewise.training.opinions.numbers import Tuning
from clausewise.training.opinions.targets import TextTargets


def splices(
    model: Predictor, texts: list[str], known: TextTargets, mixnum: int, every_row: bool, rng: np.random.Generator
) -> Iterator[tuple[str, Origin]]:
    """Each mix and its origin, whose `donor_label` is the opinion gained. A donor must be clear by itself."""
    said, topics = model.read_clauses(texts), model.task.classes
    alone = model.of_a_clause().probabilities(said.vectors)[:, : len(topics)]
    truth, felt = known.pairs == 1, said.sentiments.argmax(1)
    sure = np.minimum(alone, said.topics) * said.sentiments.max(1, keepdims=True) >= Tuning.sure_donor
    confirmed = sure & truth[said.rows, :, felt] & (said.named.sum(1, keepdims=True) == 1)
    donors, donor_topics = np.nonzero(confirmed)
    wrong = (said.pairs != truth)[..., [NEGATIVE, POSITIVE]].any((1, 2))
    for target in np.flatnonzero(wrong | every_row).tolist():
        praise, complaints = (truth[target, :, each].sum() for each in (POSITIVE, NEGATIVE))
        opposite = NEGATIVE if praise >= complaints else POSITIVE
        fitting = np.flatnonzero((felt[donors] == opposite) & (known.topics[target, donor_topics] == 0))
        own, text = np.flatnonzero(said.rows == target), said.texts[target]
        idle = own[said.topics[own].max(1).argmin()]
        for at in rng.permutation(fitting)[: mixnum * bool(praise + complaints)]:
            donor = said.texts[int(said.rows[donors[at]])]
            clause = donor[said.starts[donors[at]] : said.ends[donors[at]]]
            gives_way = len(own) > 1 and not said.named[idle].any()
            mix = swap_clause(text, (said.starts[idle], said.ends[idle]) if gives_way else None, clause)
            yield mix, Origin(text, donor, [topics[donor_topics[at]], SENTIMENTS[opposite]])
