"""The tables of a summary, as a person reads them."""

from collections.abc import Callable

from msgspec.structs import replace

from clausewise.analysis.summary_parts import (
    NO_CLASS,
    THE_REST,
    ClassShare,
    ClassSummary,
    LevelShare,
    RatingScale,
    Reason,
)
from clausewise.core.messages import counted
from clausewise.core.result import Bar, Table

_MOST_CLASSES = 30
_KINDS = {None: ("", 5), "negative": ("Complaint: ", 3), "positive": ("Praise: ", 2), "neutral": ("Neutral: ", 1)}
"""How the reasons of each sentiment are introduced, and how many are shown."""


def share_table(classes: dict[str, ClassSummary], total: int, caption: str, *, corrected: bool) -> Table:
    """A row for each class, in the given order."""
    largest = max(1e-9, *(own.share for own in classes.values()))
    heads = ["Share", "95% interval", "Rows", "Predicted"] if corrected else ["Uncorrected share", "Rows"]
    rows: list[list[str | Bar]] = []
    for label, own in classes.items():
        estimate = [own.interval_text(), f"{own.share * total:,.0f}"] if corrected else []
        rows.append([label, f"{own.share:.1%}", *estimate, f"{own.rows:,}", Bar(own.share / largest)])
    align = "l" + "r" * len(heads) + "l"
    return Table(["Class", *heads, ""], rows, caption=caption, align=align, brief=range(_MOST_CLASSES), rest=THE_REST)


def topic_table(classes: dict[str, ClassSummary], caption: str, *, corrected: bool) -> Table:
    """The same with each topic's opinions. The last column draws its complaints."""
    counts = {label: own.sentiment or {} for label, own in classes.items()}
    most = max(1, *(own["negative"] for own in counts.values()))
    rows: list[list[str | Bar]] = [
        [
            label,
            f"{own.share:.1%}",
            *([own.interval_text()] if corrected else []),
            *(f"{count:,}" for count in (own.rows, counts[label]["positive"], counts[label]["negative"])),
            f"{own.share_of('negative'):.0%}",
            Bar(counts[label]["negative"] / most),
        ]
        for label, own in classes.items()
    ]
    heads = ["Share", *(["95% interval"] if corrected else []), "Rows", "Praise", "Complaints", "Negative"]
    caption = f"Negative is the share of a topic's rows that complain of it. {caption}"
    align = "l" + "r" * len(heads) + "l"
    return Table(["Topic", *heads, ""], rows, "What people talk about", caption, align, range(_MOST_CLASSES), THE_REST)


def level_table(level: str, nodes: dict[str, LevelShare], classes: dict[str, ClassSummary]) -> Table:
    """A row for each parent, with its largest classes indented below it."""
    largest, corrected = max(1e-9, *(own.share for own in nodes.values())), any(own.interval for own in nodes.values())
    lines: list[tuple[str, ClassShare]] = []
    for name, own in nodes.items():
        lines += [(name, own), *((f"· {short}", classes[label]) for label, short in own.largest() if own.classes[1:])]
    rows: list[list[str | Bar]] = [
        [name, f"{own.share:.1%}", *[own.interval_text()] * corrected, f"{own.predicted:,}", Bar(own.share / largest)]
        for name, own in lines
    ]
    heads = [level, "Share", *["95% interval"] * corrected, "Predicted", ""]
    return Table(heads, rows, align="l" + "r" * (len(heads) - 2) + "l", brief=range(_MOST_CLASSES), rest=THE_REST)


def with_unfamiliar(table: Table, count: int, total: int) -> Table:
    """Either table with a last row for the texts that count for no class."""
    cells: list[str | Bar] = [NO_CLASS, f"{count / total:.1%}"]
    cells += (f"{count:,}" if head == "Rows" else "" for head in table.heads[2:])
    brief = [*range(min(_MOST_CLASSES, len(table.rows))), len(table.rows)]
    return replace(table, rows=[*table.rows, cells], brief=brief)


def cost_table(classes: dict[str, ClassSummary], scale: RatingScale, caveat: str) -> Table:
    """A row for each topic that has complaints. The last column draws what is lost."""
    effects = {label: own.rating for label, own in classes.items() if own.rating and own.share_of("negative")}
    largest, unit = max([1e-9, *(effect.lost for effect in effects.values())]), scale.unit()
    rows: list[list[str | Bar]] = [
        [
            label,
            f"{effect.lost:z.2f}" + ("?" if effect.verdict == "unclear" else " "),
            f"{effect.effect:+.2f}" + ("" if effect.against == "praise" else "*"),
            "{:+.2f} to {:+.2f}".format(*effect.interval),
            f"{(classes[label].sentiment or {})['negative']:,}",
            Bar(effect.lost / largest if effect.verdict == "costs" else 0),
        ]
        for label, effect in effects.items()
    ]
    caption = (
        "The effect is the rating of a text that complains of a topic, less that of one that praises it, with the "
        f"other topics held equal. The {unit} lost are what the mean rating ({scale.mean:.2f}, of "
        f"{counted(scale.rows, 'row')}) would gain if every such complaint were praise. {caveat}"
    )
    if any(effect.verdict == "unclear" for effect in effects.values()):
        caption += " A loss with ? may be chance."
    if any(effect.against != "praise" for effect in effects.values()):
        caption += " A topic with * gets hardly any praise, so it is held against texts that do not mention it."
    heads = ["Topic", f"{unit.capitalize()} lost", "Effect", "95% interval", "Complaints", ""]
    return Table(heads, rows, "What complaints cost", caption, "lrrrrl", range(_MOST_CLASSES), THE_REST)


def reason_table(title: str, reasons: list[Reason], line_of: Callable[[int], int]) -> Table:
    """The largest reasons or, of opinions, the largest complaints and praise. `line_of` finds a quote's row."""
    rows: list[list[str | Bar]] = []
    for sentiment, (kind, most) in _KINDS.items():
        for reason in [each for each in reasons if each.sentiment == sentiment][:most]:
            quote, words = reason.example(), f" ({more})" if not sentiment and (more := reason.further_words()) else ""
            rows.append([reason.count(), kind + reason.title + words, f"row {line_of(quote.row)}: {quote.text}"])
    return Table(["Rows", "Reason", "Example"], rows, title, align="rll")
