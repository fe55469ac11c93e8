"""The numbers of topic discovery. docs/how-it-works/discovery.md gives their reasons."""


class Sizes:
    """How much is needed, fitted on and held at once."""

    fewest_passages = 12
    sampled_rows, fitted_passages = 20_000, 6000
    rows_at_once, rows_cut_at_once = 8192, 512
    quotes, examples, mapped = 5, 40, 1500


class Cutting:
    """What is read whole, and what is boilerplate."""

    short_text, longest_whole_text = 30, 300
    """In words."""
    fewest_to_compare, most_to_compare = 10, 200
    one_subject = 0.13
    """Texts keep to one subject if the mean cosine between the clauses of one text is at least this."""
    boilerplate_words, boilerplate_rows, boilerplate_share, same_place = 3, 8, 0.03, 0.9


class Vagueness:
    """Which words name no subject."""

    directions_of_feeling = 6
    nearest_probes, least_cosine, least_lead = 2, 0.3, 0.15
    most_words = 4
    """A passage with more words than this, stop words aside, says something."""


class Grouping:
    """The graph of neighbours, and its cuts."""

    neighbours, passages_a_neighbour, smoothing_steps = 15, 12, 3
    weight_of_words = 0.2
    refinements = 4
    most_topics, step_of_counts = 150, 1.12
    fewest_in_a_topic, least_share = 3, 0.002
    least_cohesion, least_of_usual_cohesion = 0.04, 0.2
    alone = 0.3
    """A passage stands alone if its cosine to its topic is below this share of the usual one."""
    most_themes, same_theme = 12, 0.45
    missed = 0.5
    """A model misses a passage if it abstains on this share of the passage's neighbourhood."""


class Naming:
    """How phrases are proposed and scored."""

    longest_phrase, longest_spaceless_phrase, shortlist = 4, 6, 20
    bound_to_a_group = 0.5
    weight_of_rivals, weight_of_coverage, second_word = 0.4, 0.25, 0.04
    marking_words, least_lead_of_a_word = 6, 0.03
