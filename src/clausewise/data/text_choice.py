"""Which columns hold the text: by the user's word, then by name, then by content."""

from enum import IntEnum, auto

from clausewise.core.errors import InputError
from clausewise.core.messages import listed
from clausewise.data.annotations import holds_opinions, names_opinions, names_rationales
from clausewise.data.columns import Chooser, how_to_choose
from clausewise.data.names import LABEL_ROLES, TEXT_ROLES, Role, names_a_reply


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


def choose_texts(chooser: Chooser) -> list[str]:
    """The columns whose cells, joined, are the text."""
    if chooser.options.texts:
        return list(dict.fromkeys(chooser.find(wanted, "text") for wanted in chooser.options.texts))
    remembered = chooser.options.remembered
    if len(found := [*filter(None, map(chooser.called, remembered))]) == len(remembered) > 0:
        return found
    if len(remembered) > 1:
        lacking = listed([name for name in remembered if chooser.called(name) is None])
        raise InputError(
            f"The model trained on the columns {listed(remembered, limit=12)}, and {chooser.name} lacks {lacking}. "
            f"{how_to_choose('text')} There are {chooser.listed()}."
        )
    if len(chooser.columns) == 1 and chooser.role(chooser.columns[0])[0] is not Role.ID:
        return chooser.columns[:]
    taken = [*chooser.given_labels(), *chooser.table.labels, *chooser.features()]
    free = [column for column in chooser.columns if column not in taken and chooser.role(column)[0] is not Role.ID]
    free = [column for column in free if not (names_opinions(column) and holds_opinions(chooser.sample, column))]
    # Quotes are prose too, but they are the text only where nothing else could be.
    free = [column for column in free if not names_rationales(column) and _text_rank(chooser, column)] or free
    ranks = {column: rank for column in free if (rank := _text_rank(chooser, column))}
    if not ranks:
        wanted = f", and the model trained on {remembered[0]!r}" if remembered else ""
        raise InputError(
            f"{chooser.name}: no column looks like text{wanted}. {how_to_choose('text')} There are {chooser.listed()}."
        )
    firsts = {column: rank for column, rank in ranks.items() if not names_a_reply(column)}
    likely = firsts if max(firsts.values(), default=0) >= TextRule.NAME_CONTAINS_SYNONYM else ranks
    best = [column for column in likely if likely[column] == max(likely.values())]
    prose = [column for column in ranks if chooser.profile(column).prose]
    if prose and not chooser.table.named:
        longest = max(prose, key=lambda column: chooser.profile(column).length)
        chosen = [column for column in prose if column == longest or chooser.profile(column).variety > 0.5]
    else:
        chosen = [_longest(chooser, best)]
    if chooser.role(chosen[0])[0] is Role.BODY:
        headings = [
            name for name in ranks if chooser.role(name)[0] is Role.HEADING and not chooser.profile(name).repeats
        ]
        chosen = [*headings[:1], *chosen]
    rivals = [name for name in likely if name in chosen or ranks[name] >= min(TextRule.PROSE, ranks[chosen[0]])]
    if remembered:
        _check_stand_in(chooser, remembered[0], chosen[0], rivals)
    if len(chosen) > 1:
        chooser.notes.append(f"The text is {listed(chosen)}, joined. {how_to_choose('text')}")
    elif others := [column for column in prose if column not in chosen]:
        chooser.notes.append(f"The text is {chosen[0]!r}, without {listed(others)}. {how_to_choose('text')}")
    return chosen


def _check_stand_in(chooser: Chooser, lacking: str, chosen: str, rivals: list[str]) -> None:
    """Another column takes the place of the model's only if it alone holds texts: not categories, nor marks."""
    if len(rivals) > 1:
        why = f"{listed(rivals)} could each be the text"
    elif names_rationales(chosen) or (chooser.profile(chosen).repeats and chooser.role(chosen)[0] not in TEXT_ROLES):
        why = "no other column looks like text"
    else:
        return
    raise InputError(
        f"The model trained on the column {lacking!r}, which {chooser.name} lacks, and {why}. {how_to_choose('text')}"
    )


def _text_rank(chooser: Chooser, column: str) -> TextRule:
    (role, exact), profile = chooser.role(column), chooser.profile(column)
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


def _longest(chooser: Chooser, columns: list[str]) -> str:
    first, *others = sorted(columns, key=lambda column: -chooser.profile(column).length)
    longest = chooser.profile(first)
    rivals = [
        name for name in others if chooser.profile(name).prose and chooser.profile(name).length > longest.length / 2
    ]
    if rivals:
        raise InputError(f"{chooser.name}: {listed([first, *rivals])} could each be the text. {how_to_choose('text')}")
    return first
