"""A line and a bar, which the terminal views share."""

from typing import Any

from rich.text import Text

from clausewise.core.wording import excerpt
from clausewise.report.console import console, printable

_EIGHTHS = " ▏▎▍▌▋▊▉"


def one_line(value: Any, most: int = 200, style: str = "") -> Text:
    """The value on one line, cut after `most` characters."""
    return Text(excerpt(printable(value), most), style)


def bar(share: float, width: int = 24, style: str = "color(75)") -> Text:
    """A bar of `share` of the width. Anything above zero shows."""
    whole, part = divmod(max(round(share * width * 8), int(share > 0)), 8)
    if console().options.ascii_only:
        return Text("#" * (whole + bool(part)), style)
    return Text("█" * whole + _EIGHTHS[part].strip(), style)
