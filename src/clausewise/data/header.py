"""Which row, if any, names the columns.

`csv.Sniffer.has_header` cannot serve: it knows no title above the header, and texts all differ in length.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from clausewise.core.values import is_blank, label_key
from clausewise.data.names import Role, is_column_name, may_be_a_class, role_of
from clausewise.data.profile import Profile, count_words, is_number
from clausewise.data.table import ReadOptions

Cells = Sequence[Any]

_MAX_TITLE_ROWS = 30
_BODY_ROWS = 300
_CONVINCING = 1.5
_PLAIN = ((Role.TEXT, True), (Role.LABEL, True))  # the words "text" and "label", in any language


def extent(row: Cells) -> int:
    """The number of cells up to the last that holds something."""
    return next((at for at in range(len(row), 0, -1) if not is_blank(row[at - 1])), 0)


def usual_width(rows: Sequence[Cells]) -> int:
    """The number of columns. Where rows disagree it is the least usual count, as unquoted separators only add."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 1
    commonest, count = widths.most_common(1)[0]
    if count >= 0.9 * widths.total():
        return commonest
    return min((width for width, count in widths.items() if count >= 0.05 * widths.total()), default=min(widths))


def _filled(row: Cells) -> int:
    return sum(not is_blank(cell) for cell in row)


def find_header(rows: Sequence[Cells], options: ReadOptions) -> int | None:
    """The position of the header among the first rows. Whatever stands above it is a title."""
    top = [at for at, row in enumerate(rows) if _filled(row)][:_MAX_TITLE_ROWS]
    if options.header is False or not top:
        return None
    wanted = {label_key(column) for column in options.named if not str(column).isdecimal()}
    if named := [at for at in top if wanted and wanted <= set(map(label_key, rows[at]))]:
        return named[0]
    if options.remembered and set(map(label_key, options.remembered)) <= set(map(label_key, rows[top[0]])):
        return top[0]
    fills = sorted(filter(None, map(_filled, rows)))
    full = min(fills[len(fills) * 2 // 3], usual_width(rows))
    width, count = Counter(map(extent, rows)).most_common(1)[0]
    scores: dict[int, float] = {}
    for at in top:
        names = sum(map(is_column_name, rows[at]))
        narrow = _filled(rows[at]) < max(min(2, full), full / 2) or (
            count >= len(rows) / 2 and extent(rows[at]) < width - 1
        )
        if narrow and names < 2:  # a title, or a fact such as "Author,Ann"
            continue
        score = _evidence(rows[at], rows[at + 1 : at + 1 + _BODY_ROWS])
        # A full row may be a title with a comma in it, but the more of them come first, the more it takes to show that.
        needed = _CONVINCING + (0 if not scores else 0.5 if len(scores) < 3 else 2.5)
        scores[at] = score + at / 1000 if score >= needed else min(score, 0)
        if score <= -3 and len(scores) > 1:
            break
    if max(scores.values(), default=0) >= _CONVINCING:
        return max(scores, key=scores.__getitem__)
    return min(scores, default=top[0]) if options.header else None


def _evidence(row: Cells, below: Sequence[Cells]) -> float:
    """Positive if the row differs from those below as a header does, negative if it is one of them."""
    if [label_key(cell) for cell in row if not is_blank(cell)] == list(map(str, range(max(2, _filled(row))))):
        return 4  # pandas numbers the columns that have no names
    body = [other for other in below if list(other) != list(row) and _filled(other)]
    # With unquoted separators in the texts, the last column is still at the end of each row.
    columns = [
        Profile(other[-1 if at == len(row) - 1 and at else at] if at < len(other) else None for other in body)
        for at in range(min(len(row), 50))
    ]
    return sum(_vote(cell, column) for cell, column in zip(row, columns, strict=False) if not is_blank(cell))


def _vote(cell: Any, column: Profile) -> float:
    recurs = column.counts[label_key(cell)] if column.words <= 5 else 0
    if recurs < 2 and is_column_name(cell) and role_of(cell) in _PLAIN:
        return 5
    if recurs:
        return -3
    if is_number(cell) or not isinstance(cell, str) or Profile([cell]).dates:
        return -2
    if is_column_name(cell):
        like_classes = column.wordy and column.words < 2.5 and not column.identifies
        return 1.2 if like_classes and may_be_a_class(cell) else 2.5
    if column.numeric or column.dates:
        return 2 if any(map(str.isalpha, cell)) else -2
    if column.repeats:
        # The more rows share few values, the more a new value stands out.
        alone = sum(count == 1 for count in column.counts.values()) / len(column.values)
        return (1 - alone) * (1.6 if len(column.values) >= 20 else 1.2 if len(column.values) >= 8 else 0.8)
    return _vote_among_texts(cell, column) if column.words >= 2.5 else 0


def _vote_among_texts(cell: str, column: Profile) -> float:
    words = count_words(cell)
    if cell.rstrip().endswith(("?", ":")) and words <= 20:  # as likely a survey's question as an answer
        return 0
    if words > 3 or cell.rstrip()[-1] in ".!。！":
        return -1
    shorter = sum(count_words(value) <= words for value in column.values) / len(column.values)
    if words == 1 and not shorter and column.words >= 6 and len(column.values) >= 4:
        return _CONVINCING
    return (1 - shorter) / max(1, words) ** 1.5
