"""Reviews for `evaluate`, which leaves out those that a model trained on."""

import tiny


def reviews(count, seed, noise=0.0, trained=None):
    """As `tiny.reviews`, but with none of the `trained` texts. By default those are the shared models'."""
    known = set(tiny.reviews(160)[0] if trained is None else trained)
    rows = list(zip(*tiny.reviews(2 * count + 20, seed, noise), strict=True))
    good, bad = ([row for row in rows[start::2] if row[0] not in known] for start in (0, 1))
    chosen = [(bad if place % 2 else good)[place // 2] for place in range(count)]
    return [text for text, _ in chosen], [label for _, label in chosen]
