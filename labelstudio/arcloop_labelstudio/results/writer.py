"""A Document as the list of regions and arcs that Label Studio's editor shows."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from arcloop.attributes import single_values
from arcloop.codes.codebook import Codebook
from arcloop.document import Document, Mention, Span
from arcloop.drawing.doubt import doubtful, doubtful_arcs, is_code_a_guess
from arcloop.drawing.looks import LOOKS, on_screen
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.config.texts import GROUP, LATER_PIECE, TextTags, spans_of_texts
from arcloop_labelstudio.config.vocabulary import BEFORE_LOOK, DOUBT_PREFIX
from arcloop_labelstudio.results.doubt import DoubtfulArc, doubt_meta

Result = list[dict[str, Any]]


class _Placed(NamedTuple):
    """A stretch of a document, as a stretch of one of its task's texts."""

    tags: TextTags
    span: Span
    words: str


class RegionWriter:
    """Makes the items of regions in one document."""

    def __init__(self, text: str, config: LabelConfig) -> None:
        self.text, self.config = text, config
        self._texts = list(zip(config.texts, spans_of_texts(text, len(config.texts)), strict=True))

    def _placed(self, span: Span) -> _Placed | None:
        """No region can go on into the next text, so it ends with the one in which it starts."""
        for tags, (start, end) in self._texts:
            if start <= span.start < end:
                end = min(end, span.end)
                return _Placed(tags, Span(span.start - start, end - start), self.text[span.start : end])
        return None

    def code_items(self, id_: str, span: Span, code: str | None, *, is_guess: bool = False) -> Result:
        """What fills a region's code box, if there is a code and a box."""
        config, placed = self.config, self._placed(span)
        if not (code and placed and placed.tags.code_box):
            return []
        shown = (config.codebook or Codebook()).shown(code, is_guess=is_guess) if config.names_codes else code
        return [_item(id_, placed, placed.tags.code_box, "textarea", text=[shown])]

    def items(self, id_: str, span: Span, label: str, of: Mention | None = None) -> Result:
        """First the label, then the attributes and the code of the mention `of`. Nothing for an unoffered label."""
        if not (placed := self._placed(span)):
            return []
        tags, values = placed.tags, single_values(of) if of else []
        offered = tags.options_of_label.get(label) or tags.options_of_label.get(label.casefold(), [])
        if not (labels := [option for option in offered if (GROUP, tags.groups.get(option)) in values] or offered[:1]):
            return []
        ticked: dict[tuple[str, str], list[Any]] = defaultdict(list)
        for option in (*labels, *(tags.option_of[pair] for pair in values if pair in tags.option_of)):
            is_nested = option.type == "taxonomy" or len(option.path) > 1
            ticked[option.tag, option.type].append(list(option.path) if is_nested else option.path[0])
        items = [
            _item(id_, placed, tag, type_, text=placed.words, **{type_: own}) for (tag, type_), own in ticked.items()
        ]
        return items + (self.code_items(id_, span, of.code, is_guess=is_code_a_guess(of)) if of else [])

    def with_looks(self, id_: str, mention: Mention) -> str:
        """The id, with the looks of the values that only a click would show without the script."""
        options = {pair: self.config.option_of.get(pair) for pair in single_values(mention)}
        unseen = (on_screen(*pair).lower() for pair, option in options.items() if option and option.type == "choices")
        return BEFORE_LOOK.join([id_, *sorted({LOOKS[name] for name in unseen if name in LOOKS})])


def _item(id_: str, placed: _Placed, tag: str, type_: str, **value: Any) -> dict[str, Any]:
    where = {"start": placed.span.start, "end": placed.span.end}
    return {"id": id_, "to_name": placed.tags.name, "from_name": tag, "type": type_, "value": where | value}


def _region_ids(document: Document, ranks: dict[Mention, int]) -> list[str]:
    """An id for each mention. One from a BRAT file stays, so that export finds the mention's line again."""
    ids: dict[str, None] = {}
    for number, mention in enumerate(document.mentions, 1):
        own = mention.id if mention.id and re.fullmatch(r"T[A-Za-z0-9]*", mention.id) else None
        wanted = f"{DOUBT_PREFIX}{ranks[mention]}" if mention in ranks else own
        ids[wanted if wanted and wanted not in ids else f"m{number}"] = None
    return list(ids)


def write_result(document: Document, config: LabelConfig) -> Result:
    """Leave out what the config cannot show; without a fragment label, a mention's later fragments.

    Doubtful mentions come first, which is the order of the Regions list. The editor crashes on a dangling arc or
    a `#` in an id, and drops a second arc between the same two regions, so ids are plain and unique and one arc
    carries all of a pair's labels.
    """
    writer = RegionWriter(document.text, config)
    doubts, arc_doubts = doubtful(document), doubtful_arcs(document)
    outlined = dict.fromkeys([*doubts, *(arc.source for arc in arc_doubts)])  # without the script, no arc can be
    ranks = {mention: rank for rank, mention in enumerate(outlined, 1)}
    listed = zip(document.mentions, _region_ids(document, ranks), strict=True)
    result: Result = []
    ids: dict[tuple[str | None, Mention], str] = {}
    arcs: dict[tuple[str, str], list[str]] = defaultdict(list)
    in_doubt: dict[str, tuple[dict[str, Any], str, list[DoubtfulArc]]] = {}
    for mention, id_ in sorted(listed, key=lambda pair: ranks.get(pair[0], len(ranks) + 1)):
        first, *later = mention.fragments
        if not (items := writer.items(writer.with_looks(id_, mention), first, mention.label, mention)):
            continue
        ids[mention.id, mention] = previous = items[0]["id"]
        for number, fragment in enumerate(later, 2):
            if config.part_arc and (piece := writer.items(f"{id_}_{number}", fragment, LATER_PIECE)):
                items += piece
                arcs[f"{id_}_{number}", previous].append(config.part_arc)
                previous = f"{id_}_{number}"
        for item in items:
            if item["type"] == "labels" and mention.score is not None:
                item["score"] = round(mention.score, 4)
        if mention in ranks:
            in_doubt[items[0]["id"]] = items[0], doubts.get(mention, ""), []
        result += items
    for arc in document.relations:
        source, target = ids.get((arc.source.id, arc.source)), ids.get((arc.target.id, arc.target))
        label = config.arc_on_screen(arc.label)
        if source and target and source != target and label and label not in arcs[source, target]:
            arcs[source, target].append(label)
            if why := arc_doubts.get(arc):
                in_doubt[source][2].append(
                    DoubtfulArc(target, label, why, document.text_of(arc.target), arc.score or 0)
                )
    for item, why, own in in_doubt.values():
        item |= {"meta": doubt_meta(why, own)} if why or own else {}
    return result + [
        {"type": "relation", "from_id": source, "to_id": target, "direction": "right", "labels": labels}
        for (source, target), labels in arcs.items()
    ]
