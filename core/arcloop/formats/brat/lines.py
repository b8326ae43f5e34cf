"""The lines of a BRAT .ann file, each kept exactly as it was written."""

import re
from dataclasses import dataclass

from arcloop.document import Span

_TEXT_BOUND = re.compile(r"(\S+) +(\d{1,12} +\d{1,12}(?: *; *\d{1,12} +\d{1,12})*)(?:\s(.*))?", re.DOTALL)
_ID = re.compile(r"([TREAMN#*])\S*")


@dataclass(frozen=True, kw_only=True, slots=True)
class Line:
    """One line, with the parts that could be parsed from it."""

    number: int
    raw: str  # without its "\n"; a "\r" stays
    kind: str = ""  # one of TREAMN#*, or empty for a blank or unparsable line
    id: str = ""
    label: str = ""
    references: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()  # of the references of a relation or an event
    fragments: tuple[Span, ...] = ()
    value: str = ""  # a mention's text, a note's text or an attribute's value


def parse_lines(ann: str) -> list[Line]:
    """Split on "\\n" only: other line separators may stand inside a mention's text."""
    raws = ann.split("\n")
    if not raws[-1]:
        raws.pop()
    return [_parse(number, raw) for number, raw in enumerate(raws, 1)]


def _parse(number: int, raw: str) -> Line:
    unparsed = Line(number=number, raw=raw)
    parts = raw.lstrip("\ufeff").removesuffix("\r").split(None, 1)
    if len(parts) < 2 or not (match := _ID.fullmatch(parts[0])):
        return unparsed
    (id_, rest), kind = parts, match[1]
    if kind == "T":
        if not (bound := _TEXT_BOUND.fullmatch(rest)):
            return unparsed
        fragments = tuple(Span(*map(int, pair.split())) for pair in bound[2].split(";"))
        return Line(
            number=number, raw=raw, kind=kind, id=id_, label=bound[1], fragments=fragments, value=bound[3] or ""
        )
    body, _, value = rest.partition("\t")
    fields = body.split()
    if len(fields) < (1 if kind == "E" else 2):
        return unparsed
    label, roles, references = fields[0], [], fields[1:]
    if kind in "RE":
        arguments = [field.rpartition(":") for field in (fields if kind == "E" else fields[1:])]
        if not all(role and target for role, _, target in arguments) or (kind == "R" and len(arguments) != 2):
            return unparsed
        roles, references = [role for role, _, _ in arguments], [target for _, _, target in arguments]
        label = roles[0] if kind == "E" else label
    elif kind != "*":
        references, value = fields[1:2], value or " ".join(fields[2:])
    return Line(
        number=number,
        raw=raw,
        kind=kind,
        id="" if kind == "*" else id_,
        label=label,
        references=tuple(references),
        roles=tuple(roles),
        value=value,
    )
