"""docs/how-it-works/sanet.md's tables and figures, from the stored results of `sanet.py`."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.claims import Gain, spread
from benchmarks.common import Results, made_by, paragraphs, table
from benchmarks.sanet import CELLS, DATA, MAIN, MODELS, SEEDS, SENTIMENT, SIZES, TOPICS
from clausewise.report.plots import attention_axes

# The poster's data sets, its Table 1 (error rates, without and with attention) and its Table 2.
THEIR_DATA = ["ag-news", "dbpedia14", "yahoo-questions", "yelp-polarity", "yelp-full", "amazon-full", "amazon-polarity"]
THEIR_TOPICS, THEIR_SENTIMENT = slice(3), slice(3, None)
ERRORS = {
    ("base", False): [7.34, 1.30, 26.87, 6.39, 39.98, 41.80, 6.38],
    ("base", True): [7.86, 1.27, 26.99, 6.26, 38.16, 40.08, 5.55],
    ("big", False): [7.20, 1.25, 25.90, 6.42, 38.92, 40.58, 5.82],
    ("big", True): [7.42, 1.28, 25.88, 4.77, 36.03, 38.67, 4.52],
}
SHAPES = {
    "gini": [55.31, 67.94, 67.45, 65.16, 84.18, 89.50, 87.76],
    "1": [7.44, 8.49, 6.34, 5.02, 23.54, 41.77, 40.01],
    "3": [16.21, 18.88, 13.28, 10.62, 45.49, 73.53, 71.43],
    "5": [24.48, 28.25, 19.65, 15.62, 54.54, 83.09, 80.56],
}
BANDS = "135"
DIAGONAL = 0.05
"""Attention counts as diagonal where its share on a word and its neighbours is this much above uniform attention's."""
DRAWN = ["poster", "default"]


class Stored:
    """The runs of every cell that has all its seeds."""

    def __init__(self):
        self.by_data = {data: Results(f"sanet/{data}").runs for data in DATA}
        self.cells = [cell for cell in CELLS if len(self.runs(cell)) == SEEDS]

    def runs(self, cell, attention=True):
        """Of the seeds that have run both with attention and without."""
        stored = self.by_data[cell.data]
        seeds = [seed for seed in range(SEEDS) if all(cell.key(each, seed) in stored for each in (True, False))]
        return [stored[cell.key(attention, seed)] for seed in seeds]

    def accuracies(self, cell, attention=True):
        return [run["accuracy"] for run in self.runs(cell, attention)]

    def shape(self, cell, name, uniform=False):
        """Gini, or the diagonality of a band."""
        scores = [run["attention"]["uniform"] if uniform else run["attention"] for run in self.runs(cell)]
        return [each["gini"] if name == "gini" else each["diagonality"][name] for each in scores]


def title(cell):
    return f"{cell.model}, {cell.size}"


def gain_of_attention(stored, cell):
    return stored.accuracies(cell), stored.accuracies(cell, attention=False)


def gain_of_size(stored, cell):
    return stored.accuracies(cell), stored.accuracies(cell._replace(size="base"))


def share_of_neighbours(stored, cell):
    return stored.shape(cell, "1"), stored.shape(cell, "1", uniform=True)


def gini_beyond_topics(stored, cell):
    return stored.shape(cell, "gini"), stored.shape(cell._replace(data=MAIN[0]), "gini")


class Claim(NamedTuple):
    """One of the poster's claims, and how it is tested."""

    text: str
    paper: str
    pair: Callable
    """From the stored runs and a cell to the scores that are compared, for each seed."""
    covers: Callable
    limits: dict
    """The arguments of `Gain.verdict`."""

    def result(self, stored, cells):
        """Our figure and the verdict, on each seed's mean over the cells."""
        means = np.mean([self.pair(stored, cell) for cell in cells], 0)
        gain = Gain.over_runs(*means)
        return str(gain), gain.verdict(**self.limits)


def posters_claims():
    """Our default's attention starts on the diagonal, so only the poster's models can test the claims of its shape."""
    gains = np.array([np.subtract(ERRORS[size, False], ERRORS[size, True]) for size in SIZES])
    of_size = np.subtract(ERRORS["base", True], ERRORS["big", True])
    near, gini = np.array(SHAPES["1"]), np.array(SHAPES["gini"])
    more_gini = gini[THEIR_SENTIMENT].mean() - gini[THEIR_TOPICS].mean()
    helps, diagonal = {"claimed": gains[:, THEIR_SENTIMENT].mean() / 100}, {"claimed": DIAGONAL, "least": DIAGONAL}

    def points(values):
        return f"{values.min():+z.1f} to {values.max():+z.1f} points"

    def shares(values):
        return f"{values.min():.0f}% to {values.max():.0f}% of all attention"

    def on(data, posters=False):
        return lambda cell: cell.data in data and (cell.model.startswith("poster") or not posters)

    return [
        Claim(
            "Attention raises accuracy on sentiment",
            points(gains[:, THEIR_SENTIMENT]),
            gain_of_attention,
            on(SENTIMENT),
            helps,
        ),
        Claim(
            "Attention does not raise accuracy on topics",
            points(gains[:, THEIR_TOPICS]),
            gain_of_attention,
            on(TOPICS),
            helps | {"absent": True},
        ),
        Claim(
            "The big model is more accurate than the base model",
            points(of_size),
            gain_of_size,
            lambda cell: cell.size == "big",
            {"claimed": of_size.mean() / 100},
        ),
        Claim(
            "On sentiment, a word attends to its neighbours",
            shares(near[THEIR_SENTIMENT]),
            share_of_neighbours,
            on(SENTIMENT, posters=True),
            diagonal,
        ),
        Claim(
            "On topics, a word does not favour its neighbours",
            shares(near[THEIR_TOPICS]),
            share_of_neighbours,
            on(TOPICS, posters=True),
            diagonal | {"absent": True},
        ),
        Claim(
            "Attention is more concentrated on sentiment than on topics",
            f"{more_gini:+.0f} points of Gini",
            gini_beyond_topics,
            on(SENTIMENT, posters=True),
            {"claimed": more_gini / 100},
        ),
    ]


def claims(stored):
    """The poster's own configuration on the main data."""
    main = [cell for cell in stored.cells if cell.data in MAIN and cell.model == "poster"]
    rows = [
        [claim.text, claim.paper, *claim.result(stored, cells)]
        for claim in posters_claims()
        if (cells := [*filter(claim.covers, main)])
    ]
    return table(["Claim", "Paper", "Ours (95% interval)", "Result"], rows)


def claims_by_data(stored):
    ordered = sorted(stored.cells, key=lambda cell: (DATA.index(cell.data), list(MODELS).index(cell.model)))
    rows = [
        ["" if place else f"**{claim.text}**", cell.data, title(cell), *claim.result(stored, [cell])]
        for claim in posters_claims()
        for place, cell in enumerate(filter(claim.covers, ordered))
        if not cell.model.endswith("random vectors")
    ]
    return table(["Claim", "Data", "Model", "Ours (95% interval)", "Result"], rows)


def by_data(stored, about, line):
    """A row for each cell, of which the first of a data set starts with `about`."""
    for data in DATA:
        for place, cell in enumerate(cell for cell in stored.cells if cell.data == data):
            first = about(data)
            yield [*([""] * len(first) if place else first), title(cell), *line(cell)]


def theirs(data, row):
    """The poster's figure for a data set, if it has one."""
    return [value for name, value in zip(THEIR_DATA, row, strict=True) if name == data]


def table_1(stored):
    def about(data):
        tfidf = stored.by_data[data]["TF-IDF"]
        return [data, f"{tfidf['train_rows']:,}", f"{100 * tfidf['accuracy']:.1f}"]

    def line(cell):
        ours = [spread(stored.accuracies(cell, attention)) for attention in (False, True)]
        errors = [error for each in (False, True) for error in theirs(cell.data, ERRORS[cell.size, each])]
        shuffled = np.mean([run["same_when_shuffled"] for run in stored.runs(cell)])
        return [*ours, " / ".join(f"{100 - error:.1f}" for error in errors), f"{shuffled:.0%}"]

    header = ["Data", "Rows", "TF-IDF", "Model", "Baseline", "SANet", "Poster: baseline / SANet", "Same when shuffled"]
    return table(header, by_data(stored, about, line))


def table_2(stored):
    def about(data):
        return [data, " / ".join(f"{value:.0f}" for row in SHAPES.values() for value in theirs(data, row))]

    def line(cell):
        return [
            f"{100 * np.mean(stored.shape(cell, name)):.0f} ({100 * np.mean(stored.shape(cell, name, True)):.0f})"
            for name in SHAPES
        ]

    header = ["Data", "Poster", "Model", "Gini", *(f"Diagonality {band}" for band in BANDS)]
    return table(header, by_data(stored, about, line))


def figure_2(stored):
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    tasks = {"Topics": (TOPICS, 100), "Sentiment": (SENTIMENT, 200)}
    for axes, (task, (names, longest)) in zip(figure.subplots(1, 2), tasks.items(), strict=True):
        for name, style in zip(names, ["-", "--", "-."], strict=False):
            if about := stored.by_data[name].get("TF-IDF"):
                shares = 100 * np.array(about["lengths"][:-1]) / about["train_rows"]
                axes.plot(np.arange(len(shares)) * 5 + 2.5, shares, style, label=name)
        axes.set(title=task, xlabel="Words", ylabel="% of texts, in bins of 5", xlim=(0, longest))
        axes.legend(frameon=False)
    return figure


def drawn(stored):
    """The first seed's run of each cell that kept its attention matrices."""
    return {cell: stored.runs(cell)[0] for cell in stored.cells if "maps" in stored.runs(cell)[0]}


def figure_3(stored):
    runs = drawn(stored)
    names = list(dict.fromkeys(cell.data for cell in runs))
    figure = Figure(figsize=(2.6 * len(names), 3.4), layout="constrained")
    panels = figure.subfigures(len(DRAWN), len(names), squeeze=False)
    for cell, run in runs.items():
        panel = panels[DRAWN.index(cell.model), names.index(cell.data)]
        panel.suptitle(f"{cell.data}, {cell.model}", fontsize=10)
        for axes, matrix in zip(panel.subplots(1, len(run["maps"]), squeeze=False)[0], run["maps"], strict=True):
            axes.imshow(matrix, cmap="viridis", vmin=0)
            axes.set(xticks=[], yticks=[])
    return figure


def figure_4(stored):
    runs = drawn(stored)
    topic = next(cell for cell in runs if cell.data in TOPICS and cell.model == "poster")
    cells = [topic, *(cell for cell in runs if cell.data == MAIN[1])]
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, cell in zip(figure.subplots(1, len(cells)), cells, strict=True):
        figure.colorbar(attention_axes(axes, SimpleNamespace(**runs[cell]["example"])), ax=axes, shrink=0.5)
        axes.set_title(f"{cell.data}, {cell.model}", fontsize=10)
    return figure


TABLES = {"claims": claims, "claims by data": claims_by_data, "table 1": table_1, "table 2": table_2}


def sections():
    stored, cost, page = Stored(), Results("sanet/cost").runs["cost"], "how-it-works/sanet.md"
    runs = [run for cell in stored.cells for run in stored.runs(cell)]
    for marker, write in TABLES.items():
        yield page, marker, paragraphs(write(stored), made_by("sanet accuracy", runs))
    yield (
        "benchmarks/speed.md",
        "sanet",
        paragraphs(
            f"With SANet, `train` takes {cost['ag_news_seconds']:.0f} s on ag-news, with no augmentation.\n"
            f"On texts of 20,000 words, peak memory is {cost['long_predict_gb']:.1f} GB to predict and "
            f"{cost['long_train_gb']:.1f} GB to train.",
            made_by("sanet cost", [cost]),
        ),
    )


def figures():
    stored = Stored()
    yield "sanet-lengths.png", figure_2(stored)
    yield "sanet-matrices.png", figure_3(stored)
    yield "sanet-words.png", figure_4(stored)
