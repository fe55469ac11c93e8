"""The numbers behind a summary's reasons and warnings."""


class Sampling:
    """How many rows are read for their reasons."""

    characters, fewest_rows, usual_rows = 120_000, 400, 3000
    share_of_a_large_file = 0.02
    fewest_of_a_class, most_of_a_class = 20, 1500
    rows_at_once, opinions_at_once = 8192, 4096
    longest_repeat = 40
    """A clause of more characters seldom recurs, so its vector is not kept for later rows."""


class Reusing:
    """Saved predictions are a model's own if it gives so many rows the same probabilities, to within so much."""

    checked_rows, most_difference = 64, 0.001


class Clustering:
    """Which passages make one reason. A likeness is at most 1."""

    weight_of_stop_words, stem_length = 0.3, 6
    spreads, weights_of_words = (0.12, 0.3), (0.3, 0.7)
    """The words' part of a likeness grows with the standard deviation of the cosines between all passages."""
    near, belonging, same = 0.3, 0.4, 0.5
    """The least likeness of two neighbours, of a passage to its centre, and of two centres that are one reason."""
    weight_of_the_leader = 0.5
    most_centres, most_named = 24, 14
    rows_of_the_origin = 5
    fewest_rows, least_share, small_class = 3, 0.005, 30


class Showing:
    """A reason's title, words and quotes. Lengths are in characters."""

    most_reasons, quotes, longest_quote = 10, 3, 240
    longest_title = 70
    most_words, least_share_of_a_word = 4, 0.3


class Doubting:
    """When the shares come with a warning or a note."""

    enough_rows, enough_of_a_class = 100, 5
    most_of_the_rows, gap_in_confidence, standard_deviations = 0.7, 0.03, 3.5
    share_unfamiliar, fewest_unfamiliar, nearly_all_unfamiliar = 0.2, 10, 0.9
    false_alarms = 0.05
    """The most files of ordinary texts whose unfamiliar rows are set apart."""


class Costing:
    """The effects on a rating. Ratings are scaled to run from 0 to 1. `benchmarks.effects` measures these."""

    usual_noise, rows_of_the_prior = 0.2, 2
    ridges = (0.25, 2.0, 0.7)
    """Of the weight of each sentiment: the noise's variance over that of its normal prior."""
    spreads, least_calibration, most_calibration = (0.5, 0.7), (-0.4, -0.4), (2.5, 1.0)
    """The prior and the limits of the logarithm of the logits' scale, and of their shift."""
    rows_to_calibrate, steps = 5000, 8
    of_its_own_effect, of_the_usual_effect = 0.5, 0.8
    """The margins for the model's mistakes, if it were wholly unsure."""
    towards_a_larger_cost = 2.5
    """Mistakes hide a cost far more often than they make one up, so that margin is so many times as wide."""
    enough_praise, praise_to_a_complaint = 10, 1 / 3
    """With less praise than both, a complaint is held against not mentioning the topic."""
    fewest_complaints, share_of_twins = 5, 0.8
    least_correlation, shortest_scale = 0.1, 5
