"""Which columns hold the label: by the user's word, then by name, then by content."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from itertools import islice
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.indicators import is_indicator
from clausewise.core.messages import argument, listed
from clausewise.core.values import is_blank, label_key
from clausewise.data.annotations import names_rationales
from clausewise.data.columns import PROFILED_ROWS, Chooser, cell, how_to_choose
from clausewise.data.labels import holds_spans, label_parts
from clausewise.data.names import LABEL_ROLES, Role, may_be_a_class, role_of
from clausewise.data.profile import Profile, is_number
from clausewise.data.table import Record

WITHOUT_LABELS = "To train without labels, name the classes with {}."
_FEW_ROWS = 12
# Keys of this project's own, which hold offsets and are never labels.
_EVIDENCE = ("clauses", "spans")
_OWN_FLAGS = ("abstain", "suspect", "prediction", "fold", "split")


class LabelRule(IntEnum):
    """Why a column may be the label, from the weakest reason to the strongest."""

    NONE = 0
    RATINGS = auto()  # 3.7 under "rating"
    ONLY_OTHER_COLUMN = auto()
    FEW_VALUES = auto()
    SPARSE_CLASSES = auto()
    SPANS = auto()
    SPARSE_BUT_NAMED = auto()  # from here on, a column is named in a note if another is taken
    CLASSES = auto()
    SPANS_NAMED_LABEL = auto()  # Label Studio calls its spans "label", and the class beside them "sentiment".
    SYNONYM = auto()  # "sentiment"
    NAME_CONTAINS_LABEL = auto()  # "gold_label"
    NAMED_LABEL = auto()
    SPANS_BY_FORMAT = auto()
    BY_FORMAT = auto()


_SPAN_RULES = (LabelRule.SPANS_NAMED_LABEL, LabelRule.SPANS_BY_FORMAT)
_BY_CONTENT_ALONE = (*(rule for rule in LabelRule if rule < LabelRule.SPANS), LabelRule.CLASSES)


def holding(classes: Sequence[Any], records: list[Record], columns: list[str]) -> str | None:
    """The column in which most of the filled cells name one of these classes. Of several, the one most like a label."""
    keys, found = set(map(label_key, classes)), {}
    for column in columns:
        role, exact = role_of(column)
        cells = [*islice((value for record in records if not is_blank(value := cell(record, column))), PROFILED_ROWS)]
        hits = sum(not keys.isdisjoint(map(label_key, [value, *label_parts(value)])) for value in cells)
        # Any column may hold 0 and 1, so numbers count only under a label's name.
        fits = role in LABEL_ROLES or not (role in (Role.ID, Role.ASIDE) or all(map(is_number, keys)))
        if fits and hits and 2 * hits >= len(cells) and column not in _OWN_FLAGS:
            found[column] = role is Role.LABEL and exact, role in LABEL_ROLES, hits
    return max(found, key=found.__getitem__, default=None)


def choose_labels(chooser: Chooser, texts: list[str]) -> list[str]:
    """The column of labels and its repeats, or a 0/1 column for each label."""
    given = chooser.given_labels()
    if both := [column for column in given if column in texts]:
        raise InputError(f"{chooser.name}: {both[0]!r} cannot be both the text and the label. {how_to_choose('label')}")
    taken = [*texts, *chooser.features()]
    firsts = {column: _first_of(chooser, column) for column in chooser.columns if column not in taken}
    if not given:
        free = [column for column, first in firsts.items() if column == first]
        ranks = {column: rank for column in free if (rank := _label_rank(chooser, column))}
        given = _indicators(chooser, free, ranks) or [_likeliest(chooser, free, ranks)]
    return [column for column, first in firsts.items() if column in given or first in given]


def labels_among(chooser: Chooser, classes: Sequence[Any], texts: list[str]) -> list[str]:
    """As `choose_labels`, where there may be none: unless the user names a column, it must hold these classes."""
    if chooser.options.labels:
        return choose_labels(chooser, texts)
    free = [
        column for column in chooser.columns if column not in (*texts, *chooser.features(), *chooser.table.metadata)
    ]
    if column := holding(classes, chooser.records, free):
        return [each for each in chooser.columns if column in (each, _first_of(chooser, each))]
    if named := [each for each in free if chooser.role(each) == (Role.LABEL, True) and chooser.profile(each).values]:
        chooser.notes.append(
            f"{named[0]!r} holds other values than the classes, and is not read. {how_to_choose('label')}"
        )
    return []


def labels_if_any(chooser: Chooser, texts: list[str]) -> list[str]:
    """As `choose_labels`, for a file that may well have none. Among several columns, few values alone make no label."""
    if chooser.options.labels:
        return choose_labels(chooser, texts)
    taken = [*texts, *chooser.features()]
    free = [column for column in chooser.columns if column not in taken and chooser.role(column)[0] is not Role.ID]
    ranks, told = {column: rank for column in free if (rank := _label_rank(chooser, column))}, len(chooser.notes)
    try:
        found = choose_labels(chooser, texts)
    except InputError:
        found = []
    rank = ranks.get(found[0], LabelRule.NONE) if found else LabelRule.NONE
    alone = (len(free) == 1 or not chooser.table.named) and rank > LabelRule.ONLY_OTHER_COLUMN
    if len(found) > 1 or (alone and not _is_constant(chooser, found[0])) or rank not in _BY_CONTENT_ALONE:
        return found
    del chooser.notes[told:]
    if len(named := [column for column in ranks if ranks[column] is LabelRule.SPARSE_BUT_NAMED]) == 1:
        return named
    if ranks:
        chooser.notes.append(
            f"No labels were read, though {listed([*ranks])} could hold some. {how_to_choose('label')}"
        )
    return []


def _is_constant(chooser: Chooser, column: str) -> bool:
    return len(chooser.profile(column).counts) == 1 and chooser.profile(column).filled == 1


def _first_of(chooser: Chooser, column: str) -> str:
    """The column whose name this one repeats, as Jira's `Labels` do. pandas calls the second `Labels.1`."""
    first = re.sub(r"\.\d+$", "", column)
    return chooser.table.repeat.get(column, first if first in chooser.own else column)


def are_indicators(chooser: Chooser, columns: list[str]) -> bool:
    """Whether each stands for one label."""
    return all(_says_yes_or_no(chooser, column) for column in columns)


def _says_yes_or_no(chooser: Chooser, column: str) -> bool:
    """Whether every cell says yes or no, or nothing."""
    profile = chooser.profile(column)
    if not is_indicator(set(profile.counts), has_blanks=profile.filled < 1) and len(profile.counts) != 1:
        return False
    whole = Profile(cell(record, column) for record in chooser.records)
    return is_indicator(set(whole.counts), has_blanks=whole.filled < 1)


def _indicators(chooser: Chooser, free: list[str], ranks: dict[str, LabelRule]) -> list[str]:
    """The 0/1 columns, unless one column has a better claim to be the label alone."""
    own = [column for column in free if column in chooser.own and column not in (*_OWN_FLAGS, *chooser.table.metadata)]
    flags = [column for column in own if chooser.table.named and _says_yes_or_no(chooser, column)]
    varied = [
        column for column in flags if len(chooser.profile(column).counts) > 1 or chooser.profile(column).filled < 1
    ]
    for column, rank in ranks.items():
        if column in flags:  # "toxic" may be the label, or one of many
            claims = rank >= LabelRule.SYNONYM and chooser.role(column)[1]
            if rank is LabelRule.BY_FORMAT or (claims and (len(flags) < 4 or not may_be_a_class(column))):
                return []
        elif rank >= (LabelRule.SYNONYM if len(flags) > 2 else LabelRule.CLASSES):
            return []
    if len(varied) < 2 or (
        len(flags) == 2 and len({ranks.get(column, 0) >= LabelRule.SYNONYM for column in flags}) > 1
    ):
        return []
    chooser.notes.append(f"Each of the columns {listed(flags)} was read as a label. {how_to_choose('label')}")
    return flags


def _likeliest(chooser: Chooser, free: list[str], ranks: dict[str, LabelRule]) -> str:
    """Between two columns that are equally likely it does not guess."""
    if not ranks:
        raise _no_label(chooser, free)
    best = [column for column in ranks if ranks[column] == max(ranks.values())]
    # Of a class's number and its name, the name says more.
    chosen = min(best, key=lambda column: chooser.profile(column).numeric)
    if not all(_same_classes(chooser, chosen, column) for column in best):
        shown = best if chooser.table.named else [chooser.columns.index(column) + 1 for column in best]
        raise InputError(
            f"{chooser.name}: the columns {listed(shown)} could each be the label. {how_to_choose('label')}"
        )
    rivals = [column for column in ranks if ranks[column] > LabelRule.SPANS and column != chosen]
    if others := [column for column in rivals if ranks[column] not in _SPAN_RULES]:
        chooser.notes.append(f"The label is {chosen!r}, but {listed(others)} could be too. {how_to_choose('label')}")
    elif ranks[chosen] <= LabelRule.SPANS:
        chooser.notes.append(f"The label is {chosen!r}, as no column looks more like one. {how_to_choose('label')}")
    return chosen


def _label_rank(chooser: Chooser, column: str) -> LabelRule:
    (role, exact), profile = chooser.role(column), chooser.profile(column)
    spans = any(map(holds_spans, profile.values[:50]))
    if column in chooser.table.labels:
        return LabelRule.SPANS_BY_FORMAT if spans else LabelRule.BY_FORMAT
    if role is Role.LABEL and exact:
        return LabelRule.SPANS_NAMED_LABEL if spans else LabelRule.NAMED_LABEL
    if role is Role.ID or column in _EVIDENCE or names_rationales(column) or not profile.values or profile.dates:
        return LabelRule.NONE
    if spans:
        return LabelRule.SPANS
    rank = LabelRule.NONE if profile.identifies and not exact else _class_rank(chooser, column)
    decimals = profile.numeric and any("." in key for key in profile.counts)
    # Numbers from 0 to 1 are more often a model's confidence.
    rated = decimals and role in LABEL_ROLES and not all(key.startswith("0") or key == "1" for key in profile.counts)
    return rank or (LabelRule.RATINGS if rated else LabelRule.NONE)


def _class_rank(chooser: Chooser, column: str) -> LabelRule:
    """The rank of a column that is not plainly the label, nor plainly something else."""
    (role, exact), profile, classes = chooser.role(column), chooser.profile(column), _classes(chooser, column)
    measures = classes.numeric and len(classes.counts) > 10 and any("." in key for key in classes.counts)
    # In a handful of rows no class need repeat, but then "annotation_id" is no class.
    few = len(profile.values) <= _FEW_ROWS and classes.words <= 3 and not column.lower().endswith("id")
    if measures or not classes.values or (profile.identifies and not few):
        return LabelRule.NONE
    # A column that is mostly empty or never changes gives way to one that is neither.
    weak = profile.filled < 0.5 or (len(classes.counts) == 1 and len(chooser.records) > 1)
    if role in LABEL_ROLES and (few or classes.repeats or profile.variety <= 0.5 or (exact and classes.words <= 5)):
        named = LabelRule.NAME_CONTAINS_LABEL if role is Role.LABEL else LabelRule.SYNONYM
        return LabelRule.SPARSE_BUT_NAMED if weak else named
    if role in (Role.ASIDE, Role.TEXT, Role.BODY):
        # "author" or "language" is the label only where there is nothing else beside the text.
        alone = sum(chooser.role(name)[0] is not Role.ID for name in chooser.columns) == 2
        return LabelRule.ONLY_OTHER_COLUMN if alone and classes.repeats and not weak else LabelRule.NONE
    if classes.repeats:
        return LabelRule.SPARSE_CLASSES if weak else LabelRule.CLASSES
    few_values = few or profile.variety <= (0.9 if classes.words <= 3 else 0.2)
    return LabelRule.FEW_VALUES if few_values and not weak else LabelRule.NONE


def _classes(chooser: Chooser, column: str) -> Profile:
    """The profile of single labels, where cells hold several."""
    profile = chooser.profile(column)
    if profile.repeats and not profile.nested:
        return profile
    return Profile(part for value in profile.values[:PROFILED_ROWS] for part in label_parts(value))


def _same_classes(chooser: Chooser, first: str, second: str) -> bool:
    """Whether two columns spell one labelling in two ways. A few rows can agree by chance, or all be unique."""
    if first == second:
        return True
    pairs = [(cell(record, first), cell(record, second)) for record in chooser.records]
    keys = {(label_key(one), label_key(other)) for one, other in pairs if not (is_blank(one) and is_blank(other))}
    coded = chooser.profile(first).numeric != chooser.profile(second).numeric or all(
        one == other for one, other in keys
    )
    return coded and len(keys) == len({one for one, _ in keys}) == len({other for _, other in keys}) < len(pairs)


def _no_label(chooser: Chooser, free: list[str]) -> InputError:
    other_way = WITHOUT_LABELS.format(argument("classes"))
    if free:
        return InputError(
            f"{chooser.name}: no column looks like a label. {how_to_choose('label')} "
            f"There are {chooser.listed()}. {other_way}"
        )
    cure = f"Add a label column and name it with {argument('label')}"
    if chooser.table.format in ("lines", "csv"):
        cure += f", or, if each line has a label, give {argument('separator')}"
    return InputError(f"{chooser.name} has texts but no labels. {cure}. {other_way}")
