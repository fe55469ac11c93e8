"""The exports of survey tools, whose header takes more than one row."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from clausewise.core.values import is_blank, label_key, trim

Rows = Sequence[Sequence[Any]]

_QUALTRICS_FACTS = re.compile(
    r"(Start|End|Recorded)Date|Status|IPAddress|Progress|Duration \(in seconds\)|Finished|ResponseI[dD]|Recipient\w+"
    r"|External\w+|Location\w+|DistributionChannel|UserLanguage"
)
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_MONKEY_FACTS = re.compile(
    r"(respondent|collector).?id|(start|end).?date|date_\w+|(ip|email).?address|(first|last).?name|custom.*\d", re.I
)
_WHOLE_ANSWER = ("", "response", "open-ended response")


class SurveyHeader(NamedTuple):
    """The `rows` that a header takes, the columns' `names`, and those of them that are neither a text nor a label."""

    rows: int
    names: Sequence[Any]
    metadata: list[str]


def header_of(rows: Rows) -> SurveyHeader | None:
    """From a file's first rows; None if it is no such export."""
    return (_qualtrics(rows) or _survey_monkey(rows)) if len(rows) > 1 else None


def _qualtrics(rows: Rows) -> SurveyHeader | None:
    """Under the names come a row of questions and, except in Excel, a row of import ids."""
    ids = [at for at, row in enumerate(rows[1:3], 2) if any(_IMPORT_ID.match(str(cell)) for cell in row)]
    pairs = zip(*rows[:2], strict=False)
    if not (ids or any(pair in (("ResponseId", "Response ID"), ("StartDate", "Start Date")) for pair in pairs)):
        return None
    return SurveyHeader(min(ids, default=2), rows[0], [*filter(_QUALTRICS_FACTS.fullmatch, map(_name, rows[0]))])


def _survey_monkey(rows: Rows) -> SurveyHeader | None:
    """A question stands over the first of its columns, and the second row names each column's option."""
    questions, options = ([*map(_name, row)] for row in rows[:2])
    facts = [*filter(_MONKEY_FACTS.fullmatch, questions[:10])]
    told = "open-ended response" in map(label_key, options) or (len(facts) > 3 and not any(options[:4]))
    if not (told and any(options) and questions[0] and not options[0]):
        return None
    names, question = [], ""
    for at, option in enumerate(options + [""] * (len(questions) - len(options))):
        own = questions[at] if at < len(questions) else ""
        question = own or question
        names.append(own if label_key(option) in _WHOLE_ANSWER else f"{question} - {option}")
        if option and {_name(row[at]) for row in rows[2:] if at < len(row)} <= {"", option}:  # a box to tick
            facts.append(names[-1])
    return SurveyHeader(2, names, facts)


def _name(cell: Any) -> str:
    return "" if is_blank(cell) else trim(str(cell))
