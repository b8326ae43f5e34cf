"""A mention that was marked twice. On screen the two regions cover each other, so they are one mention."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace

from arcloop.attributes import single_values, with_single_values
from arcloop.document import Document, Mention
from arcloop.problems.annotations import Fault
from arcloop.problems.problem import Problem
from arcloop.scoring.metrics import comparable
from arcloop_labelstudio.config.texts import GROUP


def _merged(twins: list[Mention]) -> tuple[Mention, list[str]]:
    """The first, with each value of the last that has one; and the attributes whose values differ."""
    values: dict[str, str] = {}
    differing = set()
    for name, value in (pair for twin in twins for pair in twin.all_attributes.items() if pair[0] != GROUP):
        if comparable(name, values.get(name, value)) != comparable(name, value):
            differing.add(name)
        values[name] = value
    groups = [pair for twin in twins for pair in single_values(twin) if pair[0] == GROUP]
    return with_single_values(twins[0], [*single_values(twins[0].with_attributes(values)), *groups]), sorted(differing)


def merge_twins(document: Document, imported: Callable[[], Collection[str | None]]) -> tuple[Document, list[Problem]]:
    """One mention for each set of twins, with the arcs of all. Twins whose ids are `imported` stay as they came."""
    twins: dict[Mention, list[Mention]] = defaultdict(list)
    for mention in document.mentions:
        twins[mention].append(mention)
    if len(twins) == len(document.mentions):
        return document, []
    original, faults = imported(), []
    becomes = {mention.id: mention for mention in document.mentions}
    for own in twins.values():
        same = [*[twin for twin in own if twin.id in original][:1], *(twin for twin in own if twin.id not in original)]
        if len(same) > 1:
            merged, differing = _merged(same)
            becomes |= dict.fromkeys((twin.id for twin in same), merged)
            faults += [Fault.TWINS_DIFFER.at(at=merged, names=differing)] if differing else []
    arcs = {}
    for arc in document.relations:
        source, target = becomes[arc.source.id], becomes[arc.target.id]
        if source is target:
            faults.append(Fault.ARC_JOINS_NOTHING.at(source=source, target=target))
        else:
            arcs[arc.label, source.id, target.id] = replace(arc, source=source, target=target)
    return document.annotated({mention.id: mention for mention in becomes.values()}.values(), arcs.values()), faults
