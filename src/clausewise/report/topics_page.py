"""The page of `discover`: themes and topics by size, a map of the texts, and the rows of each topic."""

import numpy as np

from clausewise.analysis.topic_list import KeptRow, TopicList
from clausewise.core.wording import excerpt
from clausewise.report.pages import render

_MOST_CHARACTERS, _LONGEST_ON_THE_MAP = 25_000_000, 240


def topics_page(result: TopicList) -> str:
    """It lists the rows that the result kept, as far as they fit in a file that a browser opens quickly."""
    themes, listed, mentions_of = result.themes(), _listed(result.kept), result.found.assigned.of
    data = {
        "total": result.rows,
        "untopical": result.rows - result.rows_with_a_topic,
        "themes": [theme._asdict() for theme in themes],
        "topics": [
            {"name": topic.name, "words": topic.words, "rows": topic.rows, "typical": [own.row for own in topic.quotes]}
            for topic in result.topics
        ],
        "points": [
            [round(100 * x, 1), round(100 * y, 1), topic, excerpt(quote.text, _LONGEST_ON_THE_MAP)]
            for x, y, topic, quote in result.found.map()
        ],
        "rows": [[place + 1, ids, text, mentions_of(place)] for place, text, ids in listed],
    }
    return render("topics.html", result=result, themes=themes, listed=len(listed), data=data)


def _listed(kept: list[KeptRow]) -> list[KeptRow]:
    """In the file's order."""
    fitting = np.searchsorted(np.cumsum([len(row.text) for row in kept]), _MOST_CHARACTERS, "right")
    return sorted(kept[:fitting])
