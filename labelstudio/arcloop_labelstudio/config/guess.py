"""What a JSON export's labelling config must have been, since the file does not hold it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from arcloop.formats import chemu
from arcloop.formats.brat.reader import read_standoff
from arcloop_labelstudio.config.reader import (
    CHEMU_SHORT_NAMES,
    FRAGMENT_LABEL,
    PART_ARC,
    LabelConfig,
    is_code_tag,
)
from arcloop_labelstudio.config.writer import short_forms
from arcloop_labelstudio.payloads import AnnotatedTask
from arcloop_labelstudio.tasks import BRAT, IMPORTED_AS, NAME


def _labels(holder: Any) -> list[str]:
    labels = holder.get("labels") if isinstance(holder, dict) else None
    return [label for label in labels if isinstance(label, str)] if isinstance(labels, list) else []


def guess_config(tasks: Sequence[AnnotatedTask]) -> LabelConfig:
    """Short arc names are resolved for ChEMU's, and for tasks that were imported from BRAT."""
    sizes: Counter[str] = Counter()
    for task in tasks:
        sizes.update(
            {
                k: len(v) + 1
                for k, v in (task.data or {}).items()
                if isinstance(v, str) and k not in (NAME, BRAT, IMPORTED_AS)
            }
        )
    field = "text" if "text" in sizes or not sizes else sizes.most_common(1)[0][0]
    items = [item for task in tasks for a in task.annotations for item in a.result if isinstance(item, dict)]
    regions = [item for item in items if item.get("type") == "labels"]
    labels = {label for item in regions for label in _labels(item.get("value"))}
    arcs = {label for item in items for label in _labels(item)}
    sources = [(task.data.get(field), task.data.get(BRAT)) for task in tasks if task.data]
    imported = [
        read_standoff(text, ann).document for text, ann in sources if isinstance(text, str) and isinstance(ann, str)
    ]
    full_names = sorted({arc.label for document in imported for arc in document.relations})
    part_arc = FRAGMENT_LABEL if FRAGMENT_LABEL in arcs and PART_ARC not in arcs else PART_ARC
    fragment = "PART" if part_arc == FRAGMENT_LABEL and "PART" in labels else FRAGMENT_LABEL
    if any(mention.label == FRAGMENT_LABEL for document in imported for mention in document.mentions):
        fragment = f"+{FRAGMENT_LABEL}"
    areas = (str(item.get("from_name")) for item in items if item.get("type") == "textarea")
    return LabelConfig(
        text_tag=str(regions[0].get("to_name", "text")) if regions else "text",
        field=field,
        label_tags={},
        mention_labels={},
        relation_labels=(CHEMU_SHORT_NAMES if chemu.ENTITY in labels else {})
        | {form: label for label in full_names for form in short_forms(label) if form not in full_names},
        fragment_label=fragment,
        part_arc=part_arc,
        code_tag=next(filter(is_code_tag, areas), None),
    )
