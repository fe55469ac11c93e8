"""The numbers of each augmenter that are not among its settings."""


class ClauseMixing:
    """ATMIX."""

    pool_a_mix = 4
    """A pool of donors is this many times the mixes that are wanted, so that the last target has a choice too."""
    rows_a_donor = 2
    """With a cap on the targets, this many rows are still read for each donor of each class."""
    rows_at_once, candidates_at_once, targets_at_once = 512, 4096, 256
    restart_rate = 1.0
    """On one schedule, the plain first epoch would take most of a short run's learning rate."""
    largest_lift = 4
    """Of the weights of a class that has few of the mixes, so that no single mix outweighs its batch."""


class Distillation:
    """The texts that a teacher labels."""

    swaps, clauses = 0.25, 0.2
    """The shares of the draws that swap a clause, and that take one alone. The rest are runs of words."""
    clauses_a_passage, words_a_run = 4, 5
    most_words, runs_a_word = 30_000, 2
    times_the_data, times_little_data = 4, 20
    """The mixes' size. Little data gets the larger multiple, up to `enough_characters`."""
    enough_characters, most_characters = 1_000_000, 4_000_000
    least_characters = 10
    """What a short or repeated mix counts, so that drawing ends."""
    multilingual_vocabulary = 110_000
    """Nearly all words of a larger vocabulary are of other languages than the data's."""


class SpanMixing:
    """SSMix, as in its paper."""

    plain_share, restart_rate = 3 / 8, 0.2


class HiddenMixing:
    """TMix's paper mixes after these layers of an encoder of this depth."""

    layers, depth = (7, 9, 12), 12
