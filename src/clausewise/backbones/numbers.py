"""The numbers of the backbones that are not among their settings."""

USUAL_WINDOW = 512
"""Attention costs the square of the window, so a wider encoder that trains here reads in chunks of this size."""
BUILTIN = "builtin"
"""The value of `vectors` that stands for the package's own English word vectors."""


class WordNumbers:
    """The vocabulary and the word table of SANet and TextCNN."""

    most_words = 100_000
    least_rows = 2
    """In which a word must occur. The vocabulary is saved, and a word of one row may be a name or a number."""
    sanet_spread, textcnn_spread, pretrained_spread = 0.02, 0.1, 0.4
    """The standard deviation at which word vectors start."""
    dropout, lower_dropout, rows_for_lower_dropout = 0.4, 0.2, 30_000
    """Many rows or the built-in vectors need less word dropout, and can teach what neighbouring words mean together."""
