"""A Document as the list of regions and arcs that Label Studio's editor shows."""

import re
from collections import defaultdict
from typing import Any

from arcloop.document import Document, Mention
from arcloop_labelstudio.config.reader import LabelConfig

Result = list[dict[str, Any]]


def _on_screen(labels: dict[str, str]) -> dict[str, str]:
    """From a full name, or the same in lower case, to the name on screen."""
    return {full.casefold(): shown for shown, full in labels.items()} | {full: shown for shown, full in labels.items()}


def _arc(source: str, target: str, labels: list[str]) -> dict[str, Any]:
    return {"type": "relation", "from_id": source, "to_id": target, "direction": "right", "labels": labels}


def write_result(document: Document, config: LabelConfig) -> Result:
    """Leave out what the config cannot show; without a fragment label, a mention's later fragments.

    The editor crashes on a dangling arc or a `#` in an id, and drops a second arc between the same
    two regions, so ids are plain and unique and one arc carries all of a pair's labels.
    """
    mention_names, arc_names = _on_screen(config.mention_labels), _on_screen(config.relation_labels)
    result: Result = []
    ids: dict[tuple[str | None, Mention], str] = {}
    used: set[str] = set()
    arcs: dict[tuple[str, str], list[str]] = defaultdict(list)
    for number, mention in enumerate(document.mentions, 1):
        if not (label := mention_names.get(mention.label) or mention_names.get(mention.label.casefold())):
            continue
        own = (
            mention.id if mention.id and re.fullmatch(r"T[A-Za-z0-9]*", mention.id) and mention.id not in used else None
        )
        head = ids[mention.id, mention] = own or f"m{number}"
        used.add(head)
        previous = head
        for index, (start, end) in enumerate(mention.fragments if config.shows_fragments else mention.fragments[:1]):
            shown, id_ = (config.fragment_label or label, f"{head}_{index + 1}") if index else (label, head)
            where = {"id": id_, "to_name": config.text_tag}
            value = {"start": start, "end": end, "text": document.text[start:end], "labels": [shown]}
            score = {} if mention.score is None else {"score": round(mention.score, 4)}
            result.append({**where, "from_name": config.label_tags[shown], "type": "labels", "value": value, **score})
            if index:
                arcs[id_, previous].append(config.part_arc or "")
            elif mention.code and config.code_tag:
                value = {"start": start, "end": end, "text": [mention.code]}
                result.append({**where, "from_name": config.code_tag, "type": "textarea", "value": value})
            previous = id_
    for arc in document.relations:
        source, target = ids.get((arc.source.id, arc.source)), ids.get((arc.target.id, arc.target))
        label = arc_names.get(arc.label) or arc_names.get(arc.label.casefold())
        if source and target and source != target and label and label not in arcs[source, target]:
            arcs[source, target].append(label)
    return result + [_arc(source, target, labels) for (source, target), labels in arcs.items()]
