"""The page of `compare`."""

from matplotlib.figure import Figure

from clausewise.analysis.comparison import Comparison
from clausewise.report.pages import render
from clausewise.report.plots import BLUE, ORANGE, inline_svg
from clausewise.report.widgets import one_line


def comparison_page(result: Comparison) -> str:
    """One offline HTML file."""
    return render("comparison.html", result=result, plot=inline_svg(_figure(result.ordered or result)))


def _figure(result: Comparison) -> Figure:
    names, scores = result.short_names(), {line.name: line.scores for line in result.results}
    factor = result.wording.factor
    lines = [line for line in result.results if line.reference]
    figure = Figure(figsize=(7.5, 0.8 + 0.45 * len(lines)), layout="constrained")
    figure.set_label("Differences with their 95% intervals")
    axes = figure.subplots()
    for place, line in enumerate(lines):
        assert line.reference and line.verdict and line.difference is not None
        colour = {"better": BLUE, "worse": ORANGE}.get(line.verdict, "#8a939e")
        pairs = [factor * (ours - theirs) for ours, theirs in zip(line.scores, scores[line.reference], strict=True)]
        axes.plot(pairs, [place] * len(pairs), "|", color=colour, markersize=12)
        if line.interval:
            axes.plot([factor * end for end in line.interval], [place, place], color=colour, linewidth=2.5)
        axes.plot(factor * line.difference, place, "o", color=colour, markersize=8)
    axes.axvline(0, color="black", linewidth=0.9)
    axes.set_yticks(range(len(lines)), [one_line(names[line.name], 48).plain for line in lines])
    axes.set(ylim=(len(lines) - 0.5, -0.5), xlabel=f"{result.wording.title}: difference{' in points' * (factor > 1)}")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(axis="x", linewidth=0.6)
    return figure
