"""The commands and their flags, as short facts read from `--help`."""

import contextlib
import io
import re

from clausewise.cli import run


def command_facts(_folder=None):
    """Every command with its arguments, flags and defaults, as `--help` shows them."""
    overview = _printed("--help")
    yield from _flags("clausewise", overview)
    for command in re.findall(r"^  ([a-z]+)  ", overview, re.M):
        yield f"command {command}"
        page = _printed(command, "--help")
        for position, argument in enumerate(page.splitlines()[0].partition("[OPTIONS]")[2].split()):
            yield f"command {command} takes {argument.strip('{}[].')} at position {position}"
            if not argument.startswith("["):
                yield f"command {command} requires {argument.strip('{}.')}"
        yield from _flags(command, page)


def _flags(command, page):
    for entry in re.split(r"^  (?=-)", page.partition("Options:")[2], flags=re.M)[1:]:
        head, words = re.split(r"  |\n", entry)[0], " ".join(entry.split())
        flags = re.findall(r"(?:^|, | / )(--?[\w-]+)", head)
        kind = "switch" if head.endswith(flags[-1]) else "option"
        yield from (f"command {command} has the {kind} {flag}" for flag in flags)
        if default := re.search(r"\[default: ([^];]*)", words):
            yield f"command {command} defaults to {flags[-1]}={default[1]}"
        if "[required]" in words:
            yield f"command {command} requires {flags[-1]}"


def _printed(*arguments):
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(output):
        assert run([str(argument) for argument in arguments]) == 0, arguments
    return output.buffer.getvalue().decode()
