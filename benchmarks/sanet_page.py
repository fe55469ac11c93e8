"""docs/how-it-works/sanet.md's tables and figures, from the stored results of `sanet.py`."""

from itertools import product
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure

from benchmarks.claims import difference, spread, verdict
from benchmarks.common import Results, made_by, paragraphs, table
from benchmarks.sanet import CONFIGURATIONS, DATA, LARGE, SEEDS, SENTIMENT, SIZES, TOPICS, VECTORS, Cell
from clausewise.report.plots import attention_axes

# The poster's Table 1 (error rates, without and with attention) and Table 2, in the order of DATA.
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
CELLS = [Cell(*cell) for cell in product(DATA, CONFIGURATIONS, SIZES, VECTORS)]


class Stored:
    """The runs of every cell that has all its seeds."""

    def __init__(self):
        self.by_data = {data: Results(f"sanet/{data}").runs for data in DATA}
        self.cells = [cell for cell in CELLS if self.runs(cell)]

    def runs(self, cell, attention=True):
        found = [self.by_data[cell.data].get(cell.key(attention, seed)) for seed in range(SEEDS)]
        return found if all(found) else []

    def accuracies(self, cell, attention=True):
        return [run["accuracy"] for run in self.runs(cell, attention)]

    def shape(self, cell, name, uniform=False):
        """Gini, or the diagonality of a band."""
        scores = [run["attention"]["uniform"] if uniform else run["attention"] for run in self.runs(cell)]
        return [each["gini"] if name == "gini" else each["diagonality"][name] for each in scores]


def title(cell):
    return f"{cell.configuration}, {cell.size}, {cell.vectors}"


def posters_gains(names, better, worse):
    return np.array([ERRORS[worse][DATA.index(name)] - ERRORS[better][DATA.index(name)] for name in names])


def size_claims(stored):
    gains = posters_gains(TOPICS + SENTIMENT, ("big", True), ("base", True))
    for cell in stored.cells:
        if cell.size == "big" and (base := stored.accuracies(cell._replace(size="base"))):
            pair = stored.accuracies(cell), base
            yield "Big beats base", cell, gains, pair, verdict(*pair, gains.mean() / 100, small=cell.data != LARGE)


def attention_claims(stored):
    for cell in stored.cells:
        if baseline := stored.accuracies(cell, attention=False):
            topic, models = cell.data in TOPICS, ((cell.size, True), (cell.size, False))
            pair = stored.accuracies(cell), baseline
            claim = "Attention does not help topics" if topic else "Attention helps sentiment"
            lead = posters_gains(SENTIMENT, *models).mean() / 100
            result = verdict(*pair, lead, absent=topic, small=cell.data != LARGE)
            yield claim, cell, posters_gains(TOPICS if topic else SENTIMENT, *models), pair, result


def shape_claims(stored):
    """Our default's attention starts on the diagonal, so only the poster's configuration can test these."""
    for cell in stored.cells:
        if cell.configuration == "poster":
            topic = cell.data in TOPICS
            pair = stored.shape(cell, "1"), stored.shape(cell, "1", uniform=True)
            claim = "Topic attention is not diagonal" if topic else "Sentiment attention is diagonal"
            theirs = [SHAPES["1"][DATA.index(name)] for name in (TOPICS if topic else SENTIMENT)]
            result = verdict(*pair, DIAGONAL, least=DIAGONAL, absent=topic, small=cell.data != LARGE)
            yield claim, cell, theirs, pair, result


def claims(stored):
    found = {}
    for claim, cell, theirs, pair, result in [*size_claims(stored), *attention_claims(stored), *shape_claims(stored)]:
        sign = "" if "diagonal" in claim else "+"
        named = ["", ""] if claim in found else [f"**{claim}**", f"{min(theirs):{sign}.1f} to {max(theirs):{sign}.1f}"]
        found.setdefault(claim, []).append([*named, cell.data, title(cell), difference(*pair), result])
    rows = [row for lines in found.values() for row in lines]
    return table(["Claim", "Poster", "Data", "Model", "Ours (95% interval)", "Result"], rows)


def by_data(stored, about, line):
    """A row for each cell, of which the first of a data set starts with `about`."""
    for data in DATA:
        for place, cell in enumerate(cell for cell in stored.cells if cell.data == data):
            first = about(data)
            yield [*([""] * len(first) if place else first), title(cell), *line(cell)]


def table_1(stored):
    def about(data):
        tfidf = stored.by_data[data]["TF-IDF"]
        return [data, f"{tfidf['train_rows']:,}", f"{100 * tfidf['accuracy']:.1f}"]

    def line(cell):
        ours = [spread(found) if (found := stored.accuracies(cell, attention)) else "" for attention in (False, True)]
        errors = (
            [] if cell.data == LARGE else [ERRORS[cell.size, each][DATA.index(cell.data)] for each in (False, True)]
        )
        shuffled = np.mean([run["same_when_shuffled"] for run in stored.runs(cell)])
        return [*ours, " / ".join(f"{100 - error:.1f}" for error in errors), f"{shuffled:.0%}"]

    header = ["Data", "Rows", "TF-IDF", "Model", "Baseline", "SANet", "Poster: baseline / SANet", "Same when shuffled"]
    return table(header, by_data(stored, about, line))


def table_2(stored):
    def about(data):
        return [data, "" if data == LARGE else " / ".join(f"{row[DATA.index(data)]:.0f}" for row in SHAPES.values())]

    def line(cell):
        return [
            f"{100 * np.mean(stored.shape(cell, name)):.0f} ({100 * np.mean(stored.shape(cell, name, True)):.0f})"
            for name in SHAPES
        ]

    header = ["Data", "Poster", "Model", "Gini", *(f"Diagonality {band}" for band in BANDS)]
    return table(header, by_data(stored, about, line))


def figure_2(stored):
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    tasks = {"Topics": (TOPICS, 100), "Sentiment": ([*SENTIMENT, LARGE], 400)}
    for axes, (task, (names, longest)) in zip(figure.subplots(1, 2), tasks.items(), strict=True):
        for name, style in zip(names, ["-", "--", "-.", ":", "-"], strict=False):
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
    panels = figure.subfigures(len(CONFIGURATIONS), len(names), squeeze=False)
    for cell, run in runs.items():
        panel = panels[list(CONFIGURATIONS).index(cell.configuration), names.index(cell.data)]
        panel.suptitle(f"{cell.data}, {cell.configuration}", fontsize=10)
        for axes, matrix in zip(panel.subplots(1, len(run["maps"]), squeeze=False)[0], run["maps"], strict=True):
            axes.imshow(matrix, cmap="viridis", vmin=0)
            axes.set(xticks=[], yticks=[])
    return figure


def figure_4(stored):
    runs = drawn(stored)
    topic = next(cell for cell in runs if cell.data in TOPICS and cell.configuration == "poster")
    cells = [topic, *(cell for cell in runs if cell.data == LARGE)]
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, cell in zip(figure.subplots(1, len(cells)), cells, strict=True):
        figure.colorbar(attention_axes(axes, SimpleNamespace(**runs[cell]["example"])), ax=axes, shrink=0.5)
        axes.set_title(f"{cell.data}, {cell.configuration}", fontsize=10)
    return figure


def sections():
    stored, cost, page = Stored(), Results("sanet/cost").runs["cost"], "how-it-works/sanet.md"
    runs = [run for cell in stored.cells for run in stored.runs(cell)]
    for marker, write in {"claims": claims, "table 1": table_1, "table 2": table_2}.items():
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
