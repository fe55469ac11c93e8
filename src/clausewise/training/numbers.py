"""The numbers behind each method of a run, and the benchmark that measures it. `recipe` has the schedule."""


class Stepping:
    """The loop and its optimizer: `benchmarks.accuracy`."""

    tokens_at_once = 4096
    """A step's rows go through the network in parts of this size, which bounds memory on long texts."""
    standard_errors = 1
    """An epoch is clearly worse than another when it trails by so many, paired over the validation rows."""
    warm_up = 0.06
    largest_gradient = 1.0
    share_beyond = 0.25
    least_chance = 0.25
    """With which a later pass reads a row. Its last gradient is old by then, and the model may have forgotten it."""


class Contrasting:
    """The contrastive loss for few-shot data: `benchmarks.few_shot`."""

    temperature = 0.1
    left_out = 0.15
    rows_of_a_name = 2


class Marking:
    """Rows made from marked evidence: `benchmarks.marks`."""

    least_weight_a_row = 2
    """What a row's marks count together, as a multiple of the row."""
    most_marks, most_hosts, most_splices_a_host = 2000, 500, 7
    """The first two give way to the number of rows, and to a quarter of it."""
    whole_host, passage = 600, 200
    """In characters. Of longer surroundings, a splice takes one passage."""
    passage_weight = 0.25
    """Nobody marks all the evidence in a long text, so its passage may well speak against the mark that it gets."""
    steps_with_marks = 32
    contrastive_weight = 0.3
    """Of the contrastive loss beside the head's, where a few short texts have marks."""


class Unlabelled:
    """How many unlabelled texts are read: `benchmarks.no_labels`."""

    most_texts, least_texts, texts_a_class = 20_000, 1000, 30
    characters, characters_beside_labels = 4_000_000, 1_000_000
    most_known = 5000
