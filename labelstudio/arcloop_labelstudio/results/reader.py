"""An annotation's regions and arcs as a Document. Label Studio stores any nonsense, so nothing is trusted."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from arcloop.attributes import with_single_values
from arcloop.codes.codebook import Codebook
from arcloop.document import CODE, Document, Mention, Relation, tidy_fragments
from arcloop.problems.annotations import Fault
from arcloop.problems.problem import Problem
from arcloop.text.labels import brat_name
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.config.texts import LATER_PIECE
from arcloop_labelstudio.config.vocabulary import former_arcs, plain_id
from arcloop_labelstudio.results.faults import is_unfit
from arcloop_labelstudio.results.former import with_present_names
from arcloop_labelstudio.results.regions import Item, Region, RegionReader, strings
from arcloop_labelstudio.results.slips import Suggested, mend

_ANY_CODES = Codebook()  # takes a name off a code, and no more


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
    def __init__(self, regions: RegionReader, suggested: Suggested) -> None:
        self.text, self.config, self.suggested = regions.text, regions.config, suggested
        self.regions, self.faults = regions.regions, regions.faults

    def arcs(self, items: list[Item]) -> Iterator[_Arc]:
        n_arcs = Counter(str(item.get(end)) for item in items for end in ("from_id", "to_id"))
        for item in items:
            source, target = self.regions.get(str(item.get("from_id"))), self.regions.get(str(item.get("to_id")))
            if not source or not target:
                self.faults.append(Fault.LOOSE_ARC.at())
            elif not (labels := strings(item.get("labels")) or self.only_name(source, target, n_arcs)):
                self.faults.append(Fault.UNNAMED_ARC.at(source=source.span, target=target.span))
            else:
                for label, ends in product(labels, _ways(source, target, item.get("direction"))):
                    yield _Arc(label, *ends)

    def only_name(self, source: Region, target: Region, n_arcs: Counter[str]) -> list[str]:
        """The name of an unnamed arc that can mean only one thing: a fragment's only arc, or the config's only arc."""
        config = self.config
        pieces = [end for end in (source, target) if end.labels == [LATER_PIECE]]
        if config.part_arc and any(n_arcs[piece.id] == 1 for piece in pieces):
            return [config.part_arc]
        if pieces or config.is_guessed or len(set(config.relation_labels.values())) != 1:
            return []
        return list(config.relation_labels)[:1]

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
            heads = [region for region in group if region.labels != [LATER_PIECE]]
            if not heads:
                self.faults.append(Fault.ORPHAN_FRAGMENT.at(at=group[0].span))
            elif any(set(head.labels) != set(heads[0].labels) for head in heads):
                self.faults.append(Fault.MIXED_FRAGMENTS.at(at=group[0].span))
                found |= {head.id: self.mentions_of(head, [head]) for head in heads}
            else:
                found |= dict.fromkeys((region.id for region in group), self.mentions_of(heads[0], group))
        return found

    def mentions_of(self, head: Region, group: list[Region]) -> list[Mention]:
        fragments = tidy_fragments(self.text, [region.span for region in group])
        values = [pair for region in group for pair in (*region.extra, *region.values)]
        if code := self.code_of(head, group):
            values.append((CODE, code))
        mentions = []
        for index, label in enumerate(label for label in head.labels if label != LATER_PIECE):
            mention = Mention(label=label, fragments=fragments, id=f"{head.id}+{index}" if index else head.id)
            mentions.append(with_single_values(mention, values))
        return mentions

    def code_of(self, head: Region, group: list[Region]) -> str | None:
        """The code in the box, which is what Regions shows. A picked code replaces only one that Arcloop put there."""
        codebook = self.config.codebook or _ANY_CODES
        picked = [codebook.bare(code) for region in group for code in reversed(region.picked_codes)]
        boxed = [
            codebook.bare(text)
            for region in group
            for text in reversed(region.typed_codes)
            if not (picked and self.was_filled_in(region, text))
        ]
        codes = list(dict.fromkeys(boxed or picked))
        if len(codes) > 1:
            self.faults.append(Fault.SEVERAL_CODES.at(at=head.span, count=len(codes)))
        if boxed and set(picked) - set(boxed):
            self.faults.append(Fault.TYPED_AND_PICKED.at(at=head.span))
        if codes and self.config.codebook and (cause := codebook.fault(codes[0])):
            self.faults.append(Fault.BAD_CODE.at(at=head.span, cause=cause))
        return codes[0] if codes else None

    def was_filled_in(self, region: Region, text: str) -> bool:
        """Whether a code box is as it was suggested, or has the code's own name after it, which nobody types."""
        if (before := self.suggested().get(region.id)) and text in before.typed_codes:
            return True
        code = (self.config.codebook or _ANY_CODES).bare(text)
        if not (codebook := self.config.codebook):
            return text.strip() != code
        return text.strip() != code and text in (codebook.shown(code), codebook.shown(code, is_guess=True))

    def relations(self, arcs: list[_Arc], mentions: dict[str, list[Mention]]) -> list[Relation]:
        """An arc on a region with several labels belongs to each of its mentions."""
        full_names = former_arcs(set(self.config.relation_labels.values())) | self.config.relation_labels
        found = {}
        for label, source, target in arcs:
            sources, targets = mentions.get(source.id), mentions.get(target.id)
            if not sources or not targets or sources is targets:
                self.faults.append(Fault.ARC_JOINS_NOTHING.at(source=source.span, target=target.span))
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
            arcs.append(item | {end: plain_id(str(item.get(end))) for end in ("from_id", "to_id")})
        elif isinstance(item, dict) and isinstance(item.get("type"), str) and isinstance(item.get("value"), dict):
            others.append({**item, "id": f"/{number}" if item.get("id") is None else plain_id(str(item["id"]))})
        else:
            n_unreadable += 1
    return arcs, others, n_unreadable


def _read_regions(items: list[Item], text: str, config: LabelConfig) -> RegionReader:
    regions = RegionReader(text, config)
    regions.read(items)
    return regions


def read_result(
    result: object, text: str, config: LabelConfig, name: str = "", suggested: Callable[[], object] = list
) -> tuple[Document, list[Problem]]:
    """The document, and a fault for each thing that could not be taken as it stood. `faults.py` weighs them.

    `suggested` gives the result that the annotator began from, which tells what they changed.
    """
    arc_items, region_items, n_unreadable = _sorted_out(with_present_names(result, config))
    regions = _read_regions(region_items, text, config)
    earlier = cache(
        lambda: _read_regions(_sorted_out(with_present_names(suggested(), config))[1], text, config).regions
    )
    regions.faults += mend(text, regions.regions, earlier)
    reader = _Reader(regions, earlier)
    arcs = list(reader.arcs(arc_items))
    mentions = reader.mentions([arc for arc in arcs if arc.label == config.part_arc])
    relations = reader.relations([arc for arc in arcs if arc.label != config.part_arc], mentions)
    distinct = {mention.id: mention for group in mentions.values() for mention in group}
    faults = reader.faults
    if n_unreadable:
        faults.append(Fault.UNREADABLE_ITEMS.at(count=n_unreadable))
    # Where the config has mention labels, a choice about the whole document may well stand beside no mention.
    expected_any = not config.mention_labels or any(item["type"] == "labels" for item in region_items)
    if faults and not distinct and expected_any and not is_unfit(faults):
        faults.append(Fault.NOTHING_KEPT.at())
    return Document(name=name, text=text).annotated(distinct.values(), relations), faults
