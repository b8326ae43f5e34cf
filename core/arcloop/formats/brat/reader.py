"""Read BRAT standoff into a Document, remembering which line each annotation came from."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from arcloop.attributes import SEPARATOR, with_single_values
from arcloop.document import CODE, FLAG, Document, Mention, Relation, tidy_fragments
from arcloop.formats import chemu
from arcloop.formats.brat.lines import Line, parse_lines
from arcloop.formats.brat.notes import CODE_NOTE, NOTE, reads_as_code
from arcloop.formats.offsets import Counting, detect_counting, quotes_text
from arcloop.problems.brat import Brat
from arcloop.problems.problem import Problem


class Value(NamedTuple):
    """What one line says of a mention: an attribute's value, or its code."""

    mention_id: str
    name: str
    value: str


@dataclass(kw_only=True)
class Standoff:
    """A parsed .ann file. The three maps go from line number to what the Document shows of it."""

    document: Document
    lines: list[Line]
    counting: Counting
    mentions: dict[int, Mention] = field(default_factory=dict)
    relations: dict[int, Relation] = field(default_factory=dict)
    values: dict[int, Value] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def read_standoff(text: str, ann: str, *, name: str = "", place: str = "") -> Standoff:
    """Never fails: a line that makes no sense becomes a problem and stays in `lines`."""
    lines = parse_lines(ann)
    counting = detect_counting(text, [line for line in lines if line.kind == "T"])
    standoff = Standoff(document=Document(name=name, text=text), lines=lines, counting=counting)
    first: dict[str, Line] = {}
    for line in lines:
        first.setdefault(line.id, line)
    for line in lines:
        faults = _faults(line, first, standoff)
        standoff.problems += [fault.within(place or f"{name}.ann", line.number) for fault in faults]
    shared_task = chemu.is_shared_task_spelling(*({line.label for line in lines if line.kind == kind} for kind in "TR"))
    by_id = _read_mentions(standoff, first, shared_task=shared_task)
    by_id = _with_values(standoff, by_id)
    standoff.mentions = {first[id_].number: mention for id_, mention in by_id.items()}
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
    """From the id of each usable T line to its mention. The shared task's twin lines share one."""
    text = standoff.document.text
    by_id: dict[str, Mention] = {}
    distinct: dict[Mention, Mention] = {}
    for line in first.values():
        spans = [standoff.counting.to_text(fragment) for fragment in line.fragments]
        if not all(start <= end <= len(text) for start, end in spans):
            continue
        if not (fragments := tidy_fragments(text, spans)):
            continue
        mention = Mention(label=line.label, fragments=fragments, id=line.id)
        if shared_task:
            mention = replace(mention, label=chemu.mention_label(line.label))
            mention = distinct.setdefault(mention, mention)
        by_id[line.id] = mention
    return by_id


def _value_of(line: Line) -> tuple[str, str] | None:
    """The name and value that the line gives. A note that is prose gives none, nor does an A line called `code`."""
    value = "_".join(line.value.split())
    if line.kind in ("A", "M") and line.label != CODE and SEPARATOR not in value:
        return line.label, value or FLAG
    note = " ".join(line.value.split())
    if line.kind == "#" and note and (line.label == CODE_NOTE or (line.label == NOTE and reads_as_code(note))):
        return CODE, note
    return None


def _with_values(standoff: Standoff, by_id: dict[str, Mention]) -> dict[str, Mention]:
    """Give the mentions their attributes and codes, and note the lines that these came from."""
    pairs: dict[str, list[tuple[str, str]]] = defaultdict(list)
    coded: set[str] = set()
    for line in sorted(standoff.lines, key=lambda line: line.label != CODE_NOTE):
        if not (pair := _value_of(line)) or line.references[0] not in by_id:
            continue
        owner = by_id[line.references[0]].id or ""
        if pair[0] == CODE:
            if owner in coded:
                continue  # a later code stays an ordinary note
            coded.add(owner)
        pairs[owner].append(pair)
        standoff.values[line.number] = Value(owner, *pair)
    return {id_: with_single_values(mention, pairs[mention.id or ""]) for id_, mention in by_id.items()}


def _faults(line: Line, first: dict[str, Line], standoff: Standoff) -> list[Problem]:
    text = standoff.document.text
    if re.search(r"\r[TREAMN#*]\d*\t", line.raw):
        return [Brat.BARE_CR.at()]
    if not line.kind:
        return [Brat.STRAY_LINE.at()] if line.raw.strip("\ufeff \t\r") else []
    faults = [Brat.UNDEFINED_ID.at(id=id_) for id_ in line.references if id_ not in first]
    if line.id and first[line.id] is not line:
        faults.append(Brat.REPEATED_ID.at(id=line.id, first=first[line.id].number))
    if line.kind == "T":
        end = max(standoff.counting.to_text(fragment).end for fragment in line.fragments)
        if end > len(text):
            faults.append(Brat.PAST_THE_END.at(id=line.id, end=end, length=len(text)))
        elif any(start >= end for start, end in line.fragments):
            faults.append(Brat.EMPTY_SPAN.at(id=line.id))
        elif not quotes_text(line, text, standoff.counting):
            faults.append(Brat.OTHER_WORDS.at(id=line.id))
    return faults
