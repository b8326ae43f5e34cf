"""An .ann file with some labels and values renamed, and every other byte as it was."""

import re
from collections.abc import Callable

from arcloop.formats.brat.lines import Line, parse_lines

_LABEL = re.compile(r"(\s*\S+\s+)\S+")
_EVENT = re.compile(r"(\s*\S+\s+)\S+(?=:)")
_VALUE = re.compile(r"(\s*(?:\S+\s+){3})\S+")


def renamed_ann(ann: str, label: Callable[[str], str], value: Callable[[str, str], str]) -> str:
    """`value` is given an attribute and its value. An event is called as its trigger is, so it follows."""

    def renamed(line: Line) -> str:
        if line.kind in ("A", "M"):
            pattern, old, new = _VALUE, line.value, value(line.label, line.value)
        elif line.kind in ("T", "R", "*", "E"):
            pattern, old, new = _EVENT if line.kind == "E" else _LABEL, line.label, label(line.label)
        else:
            return line.raw
        return line.raw if new == old else pattern.sub(lambda match: match[1] + new, line.raw, count=1)

    return "\n".join(map(renamed, parse_lines(ann))) + "\n" * ann.endswith("\n")
