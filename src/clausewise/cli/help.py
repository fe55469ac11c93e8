"""The layout of `--help`: plain text, which is quick to print, with the commands and the options under headings."""

import re
from dataclasses import fields
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup

from clausewise.cli.options import Reading

_READING = "If DATA is not read as you meant"
_READING_OPTIONS = {field.name for field in fields(Reading)}
_WHOLE_SENTENCE = 1000
_ADDRESS = re.compile(r"auto|local|[^-].*:\d+|\w+://.*")


class CommandList(TyperGroup):
    """Lists each command under its `rich_help_panel`, in the order in which they were added."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            assert isinstance(command, TyperCommand)
            row = name.ljust(width), command.get_short_help_str(_WHOLE_SENTENCE)
            sections.setdefault(str(command.rich_help_panel), []).append(row)
        _write(sections, formatter)


class Command(TyperCommand):
    """Shows each argument by its `metavar` alone, and the options for reading a file apart from the command's own."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer has no option whose value may be left out, so one that no address follows gets an empty value."""
        optional = {name for each in self.params if each.metavar == "[ADDRESS]" for name in each.opts}
        pairs = zip(args, [*args[1:], ""], strict=False)
        return super().parse_args(
            ctx, [f"{word}=" if word in optional and not _ADDRESS.fullmatch(then) else word for word, then in pairs]
        )

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(each.metavar) for each in self.params if isinstance(each, TyperArgument))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": [], _READING: []}
        for each in self.get_params(ctx):
            if isinstance(each, TyperArgument):
                sections["Arguments"].append((str(each.metavar).strip("[]"), str(each.help)))
            elif record := each.get_help_record(ctx):
                sections[_READING if each.name in _READING_OPTIONS else "Options"].append(record)
        _write(sections, formatter)


def _write(sections: dict[str, list[tuple[str, str]]], formatter: Any) -> None:
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)
