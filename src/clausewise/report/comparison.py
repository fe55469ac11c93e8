"""The result of `compare`, on the terminal and as a page."""

from typing import TYPE_CHECKING, Any

from clausewise.core.messages import counted
from clausewise.report import widgets
from clausewise.report.console import console, literal
from clausewise.report.score_tables import ScoreTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METRIC_NAMES = {"accuracy": "Accuracy", "macro_f1": "Macro F1"}


def show_comparison(result: dict[str, Any]) -> None:
    """The table, then what it means."""
    table, screen = _table(result), console()
    screen.print(widgets.table(table.heads, table.rows, "lrrrr"))
    screen.print()
    for sentence in _findings(result):
        screen.print(literal(sentence))
    screen.print()
    screen.print(literal(table.caption, "dim"))


def comparison_page(result: dict[str, Any]) -> str:
    """One offline HTML file."""
    from clausewise.report.pages import render
    from clausewise.report.plots import inline_svg

    plot = inline_svg(_figure(result))
    return render("comparison.html", table=_table(result), findings=_findings(result), plot=plot)


def _names(result: dict[str, Any]) -> dict[str, str]:
    """Short names by full name: with one backbone, its name goes without saying."""
    *networks, baseline = result["results"]
    one_backbone = len({line["backbone"] for line in networks}) == 1
    names = {baseline["name"]: baseline["name"]}
    for line in networks:
        plain = line["augment"] == "none"
        if one_backbone:
            names[line["name"]] = "plain" if plain else line["augment"]
        else:
            names[line["name"]] = line["backbone"] if plain else line["name"]
    return names


def _table(result: dict[str, Any]) -> ScoreTable:
    names, rows = _names(result), []
    for line in result["results"]:
        if line["refused"]:
            rows.append([names[line["name"]], "refused", "", "", ""])
            continue
        spread = "" if line["spread"] is None else f" ± {100 * line['spread']:.1f}"
        difference = "" if line["difference"] is None else f"{100 * line['difference']:+.1f}"
        interval = " to ".join(f"{100 * end:+.1f}" for end in line["interval"] or [])
        mean = f"{100 * line['mean']:.1f}{spread}"
        rows.append([names[line["name"]], mean, f"{line['seconds']:,.1f} s", difference, interval])
    backbones = dict.fromkeys(line["backbone"] for line in result["results"][:-1])
    scored = "fixed test rows" if result["fixed_test"] else "held-out rows"
    caption = (
        f"{', '.join(backbones)}: {counted(result['seeds'], 'seed')}, "
        f"{result['train_rows']:,} training rows, {result['test_rows']:,} {scored}. ± is the standard deviation over "
        "seeds. An interval is Student's t over the paired differences; it covers the luck of the seed, not that of "
        "your sample of texts, and one in twenty misses by chance."
    )
    heads = ["Model", _METRIC_NAMES[result["metric"]], "Time", "Difference", "95% interval"]
    return ScoreTable("Scores", heads, rows, caption)


def _findings(result: dict[str, Any]) -> list[str]:
    names, sentences = _names(result), []
    for line in result["results"]:
        name = names[line["name"]]
        if line["refused"]:
            sentences.append(f"{name} did not run. {line['refused']}")
        elif line["reference"]:
            reference, points = names[line["reference"]], 100 * line["difference"]
            if line["verdict"] in ("better", "worse"):
                sentences.append(f"{name} is {line['verdict']} than {reference}, by {abs(points):.1f} points.")
            else:
                sentences.append(f"{name} against {reference}: {points:+.1f} points, {line['verdict']}.")
    return sentences


def _figure(result: dict[str, Any]) -> "Figure":
    from matplotlib.figure import Figure

    from clausewise.report.plots import BLUE, ORANGE

    names, scores = _names(result), {line["name"]: line["scores"] for line in result["results"]}
    lines = [line for line in result["results"] if line["reference"]]
    figure = Figure(figsize=(7.5, 0.8 + 0.45 * len(lines)), layout="constrained")
    figure.set_label("Differences with their 95% intervals")
    axes = figure.subplots()
    for place, line in enumerate(lines):
        colour = {"better": BLUE, "worse": ORANGE}.get(line["verdict"], "#8a939e")
        pairs = [100 * (ours - theirs) for ours, theirs in zip(line["scores"], scores[line["reference"]], strict=True)]
        axes.plot(pairs, [place] * len(pairs), "|", color=colour, markersize=12)
        if line["interval"]:
            axes.plot([100 * end for end in line["interval"]], [place, place], color=colour, linewidth=2.5)
        axes.plot(100 * line["difference"], place, "o", color=colour, markersize=8)
    axes.axvline(0, color="black", linewidth=0.9)
    axes.set_yticks(range(len(lines)), [widgets.one_line(names[line["name"]], 48).plain for line in lines])
    axes.set(ylim=(len(lines) - 0.5, -0.5), xlabel=f"{_METRIC_NAMES[result['metric']]}: difference in points")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(axis="x", linewidth=0.6)
    return figure
