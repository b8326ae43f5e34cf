"""Write a Document as BRAT, keeping every line of the file that it came from where that still holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from arcloop.document import Document, Mention, Relation, Span
from arcloop.errors import Problem
from arcloop.formats.brat.lines import Line
from arcloop.formats.brat.reader import NOTE, Standoff, read_standoff

_ONE_LINE = re.compile(r"\S(?:[^\r\n\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")


def brat_name(label: str) -> str:
    """BRAT's fields are parted by spaces, so a label cannot hold one."""
    return "_".join(label.split())


class _Writer:
    def __init__(self, document: Document, original: Standoff) -> None:
        self.document, self.original = document, original
        # Dangling references count as taken too, or a new line would adopt them.
        self.taken = {id_ for line in original.lines for id_ in (*line.raw.split()[:1], line.id, *line.references)}
        self.last: dict[str, int] = defaultdict(int)
        for id_ in self.taken:
            if id_[1:].isascii() and id_[1:].isdigit() and len(id_) < 12:
                self.last[id_[0]] = max(self.last[id_[0]], int(id_[1:]))
        self.mentions, self.ids = self._identify()

    def fresh(self, kind: str) -> str:
        self.last[kind] += 1
        return f"{kind}{self.last[kind]}"

    def _identify(self) -> tuple[dict[str, Mention], dict[tuple[str | None, Mention], str]]:
        """Give each mention its old id: by that id, else by being the same. The rest get new ones."""
        known = {mention.id: mention for mention in self.original.document.mentions}
        claimed = {mention.id for mention in self.document.mentions}
        free: dict[Mention, list[str | None]] = defaultdict(list)
        for mention in known.values():
            if mention.id not in claimed:
                free[mention].append(mention.id)
        mentions: dict[str, Mention] = {}
        ids = {}
        for mention in self.document.mentions:
            if (mention.id, mention) not in ids:
                own = mention.id if mention.id in known and mention.id not in mentions else None
                id_ = own or (free[mention].pop(0) if free[mention] else None) or self.fresh("T")
                mentions[id_], ids[mention.id, mention] = mention, id_
        return mentions, ids

    def arc_key(self, arc: Relation) -> tuple[str, str | None, str | None]:
        return arc.label, self.ids[arc.source.id, arc.source], self.ids[arc.target.id, arc.target]

    def text_bound(self, id_: str, mention: Mention) -> str:
        text = self.document.text
        spans = [Span(*match.span()) for fragment in mention.fragments for match in _ONE_LINE.finditer(text, *fragment)]
        offsets = ";".join(
            f"{start} {end}" for start, end in map(self.original.counting.to_file, spans or mention.fragments)
        )
        return f"{id_}\t{brat_name(mention.label)} {offsets}\t{' '.join(text[start:end] for start, end in spans)}"

    def revised(self, line: Line, arcs: set[tuple[str, str | None, str | None]]) -> str | None:
        """The line as it should now read, or None if what it showed has been deleted."""
        ending = "\r" if line.raw.endswith("\r") else ""
        if before := self.original.mentions.get(line.number):
            if not (after := self.mentions.get(before.id or "")):
                return None
            label = line.label if after.label == before.label else after.label
            return line.raw if after == before else self.text_bound(line.id, replace(after, label=label)) + ending
        if arc := self.original.relations.get(line.number):
            return line.raw if (arc.label, arc.source.id, arc.target.id) in arcs else None
        if before := self.original.codes.get(line.number):
            if not (after := self.mentions.get(before.id or "")) or not after.code:
                return None
            return line.raw if after.code == before.code else _note(line.id, line.references[0], after.code) + ending
        return line.raw

    def additions(self) -> Iterator[str]:
        known = {mention.id for mention in self.original.document.mentions}
        coded = {mention.id for mention in self.original.codes.values()}
        for id_, mention in self.mentions.items():
            if id_ not in known:
                yield self.text_bound(id_, mention)
            if mention.code and id_ not in coded:
                yield _note(self.fresh("#"), id_, mention.code)
        drawn = {(arc.label, arc.source.id, arc.target.id) for arc in self.original.relations.values()}
        for label, source, target in dict.fromkeys(map(self.arc_key, self.document.relations)):
            if (label, source, target) not in drawn:
                yield f"{self.fresh('R')}\t{brat_name(label)} Arg1:{source} Arg2:{target}"


def _note(id_: str, target: str, code: str) -> str:
    return f"{id_}\t{NOTE} {target}\t{' '.join(code.split())}"


def write_ann(document: Document, original: str | None = None) -> tuple[str, list[Problem]]:
    """The .ann text, and a problem for each original line left out because it lost what it refers to."""
    standoff = read_standoff(document.text, original or "", name=document.name)
    writer = _Writer(document, standoff)
    arcs = set(map(writer.arc_key, document.relations))
    kept = {line.number: raw for line in standoff.lines if (raw := writer.revised(line, arcs)) is not None}
    problems = list(_drop_dependants(standoff, kept))
    ending = "\r" if standoff.lines and standoff.lines[0].raw.endswith("\r") else ""
    added = [line + ending for line in writer.additions()]
    ann = "".join(f"{line}\n" for line in (*kept.values(), *added))
    if original and not original.endswith("\n") and not added:
        ann = ann.removesuffix("\n")
    return ann, problems


def _drop_dependants(standoff: Standoff, kept: dict[int, str]) -> Iterator[Problem]:
    users: dict[str, list[Line]] = defaultdict(list)
    for line in standoff.lines:
        for id_ in line.references:
            users[id_].append(line)
    gone = [line.id for line in standoff.lines if line.number not in kept]
    reported: set[tuple[int, str]] = set()
    while gone:
        id_ = gone.pop()
        for line in users[id_]:
            place = f"{standoff.document.name}.ann:{line.number}"
            if line.kind == "*" and line.number in kept and len(set(kept[line.number].split()[2:]) - {id_}) > 1:
                kept[line.number] = re.sub(rf" +{re.escape(id_)}(?!\S)", "", kept[line.number])
                yield Problem(place, f"{id_} was deleted, and is left out of this equivalence.")
            elif (line.number, line.id) not in reported:
                reported.add((line.number, line.id))
                if kept.pop(line.number, None) is not None:
                    gone.append(line.id)
                yield Problem(
                    place, f"{line.id or 'the equivalence'} is left out, because it refers to the deleted {id_}."
                )
