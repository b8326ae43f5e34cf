"""brat's annotation.conf and visual.conf."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle

from arcloop.formats.brat.lines import Line

COLOURS = ("#2b8cde", "#2f9e44", "#ae3ec9", "#e03131", "#0c8599", "#d6336c", "#5c940d", "#6741d9", "#a87b00")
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


def read_annotation_conf(conf: str) -> tuple[list[str], list[str]]:
    """The labels that an annotator may give to mentions (event triggers too), and to relations."""
    names: dict[str, list[str]] = defaultdict(list)
    section = ""
    for raw in conf.removeprefix("\ufeff").splitlines():
        line = raw.strip()
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1].lower()
        elif line and line[0] not in "#<!-" and "symmetric-transitive" not in line:
            names[section].append(line.split()[0])
    return list(dict.fromkeys(names["entities"] + names["spans"] + names["events"])), list(
        dict.fromkeys(names["relations"])
    )
