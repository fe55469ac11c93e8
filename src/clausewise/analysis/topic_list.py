"""The result of `discover`: the topics of a file, and those of each of its rows."""

from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from clausewise.core.messages import counted
from clausewise.core.result import Bar, Fact, Facts, Part, Result, Sentence, Table, as_json
from clausewise.core.wording import excerpt
from clausewise.discovery.records import Discovery

_TOPICS_ON_A_TERMINAL, _WORDS_ON_A_TERMINAL, _LONGEST_QUOTE = 40, 4, 140


class TopicQuote(Struct, frozen=True):
    """A typical passage: `[start, end)` in the text of a row, which is counted from 1."""

    row: int
    start: int
    end: int
    text: str


class NamedTopic(Struct, frozen=True):
    """`rows` counts every row that has it, as its main topic or not."""

    name: str
    theme: str
    words: list[str]
    rows: int
    quotes: list[TopicQuote]
    examples: list[str]
    not_in_json = ("examples",)


class KeptRow(NamedTuple):
    """A row that the page can show: its place from 0, its text, and the cells by which its owner knows it."""

    place: int
    text: str
    ids: str


class Theme(NamedTuple):
    """Some kindred topics, as places in the list. A row that has several of them counts once."""

    name: str
    rows: int
    topics: list[int]


class TopicList(Result):
    """`kept` holds all the rows or, of a large file, a random sample; in random order either way."""

    topics: list[NamedTopic]
    found: Discovery
    kept: list[KeptRow]
    data: str
    """What the file is called, if there is one."""
    beside_a_model: bool
    """Whether only what a model's classes miss was looked for."""

    @property
    def rows(self) -> int:
        return len(self.found.assigned)

    @property
    def rows_with_a_topic(self) -> int:
        return int(np.count_nonzero(np.diff(self.found.assigned.starts)))

    def to_json(self) -> dict[str, Any]:
        assigned = self.found.assigned
        names = [self.topics[number].name for number in assigned.mentions[:, 0].tolist()]
        edges = assigned.starts.tolist()
        return {
            "topics": as_json(self.topics),
            "assigned": [names[edges[row] : edges[row + 1]] for row in range(self.rows)],
        }

    def themes(self) -> list[Theme]:
        """The largest first."""
        members: dict[str, list[int]] = {}
        for number, topic in enumerate(self.topics):
            members.setdefault(topic.theme, []).append(number)
        themes = [
            Theme(name, len(np.unique(np.concatenate([*map(self.found.assigned.rows, own)]))), own)
            for name, own in members.items()
        ]
        return sorted(themes, key=lambda theme: -theme.rows)

    def parts(self, *, with_quotes: bool = False) -> list[Part]:
        tables = [self.table(with_quotes=with_quotes)] if self.topics else []
        return [self.headline(), *tables, self.counts(), *self.remarks()]

    def headline(self) -> Sentence:
        rows = counted(self.rows, "row")
        if not self.topics and self.beside_a_model:
            return Sentence(f"Among {rows}, the texts that the model's classes miss form no topic.")
        if not self.topics:
            return Sentence(f"No topic was found in {rows}: no group of texts holds together. More texts may help.")
        missed = " that the model's classes miss" if self.beside_a_model else ""
        themes = counted(len({topic.theme for topic in self.topics}), "theme")
        return Sentence(f"In {rows}, found {counted(len(self.topics), 'topic')}{missed}, under {themes}.")

    def table(self, *, with_quotes: bool = False) -> Table:
        """A row for each topic."""

        def table(heads: list[str], align: str, narrow: Table | None = None) -> Table:
            rows = [[self._cells(topic)[head] for head in heads] for topic in self.topics]
            rest = "A page or a CSV file from -o has them all."
            return Table(heads, rows, align=align, brief=range(_TOPICS_ON_A_TERMINAL), rest=rest, narrow=narrow)

        if with_quotes:
            return table(["Topic", "Rows", "Share", "Theme", "Typical text"], "lrrll")
        narrow = table(["Topic", "Rows", "Share", "Words"], "lrrl")
        return table(["Topic", "Rows", "Share", "Theme", "Words"], "lrrll", narrow)

    def _cells(self, topic: NamedTopic) -> dict[str, str | Bar]:
        return {
            "Topic": topic.name,
            "Rows": f"{topic.rows:,}",
            "Share": f"{topic.rows / self.rows:.1%}",
            "Theme": topic.theme,
            "Words": ", ".join(topic.words[:_WORDS_ON_A_TERMINAL]),
            "Typical text": excerpt(topic.quotes[0].text, _LONGEST_QUOTE) if topic.quotes else "",
        }

    def counts(self) -> Facts:
        """Every row is in one of these."""
        found = self.found
        kinds = [
            ("With a topic", self.rows_with_a_topic, ""),
            *([("Known to the model", found.known, " fit one of its classes")] if self.beside_a_model else []),
            ("No topic: says nothing", found.say_nothing, ' name no subject, like "good" or "hello"'),
            ("No topic: stands alone", found.stand_alone, " have too few others like them"),
        ]
        return Facts(
            [Fact(name, f"{rows:,}", f"{rows / self.rows:.0%} of the rows{what}") for name, rows, what in kinds]
        )

    def remarks(self) -> list[Sentence]:
        """What a reader must know to read the counts."""
        said = []
        if several := int((np.diff(self.found.assigned.starts) > 1).sum()):
            said.append(f"Rows that have several topics ({several:,} do) count under each of them.")
        if self.topics and self.found.fitted_rows < self.rows:
            said.append(
                f"The topics were found in a random {self.found.fitted_rows:,} of the rows, and then every row was "
                "given its topics and counted."
            )
        return [Sentence(" ".join(said), "aside")] if said else []

    def class_rows(self) -> list[dict[str, object]]:
        """The topics as a table that `--classes` reads."""
        return [
            {"name": topic.name, "description": ", ".join(topic.words), "theme": topic.theme, "rows": topic.rows}
            | {f"example {number}": text for number, text in enumerate(topic.examples, 1)}
            for topic in self.topics
        ]
