"""The page of `summarize`: shares, their course or their groups, and the reasons. Its charts need no script."""

import math
from datetime import date
from typing import Any

from clausewise.report import summary_wording as wording
from clausewise.report.pages import render

_MOST_GROUPS = 12


def summary_page(summary: dict[str, Any], model: str = "", data: str = "") -> str:
    """`summary` is the result of `summarize`."""
    classes, by, rows = wording.by_share(summary), summary.get("by"), summary["rows"]
    periods = [(name, group) for name, group in by["groups"].items() if "start" in group] if by else []
    moving = [label for label, _ in wording.movers(by)] if by and by["trend"] else []
    groups = wording.largest_groups(by, _MOST_GROUPS) if by and len(periods) < 2 else []
    differing = [each["label"] for each in by["differences"]] if by else []
    labels = dict.fromkeys([*moving, *differing, *dict(classes)])  # Those with news come first.
    return render(
        "summary.html",
        summary=summary,
        model=model,
        data=data,
        wording=wording,
        classes=classes,
        top=_axis_end([end for _, found in classes for end in (_highest(found), found["predicted"] / rows)]),
        by=by,
        moving=moving,
        courses=[_course(label, periods) for label in labels] if len(periods) > 1 else [],
        comparisons=[_comparison(label, summary["by"], groups) for label in labels] if groups else [],
    )


def _highest(found: dict[str, Any]) -> float:
    return float((found["interval"] or [found["share"]])[-1])


def _axis_end(values: list[float]) -> float:
    """A round share at or above them all, whose half is round too.

    >>> _axis_end([0.31, 0.07]), _axis_end([0.013]), _axis_end([0.0])
    (0.4, 0.02, 0.01)
    """
    most = max(0.01, *values)
    unit = 10.0 ** math.floor(math.log10(most))
    return min(1.0, next(round(step * unit, 6) for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * unit >= most - 1e-12))


def _comparison(label: str, by: dict[str, Any], names: list[str]) -> dict[str, Any]:
    verdicts = {each["group"]: each["verdict"] for each in by["differences"] if each["label"] == label}
    bars = [(wording.group_name(name, by), by["groups"][name]["classes"][label], verdicts.get(name)) for name in names]
    return {"label": label, "bars": bars, "top": _axis_end([_highest(found) for _, found, _ in bars])}


def _course(label: str, periods: list[tuple[str, dict[str, Any]]]) -> dict[str, Any]:
    """One class's share over time, in a box of 100 by 100. A period without rows leaves its room on the axis."""
    days = [date.fromisoformat(group["start"]).toordinal() for _, group in periods]
    shares = [group["classes"][label] for _, group in periods]
    top = _axis_end([*map(_highest, shares)])
    across = [round(100 * (day - days[0]) / (days[-1] - days[0]), 2) for day in days]

    def points(values: list[float]) -> list[str]:
        return [f"{x},{100 - 100 * value / top:.2f}" for x, value in zip(across, values, strict=True)]

    low, high = ([(found["interval"] or [found["share"]] * 2)[end] for found in shares] for end in (0, 1))
    line = points([found["share"] for found in shares])
    return {
        "label": label,
        "top": top,
        "line": " ".join(line),
        "band": " ".join(points(high) + points(low)[::-1]),
        "dots": [
            (point, name, group["rows"], found)
            for point, (name, group), found in zip(line, periods, shares, strict=True)
        ],
    }
