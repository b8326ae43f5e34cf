"""A result's items, gathered into regions. Each item is kept, or named in a fault."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from arcloop.document import Span, tidy_fragments
from arcloop_labelstudio.config.reader import LabelConfig, Option, attribute_name, attribute_value
from arcloop_labelstudio.results.doubt import is_reason
from arcloop_labelstudio.results.faults import unfit
from arcloop_labelstudio.results.placing import Drawn, place

Item = dict[str, Any]


@dataclass
class Region:
    """One stretch of text, with all that was ticked and typed on it."""

    id: str
    span: Span
    labels: list[str] = field(default_factory=list)  # as results hold them
    values: list[tuple[str, str]] = field(default_factory=list)  # attributes, under their full names
    typed_codes: list[str] = field(default_factory=list)
    picked_codes: list[str] = field(default_factory=list)

    @property
    def where(self) -> str:
        """Its offsets, for a fault."""
        return f"{self.span.start}-{self.span.end}"


def strings(value: object) -> list[str]:
    """The strings of a list that are not blank. A string alone counts as a list of one."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item.strip()]


def paths(item: Item) -> list[tuple[str, ...]]:
    """What a labels, choices or taxonomy item has ticked. Only nested choices have paths longer than one."""
    ticked = item["value"].get(item["type"])
    return [path for each in (ticked if isinstance(ticked, list) else [ticked]) if (path := tuple(strings(each)))]


def _offset(value: object) -> int | None:
    """Spreadsheets and data frames turn 12 into 12.0 or "12"."""
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 12:
        return int(value)
    is_whole = type(value) is int or (isinstance(value, float) and value.is_integer())
    return int(value) if is_whole and isinstance(value, int | float) and value >= 0 else None


def _drawn(item: Item) -> Drawn | None:
    start, end, quote = (
        _offset(item["value"].get("start")),
        _offset(item["value"].get("end")),
        item["value"].get("text"),
    )
    return None if start is None or end is None else Drawn(Span(start, end), quote if isinstance(quote, str) else "")


def _control(item: Item) -> str:
    """The item's tag and type, which come from the config and so are no part of the text."""
    return f"{str(item.get('from_name'))[:40]!r} ({str(item.get('type'))[:40]})"


class RegionReader:
    """Reads every item but the arcs. Afterwards `regions` goes from an id to its region."""

    def __init__(self, text: str, config: LabelConfig) -> None:
        self.text, self.config = text, config
        self.regions: dict[str, Region] = {}
        self.faults: list[str] = []
        self._left_out: Counter[tuple[str, str]] = Counter()  # by control and cause

    def read(self, items: Sequence[Item]) -> None:
        """Each item must have an `id`, a `type` and a `value` that is an object."""
        ours = [item for item in items if self._is_on_our_text(item)]
        labelled = {item["id"] for item in ours if item["type"] == "labels"}

        def draws(item: Item) -> bool:
            if item["type"] == "taxonomy":  # with labeling="true", it takes the place of Labels
                return item["id"] not in labelled and "start" in item["value"] and not self._is_picker(item)
            return bool(item["type"] == "labels")

        self._draw([item for item in ours if draws(item)])
        for item in ours:
            if draws(item):
                continue
            if item["id"] in self.regions:
                self._attach(item, self.regions[item["id"]])
            elif item["id"] not in labelled:  # else it goes with its region, which has a fault already
                self._leave_out(item)
        for (control, cause), count in self._left_out.items():
            sentence = f"{count} item(s) of {control} {cause}; they are left out."
            self.faults.append(unfit(sentence) if cause == _NOT_A_SPAN else sentence)
        self._report_remarks(ours)
        self._drop_unlabelled()

    def _is_on_our_text(self, item: Item) -> bool:
        is_ours = item.get("to_name") in (None, self.config.text_tag)
        if not is_ours:
            self._left_out[_control(item), f"belong to {str(item['to_name'])[:40]!r}, not to the text"] += 1
        return is_ours

    def _is_picker(self, item: Item) -> bool:
        return self.config.code_picker is not None and item.get("from_name") == self.config.code_picker

    def _leave_out(self, item: Item) -> None:
        if item["type"].endswith("labels"):
            cause = _NOT_A_SPAN
        else:
            cause = "belong to no labelled region" if "start" in item["value"] else "are about the whole document"
        self._left_out[_control(item), cause] += 1

    def _draw(self, items: list[Item]) -> None:
        readable = []
        for item in items:
            if drawn := _drawn(item):
                readable.append((item, drawn))
            else:
                self.faults.append(unfit("a region's offsets are not whole numbers from 0 up; it is left out."))
        spans, faults = place(self.text, [drawn for _, drawn in readable])
        self.faults += faults
        for (item, _), span in zip(readable, spans, strict=True):
            if span and not tidy_fragments(self.text, [span]):
                self.faults.append(f"the region at {span.start}-{span.end} is blank; it is left out.")
            elif span:
                id_ = item["id"]
                if id_ in self.regions and self.regions[id_].span != span:
                    id_ = f"{id_}/{len(self.regions)}"  # the id was used twice; arcs go to its first region
                self._label(self.regions.setdefault(id_, Region(id_, span)), item)

    def _label(self, region: Region, item: Item) -> None:
        for path in paths(item):
            label = "_".join(path)
            tag = self.config.label_tags.get(label, "")
            pair = self.config.options.get(Option(tag, "labels", path))
            if pair and label not in self.config.mention_labels:
                region.values.append(pair)
            elif label not in region.labels:
                region.labels.append(label)

    def _attach(self, item: Item, region: Region) -> None:
        tag = str(item.get("from_name"))
        if tag == self.config.code_tag:
            region.typed_codes += strings(item["value"].get("text"))
        elif item["type"] not in ("choices", "taxonomy") or not attribute_name(tag):
            self._left_out[_control(item), "are neither a code nor a choice"] += 1
        elif self._is_picker(item):
            region.picked_codes += [path[-1] for path in paths(item)]
        else:
            for path in paths(item):
                unlisted = attribute_name(tag), attribute_value(path)
                region.values.append(self.config.options.get(Option(tag, item["type"], path), unlisted))

    def _report_remarks(self, items: list[Item]) -> None:
        """What the Info and Regions panels let an annotator add."""
        with_note, with_parent = set(), set()
        for item in items:
            notes = strings(item["meta"].get("text")) if isinstance(item.get("meta"), dict) else []
            if not all(map(is_reason, notes)):
                with_note.add(item["id"])
            if item.get("parentID"):
                with_parent.add(item["id"])
        if with_note:
            self.faults.append(f"{len(with_note)} region(s) have a note (meta), which is left out.")
        if with_parent:
            self.faults.append(f"{len(with_parent)} region(s) are grouped under another (parentID), which is left out.")

    def _drop_unlabelled(self) -> None:
        """An attribute that was drawn as a region of its own goes to the mentions on exactly those words."""
        labelled: dict[tuple[Span, ...], list[Region]] = {}
        for region in self.regions.values():
            self._part_values(region)
            if region.labels:
                labelled.setdefault(tidy_fragments(self.text, [region.span]), []).append(region)
        for region in [region for region in self.regions.values() if not region.labels]:
            del self.regions[region.id]
            twins = labelled.get(tidy_fragments(self.text, [region.span]), []) if region.values else []
            for twin in twins:
                twin.values += region.values
            if not twins:
                self.faults.append(f"the region at {region.where} has no label for a mention; it is left out.")

    def _part_values(self, region: Region) -> None:
        """A label that may be either is a mention's when it stands alone, and an attribute's value beside another."""
        tags = self.config.label_tags
        pairs = {
            label: self.config.options.get(Option(tags.get(label, ""), "labels", (label,))) for label in region.labels
        }
        if not all(pairs.values()):
            region.labels = [label for label, pair in pairs.items() if not pair]
            region.values += [pair for pair in pairs.values() if pair]


_NOT_A_SPAN = "are not spans of a plain <Text>, and so cannot be read"
