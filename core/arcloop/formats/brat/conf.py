"""brat's annotation.conf and visual.conf."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle
from typing import NamedTuple

from arcloop.document import FLAG
from arcloop.drawing.looks import COLOURS
from arcloop.formats.brat.lines import Line

_Roles = dict[str, dict[str, set[str]]]


def _roles() -> _Roles:
    return defaultdict(lambda: defaultdict(set))


@dataclass
class Inventory:
    """The types that a corpus uses, gathered from its lines."""

    entities: set[str] = field(default_factory=set)
    relations: _Roles = field(default_factory=_roles)
    equivalences: set[str] = field(default_factory=set)
    events: _Roles = field(default_factory=_roles)
    attributes: _Roles = field(default_factory=_roles)

    def add(self, lines: Iterable[Line]) -> None:
        """Take in the types of one .ann file."""
        parsed = [line for line in lines if line.kind]
        types = {line.id: line.label for line in parsed if line.kind in "TE"}
        for line in parsed:
            targets = [{types[id_]} if id_ in types else set() for id_ in line.references]
            if line.kind == "T":
                self.entities.add(line.label)
            elif line.kind == "R":
                for role, target in zip(line.roles, targets, strict=True):
                    self.relations[line.label][role] |= target
            elif line.kind == "*":
                self.equivalences.add(line.label)
                for role in ("Arg1", "Arg2"):
                    self.relations[line.label][role].update(*targets)
            elif line.kind == "E":
                roles = self.events[line.label]
                for role, target in zip(line.roles[1:], targets[1:], strict=True):
                    roles[role.rstrip("0123456789") + "*"] |= target
            elif line.kind in "AM":
                self.attributes[line.label]["Arg"] |= targets[0]
                if line.value.strip():
                    self.attributes[line.label]["Value"].add(line.value.strip())

    def annotation_conf(self) -> str:
        """The content of annotation.conf, which lets mentions nest and cross."""

        def declared(kinds: _Roles) -> list[str]:
            return [
                f"{name}\t"
                + ", ".join(f"{role}:{'|'.join(sorted(types)) or '<ANY>'}" for role, types in sorted(roles.items()))
                + (", <REL-TYPE>:symmetric-transitive" if kinds is self.relations and name in self.equivalences else "")
                for name, roles in sorted(kinds.items())
            ]

        sections = {
            "entities": sorted(self.entities - set(self.events)),
            "relations": [*declared(self.relations), "<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>"],
            "events": [line.rstrip() for line in declared(self.events)],
            "attributes": declared(self.attributes),
        }
        return _sections(sections)

    def visual_conf(self) -> str:
        """The content of visual.conf, with a colour for each mention label."""
        colours = zip(sorted(self.entities), cycle(COLOURS), strict=False)
        return _sections(
            {
                "labels": [f"{name} | {name}" for name in sorted({*self.entities, *self.relations})],
                "drawing": [
                    "SPAN_DEFAULT\tfgColor:white, bgColor:#495057, borderColor:darken",
                    "ARC_DEFAULT\tcolor:black, arrowHead:triangle-5",
                    *(f"{name}\tbgColor:{colour}" for name, colour in colours),
                ],
            }
        )


def _sections(sections: dict[str, list[str]]) -> str:
    return "\n".join(f"[{name}]\n" + "".join(f"{line}\n" for line in lines) for name, lines in sections.items())


class Declared(NamedTuple):
    """What an annotation.conf lets an annotator mark."""

    mention_labels: list[str]  # event triggers too
    relation_labels: list[str]
    attributes: dict[str, list[str]]  # to its values, or to FLAG alone


def read_annotation_conf(conf: str) -> Declared:
    """Abstract types, which start with "!", and equivalences, which are no arcs, are passed over."""
    lines: dict[str, dict[str, str]] = defaultdict(dict)  # by section and name, the rest of the line
    macros, section = {}, ""
    for line in map(str.strip, conf.removeprefix("\ufeff").splitlines()):
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1].lower()
        elif macro := re.fullmatch(r"(<[\w-]+>)\s*=\s*(.*)", line):
            macros[macro[1]] = macro[2]
        elif line and line[0] not in "#<!-" and "symmetric-transitive" not in line:
            name, *rest = line.split(maxsplit=1)
            lines[section][name] = f"{lines[section].get(name, '')}, {''.join(rest)}"
    attributes = {}
    for name, arguments in lines["attributes"].items():
        expanded = re.sub(r"<[\w-]+>", lambda found: macros.get(found[0], found[0]), arguments)
        values = (value.strip() for own in re.findall(r",\s*Value\s*:([^,]*)", expanded) for value in own.split("|"))
        attributes[name] = [value for value in dict.fromkeys(values) if value] or [FLAG]
    arcs = [name for name in lines["relations"] if name != "ENTITY-NESTING"]  # the former name of <OVERLAP>
    return Declared(list(lines["entities"] | lines["spans"] | lines["events"]), arcs, attributes)
