"""Write a Document as BRAT, keeping every line of the file that it came from where that still holds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from arcloop.attributes import single_values
from arcloop.document import CODE, FLAG, Document, Mention, Relation, Span
from arcloop.formats.brat.lines import Line
from arcloop.formats.brat.notes import CODE_NOTE, NOTE, is_word_with_digit, reads_as_code
from arcloop.formats.brat.reader import Standoff, Value, read_standoff
from arcloop.formats.offsets import Counting
from arcloop.problems.brat import Brat
from arcloop.problems.problem import Place, Problem
from arcloop.text.labels import brat_name

_ONE_LINE = re.compile(r"\S(?:[^\r\n\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
Shown = Callable[[str, str], bool]  # of an attribute's name and one of its values


def text_bound(id_: str, mention: Mention, text: str, counting: Counting) -> str:
    """The mention's T line, with a fragment for each of its lines."""
    spans = [Span(*match.span()) for fragment in mention.fragments for match in _ONE_LINE.finditer(text, *fragment)]
    offsets = ";".join(f"{start} {end}" for start, end in map(counting.to_file, spans or mention.fragments))
    return f"{id_}\t{brat_name(mention.label)} {offsets}\t{' '.join(text[start:end] for start, end in spans)}"


class _Writer:
    def __init__(self, document: Document, original: Standoff, shown: Shown) -> None:
        self.document, self.original, self.shown = document, original, shown
        # Dangling references count as taken too, or a new line would adopt them.
        self.taken = {id_ for line in original.lines for id_ in (*line.raw.split()[:1], line.id, *line.references)}
        self.last: dict[str, int] = defaultdict(int)
        for id_ in self.taken:
            if id_[1:].isascii() and id_[1:].isdigit() and len(id_) < 12:
                self.last[id_[0]] = max(self.last[id_[0]], int(id_[1:]))
        self.mentions, self.ids = self._identify()
        self.values = {
            id_: [Value(id_, *_as_written(*pair)) for pair in single_values(mention)]
            for id_, mention in self.mentions.items()
        }
        written = set(original.values.values())
        self.unwritten = {id_: [v for v in values if v not in written] for id_, values in self.values.items()}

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
        return _less_notes_as_codes(mentions, self.original), ids

    def arc_key(self, arc: Relation) -> tuple[str, str | None, str | None]:
        return arc.label, self.ids[arc.source.id, arc.source], self.ids[arc.target.id, arc.target]

    def text_bound(self, id_: str, mention: Mention) -> str:
        return text_bound(id_, mention, self.document.text, self.original.counting)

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
        if value := self.original.values.get(line.number):
            return self.revised_value(line, value, ending)
        return line.raw

    def revised_value(self, line: Line, before: Value, ending: str) -> str | None:
        """A line whose value was changed keeps its id and place. One that nobody could see stays as it is."""
        if before in self.values.get(before.mention_id, ()) or not self.shown(before.name, before.value):
            return line.raw
        unwritten = self.unwritten.get(before.mention_id, [])
        if after := next((value for value in unwritten if value.name == before.name), None):
            unwritten.remove(after)
            return _value_line(line.id, after) + ending
        return None

    def additions(self) -> Iterator[str]:
        known = {mention.id for mention in self.original.document.mentions}
        for id_, mention in self.mentions.items():
            if id_ not in known:
                yield self.text_bound(id_, mention)
            for value in self.unwritten[id_]:
                yield _value_line(self.fresh("#" if value.name == CODE else "A"), value)
        drawn = {(arc.label, arc.source.id, arc.target.id) for arc in self.original.relations.values()}
        for label, source, target in dict.fromkeys(map(self.arc_key, self.document.relations)):
            if (label, source, target) not in drawn:
                yield f"{self.fresh('R')}\t{brat_name(label)} Arg1:{source} Arg2:{target}"


def _less_notes_as_codes(mentions: dict[str, Mention], original: Standoff) -> dict[str, Mention]:
    """A stored task may show a note's date or page in its code box. Left there, it stays a note."""
    codes = {mention.id: mention.code for mention in original.document.mentions}
    for line in original.lines:
        if line.label == NOTE and is_word_with_digit(note := line.value.strip()) and not reads_as_code(note):
            for id_ in line.references:
                if id_ in mentions and mentions[id_].code == note:
                    mentions[id_] = replace(mentions[id_], code=codes.get(id_))
    return mentions


def _as_written(name: str, value: str) -> tuple[str, str]:
    """A code stands in a note, where it may hold spaces."""
    return (name, " ".join(value.split())) if name == CODE else (brat_name(name), brat_name(value))


def _value_line(id_: str, value: Value) -> str:
    if value.name == CODE:
        return f"{id_}\t{NOTE if reads_as_code(value.value) else CODE_NOTE} {value.mention_id}\t{value.value}"
    return f"{id_}\t{value.name} {value.mention_id}" + ("" if value.value == FLAG else f" {value.value}")


def everything(name: str, value: str) -> bool:
    """A `Shown` for documents that hold all of their attributes."""
    return True


def write_ann(
    document: Document, original: str | None = None, *, shown: Shown = everything
) -> tuple[str, list[Problem]]:
    """The .ann text, and a problem for each original line left out because it lost what it refers to.

    `shown` says which attribute values the document's maker could see. Only those count as deleted when the
    original has them and the document lacks them.
    """
    standoff = read_standoff(document.text, original or "", name=document.name)
    writer = _Writer(document, standoff, shown)
    arcs = set(map(writer.arc_key, document.relations))
    kept = {line.number: raw for line in standoff.lines if (raw := writer.revised(line, arcs)) is not None}
    problems = drop_dependants(standoff, kept)
    ending = "\r" if standoff.lines and standoff.lines[0].raw.endswith("\r") else ""
    added = [line + ending for line in writer.additions()]
    ann = "".join(f"{line}\n" for line in (*kept.values(), *added))
    if original and not original.endswith("\n") and not added:
        ann = ann.removesuffix("\n")
    return ann, problems


def drop_dependants(standoff: Standoff, kept: dict[int, str]) -> list[Problem]:
    """Take out of `kept`, the lines by their numbers, each that refers to one which is not there, and report it."""
    users: dict[str, list[Line]] = defaultdict(list)
    for line in standoff.lines:
        for id_ in line.references:
            users[id_].append(line)
    gone = [line.id for line in standoff.lines if line.number not in kept]
    reported: set[tuple[int, str]] = set()
    problems = []
    while gone:
        id_ = gone.pop()
        for line in users[id_]:
            place = Place(f"{standoff.document.name}.ann", line.number)
            if line.kind == "*" and line.number in kept and len(set(kept[line.number].split()[2:]) - {id_}) > 1:
                kept[line.number] = re.sub(rf" +{re.escape(id_)}(?!\S)", "", kept[line.number])
                problems.append(Brat.LEFT_EQUIVALENCE.at(place, id=id_))
            elif (line.number, line.id) not in reported:
                reported.add((line.number, line.id))
                if kept.pop(line.number, None) is not None:
                    gone.append(line.id)
                problems.append(Brat.LOST_REFERENT.at(place, id=line.id or "the equivalence", deleted=id_))
    return problems
