"""The numbers of topic discovery. docs/how-it-works/discovery.md gives their reasons."""


class Sizes:
    """How much is needed, fitted on and held at once."""

    fewest_passages = 12
    sampled_rows, fitted_passages = 20_000, 6000
    rows_at_once, rows_cut_at_once = 8192, 512
    quotes, examples, typical_examples, mapped = 5, 40, 3, 1500
    most_subjects = 20
    """Of opinions. With more, a reader loses the overview, and no topic has the rows to show what it costs."""


class Cutting:
    """What is read whole, and what is boilerplate."""

    short_text, longest_whole_text = 30, 300
    """In words."""
    fewest_to_compare, most_to_compare = 10, 200
    one_subject = 0.13
    """Texts keep to one subject if the mean cosine between the clauses of one text is at least this."""
    share_of_clauses = 0.25
    """A file is read by clause if this share of its passages are clauses."""
    boilerplate_words, boilerplate_rows, boilerplate_share, same_place = 3, 8, 0.03, 0.9
    most_in_a_place = 5
    """Where more common sentences than this take turns in one place, they are what the texts say."""


class Vagueness:
    """Which words name no subject."""

    directions_of_feeling = 2
    nearest_probes, least_cosine, least_lead = 2, 0.3, 0.15
    common_word = 0.003
    """Words in this share of the passages are judged before grouping."""
    most_words = 4
    """A passage with more words than this, stop words aside, says something."""


class Neighbours:
    """The graph of neighbours, and the projection that is learned from it."""

    of_the_root, fewest, most = 1 / 3, 3, 20
    """Each passage's neighbours, as a share of the square root of the number of passages."""
    usual_fewest, passages_a_neighbour = 10, 8
    weight_of_words, smoothing_steps, width = 0.3, 3, 128
    damping, shrinkage, stress_on_agreement = -0.25, 3, 0.125


class Grouping:
    """How groups are made and counted, and which are topics."""

    runs_for_the_count, runs_of_a_view, k_means_steps = 8, 4, 5
    points_of_a_tree, share_of_a_tree = 1500, 0.6
    most_topics, usual_fewest, step_of_counts, blur = 150, 8, 1.13, (0.25, 0.5, 0.25)
    twins, least_cosine_of_twins = 0.8, 0.2
    most_topics_of_few = 10
    clauses_of_a_topic = 150
    """A file that is read by clause has at least one topic for so many passages."""
    least_closeness = 0.7
    """The least sum of a topic's share of inner links and the share of its passages that have its commonest word."""
    fewest_with_a_word, cohesion_without_a_word = 3, 0.3
    """A group in which fewer passages share a word needs this mean cosine."""
    foreign_stop_share, foreign_word = 0.3, 0.3
    vague_word, telling_word = 0.4, 0.2
    """A group says nothing if a vague word is in more than the first share of it, and no other in the second."""
    fewest_in_a_topic, least_share = 3, 0.002
    least_cohesion, least_of_usual_cohesion = 0.04, 0.2
    alone = 0.6
    """A passage stands alone if its cosine to its topic is below this times the square of the usual one."""
    most_themes, same_theme = 12, 0.45


class Novelty:
    """Which groups a model's classes miss."""

    passages_of_a_group, most_groups = 25, 200
    abstaining = 0.8
    fewest_passages, passages_a_start, neighbours = 500, 8, 15
    steps, least_lead, fewest_members = 2, 0.06, 4
    """A passage joins a would-be class if its cosine to that is this much above its cosine to its own class."""
    usual_passages = 2
    """A class's other passages are taken together with so many of usual confidence, in case it has few."""
    least_score, most_overlap = 3, 0.25


class Naming:
    """How phrases are proposed and scored."""

    longest_phrase, longest_spaceless_phrase, shortlist = 4, 6, 12
    common_words, bound_to_a_group = 25, 0.5
    weight_of_rivals, weight_of_coverage = 0.4, 0.4
    for_a_second_word, for_an_inner_stop_word, for_a_weak_end = 0.07, -0.03, -0.06
    same_neighbour, fewest_neighbours, longest_completion = 0.8, 3, 8
    marking_words, least_lead, least_lead_of_a_weak_word = 6, 0.03, 0.25
    least_lead_of_a_name, most_phrases, letters_of_a_stem = 0.1, 3, 4
    """A name with no word of that lead is joined by further phrases, whose words begin with other letters."""
    least_share_of_a_theme = 0.4
    """A theme of which fewer passages have a word of its name is named after its two largest topics."""


class Recognising:
    """The least cosines at which a topic is a usual subject of reviews."""

    surely, near, lead = 0.6, 0.47, 0.1
    """A topic that is only near to a subject must be so much nearer to it than to any other."""
    same_name = 0.6
    general = 0.3
    """To the clauses that are about nothing in particular."""
    texts_to_count, share_of_the_whole = 2000, 0.25
