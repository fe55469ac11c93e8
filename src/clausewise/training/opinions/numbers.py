"""The numbers behind an opinion model. `benchmarks.opinions` measures them."""


class Guessing:
    """What is known of the topics before any row is labelled."""

    same_name = 0.7
    """The cosine, seen from the middle of the known subjects' names, from which a topic's name is one of them."""
    rows_a_topic = 20
    """About what a topic's examples weigh together, and the clauses that resemble them."""
    examples_worth_the_texts = 10
    """A known subject with so many clauses needs the user's texts half as much as a bare name does."""
    surest_share = 0.8
    """Of the clauses that are nearest to a topic, those that teach it."""
    examples_for_a_name = 8
    least_of_usual, most_of_usual = 1.5, 0.85
    """A clause needs the first times the square of its topic's usual cosine, or the second times that cosine."""
    weight_of_a_yes, with_examples = 5.0, 2.5
    """There is many a no for each yes. A topic's own example texts leave less room to guess."""
    aside = 0.1
    """What a clause of another subject weighs against a topic."""
    texts_to_plan, most_texts, most_clauses = 1000, 3000, 4000
    weight_of_sentiment, weight_of_leaning = 0.3, 8.0
    rows_worth_the_guesses = 50
    """With so many labelled rows, the guesses count half."""


class Fitting:
    """The heads on R."""

    c = 5.0
    """As scikit-learn's C, for vectors of unit size."""
    weight_of_topics = 0.5
    """Beside that of the pairs."""
    weight_of_a_marked_clause = 4.0
    sharpness = 2
    """In training, a text's probability is the mean of its clauses', weighted by this power of themselves."""
    context_scale, context_penalty = 3.0, 10.0
    shared_sentiment = 1.5
    """Before any label, what unanimous other clauses add to a clause's logit of their sentiment."""
    feeling_penalty = 10.0
    """Keeps a topic from being told by praise or complaint."""
    iterations, most_clauses = 25, 12_000


class Rating:
    """What ratings teach."""

    c, most_clauses = 4.0, 8000
    fewest_rows, least_correlation = 30, 0.1


class Tuning:
    """Training the encoder too."""

    fewest_rows = 100
    least_steps, least_epochs, most_epochs, tokens_a_run = 120, 2, 8, 400_000
    clauses_a_batch = 32
    shipped_clauses, clauses_to_start = 200, 3000
    tokens_at_once = 384
    sure_donor = 0.8


class Measuring:
    """Calibrating, and what the user is told."""

    fewest_rows, enough_rows, rows_to_spare_some = 20, 60, 500
    usual_texts, usual_clauses = 600, 2000
    most_shown, rare = 30, 0.005


class Updating:
    """`--from`."""

    weight_of_a_row, rows_of_that_weight = 4.0, 50
    """A few corrections count for more, so that the model takes them."""
    weight_of_a_stand_in = 0.5
