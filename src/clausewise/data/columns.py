"""Which columns hold the text and the label: by the user's word, then by name, then by content."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from itertools import islice
from numbers import Integral
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.indicators import is_indicator
from clausewise.core.messages import argument, listed
from clausewise.core.values import is_blank, label_key
from clausewise.data.annotations import holds_opinions, names_opinions, names_rationales
from clausewise.data.labels import holds_spans, label_parts
from clausewise.data.limits import check_columns
from clausewise.data.names import LABEL_ROLES, TEXT_ROLES, Role, may_be_a_class, names_a_reply, role_of
from clausewise.data.profile import Profile, is_number
from clausewise.data.table import Column, Notes, RawTable, ReadOptions, Record

WITHOUT_LABELS = "To train without labels, name the classes with {}."
_PROFILED_ROWS = 1000
_FEW_ROWS = 12
# Keys of this project's own, which hold offsets and are never labels.
_EVIDENCE = ("clauses", "spans")
_OWN_FLAGS = ("abstain", "suspect", "prediction", "fold", "split")


class TextRule(IntEnum):
    """Why a column may be the text, from the weakest reason to the strongest."""

    NONE = 0
    LAST_RESORT = auto()
    ANY_WORDS = auto()
    PROSE_NAMED_AS_LABEL = auto()
    PROSE = auto()
    NAME_CONTAINS_SYNONYM = auto()  # "clean_review"
    SYNONYM = auto()  # "review"
    NAMED_TEXT = auto()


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


def cell(record: Record, column: str) -> Any:
    """A record's value in a column. "meta.text" reaches into a nested object."""
    if column in record:
        return record[column]
    outer, _, inner = column.partition(".")
    nested = record.get(outer)
    return cell(nested, inner) if inner and isinstance(nested, dict) else None


def _nested_names(record: Record, depth: int = 2) -> list[str]:
    names = []
    for key, value in record.items() if depth else ():
        if isinstance(value, dict) and len(value) <= 50:
            names += [f"{key}.{inner}" for inner in (*value, *_nested_names(value, depth - 1))]
    return names


def holding(classes: Sequence[Any], records: list[Record], columns: list[str]) -> str | None:
    """The column in which most of the filled cells name one of these classes. Of several, the one most like a label."""
    keys, found = set(map(label_key, classes)), {}
    for column in columns:
        role, exact = role_of(column)
        cells = [*islice((value for record in records if not is_blank(value := cell(record, column))), _PROFILED_ROWS)]
        hits = sum(not keys.isdisjoint(map(label_key, [value, *label_parts(value)])) for value in cells)
        # Any column may hold 0 and 1, so numbers count only under a label's name.
        fits = role in LABEL_ROLES or not (role in (Role.ID, Role.ASIDE) or all(map(is_number, keys)))
        if fits and hits and 2 * hits >= len(cells) and column not in _OWN_FLAGS:
            found[column] = role is Role.LABEL and exact, role in LABEL_ROLES, hits
    return max(found, key=found.__getitem__, default=None)


class Chooser:
    """Chooses among the columns of some records, and notes what else it could have chosen."""

    def __init__(self, name: str, table: RawTable, records: list[Record], options: ReadOptions, notes: Notes) -> None:
        self.name, self.table, self.options, self.notes = name, table, options, notes
        self._records = records
        # Spread over the file, as it may be sorted by class; an odd step, as classes may alternate.
        self._sample = records[:: len(records) // _PROFILED_ROWS | 1]
        self.columns = list(dict.fromkeys([*table.columns, *(key for record in records for key in record)]))
        check_columns(len(self.columns), name)
        self._own = set(self.columns)
        nested = (name for record in self._sample[:100] for name in _nested_names(record))
        self.columns = list(dict.fromkeys([*self.columns, *nested]))
        self._profiles: dict[str, Profile] = {}

    def _profile(self, column: str) -> Profile:
        if column not in self._profiles:
            profile = Profile(cell(record, column) for record in self._sample)
            if len(profile.values) < 20:  # a file that is labelled only in part
                profile = Profile(cell(record, column) for record in self._records)
            self._profiles[column] = profile
        return self._profiles[column]

    def _role(self, column: str) -> tuple[Role, bool]:
        if not self.table.named:
            return Role.UNKNOWN, False
        if column in self.table.metadata:
            return Role.ID, True
        if column in self._own:
            return role_of(column)
        outer, inner = column.partition(".")[0], column.rpartition(".")[2]
        return (Role.ASIDE, False) if role_of(outer)[0] in LABEL_ROLES else (role_of(inner)[0], False)

    def _all(self) -> str:
        return listed(self.columns, limit=12)

    def _called(self, wanted: str) -> str | None:
        same = (name for name in self.columns if name.strip().casefold() == wanted.strip().casefold())
        return wanted if wanted in self.columns else next(same, None)

    def _find(self, wanted: Column, keyword: str) -> str:
        if isinstance(wanted, str):
            if (found := self._called(wanted)) is not None:
                return found
        elif not isinstance(wanted, Integral):
            raise InputError(f"{argument(keyword)} takes a column's name or its number from 1, not {wanted!r}.")
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(self._own):
            return self.columns[int(wanted) - 1]
        raise InputError(
            f"{self.name} has no column {wanted!r}. Give {argument(keyword)} a name or a number from 1: {self._all()}."
        )

    def given_labels(self) -> list[str]:
        """The label columns that the user named, in that order."""
        try:
            return [self._find(wanted, "label") for wanted in self.options.labels]
        except InputError:
            if self.options.needs_labels:
                raise
            return []

    def prefer_label(self, name: str | None) -> None:
        """Rank this column first as the label, as a format's own is, if it is there and holds any."""
        if name and not self.table.labels and (column := self._called(name)) and self._profile(column).values:
            self.table.labels = [column]

    def features(self) -> list[str]:
        """The columns whose cells travel with each text. Neither the text nor the label is looked for among them."""
        wanted = self.options.feature_columns
        lacking = [name for name in map(str, wanted) if not (self._called(name) or name.isdecimal())]
        if lacking and self.options.trained_on is not None:
            raise InputError(
                f"The model reads {listed(wanted, limit=12)} beside the text, and {self.name} lacks {listed(lacking)}. "
                f"Add what is missing, with blank cells where nothing is known. There are {self._all()}."
            )
        columns = [self._find(each, "features") for each in wanted]
        given = {"text": [self._find(each, "text") for each in self.options.texts], "label": self.given_labels()}
        for role, own in given.items():
            if both := [column for column in columns if column in own]:
                raise InputError(f"{self.name}: {both[0]!r} cannot be both the {role} and a feature. Leave one out.")
        return list(dict.fromkeys(columns))

    def texts(self) -> list[str]:
        """The columns whose cells, joined, are the text."""
        if self.options.texts:
            return list(dict.fromkeys(self._find(wanted, "text") for wanted in self.options.texts))
        remembered = self.options.remembered
        if len(found := [*filter(None, map(self._called, remembered))]) == len(remembered) > 0:
            return found
        if len(remembered) > 1:
            lacking = listed([name for name in remembered if self._called(name) is None])
            raise InputError(
                f"The model trained on the columns {listed(remembered, limit=12)}, and {self.name} lacks {lacking}. "
                f"{_choose('text')} There are {self._all()}."
            )
        if len(self.columns) == 1 and self._role(self.columns[0])[0] is not Role.ID:
            return self.columns[:]
        taken = [*self.given_labels(), *self.table.labels, *self.features()]
        free = [column for column in self.columns if column not in taken and self._role(column)[0] is not Role.ID]
        free = [column for column in free if not (names_opinions(column) and holds_opinions(self._sample, column))]
        # Quotes are prose too, but they are the text only where nothing else could be.
        free = [column for column in free if not names_rationales(column) and self._text_rank(column)] or free
        ranks = {column: rank for column in free if (rank := self._text_rank(column))}
        if not ranks:
            wanted = f", and the model trained on {remembered[0]!r}" if remembered else ""
            raise InputError(
                f"{self.name}: no column looks like text{wanted}. {_choose('text')} There are {self._all()}."
            )
        firsts = {column: rank for column, rank in ranks.items() if not names_a_reply(column)}
        likely = firsts if max(firsts.values(), default=0) >= TextRule.NAME_CONTAINS_SYNONYM else ranks
        best = [column for column in likely if likely[column] == max(likely.values())]
        prose = [column for column in ranks if self._profile(column).prose]
        if prose and not self.table.named:
            longest = max(prose, key=lambda column: self._profile(column).length)
            chosen = [column for column in prose if column == longest or self._profile(column).variety > 0.5]
        else:
            chosen = [self._longest(best)]
        if self._role(chosen[0])[0] is Role.BODY:
            headings = [
                name for name in ranks if self._role(name)[0] is Role.HEADING and not self._profile(name).repeats
            ]
            chosen = [*headings[:1], *chosen]
        rivals = [name for name in likely if name in chosen or ranks[name] >= min(TextRule.PROSE, ranks[chosen[0]])]
        if remembered:
            self._check_stand_in(remembered[0], chosen[0], rivals)
        if len(chosen) > 1:
            self.notes.append(f"The text is {listed(chosen)}, joined. {_choose('text')}")
        elif others := [column for column in prose if column not in chosen]:
            self.notes.append(f"The text is {chosen[0]!r}, without {listed(others)}. {_choose('text')}")
        return chosen

    def _check_stand_in(self, lacking: str, chosen: str, rivals: list[str]) -> None:
        """Another column takes the place of the model's only if it alone holds texts: not categories, nor marks."""
        if len(rivals) > 1:
            why = f"{listed(rivals)} could each be the text"
        elif names_rationales(chosen) or (self._profile(chosen).repeats and self._role(chosen)[0] not in TEXT_ROLES):
            why = "no other column looks like text"
        else:
            return
        raise InputError(
            f"The model trained on the column {lacking!r}, which {self.name} lacks, and {why}. {_choose('text')}"
        )

    def _text_rank(self, column: str) -> TextRule:
        (role, exact), profile = self._role(column), self._profile(column)
        if role is Role.TEXT and exact and not profile.nested:
            return TextRule.NAMED_TEXT
        if not profile.wordy:
            return TextRule.LAST_RESORT if role in TEXT_ROLES and exact and not profile.values else TextRule.NONE
        # "review" may name a verdict, and "email" an address, so the content must agree with the name.
        agrees = profile.words >= 2.5 or (exact and not profile.repeats and not profile.identifies)
        if role in TEXT_ROLES and agrees and profile.filled >= 0.3:
            named = TextRule.SYNONYM if exact or role is Role.TEXT else TextRule.NAME_CONTAINS_SYNONYM
            return TextRule.PROSE if role is Role.HEADING else named
        if role in (Role.ASIDE, *LABEL_ROLES):
            weak = TextRule.LAST_RESORT if role is Role.ASIDE else TextRule.PROSE_NAMED_AS_LABEL
            return weak if profile.prose else TextRule.NONE
        return TextRule.NONE if profile.identifies else TextRule.PROSE if profile.prose else TextRule.ANY_WORDS

    def _longest(self, columns: list[str]) -> str:
        first, *others = sorted(columns, key=lambda column: -self._profile(column).length)
        longest = self._profile(first)
        rivals = [
            name for name in others if self._profile(name).prose and self._profile(name).length > longest.length / 2
        ]
        if rivals:
            raise InputError(f"{self.name}: {listed([first, *rivals])} could each be the text. {_choose('text')}")
        return first

    def labels(self, texts: list[str]) -> list[str]:
        """The column of labels and its repeats, or a 0/1 column for each label."""
        given = self.given_labels()
        if both := [column for column in given if column in texts]:
            raise InputError(f"{self.name}: {both[0]!r} cannot be both the text and the label. {_choose('label')}")
        taken = [*texts, *self.features()]
        firsts = {column: self._first_of(column) for column in self.columns if column not in taken}
        if not given:
            free = [column for column, first in firsts.items() if column == first]
            ranks = {column: rank for column in free if (rank := self._label_rank(column))}
            given = self._indicators(free, ranks) or [self._likeliest(free, ranks)]
        return [column for column, first in firsts.items() if column in given or first in given]

    def labels_among(self, classes: Sequence[Any], texts: list[str]) -> list[str]:
        """As `labels`, where there may be none: unless the user names a column, it must hold these classes."""
        if self.options.labels:
            return self.labels(texts)
        free = [column for column in self.columns if column not in (*texts, *self.features(), *self.table.metadata)]
        if column := holding(classes, self._records, free):
            return [each for each in self.columns if column in (each, self._first_of(each))]
        if named := [each for each in free if self._role(each) == (Role.LABEL, True) and self._profile(each).values]:
            self.notes.append(f"{named[0]!r} holds other values than the classes, and is not read. {_choose('label')}")
        return []

    def labels_if_any(self, texts: list[str]) -> list[str]:
        """As `labels`, for a file that may well have none. Among several columns, few values alone make no label."""
        if self.options.labels:
            return self.labels(texts)
        taken = [*texts, *self.features()]
        free = [column for column in self.columns if column not in taken and self._role(column)[0] is not Role.ID]
        ranks, told = {column: rank for column in free if (rank := self._label_rank(column))}, len(self.notes)
        try:
            found = self.labels(texts)
        except InputError:
            found = []
        rank = ranks.get(found[0], LabelRule.NONE) if found else LabelRule.NONE
        alone = (len(free) == 1 or not self.table.named) and rank > LabelRule.ONLY_OTHER_COLUMN
        if len(found) > 1 or (alone and not self._is_constant(found[0])) or rank not in _BY_CONTENT_ALONE:
            return found
        del self.notes[told:]
        if len(named := [column for column in ranks if ranks[column] is LabelRule.SPARSE_BUT_NAMED]) == 1:
            return named
        if ranks:
            self.notes.append(f"No labels were read, though {listed([*ranks])} could hold some. {_choose('label')}")
        return []

    def _is_constant(self, column: str) -> bool:
        return len(self._profile(column).counts) == 1 and self._profile(column).filled == 1

    def _first_of(self, column: str) -> str:
        """The column whose name this one repeats, as Jira's `Labels` do. pandas calls the second `Labels.1`."""
        first = re.sub(r"\.\d+$", "", column)
        return self.table.repeat.get(column, first if first in self._own else column)

    def is_indicator(self, column: str) -> bool:
        """Whether every cell says yes or no, or nothing."""
        profile = self._profile(column)
        if not is_indicator(set(profile.counts), has_blanks=profile.filled < 1) and len(profile.counts) != 1:
            return False
        whole = Profile(cell(record, column) for record in self._records)
        return is_indicator(set(whole.counts), has_blanks=whole.filled < 1)

    def _indicators(self, free: list[str], ranks: dict[str, LabelRule]) -> list[str]:
        """The 0/1 columns, unless one column has a better claim to be the label alone."""
        own = [column for column in free if column in self._own and column not in (*_OWN_FLAGS, *self.table.metadata)]
        flags = [column for column in own if self.table.named and self.is_indicator(column)]
        varied = [
            column for column in flags if len(self._profile(column).counts) > 1 or self._profile(column).filled < 1
        ]
        for column, rank in ranks.items():
            if column in flags:  # "toxic" may be the label, or one of many
                claims = rank >= LabelRule.SYNONYM and self._role(column)[1]
                if rank is LabelRule.BY_FORMAT or (claims and (len(flags) < 4 or not may_be_a_class(column))):
                    return []
            elif rank >= (LabelRule.SYNONYM if len(flags) > 2 else LabelRule.CLASSES):
                return []
        if len(varied) < 2 or (
            len(flags) == 2 and len({ranks.get(column, 0) >= LabelRule.SYNONYM for column in flags}) > 1
        ):
            return []
        self.notes.append(f"Each of the columns {listed(flags)} was read as a label. {_choose('label')}")
        return flags

    def _likeliest(self, free: list[str], ranks: dict[str, LabelRule]) -> str:
        """Between two columns that are equally likely it does not guess."""
        if not ranks:
            raise self._no_label(free)
        best = [column for column in ranks if ranks[column] == max(ranks.values())]
        # Of a class's number and its name, the name says more.
        chosen = min(best, key=lambda column: self._profile(column).numeric)
        if not all(self._same_classes(chosen, column) for column in best):
            shown = best if self.table.named else [self.columns.index(column) + 1 for column in best]
            raise InputError(f"{self.name}: the columns {listed(shown)} could each be the label. {_choose('label')}")
        rivals = [column for column in ranks if ranks[column] > LabelRule.SPANS and column != chosen]
        if others := [column for column in rivals if ranks[column] not in _SPAN_RULES]:
            self.notes.append(f"The label is {chosen!r}, but {listed(others)} could be too. {_choose('label')}")
        elif ranks[chosen] <= LabelRule.SPANS:
            self.notes.append(f"The label is {chosen!r}, as no column looks more like one. {_choose('label')}")
        return chosen

    def _label_rank(self, column: str) -> LabelRule:
        (role, exact), profile = self._role(column), self._profile(column)
        spans = any(map(holds_spans, profile.values[:50]))
        if column in self.table.labels:
            return LabelRule.SPANS_BY_FORMAT if spans else LabelRule.BY_FORMAT
        if role is Role.LABEL and exact:
            return LabelRule.SPANS_NAMED_LABEL if spans else LabelRule.NAMED_LABEL
        if role is Role.ID or column in _EVIDENCE or names_rationales(column) or not profile.values or profile.dates:
            return LabelRule.NONE
        if spans:
            return LabelRule.SPANS
        rank = LabelRule.NONE if profile.identifies and not exact else self._class_rank(column)
        decimals = profile.numeric and any("." in key for key in profile.counts)
        # Numbers from 0 to 1 are more often a model's confidence.
        rated = (
            decimals and role in LABEL_ROLES and not all(key.startswith("0") or key == "1" for key in profile.counts)
        )
        return rank or (LabelRule.RATINGS if rated else LabelRule.NONE)

    def _class_rank(self, column: str) -> LabelRule:
        """The rank of a column that is not plainly the label, nor plainly something else."""
        (role, exact), profile, classes = self._role(column), self._profile(column), self._classes(column)
        measures = classes.numeric and len(classes.counts) > 10 and any("." in key for key in classes.counts)
        # In a handful of rows no class need repeat, but then "annotation_id" is no class.
        few = len(profile.values) <= _FEW_ROWS and classes.words <= 3 and not column.lower().endswith("id")
        if measures or not classes.values or (profile.identifies and not few):
            return LabelRule.NONE
        # A column that is mostly empty or never changes gives way to one that is neither.
        weak = profile.filled < 0.5 or (len(classes.counts) == 1 and len(self._records) > 1)
        if role in LABEL_ROLES and (few or classes.repeats or profile.variety <= 0.5 or (exact and classes.words <= 5)):
            named = LabelRule.NAME_CONTAINS_LABEL if role is Role.LABEL else LabelRule.SYNONYM
            return LabelRule.SPARSE_BUT_NAMED if weak else named
        if role in (Role.ASIDE, Role.TEXT, Role.BODY):
            # "author" or "language" is the label only where there is nothing else beside the text.
            alone = sum(self._role(name)[0] is not Role.ID for name in self.columns) == 2
            return LabelRule.ONLY_OTHER_COLUMN if alone and classes.repeats and not weak else LabelRule.NONE
        if classes.repeats:
            return LabelRule.SPARSE_CLASSES if weak else LabelRule.CLASSES
        few_values = few or profile.variety <= (0.9 if classes.words <= 3 else 0.2)
        return LabelRule.FEW_VALUES if few_values and not weak else LabelRule.NONE

    def _classes(self, column: str) -> Profile:
        """The profile of single labels, where cells hold several."""
        profile = self._profile(column)
        if profile.repeats and not profile.nested:
            return profile
        return Profile(part for value in profile.values[:_PROFILED_ROWS] for part in label_parts(value))

    def _same_classes(self, first: str, second: str) -> bool:
        """Whether two columns spell one labelling in two ways. A few rows can agree by chance, or all be unique."""
        if first == second:
            return True
        pairs = [(cell(record, first), cell(record, second)) for record in self._records]
        keys = {(label_key(one), label_key(other)) for one, other in pairs if not (is_blank(one) and is_blank(other))}
        coded = self._profile(first).numeric != self._profile(second).numeric or all(
            one == other for one, other in keys
        )
        return coded and len(keys) == len({one for one, _ in keys}) == len({other for _, other in keys}) < len(pairs)

    def _no_label(self, free: list[str]) -> InputError:
        other_way = WITHOUT_LABELS.format(argument("classes"))
        if free:
            return InputError(
                f"{self.name}: no column looks like a label. {_choose('label')} There are {self._all()}. {other_way}"
            )
        cure = f"Add a label column and name it with {argument('label')}"
        if self.table.format in ("lines", "csv"):
            cure += f", or, if each line has a label, give {argument('separator')}"
        return InputError(f"{self.name} has texts but no labels. {cure}. {other_way}")


def _choose(keyword: str) -> str:
    return f"Choose {'one or several ' if keyword == 'text' else ''}with {argument(keyword)}."
