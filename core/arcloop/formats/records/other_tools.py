"""The spans and arcs of doccano's and Prodigy's records, and of the many scripts that imitate them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from arcloop.document import Document, Mention, Relation, Span, tidy_fragments
from arcloop.formats.brat.lines import Line
from arcloop.formats.brat.offsets import detect_counting, quotes_text
from arcloop.formats.brat.writer import brat_name

SPAN_KEYS = ("label", "labels", "entities", "spans", "annotations", "ents")
# What the tools keep for themselves: it is neither the user's data nor an annotation.
_BOOKKEEPING = ("tokens", "_input_hash", "_task_hash", "_view_id", "_is_binary", "answer")
_OFFSET_KEYS = (("start", "end"), ("start_offset", "end_offset"), ("begin", "end"), ("start_char", "end_char"))
_MARKING_KEYS = frozenset({"start", "start_offset", "begin", "start_char", "offset", "answer_start", "from_id", "head"})


@dataclass
class Found:
    """`document` is None if the record is unlabelled, or if none of its annotations could be read."""

    document: Document | None = None
    used_keys: set[str] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)


def holds_annotations(value: Any) -> bool:
    """Whether a JSON value has something like a span, an arc or a sequence of tags in it, at any depth."""
    if isinstance(value, dict):
        is_marked = len(value) > 1 and any(type(value[key]) is int for key in _MARKING_KEYS.intersection(value))
        return (is_marked and set(value) != {"start", "end"}) or any(map(holds_annotations, value.values()))
    if not isinstance(value, list):
        return False
    kinds = [type(item) for item in value[:4]]
    is_span = len(value) in (3, 4) and kinds.count(int) == 2 and kinds.count(str) == len(value) - 2
    is_tags = "O" in value or any(isinstance(item, str) and item.startswith("B-") for item in value)
    return is_span or is_tags or any(map(holds_annotations, value))


def read_annotations(record: Mapping[str, Any], text: str) -> Found:
    """Each span or arc that cannot be read is a fault. So is a task that its annotator rejected or ignored."""
    is_prodigy = "_input_hash" in record or record.get("answer") in ("accept", "reject", "ignore")
    keys = [key for key in SPAN_KEYS if _is_list_of_spans(record.get(key))]
    found = Found(used_keys={*keys, *(_BOOKKEEPING if is_prodigy or "spans" in keys else ())})
    arcs = record.get("relations")
    if arcs is None or (isinstance(arcs, list) and (keys or not arcs)):
        found.used_keys.add("relations")
    if is_prodigy and record.get("answer", "accept") != "accept":
        found.faults.append("its annotator rejected or ignored it, so it is read as unlabelled.")
        return found
    if record.get("_is_binary"):
        found.faults.append("only single spans were judged in it, so it is read as unlabelled.")
        return found
    # Prodigy writes no `spans` if there are none.
    if not keys and not (is_prodigy and record.get("_view_id") in ("ner_manual", "spans_manual", "relations")):
        return found
    reader = _Reader(text, found.faults)
    reader.read_spans([item for key in keys for item in record[key]])
    relations = [arc for item in arcs or () if (arc := reader.relation(item))] if isinstance(arcs, list) else []
    if reader.mentions or not found.faults:
        found.document = Document(text=text).annotated(reader.mentions, dict.fromkeys(relations))
    return found


def _is_list_of_spans(value: Any) -> bool:
    """A list of words is a class of the whole document, and travels as a column."""
    return isinstance(value, list) and all(isinstance(item, dict | list) for item in value)


def _whole(value: Any) -> int | None:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 12:
        return int(value)
    return int(value) if type(value) is int or (type(value) is float and value.is_integer()) else None


def _line(item: Any) -> Line | None:
    """The span as a BRAT line, so that its offsets are checked against its quoted words in the same way."""
    if isinstance(item, list):
        if len(item) < 3:
            return None
        item = {"start": item[0], "end": item[1], "label": item[2]}
    if not isinstance(item, dict):
        return None
    start, end = next(
        ((_whole(item[a]), _whole(item[b])) for a, b in _OFFSET_KEYS if a in item and b in item), (None, None)
    )
    label = next((item[key] for key in ("label", "type", "entity", "labels") if key in item), None)
    if isinstance(label, list) and len(label) == 1:
        label = label[0]
    if (
        start is None
        or end is None
        or not isinstance(label, str | int)
        or not str(label).strip()
        or not 0 <= start < end
    ):
        return None
    quoted = item["text"] if isinstance(item.get("text"), str) else ""
    return Line(number=0, raw="", kind="T", label=brat_name(str(label)), fragments=(Span(start, end),), value=quoted)


class _Reader:
    def __init__(self, text: str, faults: list[str]) -> None:
        self.text, self.faults = text, faults
        self.mentions: dict[Mention, None] = {}
        self.by_id: dict[str, Mention] = {}
        self.by_offsets: dict[tuple[Any, ...], Mention] = {}

    def read_spans(self, items: list[Any]) -> None:
        lines = [_line(item) for item in items]
        counting = detect_counting(self.text, [line for line in lines if line])
        for number, (item, line) in enumerate(zip(items, lines, strict=True), 1):
            if line is None:
                self.faults.append(f"span {number} lacks a start, an end or a label; it is left out.")
                continue
            span = counting.to_text(line.fragments[0])
            if isinstance(item, dict) and item.get("answer", "accept") != "accept":
                self.faults.append(f"span {number} was rejected; it is left out.")
            elif span.end > len(self.text) or not (fragments := tidy_fragments(self.text, [span])):
                self.faults.append(
                    f"span {number} is blank, or outside the text's {len(self.text)} characters; it is left out."
                )
            elif not quotes_text(line, self.text, counting):
                self.faults.append(f"the offsets of span {number} select other words than it quotes; it is left out.")
            else:
                mention = Mention(label=line.label, fragments=fragments)
                self.mentions[mention] = None
                self.by_offsets[(*line.fragments[0], line.label)] = mention
                self.by_offsets.setdefault((*line.fragments[0], None), mention)
                if isinstance(item, dict) and "id" in item:
                    self.by_id[str(item["id"])] = mention

    def relation(self, item: Any) -> Relation | None:
        """doccano names an arc's ends by their ids, and Prodigy repeats their spans."""
        item = item if isinstance(item, dict) else {}
        source = self.by_id.get(str(item.get("from_id"))) or self._spanned(item.get("head_span"))
        target = self.by_id.get(str(item.get("to_id"))) or self._spanned(item.get("child_span"))
        label = item.get("type") or item.get("label")
        if source and target and source != target and isinstance(label, str) and label.strip():
            return Relation(label=brat_name(label), source=source, target=target)
        self.faults.append("an arc lacks a label, or does not join two labelled spans; it is left out.")
        return None

    def _spanned(self, span: Any) -> Mention | None:
        if not isinstance(span, dict):
            return None
        offsets = _whole(span.get("start")), _whole(span.get("end"))
        return self.by_offsets.get((*offsets, brat_name(str(span.get("label"))))) or self.by_offsets.get(
            (*offsets, None)
        )
