"""The numbers of the backbones that are not among their settings."""


class WordNumbers:
    """The vocabulary and the word table of SANet and TextCNN."""

    most_words = 100_000
    rows_to_drop_rare_words = 10_000
    sanet_spread, textcnn_spread, pretrained_spread = 0.02, 0.1, 0.4
    """The standard deviation at which word vectors start."""
    dropout, lower_dropout, rows_for_lower_dropout = 0.4, 0.2, 30_000
    """Many rows need less word dropout, and can teach what neighbouring words mean together."""
