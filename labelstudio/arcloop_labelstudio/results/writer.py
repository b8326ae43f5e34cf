"""A Document as the list of regions and arcs that Label Studio's editor shows."""

import re
from collections import defaultdict
from typing import Any

from arcloop.attributes import single_values
from arcloop.document import Document, Mention, Span
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.results.doubt import ID_PREFIX, doubtful

Result = list[dict[str, Any]]


def _in_results(labels: dict[str, str]) -> dict[str, str]:
    """From a full name, or the same in lower case, to the first name that results have for it."""
    pairs = list(reversed(labels.items()))
    return {full.casefold(): stored for stored, full in pairs} | {full: stored for stored, full in pairs}


def _item(id_: str, tag: str, type_: str, config: LabelConfig, value: dict[str, Any]) -> dict[str, Any]:
    return {"id": id_, "to_name": config.text_tag, "from_name": tag, "type": type_, "value": value}


def code_item(id_: str, span: Span, code: str, config: LabelConfig, *, is_guess: bool = False) -> dict[str, Any]:
    """What fills a region's code box. The config must have one."""
    shown = config.codebook.shown(code, is_guess=is_guess) if config.names_codes and config.codebook else code
    return _item(id_, config.code_tag or "", "textarea", config, {**span._asdict(), "text": [shown]})


def region_items(id_: str, span: Span, text: str, label: str, config: LabelConfig, of: Mention | None = None) -> Result:
    """A region's items: first its label, then the attributes and the code of the mention `of`."""
    ticked: dict[tuple[str, str], list[Any]] = {(config.label_tags[label], "labels"): [label]}
    for pair in single_values(of) if of else ():
        if option := config.option_of.get(pair):
            is_nested = option.type == "taxonomy" or len(option.path) > 1
            ticked.setdefault((option.tag, option.type), []).append(list(option.path) if is_nested else option.path[0])
    where = {**span._asdict(), "text": text[span.start : span.end]}
    items = [_item(id_, tag, type_, config, {**where, type_: own}) for (tag, type_), own in ticked.items()]
    if of and of.code and config.code_tag:
        items.append(code_item(id_, span, of.code, config))
    return items


def _region_ids(document: Document, doubts: dict[Mention, str]) -> list[str]:
    """An id for each mention. One from a BRAT file stays, so that export finds the mention's line again."""
    ranks = {mention: rank for rank, mention in enumerate(doubts, 1)}
    ids: dict[str, None] = {}
    for number, mention in enumerate(document.mentions, 1):
        own = mention.id if mention.id and re.fullmatch(r"T[A-Za-z0-9]*", mention.id) else None
        wanted = f"{ID_PREFIX}{ranks[mention]}" if mention in ranks else own
        ids[wanted if wanted and wanted not in ids else f"m{number}"] = None
    return list(ids)


def write_result(document: Document, config: LabelConfig) -> Result:
    """Leave out what the config cannot show; without a fragment label, a mention's later fragments.

    Doubtful mentions come first, which is the order of the Regions list. The editor crashes on a dangling arc or
    a `#` in an id, and drops a second arc between the same two regions, so ids are plain and unique and one arc
    carries all of a pair's labels.
    """
    mention_names, arc_names = _in_results(config.mention_labels), _in_results(config.relation_labels)
    doubts = doubtful(document)
    ranks = {mention: rank for rank, mention in enumerate(doubts)}
    listed = zip(document.mentions, _region_ids(document, doubts), strict=True)
    result: Result = []
    ids: dict[tuple[str | None, Mention], str] = {}
    arcs: dict[tuple[str, str], list[str]] = defaultdict(list)
    for mention, id_ in sorted(listed, key=lambda pair: ranks.get(pair[0], len(ranks))):
        if not (label := mention_names.get(mention.label) or mention_names.get(mention.label.casefold())):
            continue
        ids[mention.id, mention] = id_
        first, *later = mention.fragments
        items = region_items(id_, first, document.text, label, config, mention)
        if config.fragment_label and config.part_arc:
            previous = id_
            for number, fragment in enumerate(later, 2):
                items += region_items(f"{id_}_{number}", fragment, document.text, config.fragment_label, config)
                arcs[f"{id_}_{number}", previous].append(config.part_arc)
                previous = f"{id_}_{number}"
        for item in items:
            if item["type"] == "labels" and mention.score is not None:
                item["score"] = round(mention.score, 4)
        if mention in doubts:
            items[0]["meta"] = {"text": [doubts[mention]]}
        result += items
    for arc in document.relations:
        source, target = ids.get((arc.source.id, arc.source)), ids.get((arc.target.id, arc.target))
        label = arc_names.get(arc.label) or arc_names.get(arc.label.casefold())
        if source and target and source != target and label and label not in arcs[source, target]:
            arcs[source, target].append(label)
    return result + [
        {"type": "relation", "from_id": source, "to_id": target, "direction": "right", "labels": labels}
        for (source, target), labels in arcs.items()
    ]
