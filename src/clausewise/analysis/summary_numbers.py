"""The numbers behind a summary's reasons and warnings."""


class Sampling:
    """How many rows are read for their reasons."""

    characters, fewest_rows, usual_rows = 120_000, 400, 3000
    share_of_a_large_file = 0.02
    fewest_of_a_class, most_of_a_class = 20, 1500
    rows_at_once = 8192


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
