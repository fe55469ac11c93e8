"""The numbers behind each way of fitting a head, and the benchmark that measures it."""


class Probing:
    """The logistic regression on an encoder's own vectors: `benchmarks.few_shot` and `benchmarks.marks`."""

    name_rows = 6
    """The largest sample weight of a class name used as a training example."""
    marked_penalty = 3


class SelfTraining:
    """Learning from names and unlabelled texts: `benchmarks.no_labels`."""

    rounds, rounds_to_centre = 10, 3
    sharpness = 6.0
    """Scores are kept at a spread of 1, and this turns them into nearly hard assignments."""
    shrinkage, shrinkage_with_labels = 0.8, 0.5
    least_kept = 0.15
    """The first guess's part in the result."""
    rows_worth_all_texts = 20
    """With so many labelled rows a class, they and the unlabelled texts count about the same."""
    rows_worth_a_name = 2
    enough_rows_a_class = 200
    weight_of_a_label = 4.0
    rows_of_doubt = 2
    """A class of a few texts has its mean drawn towards that of all texts."""
    spread_of_logits = 1.5
    """Where nothing was measured, it makes the confidence about as high as such heads are accurate."""


class NameChecks:
    """The warnings about class names: `benchmarks.no_labels`."""

    shown, longest = 3, 110
    near, parted = 0.6, 0.3
    fits, fit_on_the_whole = 0.2, 0.28
    """Cosines between a name's direction and its texts'."""
    most_pairs = 5


class Refitting:
    """Changing a head as little as possible: `benchmarks.updating`."""

    steps, steps_to_insist = 40, 300
    bias_scale = 3.0
    """Conditions the problem: the bias must move further than any one weight."""
    firmness = 30.0


class Replaying:
    """The vectors that stand in for old rows: `benchmarks.updating`."""

    spread = 1.25
    """A Gaussian is too narrow in the directions that part the classes."""
    drift, most_drift, nearest = 0.15, 0.8, 0.5
    """Real mistakes lie between two near classes, so each vector also moves some way towards a neighbour's centre."""
    stand_ins = 2000
