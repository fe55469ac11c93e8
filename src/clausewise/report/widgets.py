"""A line and a bar, which the terminal views share."""

from typing import Any

from rich.console import Console
from rich.text import Text

from clausewise.core.wording import excerpt, percent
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


def show_opinions(screen: Console, opinions: list[dict[str, Any]] | None, indent: int) -> None:
    """A line for each, if there are any."""
    for each in opinions or ():
        said = one_line(f"{each['topic']}: {each['sentiment']}", style="bold")
        line = Text.assemble(
            " " * indent, said, f"  {percent(each['confidence'])}  ", one_line(each["text"], 2 * screen.width)
        )
        screen.print(line, no_wrap=True, overflow="ellipsis")
