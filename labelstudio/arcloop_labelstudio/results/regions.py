"""A result's items, gathered into regions. Each item is kept, or named in a fault."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from arcloop.document import Span, tidy_fragments
from arcloop.problems.annotations import Fault
from arcloop.problems.problem import Problem
from arcloop.text.labels import brat_name
from arcloop_labelstudio.config.reader import LabelConfig, attribute_name
from arcloop_labelstudio.config.texts import GROUP, Option, TextTags, attribute_value, spans_of_texts
from arcloop_labelstudio.results.doubt import is_reason
from arcloop_labelstudio.results.placing import Drawn, place

Item = dict[str, Any]


@dataclass
class Region:
    """One stretch of text, with all that was ticked and typed on it."""

    id: str
    span: Span
    tags: TextTags  # of the text that it is on
    was_suggested: bool = False  # by the editor's own account
    labels: list[str] = field(default_factory=list)  # under their full names, as the values are
    extra: list[tuple[str, str]] = field(default_factory=list)  # the attributes that were ticked as extra labels
    values: list[tuple[str, str]] = field(default_factory=list)  # the other attributes
    typed_codes: list[str] = field(default_factory=list)
    picked_codes: list[str] = field(default_factory=list)


def strings(value: object) -> list[str]:
    """The strings of a list that are not blank. A string alone counts as a list of one."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item.strip()]


def regions_of(result: object) -> list[Item]:
    """The marked spans among a result's items."""
    items = result if isinstance(result, list) else []
    return [i for i in items if isinstance(i, dict) and i.get("type") == "labels" and isinstance(i.get("value"), dict)]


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
    value = item["value"]
    start, end, quote = _offset(value.get("start")), _offset(value.get("end")), value.get("text")
    return None if start is None or end is None else Drawn(Span(start, end), quote if isinstance(quote, str) else "")


class RegionReader:
    """Reads every item but the arcs. Afterwards `regions` goes from an id to its region, which may lack a label."""

    def __init__(self, text: str, config: LabelConfig) -> None:
        self.text, self.config = text, config
        self.regions: dict[str, Region] = {}
        self.faults: list[Problem] = []
        self._left_out: Counter[tuple[Fault, str, str, str]] = Counter()  # by fault, tag, type and text

    def read(self, items: Sequence[Item]) -> None:
        """Each item must have an `id`, a `type` and a `value` that is an object."""
        texts = self.config.texts
        on_text: dict[str, list[Item]] = {tags.name: [] for tags in texts}
        for item in items:
            name = texts[0].name if item.get("to_name") is None else str(item["to_name"])
            if name in on_text:
                on_text[name].append(item)
            else:
                self._leave_out(item, Fault.OTHER_TEXT)
        for tags, within in zip(texts, spans_of_texts(self.text, len(texts)), strict=True):
            self._read_text(on_text[tags.name], tags, within)
        for (fault, tag, type_, text), count in self._left_out.items():
            self.faults.append(fault.at(count=count, tag=tag, type=type_, text=text))
        self._report_remarks([item for own in on_text.values() for item in own])

    def _read_text(self, items: list[Item], tags: TextTags, within: Span) -> None:
        labelled = {item["id"] for item in items if item["type"] == "labels"}

        def draws(item: Item) -> bool:
            if item["type"] == "taxonomy":  # with labeling="true", it takes the place of Labels
                return item["id"] not in labelled and "start" in item["value"] and not _is_picker(item, tags)
            return bool(item["type"] == "labels")

        regions = self._draw([item for item in items if draws(item)], tags, within)
        for item in items:
            if draws(item):
                continue
            if item["id"] in regions:
                self._attach(item, regions[item["id"]])
            elif item["type"].endswith("labels"):
                self._leave_out(item, Fault.NOT_SPANS)
            elif item["id"] not in labelled:  # else it goes with its region, which has a fault already
                self._leave_out(item, Fault.NO_REGION if "start" in item["value"] else Fault.WHOLE_DOCUMENT)

    def _leave_out(self, item: Item, fault: Fault) -> None:
        tag, type_, text = (str(item.get(key))[:40] for key in ("from_name", "type", "to_name"))
        self._left_out[fault, tag, type_, text] += 1

    def _draw(self, items: list[Item], tags: TextTags, within: Span) -> dict[str, Region]:
        """Returns the first region on this text of each id."""
        readable = []
        for item in items:
            if drawn := _drawn(item):
                readable.append((item, drawn))
            else:
                self.faults.append(Fault.BAD_OFFSETS.at())
        spans, faults = place(self.text[within.start : within.end], [drawn for _, drawn in readable], within.start)
        self.faults += faults
        first: dict[str, Region] = {}
        for (item, _), span in zip(readable, spans, strict=True):
            if span and not tidy_fragments(self.text, [span]):
                self.faults.append(Fault.BLANK.at(at=span))
            elif span:
                id_ = item["id"]
                if id_ in self.regions and self.regions[id_].span != span:
                    id_ = f"{id_}/{len(self.regions)}"  # the id was used twice; arcs go to its first region
                was_suggested = item.get("origin") in ("prediction", "prediction-changed")
                _label(self.regions.setdefault(id_, Region(id_, span, tags, was_suggested)), item)
                first.setdefault(item["id"], self.regions[id_])
        return first

    def _attach(self, item: Item, region: Region) -> None:
        tag = str(item.get("from_name"))
        if tag == region.tags.code_box:
            region.typed_codes += strings(item["value"].get("text"))
        elif item["type"] == "textarea" and not region.tags.code_box:
            self._leave_out(item, Fault.OTHER_BOX)
        elif item["type"] not in ("choices", "taxonomy") or not attribute_name(tag):
            self._leave_out(item, Fault.OTHER_CONTROL)
        elif _is_picker(item, region.tags):
            region.picked_codes += [path[-1] for path in paths(item)]
        else:
            for path in paths(item):
                unlisted = attribute_name(tag), attribute_value(path)
                region.values.append(region.tags.options.get(Option(tag, item["type"], path), unlisted))

    def _report_remarks(self, items: list[Item]) -> None:
        """What the Info and Regions panels let an annotator add."""
        with_note, with_parent = set(), set()
        for item in items:
            notes = strings(item["meta"].get("text")) if isinstance(item.get("meta"), dict) else []
            if not all(map(is_reason, notes)):
                with_note.add(item["id"])
            if item.get("parentID"):
                with_parent.add(item["id"])
        for fault, ids in ((Fault.NOTES, with_note), (Fault.GROUPED, with_parent)):
            self.faults += [fault.at(count=len(ids))] if ids else []


def _is_picker(item: Item, tags: TextTags) -> bool:
    return tags.code_picker is not None and item.get("from_name") == tags.code_picker


def _label(region: Region, item: Item) -> None:
    """A label that may be a mention's or an attribute's value counts as the value here. `slips.py` looks again."""
    tags = region.tags
    for path in paths(item):
        option = tags.option_named(str(item.get("from_name")), "_".join(path))
        if option in tags.options:
            region.extra.append(tags.options[option])
            continue
        if (label := tags.labels.get(option) or brat_name(option.path[0])) not in region.labels:
            region.labels.append(label)
        if option in tags.groups:
            region.values.append((GROUP, tags.groups[option]))
