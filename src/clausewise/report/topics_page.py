"""The page of `discover`: themes and topics by size, a map of the texts, and the rows of each topic."""

from clausewise.analysis.topic_list import TopicList
from clausewise.core.wording import excerpt
from clausewise.report.pages import fitting, render

_LONGEST_ON_THE_MAP = 240


def topics_page(result: TopicList) -> str:
    """It lists the rows that the result kept, as far as they fit in a file that a browser opens quickly."""
    themes, mentions_of = result.themes(), result.found.assigned.of
    listed = sorted(result.kept[: fitting(row.text for row in result.kept)])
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
