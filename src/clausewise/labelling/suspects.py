"""Which of the file's labels look wrong: `audit`, on the vectors that the page has already."""

import numpy as np

from clausewise.analysis.audit import assess_vectors
from clausewise.core.arrays import Floats, Numbers
from clausewise.labelling.classes import Ids
from clausewise.labelling.estimate import Agreement
from clausewise.labelling.fitting import MOST_ROWS, labels_of, task_of
from clausewise.labelling.project import Project, Snapshot
from clausewise.task.examples import Examples
from clausewise.task.labels import FEWEST_OF_A_REAL_CLASS

_MANY_RARE_CLASSES = 0.4


def find_suspects(project: Project, now: Snapshot, rows: Numbers, vectors: Floats) -> tuple[dict[int, Ids], Agreement]:
    """Of these labelled rows, each suspect one with a better label, the worst first; and how many were predicted."""
    task = task_of(now.classes)
    examples = Examples([project.texts[row] for row in rows], labels_of(task, now, rows))
    found = assess_vectors(task, examples, vectors, MOST_ROWS)
    counts = task.counts(examples.labels)
    rare = (counts > 0) & (counts < FEWEST_OF_A_REAL_CLASS)
    # No fold can predict a class of a few rows. One such class is likely a slip, but many are not.
    excused = task.indicators(examples.labels)[:, rare].any(1) & (rare.mean() > _MANY_RARE_CLASSES)
    suspect = found.suspect & ~excused
    order = [place for place in np.argsort(found.own, kind="stable") if suspect[place]]
    better = (np.array(task.classes)[flags] for flags in task.indicators(found.suggested)[order])
    suspects = {int(rows[place]): tuple(ids.tolist()) for place, ids in zip(order, better, strict=True)}
    distinct = np.unique(project.original[rows], return_index=True)[1]
    return suspects, Agreement(int(found.right[distinct].sum()), len(distinct))
