"""The numbers behind calibration, and the benchmark that measures each part."""

import numpy as np


class Calibrating:
    """After training: `benchmarks.trust`, and the lift by `benchmarks.rare_classes`."""

    thresholds = np.linspace(0.1, 0.9, 41)
    rows_of_equal_trust = 10
    """With so many rows of a label, its truth and the model's probabilities count alike."""
    rows_to_tell_labels_apart = 150
    least_share_predicted = 0.9
    """Of the rows that the small classes have."""
    far_share, fewest_far_rows = 0.2, 20
    """The rows that show whether distance foretells mistakes."""
    least_unknown, usual_rows = 0.5, 0.99
    """A text is unfamiliar if over half its words are unknown, and more than in that share of the training rows."""
    rows_for_limits = 2000
    """The most unlabelled texts that set the limits of a model from class names."""


class Recalibrating:
    """Calibrating again on the user's rows: `benchmarks.updating`."""

    folds = 10
    rows_to_go_by = 100
    most_for_covariance = 5000


class FastPath:
    """Teaching and checking the stages of `fast`: `benchmarks.engines`."""

    fewest_rows, most_rows = 100, 2000
    """Of those that check it."""
    fewest_lessons, most_lessons = 200, 3000
    fewest_usual_rows, exact_characters = 300, 300_000
    """The training rows that are read in fp32, since they also show where the classes lie."""
    share_of_training, most_characters = 0.2, 300_000
    """What is read in 8 bits to teach: a share of the text that training read or, outside training, this much."""
    mixes = 0.33
    """The share of those texts that are clause mixes."""
    most_bag_characters = 10_000_000
    penalties = (0.01, 0.05, 0.25, 1.0)
    shrinkage = 0.1
    weight_of_the_negation_prior = 500
    """As much as about six rows in which a negation moves the margin by 3."""
    shares_of_the_loss = (0.6, 0.35, 0.15)
    """What the exits may cost, in the order tried. The rest is for 8 bits, and for rows unlike the held-out ones."""
    bold_loss, steepness = 0.01, 1.5
    """The real loss grows faster than the exits' risks foretell, by about this power."""
    shares_let_through, depth_of_the_second_share = ((0.8, 0.85), (0.65, 0.85), (0.5, 0.8)), 0.25
    """Of the held-out rows, at the first gate and from that depth on, in the order tried."""
    other_texts, fewest_refused, most_refused_let_through = 200, 100, 0.02
    """Bundled texts try the gates, if the model abstains on enough of them."""
    share_too_short = 0.02
    weight_of_novelty = 0.5
    """Beside distance, once both are scaled."""
    least_novelty_spread = 0.02
    rarity, most_lost_recall = 8, 0.02
    """A class is rare if the largest has so many times its rows. Together, the rare ones may lose this share."""
    most_depth = 0.95
    candidates = 200
