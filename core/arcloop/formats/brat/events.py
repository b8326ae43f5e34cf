"""BRAT's events as arcs, so that they can be scored and compared as arcs are."""

from dataclasses import replace

from arcloop.document import Document, Relation
from arcloop.formats.brat.lines import parse_lines
from arcloop.formats.brat.reader import read_standoff
from arcloop.formats.brat.remainder import ann_of, n_unshown_lines


def with_event_arcs(document: Document) -> Document:
    """The document with more arcs: one from each event's trigger to each argument, labelled like Transport:Cargo.

    An event that is an argument, or an arc's end, stands for its trigger. An attribute of one is a loop on its trigger.
    """
    if not n_unshown_lines(document):
        return document
    standoff = read_standoff(document.text, ann_of(document))
    ends = {line.id: standoff.mentions[line.number] for line in standoff.lines if line.number in standoff.mentions}
    events = {line.id: line for line in standoff.lines if line.kind == "E" and line.references[0] in ends}
    ends |= {id_: ends[line.references[0]] for id_, line in events.items()}
    named = [
        (f"{line.label}:{role.rstrip('0123456789')}", line.id, argument)
        for line in events.values()
        for role, argument in zip(line.roles[1:], line.references[1:], strict=True)
    ]
    for line in (line for line in standoff.lines if events.keys() & line.references):
        if line.kind == "R":
            named.append((line.label, line.references[0], line.references[1]))
        elif line.kind in ("A", "M"):
            event = events[line.references[0]]
            named.append((f"{event.label}:{line.label} {line.value}".strip(), event.id, event.id))
    arcs = {Relation(label=label, source=ends[a], target=ends[b]) for label, a, b in named if a in ends and b in ends}
    return document.annotated(document.mentions, [*document.relations, *arcs.difference(document.relations)])


def only_event_arcs(document: Document) -> Document:
    """The same, less the arcs that the document had."""
    own = set(document.relations)
    return replace(document, relations=tuple(arc for arc in with_event_arcs(document).relations if arc not in own))


def n_unscored_lines(document: Document) -> int:
    """How many normalisations and equivalences it has, which no score takes in."""
    if not n_unshown_lines(document):
        return 0
    return sum(line.kind in ("N", "*") for line in parse_lines(ann_of(document)))
