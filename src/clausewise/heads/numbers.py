"""The numbers behind each way of fitting a head, and the benchmark that measures it."""

import numpy as np


class Probing:
    """The logistic regression on an encoder's own vectors: `benchmarks.few_shot` and `benchmarks.marks`."""

    name_rows = 6
    """The largest sample weight of a class name used as a training example."""
    marked_penalty = 3
    parent_scale, penalty_with_levels, steps_with_levels = 0.5, 2, 100
    """How far a parent's weights may stray from 0, where a leaf's own have 1. `benchmarks.levels` measures these."""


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


class Unmatched:
    """Keeping small a class whose name matches few texts. `benchmarks.no_labels` measures only its cost."""

    most_texts, neighbours = 2000, 10
    small, large = 0.05, 0.2
    """Shares of the texts. A small class is left as it is, and one below `large` needs less purity in proportion."""
    purity_for_weakness, purity_of_a_cluster = 3, 0.6
    """A name that is a tenth weaker than the average needs a purity of three tenths, but none more than a cluster's."""
    noise = 0.5
    """Over the root of the number of texts, about the standard error of a name's weakness."""
    deviations_to_stand_out = 2.3
    """By chance, about one text in a hundred matches a name so well."""
    logits_a_deviation = 4.5


class NameChecks:
    """The warnings about class names: `benchmarks.no_labels`."""

    shown, longest = 3, 110
    near, parted = 0.6, 0.3
    fits, fit_on_the_whole = 0.2, 0.28
    """Cosines between a name's direction and its texts'."""
    most_pairs = 5
    of_an_even_share = 0.25
    """A class with less is rare."""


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


class Columns:
    """Which columns can be features, and their levels: `benchmarks.features`."""

    rows_of_a_value, words_of_a_value, most_values = 3, 8, 1000
    """A rarer or longer value is no category. So a saved model holds no cell that is one person's, and no text."""
    most_knots = 32
    rows_to_tell_an_id, variety_of_an_id = 10, 0.9
    rows_to_tell_a_counter, span_of_a_counter = 50, 3
    rows_of_a_giveaway, mistakes_of_a_giveaway = 5, 0.2
    """The second is a share of the mistakes that are made without the column."""


class Effects:
    """What the columns add to the logits: `benchmarks.features`."""

    scales = np.geomspace(0.05, 12.8, 9)
    least_evidence = 2.0
    """The log of the Bayes factor that a term needs."""
    years_for_seasons = 1.5
    steps = 200
    most_numbers = 4_000_000
    """The rows that are read, times the classes."""


class Stacking:
    """Weighing the text against the columns: `benchmarks.features`."""

    pull, pull_to_nothing = 4.0, 0.25
    least_of_the_text = 0.05
    """Clauses keep their order however little the text adds."""
    folds = 5


class Bagging:
    """A bag of tokens and pairs: `benchmarks.frontier` alone, and `benchmarks.engines` as the first stage of `fast`."""

    fewest_rows = 2
    most_weights = 2_000_000
    """Features times classes. Beyond this, the rarest features are left out."""
    prior_rows, least_evidence = 2, 0.1
    pair_weight, static_weight, bias_weight = 0.6, 0.3, 1.0
    """Beside the weight of a token. The static vectors and the bias are penalised the less, the more they weigh."""
    steps = 40

    @staticmethod
    def c(answers: float) -> float:
        """scikit-learn's C, for questions with so many classes."""
        return 4 + answers / 3
