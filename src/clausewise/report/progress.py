"""Progress bars with the time left, and notes, on standard error."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from rich.progress import BarColumn, Progress, ProgressColumn, Task, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.text import Text

from clausewise.core.progress import Advance, Reporter
from clausewise.report.console import console, printable, tell

_SECONDS_BETWEEN_LINES = 20
Item = TypeVar("Item")


class _Count(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.completed:,.0f}" if task.completed else "")


class TerminalReporter(Reporter):
    """Draws bars on a terminal. In a log it writes a line now and then instead."""

    watched = True

    def status(self, message: str) -> None:
        tell(message)

    def show_warning(self, message: str) -> None:
        tell(f"Warning: {message}", "yellow")

    @contextmanager
    def stage(self, description: str, total: float | None) -> Iterator[Advance]:
        screen = console(stderr=True)
        if not (screen.is_terminal or screen.is_jupyter):
            yield self._lines(description, total)
            return
        columns = [TextColumn(printable(description), markup=False), BarColumn()]
        timing = [TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left")] if total else [_Count()]
        with Progress(*columns, *timing, console=screen, transient=True, redirect_stdout=False) as bars:
            bar = bars.add_task("", total=total)
            yield lambda amount: bars.advance(bar, amount)

    def counting(self, description: str, items: Iterable[Item], total: int | None) -> Iterator[Item]:
        """Pass the items on, showing how many have gone by. With a `total`, also the time left."""
        with self.stage(description, total) as advance:
            for count, item in enumerate(items, start=1):
                yield item
                if count % 32 == 0:
                    advance(32)

    def _lines(self, description: str, total: float | None) -> Advance:
        start = last = time.monotonic()
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done, last
            done, now = done + amount, time.monotonic()
            if done and now - last >= _SECONDS_BETWEEN_LINES:
                last = now
                if total:
                    left = timedelta(seconds=round((now - start) * max(0, total - done) / done))
                    self.status(f"{description}: {done / total:.0%}, {left} left")
                else:
                    self.status(f"{description}: {done:,.0f} done")

        return advance


def make_reporter(verbose: bool) -> Reporter:
    """The reporter behind a `verbose` argument."""
    return TerminalReporter() if verbose else Reporter()
