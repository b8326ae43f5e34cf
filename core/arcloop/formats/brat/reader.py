"""Read BRAT standoff into a Document, remembering which line each annotation came from."""

import re
from dataclasses import dataclass, field, replace

from arcloop.document import Document, Mention, Relation, tidy_fragments
from arcloop.errors import Problem
from arcloop.formats import chemu
from arcloop.formats.brat.lines import Line, parse_lines
from arcloop.formats.brat.offsets import Counting, detect_counting, quotes_text

NOTE = "AnnotatorNotes"
_CODE = re.compile(r"(?=.*\d)[\w./:+-]{1,40}")  # one word with a digit; any other note is prose


@dataclass(kw_only=True)
class Standoff:
    """A parsed .ann file. The three maps go from line number to what the Document shows of it."""

    document: Document
    lines: list[Line]
    counting: Counting
    mentions: dict[int, Mention] = field(default_factory=dict)
    relations: dict[int, Relation] = field(default_factory=dict)
    codes: dict[int, Mention] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def read_standoff(text: str, ann: str, *, name: str = "", place: str = "") -> Standoff:
    """Never fails: a line that makes no sense becomes a problem and stays in `lines`."""
    lines = parse_lines(ann)
    standoff = Standoff(document=Document(name=name, text=text), lines=lines, counting=detect_counting(text, lines))
    first: dict[str, Line] = {}
    for line in lines:
        first.setdefault(line.id, line)
    for line in lines:
        for cause in _faults(line, first, standoff):
            standoff.problems.append(Problem(f"{place or name + '.ann'}:{line.number}", cause))
    shared_task = chemu.is_shared_task_spelling(*({line.label for line in lines if line.kind == kind} for kind in "TR"))
    by_id = _read_mentions(standoff, first, shared_task=shared_task)
    for line in lines:
        if line.kind == "R" and all(id_ in by_id for id_ in line.references):
            ends = line.references[::-1] if line.roles == ("Arg2", "Arg1") else line.references
            label = chemu.relation_label(line.label) if shared_task else line.label
            if by_id[ends[0]].id != by_id[ends[1]].id:
                standoff.relations[line.number] = Relation(label=label, source=by_id[ends[0]], target=by_id[ends[1]])
    standoff.document = standoff.document.annotated(
        {mention.id: mention for mention in by_id.values()}.values(),
        {(arc.label, arc.source.id, arc.target.id): arc for arc in standoff.relations.values()}.values(),
    )
    return standoff


def _read_mentions(standoff: Standoff, first: dict[str, Line], *, shared_task: bool) -> dict[str, Mention]:
    text = standoff.document.text
    notes: dict[str, Line] = {}
    for line in standoff.lines:
        if line.kind == "#" and line.label == NOTE and _CODE.fullmatch(line.value.strip()):
            notes.setdefault(line.references[0], line)
    by_id: dict[str, Mention] = {}
    distinct: dict[Mention, Mention] = {}
    for line in first.values():
        spans = [standoff.counting.to_text(fragment) for fragment in line.fragments]
        if not all(start <= end <= len(text) for start, end in spans):
            continue
        if not (fragments := tidy_fragments(text, spans)):
            continue
        mention = Mention(label=line.label, fragments=fragments, id=line.id)
        if note := notes.get(line.id):
            mention = standoff.codes[note.number] = replace(mention, code=note.value.strip())
        if shared_task:
            mention = replace(mention, label=chemu.mention_label(line.label))
            mention = distinct.setdefault(mention, mention)
        by_id[line.id] = standoff.mentions[line.number] = mention
    return by_id


def _faults(line: Line, first: dict[str, Line], standoff: Standoff) -> list[str]:
    text = standoff.document.text
    if re.search(r"\r[TREAMN#*]\d*\t", line.raw):
        return ["lines end in a bare CR here, so they are read as one. Save the file with LF or CRLF line endings."]
    if not line.kind:
        return ["this is not a BRAT line; it is kept as it is."] if line.raw.strip("\ufeff \t\r") else []
    faults = [f"it refers to {id_}, which the file does not define." for id_ in line.references if id_ not in first]
    if line.id and first[line.id] is not line:
        faults.append(f"{line.id} is already defined on line {first[line.id].number}.")
    if line.kind == "T":
        end = max(standoff.counting.to_text(fragment).end for fragment in line.fragments)
        if end > len(text):
            faults.append(
                f"{line.id} ends at offset {end}, but the text has {len(text)} characters. "
                "If the text was changed after annotation, restore the original file."
            )
        elif any(start >= end for start, end in line.fragments):
            faults.append(f"{line.id} has a span that does not end after it starts.")
        elif not quotes_text(line, text, standoff.counting):
            faults.append(f"the offsets of {line.id} select other words than the line quotes.")
    return faults
