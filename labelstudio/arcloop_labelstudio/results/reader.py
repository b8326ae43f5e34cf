"""An annotation's regions and arcs as a Document. Label Studio stores any nonsense, so nothing is trusted."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from arcloop.document import Document, Mention, Relation, Span, tidy_fragments
from arcloop.formats.brat.writer import brat_name
from arcloop_labelstudio.config.reader import LabelConfig


@dataclass
class _Region:
    id: str
    span: Span
    labels: list[str]


@dataclass
class _Reader:
    text: str
    config: LabelConfig
    faults: list[str] = field(default_factory=list)
    regions: dict[str, _Region] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)

    def where(self, id_: str) -> str:
        return "{}-{}".format(*self.regions[id_].span)

    def add_region(self, item: dict[str, Any], id_: str) -> None:
        value = item["value"]
        start, end, labels = value.get("start"), value.get("end"), _strings(value.get("labels"))
        if not (type(start) is int and type(end) is int and 0 <= start < end <= len(self.text)):
            self.faults.append(f"a region does not lie inside the text's {len(self.text)} characters; it is left out.")
        elif not labels or not tidy_fragments(self.text, [Span(start, end)]):
            self.faults.append(
                f"the region at {start}-{end} {'is blank' if labels else 'has no label'}; it is left out."
            )
        elif id_ in self.regions and self.regions[id_].span == (start, end):
            self.regions[id_].labels += [label for label in labels if label not in self.regions[id_].labels]
        else:
            id_ = f"{id_}/{len(self.regions)}" if id_ in self.regions else id_
            self.regions[id_] = _Region(id_, Span(start, end), labels)
            quoted = value.get("text")
            if isinstance(quoted, str) and _bare(quoted) != _bare(self.text[start:end]):
                self.faults.append(
                    f"the region at {start}-{end} no longer covers the words it was drawn on. Was the text edited?"
                )

    def join(self, links: list[tuple[str, str]]) -> dict[str, list[_Region]]:
        """From each mention's main region to all of its regions. Part arcs may point either way."""
        neighbours: dict[str, list[str]] = defaultdict(list)
        for one, other in links:
            neighbours[one].append(other)
            neighbours[other].append(one)
        groups: dict[str, list[_Region]] = {}
        seen: set[str] = set()
        for first in self.regions:
            if first in seen:
                continue
            ids = [first]
            seen.add(first)
            for id_ in ids:
                fresh = [other for other in dict.fromkeys(neighbours[id_]) if other not in seen]
                seen.update(fresh)
                ids += fresh
            group = sorted((self.regions[id_] for id_ in ids), key=lambda region: region.span)
            heads = [region for region in group if region.labels != [self.config.fragment_label]]
            if not heads:
                self.faults.append(f"the fragment at {self.where(first)} is joined to no mention; it is left out.")
            elif any(head.labels != heads[0].labels for head in heads):
                self.faults.append(
                    f"regions with different labels are joined at {self.where(first)}; they are kept apart."
                )
                groups |= {head.id: [head] for head in heads}
            else:
                groups[heads[0].id] = group
        return groups

    def mentions(self, links: list[tuple[str, str]]) -> dict[str, list[Mention]]:
        """From every region to its mention, or to several if it has several labels."""
        found: dict[str, list[Mention]] = {}
        for head, group in self.join(links).items():
            fragments = tidy_fragments(self.text, [region.span for region in group])
            code = next((self.codes[region.id] for region in group if region.id in self.codes), None)
            labels = [label for label in self.regions[head].labels if label != self.config.fragment_label]
            mentions = [
                Mention(
                    label=self.config.mention_labels.get(label) or brat_name(label),
                    fragments=fragments,
                    code=code,
                    id=f"{head}+{index}" if index else head,
                )
                for index, label in enumerate(labels)
            ]
            found |= {region.id: mentions for region in group if mentions}
        return found


def _bare(text: str) -> str:
    return "".join(text.replace("\\n", "").split())


def _strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str) and item.strip()] if isinstance(value, list) else []


def read_result(result: object, text: str, config: LabelConfig, name: str = "") -> tuple[Document, list[str]]:
    """The document, and a sentence for each thing that could not be taken as it stood."""
    reader = _Reader(text, config)
    items = [item for item in result if isinstance(item, dict)] if isinstance(result, list) else []
    for number, item in enumerate(items):
        id_ = str(item.get("id", f"/{number}"))
        if not isinstance(item.get("value"), dict) or item.get("to_name", config.text_tag) != config.text_tag:
            continue
        if item.get("type") == "labels":
            reader.add_region(item, id_)
        elif config.code_tag and item.get("from_name") == config.code_tag:
            written = item["value"].get("text")
            if codes := _strings([written] if isinstance(written, str) else written):
                reader.codes[id_] = codes[-1].strip()
    links, arcs = [], []
    for item in (item for item in items if item.get("type") == "relation"):
        source, target, labels = str(item.get("from_id")), str(item.get("to_id")), _strings(item.get("labels"))
        if source not in reader.regions or target not in reader.regions:
            reader.faults.append("an arc has lost one of its regions; it is left out.")
            continue
        if not labels:
            reader.faults.append(
                f"the arc from {reader.where(source)} to {reader.where(target)} has no label; it is left out."
            )
        direction = item.get("direction")
        ways = [(source, target)] * (direction != "left") + [(target, source)] * (direction in ("left", "bi"))
        links += [(source, target)] * (config.part_arc in labels)
        arcs += [(label, *way) for label in labels if label != config.part_arc for way in ways]
    mentions = reader.mentions(links)
    relations = {}
    for label, source, target in arcs:
        if source in mentions and target in mentions and mentions[source] is not mentions[target]:
            full = config.relation_labels.get(label) or brat_name(label)
            arc = Relation(label=full, source=mentions[source][0], target=mentions[target][0])
            relations[full, arc.source.id, arc.target.id] = arc
        else:
            reader.faults.append(
                f"the arc from {reader.where(source)} to {reader.where(target)} "
                "does not join two mentions; it is left out."
            )
    distinct = {mention.id: mention for group in mentions.values() for mention in group}
    return Document(name=name, text=text).annotated(distinct.values(), relations.values()), reader.faults
