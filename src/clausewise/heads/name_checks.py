"""What became of each class name: its most typical texts, and the signs of a name that does not work.

A name works where the texts of its class lie, from the other texts, in the direction in which it lies from the other
names. Two names are alike where they are near each other and that fails between the two; opposites are near too, but
their texts part as the names do.
"""

from collections.abc import Sequence

import numpy as np

from clausewise.core.arrays import Floats, Numbers, ranking, unit
from clausewise.core.messages import listed
from clausewise.core.progress import Reporter
from clausewise.core.wording import excerpt
from clausewise.heads.numbers import NameChecks, Unmatched
from clausewise.heads.probe import most_typical
from clausewise.model.predictor import Predictor
from clausewise.model.record import PrivateNote


def review(
    model: Predictor, texts: Sequence[str], vectors: Floats, names: Floats, named: Numbers, reporter: Reporter
) -> None:
    """Show the classes that were `named` and have no labelled row, and warn of their names."""
    classes, logits = model.task.classes, model.logits(vectors)
    predicted, origin = logits.argmax(1), vectors.mean(0)
    sizes = np.bincount(predicted, minlength=len(classes))
    for number, rows in zip(named, most_typical(logits, named, NameChecks.shown), strict=True):
        quotes = "".join(f"\n  {excerpt(texts[row], NameChecks.longest)!r}" for row in rows if predicted[row] == number)
        share = f"{classes[number]!r} gets {sizes[number] / len(texts):.1%} of the texts."
        reporter.note(PrivateNote(f"{share} The most typical:{quotes}" if quotes else share))

    means = np.zeros(names.shape)
    np.add.at(means, predicted, vectors - origin)
    means /= np.maximum(sizes, 1)[:, None]
    fits = (unit(means - means.mean(0)) * unit(names - names.mean(0))).sum(1) * (sizes > 0)
    alike = [pair for pair in _alike(names - origin, means) if np.isin(pair, named).any()]
    for first, second in alike[: NameChecks.most_pairs]:
        reporter.warn(
            f"The names {classes[first]!r} and {classes[second]!r} are alike to the encoder, so their texts may be "
            "divided by something else. Merge them, or describe how they differ."
        )
    usual = float(np.median(fits))
    if usual < NameChecks.fit_on_the_whole:
        reporter.warn(
            "The class names say little about these texts, so the model may be no better than always naming the "
            "commonest class. Describe each class in words that its texts would use, or label some rows."
        )
        return
    is_rare = sizes / len(texts) < min(Unmatched.small, NameChecks.of_an_even_share / len(classes))
    if weak := [
        classes[number] for number in named if is_rare[number] or fits[number] < max(NameChecks.fits, usual / 2)
    ]:
        reporter.warn(
            f"Hardly any text seems to match {listed(weak, limit=10)}. If you expect such a class to be common, "
            "describe it or label a few of its rows."
        )


def _alike(names: Floats, means: Floats) -> list[tuple[int, int]]:
    """The pairs of classes, the nearest first."""
    nearness = np.triu(unit(names) @ unit(names).T, 1)
    first, second = np.nonzero(nearness >= NameChecks.near)
    order = ranking(nearness[first, second])[: 20 * len(names)]
    first, second = first[order], second[order]
    parted = (unit(means[first] - means[second]) * unit(names[first] - names[second])).sum(1) >= NameChecks.parted
    return list(zip(first[~parted].tolist(), second[~parted].tolist(), strict=True))
