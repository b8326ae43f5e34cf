"""An annotation's regions and arcs as a Document. Label Studio stores any nonsense, so nothing is trusted."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from arcloop.attributes import with_single_values
from arcloop.codes.codebook import Codebook
from arcloop.document import CODE, Document, Mention, Relation, tidy_fragments
from arcloop.formats.brat.writer import brat_name
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.config.vocabulary import former_arcs
from arcloop_labelstudio.results.faults import is_unfit, unfit
from arcloop_labelstudio.results.regions import Item, Region, RegionReader, strings

_ANY_CODES = Codebook({}, is_icdo=False, is_closed=False)  # takes a name off a code, and no more


class _Arc(NamedTuple):
    label: str  # as results hold it
    source: Region
    target: Region


def _ways(source: Region, target: Region, direction: object) -> list[tuple[Region, Region]]:
    """The editor turns an arrow round without swapping its ends."""
    if direction == "left":
        return [(target, source)]
    if direction == "bi":
        return [(source, target), (target, source)]
    return [(source, target)]


class _Reader:
    def __init__(self, regions: RegionReader) -> None:
        self.text, self.config = regions.text, regions.config
        self.regions, self.faults = regions.regions, regions.faults

    def arcs(self, items: list[Item]) -> Iterator[_Arc]:
        for item in items:
            source, target = self.regions.get(str(item.get("from_id"))), self.regions.get(str(item.get("to_id")))
            if not source or not target:
                self.faults.append("an arc has lost one of its regions; it is left out.")
            elif not (labels := strings(item.get("labels"))):
                self.faults.append(f"the arc from {source.where} to {target.where} has no label; it is left out.")
            else:
                for label, ends in product(labels, _ways(source, target, item.get("direction"))):
                    yield _Arc(label, *ends)

    def groups(self, part_arcs: list[_Arc]) -> Iterator[list[Region]]:
        """The regions that part arcs join, whichever way those point, from left to right."""
        neighbours: dict[str, list[str]] = defaultdict(list)
        for _, one, other in part_arcs:
            neighbours[one.id].append(other.id)
            neighbours[other.id].append(one.id)
        seen: set[str] = set()
        for first in self.regions:
            group, waiting = [], [first]
            while waiting:
                if (id_ := waiting.pop()) not in seen:
                    seen.add(id_)
                    group.append(self.regions[id_])
                    waiting += neighbours[id_]
            if group:
                yield sorted(group, key=lambda region: region.span)

    def mentions(self, part_arcs: list[_Arc]) -> dict[str, list[Mention]]:
        """From every region's id to its mention, or to several if it has several labels."""
        found: dict[str, list[Mention]] = {}
        for group in self.groups(part_arcs):
            heads = [region for region in group if region.labels != [self.config.fragment_label]]
            if not heads:
                self.faults.append(f"the fragment at {group[0].where} is joined to no mention; it is left out.")
            elif any(set(head.labels) != set(heads[0].labels) for head in heads):
                self.faults.append(
                    f"regions with different labels are joined at {group[0].where}; they are kept apart."
                )
                found |= {head.id: self.mentions_of(head, [head]) for head in heads}
            else:
                found |= dict.fromkeys((region.id for region in group), self.mentions_of(heads[0], group))
        return found

    def mentions_of(self, head: Region, group: list[Region]) -> list[Mention]:
        fragments = tidy_fragments(self.text, [region.span for region in group])
        values = [pair for region in group for pair in region.values]
        if code := self.code_of(head, group):
            values.append((CODE, code))
        mentions = []
        for index, label in enumerate(label for label in head.labels if label != self.config.fragment_label):
            full = self.config.mention_labels.get(label) or brat_name(label)
            mention = Mention(label=full, fragments=fragments, id=f"{head.id}+{index}" if index else head.id)
            mentions.append(with_single_values(mention, values))
        return mentions

    def code_of(self, head: Region, group: list[Region]) -> str | None:
        """Only a person picks a code, while the box may still hold the suggested one. So a picked code comes first."""
        codebook = self.config.codebook or _ANY_CODES
        picked = [code for region in group for code in reversed(region.picked_codes)]
        typed = [code for region in group for code in reversed(region.typed_codes)]
        codes = list(dict.fromkeys(map(codebook.bare, picked or typed)))
        if len(codes) > 1:
            self.faults.append(f"the mention at {head.where} has {len(codes)} codes; only one is kept.")
        if picked and any(codebook.was_typed(text) and codebook.bare(text) != codes[0] for text in typed):
            self.faults.append(
                f"the mention at {head.where} has one code typed and another picked; the picked one is kept."
            )
        if codes and self.config.codebook and (fault := codebook.fault(codes[0])):
            self.faults.append(f"the code of the mention at {head.where} {fault}.")
        return codes[0] if codes else None

    def relations(self, arcs: list[_Arc], mentions: dict[str, list[Mention]]) -> list[Relation]:
        """An arc on a region with several labels belongs to each of its mentions."""
        full_names = former_arcs(set(self.config.relation_labels.values())) | self.config.relation_labels
        found = {}
        for label, source, target in arcs:
            sources, targets = mentions.get(source.id), mentions.get(target.id)
            if not sources or not targets or sources is targets:
                self.faults.append(
                    f"the arc from {source.where} to {target.where} does not join two mentions; it is left out."
                )
                continue
            full = full_names.get(label) or brat_name(label)
            for one, other in product(sources, targets):
                found[full, one.id, other.id] = Relation(label=full, source=one, target=other)
        return list(found.values())


def _sorted_out(result: object) -> tuple[list[Item], list[Item], int]:
    """The arcs, the other items, each with an id, and how many are neither."""
    arcs, others, n_unreadable = [], [], 0
    for number, item in enumerate(result if isinstance(result, list) else [result]):
        if isinstance(item, dict) and item.get("type") == "relation":
            arcs.append(item)
        elif isinstance(item, dict) and isinstance(item.get("type"), str) and isinstance(item.get("value"), dict):
            others.append({**item, "id": f"/{number}" if item.get("id") is None else str(item["id"])})
        else:
            n_unreadable += 1
    return arcs, others, n_unreadable


def read_result(result: object, text: str, config: LabelConfig, name: str = "") -> tuple[Document, list[str]]:
    """The document, and a fault for each thing that could not be taken as it stood. See `faults.is_unfit`."""
    arc_items, region_items, n_unreadable = _sorted_out(result)
    regions = RegionReader(text, config)
    regions.read(region_items)
    reader = _Reader(regions)
    arcs = list(reader.arcs(arc_items))
    mentions = reader.mentions([arc for arc in arcs if arc.label == config.part_arc])
    relations = reader.relations([arc for arc in arcs if arc.label != config.part_arc], mentions)
    distinct = {mention.id: mention for group in mentions.values() for mention in group}
    faults = reader.faults
    if n_unreadable:
        faults.append(unfit(f"{n_unreadable} item(s) of the result have no type or no value; they are left out."))
    # Where the config has mention labels, a choice about the whole document may well stand beside no mention.
    expected_any = not config.mention_labels or any(item["type"] == "labels" for item in region_items)
    if faults and not distinct and expected_any and not is_unfit(faults):
        faults.append(unfit("nothing of what was annotated could be kept."))
    return Document(name=name, text=text).annotated(distinct.values(), relations), faults
