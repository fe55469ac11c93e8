"""The numbers behind an update. `benchmarks.updating` measures them together."""


class Choosing:
    """Which of the given rows an update reads and insists on."""

    few_rows = 200
    """Up to this many rows of the old classes were probably chosen one by one, so each of them must come out right."""
    old_rows, old_rows_a_class = 1000, 20
    """The old rows that are read again. Replay stands in for the rest."""
    rows_of_an_unknown_class, rows_of_unknown_labels = 3, 20
    """What a model needs that keeps no statistics of its classes."""
    rows_behind_a_foreign_class = 200
    nearly_all = 0.9
    """The share of its old rows without which a backbone is not fitted afresh."""


class Weighing:
    """What replayed, given and marked rows count when the head is fitted again."""

    replayed, replayed_a_centre = 2000, 60
    least_replay = 0.1
    """The share of a class that is replayed even when all its old rows are given."""
    most_boost, points_of_a_new_class = 30, 100
    rows_at_full_weight, least_weight = 10, 0.35
    least_no = 0.01
    weight_of_marks = 4
    """They must outweigh the replay, which repeats the old model's reasons."""
    pull, least_pull = 0.7, 10.0
    """Towards the old head, by the root of the rows behind it."""


class Correcting:
    """When a corrected row is made to come out right."""

    few_mistakes, most_mistakes = 20, 2000
    tolerated_flips = 0.02
    least_confidence = 0.75
    usual_accuracy = 0.8
    """Of a model that has measured none."""


class Checking:
    """How an update is checked, and what is worth a warning."""

    enough_out_of_fold = 200
    notable_fall, fall_of_a_class, least_rows_lost, most_falls = 0.03, 0.1, 3, 5
    weak = 0.5


class NewWords:
    """How a backbone with its own vocabulary learns further words."""

    steps, most_epochs, batch_size = 100, 20, 32
    rate = 0.1
    """As a share of the spread of the old words' vectors."""
