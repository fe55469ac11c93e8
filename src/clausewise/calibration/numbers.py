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
    """Fitting and checking early exits: `benchmarks.engines`."""

    penalties = (0.01, 0.05, 0.25, 1.0)
    shrinkage = 0.1
    shares_of_the_loss = (0.5, 0.2)
    """What the exits may cost, in the order tried. The rest is for 8 bits, and for rows unlike the held-out ones."""
    candidates = 200
    most_rows = 2000
