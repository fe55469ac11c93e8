"""How far a measured share may be from the truth."""

Z = 1.959964
"""The standard deviations either side that hold 95%."""


def wilson_interval(share: float, rows: int) -> list[float]:
    """The 95% score interval (Wilson, 1927), which also holds for few rows and for shares near 0 or 1.

    >>> [round(end, 3) for end in wilson_interval(0.9, 50)]
    [0.786, 0.957]
    """
    middle = share + Z**2 / (2 * rows)
    margin = Z * (share * (1 - share) / rows + Z**2 / (4 * rows**2)) ** 0.5
    return [min(1.0, max(0.0, end / (1 + Z**2 / rows))) for end in (middle - margin, middle + margin)]


def paired_interval(fixed: int, broken: int, rows: int) -> list[float]:
    """The 95% interval of a change in accuracy on the same rows (Bonett and Price, 2012). It holds for few rows too.

    >>> [round(end, 3) for end in paired_interval(12, 2, 100)]
    [0.024, 0.173]
    """
    up, down = (fixed + 1) / (rows + 2), (broken + 1) / (rows + 2)
    margin = Z * ((up + down - (up - down) ** 2) / (rows + 2)) ** 0.5
    return [max(-1.0, up - down - margin), min(1.0, up - down + margin)]
