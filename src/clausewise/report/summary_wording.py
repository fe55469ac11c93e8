"""A summary's numbers in words, alike on the terminal and on the page."""

from typing import Any

from clausewise.core.messages import counted


def by_share(summary: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The classes, the largest first."""
    return sorted(summary["classes"].items(), key=lambda item: -item[1]["share"])


def share_range(found: dict[str, Any]) -> str:
    """The interval of a class's share, if it has one."""
    return "{:.1%} to {:.1%}".format(*found["interval"]) if found["interval"] else ""


def basis(summary: dict[str, Any]) -> str:
    """What the shares are."""
    several = " A text may have several labels, so the shares need not add up to 100%." * summary["multi_label"]
    if not summary["corrected"]:
        return f"The shares are uncorrected: they count the model's predictions, its mistakes included.{several}"
    source = summary["errors"]["source"]
    rows = counted(summary["errors"]["rows"], f"{'labelled and held-out' if source == 'both' else source} row")
    return f"The shares are corrected for the model's errors, as measured on {rows}.{several}"


def reason_count(reason: dict[str, Any]) -> str:
    """A count that comes from a sample says so."""
    low, high = reason["interval"]
    return f"{reason['rows']:,}" if low == high else f"about {reason['rows']:,}"


def further_words(reason: dict[str, Any]) -> str:
    """The words that mark a reason and that its title lacks."""
    return ", ".join(word for word in reason["words"] if word not in reason["title"].casefold())


def sample_line(rows: int, sampled: int, kind: str = " predicted") -> str:
    """The rows among which reasons were sought."""
    return counted(rows, "row") + kind + (f"; a sample of {sampled:,} was read" if sampled < rows else "")


def group_name(value: str, by: dict[str, Any]) -> str:
    """A value of the column, or a period."""
    return value or ("(no date)" if by["period"] else "(blank)")


def span_of(periods: list[str]) -> str:
    """A run of periods."""
    return periods[0] if len(periods) == 1 else f"{periods[0]} to {periods[-1]}"


def movers(by: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The classes that rise or fall beyond chance, the largest change first."""
    moving = [item for item in by["trend"]["classes"].items() if item[1]["verdict"] != "within noise"]
    return sorted(moving, key=lambda item: -abs(item[1]["later"] - item[1]["earlier"]))


def standouts(summary: dict[str, Any]) -> list[tuple[str, str, str]]:
    """The class, the group and the two shares in words, wherever a class is clearly commoner than overall."""
    by, found = summary["by"], []
    for group, label in ((each["group"], each["label"]) for each in by["differences"] if each["verdict"] == "higher"):
        own, overall = (holder["classes"][label]["share"] for holder in (by["groups"][group], summary))
        found.append((label, group_name(group, by), f"{own:.1%} against {overall:.1%} overall"))
    return found


def largest_groups(by: dict[str, Any], most: int) -> list[str]:
    """The names of the groups with the most rows, in their own order."""
    chosen = set(sorted(by["groups"], key=lambda name: -by["groups"][name]["rows"])[:most])
    return [name for name in by["groups"] if name in chosen]
