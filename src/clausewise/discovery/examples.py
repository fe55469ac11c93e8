"""Sorting texts by groups of example texts, as discovery sorts them by its topics.

The mean of a group is a centre. The texts are cut, cleaned and freed of feeling as in discovery, so the examples of
discovered topics give those topics back.
"""

from collections.abc import Sequence

import numpy as np

from clausewise.core.arrays import Numbers, unit
from clausewise.core.progress import Reporter
from clausewise.discovery.clustering import sums
from clausewise.discovery.feelings import Feelings
from clausewise.discovery.head import TopicHead
from clausewise.discovery.numbers import Grouping, Sizes
from clausewise.discovery.passages import Cutter
from clausewise.discovery.records import Sample, Topic
from clausewise.discovery.topics import FittedTopics, telling_passages
from clausewise.discovery.words import StopWords
from clausewise.model.vectors import Vectors
from clausewise.text import DEFAULT_SEGMENTER, SEGMENTERS
from clausewise.text.content import content


def nearest_groups(groups: Sequence[list[str]], texts: list[str], vectors: Vectors, reporter: Reporter) -> Numbers:
    """For each of some different texts in random order, the place of its main group; or -1 if it is like none."""
    cutter = Cutter.of(texts, SEGMENTERS[DEFAULT_SEGMENTER], vectors)
    feelings = Feelings(vectors.encoder, StopWords(texts))
    places = np.arange(len(groups))
    own = np.repeat(places, [*map(len, groups)])
    examples = feelings.removed_from(vectors.of([content(text) for group in groups for text in group]))
    usual = telling_passages(cutter.cut(texts[: Sizes.rows_cut_at_once]), feelings)
    telling = [passage.content for passage in usual]
    origin = (feelings.removed_from(vectors.of(telling)) if len(telling) > len(groups) else examples).mean(0)

    points = unit(examples - origin)
    totals = sums(points, own)
    centres, cosines = unit(totals), (points * unit(totals[own] - points)).sum(1)  # To the mean of the others.
    head = TopicHead(centres, Grouping.alone * np.array([np.median(cosines[own == at]) for at in places]) ** 2, places)
    topics, nothing = [Topic(str(place), "", [], 0, [], []) for place in places], Sample([], places[:0], points[:0])
    fitted = FittedTopics(topics, nothing, cutter, feelings, vectors, origin, head, len(texts), 0)
    batches = (texts[start : start + Sizes.rows_at_once] for start in range(0, len(texts), Sizes.rows_at_once))
    found = fitted.assign(batches, len(texts), reporter)
    return np.array([*(int(topic.name) for topic in found.topics), -1])[found.assigned.main()]
