"""The report's two plots of how far to trust a model."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from clausewise.core.arrays import Flags, Floats
from clausewise.metrics.labels import confidence_bins
from clausewise.report.plots import BLUE, ORANGE

_POINTS = 100


def calibration_figure(confidence: Floats, right: Flags, each_label: bool = False) -> Figure:
    """Accuracy against confidence, in the ten bins of the calibration error."""
    bins = confidence_bins(confidence)
    groups = [bins == number for number in np.unique(bins)]
    means = [(confidence[rows].mean(), right[rows].mean(), rows.mean()) for rows in groups]
    sure, accurate, share = np.reshape(means, (-1, 3)).T  # Rows that give only a parent make no point.
    figure, axes = _shares(*(("A label's probability", "Share true") if each_label else ("Confidence", "Accuracy")))
    start = min(0.5, bins.min(initial=10) / 10)
    axes.plot([start, 1], [start, 1], color="black", alpha=0.5, linewidth=0.8, linestyle="--")
    axes.plot(sure, accurate, color=BLUE, linewidth=1.2)
    axes.scatter(sure, accurate, s=10 + 130 * share, color=BLUE, linewidths=0, zorder=3, clip_on=False)
    bottom = 0.5 if accurate.min(initial=start) >= 0.5 else 0
    axes.set(xlim=(start, 1), ylim=(bottom, 1), yticks=np.linspace(bottom, 1, 3))
    return figure


def coverage_figure(doubt: Floats, right: Flags) -> Figure:
    """Accuracy against the share of rows answered, the least doubtful first. A dot marks where doubt passes 0."""
    rows, answered = len(doubt), int((doubt <= 0).sum())
    accuracy = np.cumsum(right[np.argsort(doubt, kind="stable")]) / np.arange(1, rows + 1)
    counts = np.unique(np.linspace(-(-rows // 20), rows, _POINTS).round().astype(int))
    figure, axes = _shares("Coverage", "Accuracy")
    axes.plot(counts / rows, accuracy[counts - 1], color=BLUE, linewidth=1.4, clip_on=False)
    lowest = accuracy[counts - 1].min()
    if answered:
        axes.scatter(answered / rows, accuracy[answered - 1], s=40, color=ORANGE, zorder=3, clip_on=False)
        lowest = min(lowest, accuracy[answered - 1])
    axes.set(xlim=(0, 1), ylim=(max(0, np.floor(lowest * 10 - 0.1) / 10), 1))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return figure


def _shares(across: str, upward: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.6, 1.75), layout="constrained")
    figure.set_label(f"{upward} against {across.lower()}")
    axes = figure.subplots()
    for axis, name in ((axes.xaxis, across), (axes.yaxis, upward)):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axis.set_label_text(name, fontsize=8.5)
    axes.tick_params(length=0, labelsize=8, pad=5)
    axes.spines[:].set_visible(False)
    axes.grid(linewidth=0.6)
    return figure, axes
