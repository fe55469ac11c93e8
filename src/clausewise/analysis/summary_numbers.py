"""The numbers behind a summary's reasons and warnings."""


class Sampling:
    """How many rows are read for their reasons."""

    characters, fewest_rows, usual_rows = 120_000, 400, 3000
    share_of_a_large_file = 0.02
    fewest_of_a_class, most_of_a_class = 20, 1500
    rows_at_once = 8192


class Clustering:
    """Which passages make one reason. A distance is 1 minus their likeness."""

    weight_of_words, weight_of_stop_words, stem_length = 0.3, 0.3, 6
    farthest, apart, sizeable = 0.88, 0.5, 0.15
    few, farthest_of_few = 3, 0.7
    """Two or three passages are often near by chance, so they must be nearer."""
    rows_of_the_origin = 5
    least_typical, surely_alike = 0.1, 0.7
    """A further passage must be as like a reason as all but this share of the reason's own, or surely alike."""
    fewest_rows, least_share, small_class = 3, 0.005, 30


class Showing:
    """A reason's title, words and quotes. Lengths are in characters."""

    most_reasons, quotes, longest_quote = 10, 3, 240
    longest_title = 70
    most_words, least_share_of_a_word = 4, 0.15


class Doubting:
    """When the shares come with a warning or a note."""

    enough_rows, enough_of_a_class = 100, 5
    most_of_the_rows, gap_in_confidence, standard_deviations = 0.7, 0.03, 3.5
    share_unfamiliar, fewest_unfamiliar, nearly_all_unfamiliar = 0.2, 10, 0.9
