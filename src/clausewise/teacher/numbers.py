"""The numbers behind asking a teacher. `benchmarks.teacher` measures those of `Asking`."""


class Asking:
    """How the questions are spent."""

    rows = 500
    """Unless the user names a number."""
    sample_share, most_in_sample = 0.2, 200
    """The random sample that measures the student's agreement."""
    check_share, most_checks = 0.2, 100
    """The rows with a person's label that measure the teacher."""
    least_in_a_round, growth_a_round = 24, 0.2
    """A round asks so many rows, or this share of those that the earlier rounds asked."""
    candidates, candidates_a_question, characters_to_choose_by = 4000, 4, 2000
    least_weight, rows_of_trust = 0.1, 5
    """A teacher's label weighs by its skill on the checks, to which so many right answers are added."""


class Patience:
    """How many unusable answers in a row end a run."""

    at_the_start, later = 10, 50
    server_errors = 4


class Requests:
    """Those to an address."""

    at_once = 4
    seconds, seconds_to_connect, retries = 120.0, 10.0, 4
    characters = 8000
    """Of one text."""
    tokens = 2000
    """Of one answer. A reasoning model counts its thinking among them."""


class Naming:
    """Asking for a topic's name."""

    passages, characters_a_passage = 6, 300
    longest_name = 60
