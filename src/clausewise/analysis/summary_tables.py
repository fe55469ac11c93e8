"""The tables of a summary, as a person reads them."""

from clausewise.analysis.summary_parts import THE_REST, ClassSummary, RatingScale, Reason
from clausewise.core.messages import counted
from clausewise.core.result import Bar, Table

_MOST_CLASSES, _MOST_REASONS = 30, 5


def share_table(classes: dict[str, ClassSummary], total: int, caption: str, *, corrected: bool) -> Table:
    """A row for each class, in the given order."""
    largest = max(1e-9, *(own.share for own in classes.values()))
    heads = ["Share", "95% interval", "Rows", "Predicted"] if corrected else ["Uncorrected share", "Rows"]
    rows: list[list[str | Bar]] = []
    for label, own in classes.items():
        estimate = [own.interval_text(), f"{own.share * total:,.0f}"] if corrected else []
        rows.append([label, f"{own.share:.1%}", *estimate, f"{own.predicted:,}", Bar(own.share / largest)])
    align = "l" + "r" * len(heads) + "l"
    return Table(["Class", *heads, ""], rows, caption=caption, align=align, brief=range(_MOST_CLASSES), rest=THE_REST)


def cost_table(classes: dict[str, ClassSummary], scale: RatingScale, caveat: str) -> Table:
    """Likewise. The last column draws what is lost."""
    effects = {label: own.rating for label, own in classes.items() if own.rating}
    largest, unit = max(1e-9, *(effect.lost for effect in effects.values())), scale.unit()
    rows: list[list[str | Bar]] = [
        [
            label,
            f"{effect.lost:.2f}" if effect.verdict != "unclear" else "unclear",
            f"{effect.effect:+.2f}",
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
    heads = ["Topic", f"{unit.capitalize()} lost", "Effect", "95% interval", "Complaints", ""]
    return Table(heads, rows, "What complaints cost", caption, "lrrrrl", range(_MOST_CLASSES), THE_REST)


def reason_table(title: str, reasons: list[Reason]) -> Table:
    """Each reason has one quote, and rather one that says more than its title."""
    rows: list[list[str | Bar]] = []
    for reason in reasons[:_MOST_REASONS]:
        quote = reason.example()
        words = f" ({more})" if (more := reason.further_words()) else ""
        rows.append([reason.count(), reason.title + words, f"row {quote.row}: {quote.text}"])
    return Table(["Rows", "Reason", "Example"], rows, title, align="rll")
