"""The terminal view of `summarize`."""

from typing import Any

from rich.table import Table
from rich.text import Text

from clausewise.core.messages import counted
from clausewise.report import summary_wording as wording
from clausewise.report.console import console, literal
from clausewise.report.widgets import bar, one_line, show, table

_MOST_CLASSES, _MOST_WITH_REASONS, _MOST_REASONS, _MOST_GROUPS, _MOST_MOVERS = 30, 10, 5, 30, 10
_LONGEST_LABEL, _LONGEST_HEAD = 40, 18
_ELSEWHERE = "--json and -o page.html have all."


def show_summary(summary: dict[str, Any]) -> None:
    """`summary` is the result of `TextClassifier.summarize`. The shares come last, as what the user came for."""
    classes = wording.by_share(summary)
    parts: list[Table | Text] = []
    explained = [(label, found) for label, found in classes if found["reasons"]]
    for label, found in explained[:_MOST_WITH_REASONS]:
        parts.append(_reasons(label, wording.sample_line(found["predicted"], found["sampled"]), found["reasons"]))
    if summary["unfamiliar"]:
        rows = wording.sample_line(summary["unfamiliar_rows"], summary["unfamiliar_sampled"], "")
        parts.append(_reasons("Texts that fit no class", rows, summary["unfamiliar"]))
    if len(explained) > _MOST_WITH_REASONS:
        parts.append(Text(f"These are the reasons of the {_MOST_WITH_REASONS} largest classes; {_ELSEWHERE}", "dim"))
    if "by" in summary:
        parts += _groups(summary["by"], [label for label, _ in classes])
        parts.append(_trend(summary["by"]) if summary["by"]["trend"] else _standouts(summary))
    show(*parts, *_shares(summary, classes))


def _shares(summary: dict[str, Any], classes: list[tuple[str, dict[str, Any]]]) -> list[Table | Text]:
    total, largest, corrected = summary["rows"], max(classes[0][1]["share"], 1e-9), summary["corrected"]
    heads = ["Class", "Share", "95% interval", "Rows", "Predicted"] if corrected else ["Class", "Uncorrected", "Rows"]
    names = [one_line(label, _LONGEST_LABEL) for label, _ in classes[:_MOST_CLASSES]]
    room = min(20, console().width - max(name.cell_len for name in names) - (52 if corrected else 26))
    rows = []
    for name, (_, found) in zip(names, classes, strict=False):
        more = [wording.share_range(found), f"{round(found['share'] * total):,}"] if corrected else []
        drawn = [bar(found["share"] / largest, room)] if room > 4 else []
        rows.append([name, f"{found['share']:.1%}", *more, f"{found['predicted']:,}", *drawn])
    extra = len(rows[0]) - len(heads)
    note = f"{counted(total, 'row')}. {wording.basis(summary)}"
    if len(classes) > _MOST_CLASSES:
        note += f" These are the largest {_MOST_CLASSES} of {len(classes):,} classes; {_ELSEWHERE}"
    return [table([*heads, *[""] * extra], rows, "l".ljust(len(heads), "r") + "l" * extra), Text(note, "dim")]


def _reasons(name: str, rows: str, reasons: list[dict[str, Any]]) -> Table:
    """Each reason with one quote, and rather one that says more than its title."""
    lines = Table.grid(padding=(0, 2))
    lines.add_column(justify="right", no_wrap=True, min_width=6)
    lines.add_column(overflow="fold")
    for reason in reasons[:_MOST_REASONS]:
        quote = next((each for each in reason["quotes"] if reason["title"] not in each["text"]), reason["quotes"][0])
        words = one_line(f"({more})" if (more := wording.further_words(reason)) else "", 60, "dim")
        lines.add_row(wording.reason_count(reason), Text.assemble(one_line(reason["title"]), " ", words))
        lines.add_row("", one_line(f"row {quote['row']}: {quote['text']}", max(30, console().width - 16), "dim"))
    whole = Table.grid()
    whole.add_row(Text.assemble(one_line(name, _LONGEST_LABEL, "bold"), (f"  {rows}", "dim")))
    whole.add_row(lines)
    return whole


def _groups(by: dict[str, Any], labels: list[str]) -> list[Table | Text]:
    """A row for each group, and a column for as many classes as fit."""
    names = wording.largest_groups(by, _MOST_GROUPS)
    head = one_line(by["period"] or by["column"] or "Group", _LONGEST_HEAD).plain
    firsts = [one_line(wording.group_name(name, by), 24) for name in names]
    room = console().width - max(len(head), *(first.cell_len for first in firsts)) - 10
    heads: list[str] = []
    for label in labels:
        short = one_line(label, _LONGEST_HEAD)
        if (room := room - max(short.cell_len, 6) - 2) < 0 and heads:
            break
        heads.append(short.plain)
    groups = (by["groups"][name] for name in names)
    rows = (
        [first, f"{group['rows']:,}", *(f"{group['classes'][label]['share']:.1%}" for label in labels[: len(heads)])]
        for first, group in zip(firsts, groups, strict=True)
    )
    parts: list[Table | Text] = [table([head, "Rows", *heads], rows, "lr" + "r" * len(heads))]
    sizes = (len(heads), len(labels), "classes"), (len(names), len(by["groups"]), "groups")
    if cut := [f"{shown} of {total:,} {noun}" for shown, total, noun in sizes if shown < total]:
        parts.append(Text(f"These are the largest {' and '.join(cut)}; {_ELSEWHERE}", "dim"))
    return parts


def _standouts(summary: dict[str, Any]) -> Table | Text:
    if not summary["by"]["differences"]:
        return Text("No group differs from the others beyond chance.")
    found = wording.standouts(summary)[:_MOST_MOVERS]
    rows = ([one_line(label, _LONGEST_LABEL), one_line(group, 24), shares] for label, group, shares in found)
    return table(["Commoner", "In", "Share"], rows, "lll") if found else Text("No class is clearly commoner anywhere.")


def _trend(by: dict[str, Any]) -> Table | Text:
    earlier, later = (wording.span_of(by["trend"][side]) for side in ("earlier", "later"))
    if not (moving := wording.movers(by)):
        return literal(f"No share changes beyond chance from the earlier {by['period']}s to the later ones.")
    rows = (
        [one_line(label, _LONGEST_LABEL), f"{found['earlier']:.1%}", f"{found['later']:.1%}", found["verdict"]]
        for label, found in moving[:_MOST_MOVERS]
    )
    return table(["Changing", earlier, later, ""], rows, "lrrl")
