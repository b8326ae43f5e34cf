"""The layout of `--help`: plain sections that wrap, and never cut a flag or a sentence short."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from typer.core import TyperCommand, TyperGroup

_PYTHON_TYPE = re.compile(r"<(?:list\[)?(\w+)(?: range)?\]?>")
_VALUE_NAMES = {"path": "PATH", "int": "N", "float": "NUMBER"}
_NUMBER_RANGE = re.compile(r"  \[\S*x[<>]\S+\]$|; \S*x[<>][^];]+|(?<=\[)\S*x[<>]\S+; ")  # an error names it
_TERM_WIDTH = 24  # a longer flag gets a line to itself
_Row = tuple[str, str, str]  # a section's title, a term in it, and the term's meaning


def _parameter_rows(command: TyperCommand | TyperGroup, ctx: Any) -> Iterator[_Row]:
    for parameter in command.get_params(ctx):
        if not (record := parameter.get_help_record(ctx)):
            continue
        term, meaning = record[0], _NUMBER_RANGE.sub("", record[1])
        if parameter.param_type_name == "argument":
            yield "Arguments", term.split()[0].upper(), meaning
        else:
            term = _PYTHON_TYPE.sub(lambda found: _VALUE_NAMES.get(found[1].lower(), "TEXT"), term)
            yield getattr(parameter, "rich_help_panel", None) or "Options", term, meaning


def _write(formatter: Any, rows: Iterable[_Row]) -> None:
    sections = defaultdict(list)
    for title, term, meaning in rows:
        sections[title].append((term, meaning))
    for title, terms in sections.items():
        with formatter.section(title):
            formatter.write_dl(terms, col_max=_TERM_WIDTH)


class Command(TyperCommand):
    """A command whose flags stand under their headings."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """The arguments in capitals, as the manual writes them."""
        return [re.sub("[{}]", "", piece).upper() for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the arguments and the flags."""
        _write(formatter, _parameter_rows(self, ctx))


class Program(TyperGroup):
    """The list of commands, under their headings, each with the first sentence of its help."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the commands, and the flags that come before any."""
        commands = [
            (getattr(command, "rich_help_panel", ""), name, command.get_short_help_str(limit=1000))
            for name, command in self.commands.items()
        ]
        _write(formatter, [*commands, *_parameter_rows(self, ctx)])
