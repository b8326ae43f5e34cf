"""What a JSON export's labelling config must have been, since the file does not hold it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from arcloop.attributes import values_in_use
from arcloop.document import Document
from arcloop.formats import chemu
from arcloop.formats.brat.reader import read_standoff
from arcloop.formats.brat.writer import brat_name
from arcloop_labelstudio.config import vocabulary
from arcloop_labelstudio.config.reader import LabelConfig, Option, attribute_name, attribute_value
from arcloop_labelstudio.config.vocabulary import FRAGMENT_LABEL, PART_ARC, is_code_tag
from arcloop_labelstudio.payloads import AnnotatedTask
from arcloop_labelstudio.results.regions import Item, paths, strings
from arcloop_labelstudio.tasks import BRAT, IMPORTED_AS, NAME


def _longest_field(tasks: Sequence[AnnotatedTask]) -> str:
    sizes: Counter[str] = Counter()
    for task in tasks:
        for key, value in (task.data or {}).items():
            if isinstance(value, str) and key not in (NAME, BRAT, IMPORTED_AS):
                sizes[key] += len(value) + 1
    return "text" if "text" in sizes or not sizes else sizes.most_common(1)[0][0]


def _items(result: list[object], *types: str) -> Iterator[Item]:
    for item in result:
        if isinstance(item, dict) and item.get("type") in types and isinstance(item.get("value", {}), dict):
            yield {"value": {}, **item}


def _extra_labels(results: list[list[object]], imported: list[Document]) -> dict[str, tuple[str, str]]:
    """The labels that stand for an attribute's value. Each is spelt like one, and seen beside another label."""
    in_brat = {mention.label for document in imported for mention in document.mentions}
    found = {}
    for result in results:
        by_region: dict[str, set[str]] = defaultdict(set)
        for number, item in enumerate(_items(result, "labels")):
            by_region[str(item.get("id", number))].update(strings(item["value"].get("labels")))
        for label in (label for own in by_region.values() if len(own) > 1 for label in own - in_brat):
            name, _, value = label.partition(vocabulary.BETWEEN_NAME_AND_VALUE)
            if name.strip() and value.strip():
                found[label] = attribute_name(name), attribute_value((value,))
            elif label in vocabulary.SPAN_VALUES:
                found[label] = vocabulary.SPAN_VALUES[label], label
            elif pair := vocabulary.assertion_spelt(label):
                found[label] = pair
    return found


def _arc_names(labels: set[str], arcs: set[str], imported: list[Document]) -> dict[str, str]:
    """Short names are resolved for the starters' arcs, and for tasks that were imported from BRAT."""
    found: dict[str, str] = {}
    if chemu.ENTITY in labels:
        found |= vocabulary.FORMER_CHEMISTRY_ARCS
        if arcs - {PART_ARC} <= found.keys() | vocabulary.CHEMISTRY_ARCS.keys():
            found |= vocabulary.CHEMISTRY_ARCS
    elif labels & vocabulary.CLINICAL_ONLY_LABELS and arcs - {PART_ARC} <= vocabulary.CLINICAL_ARCS.keys():
        found |= vocabulary.CLINICAL_ARCS
    full_names = sorted({arc.label for document in imported for arc in document.relations})
    found |= {form: label for label in full_names for form in vocabulary.short_forms(label)}
    return found | {label: label for label in full_names}


def guess_config(tasks: Sequence[AnnotatedTask], field: str | None = None, text_tag: str | None = None) -> LabelConfig:
    """Unless they are given, the text is the field `text` or else the longest, and its tag is the first region's."""
    field = field or _longest_field(tasks)
    results = [annotation.result for task in tasks for annotation in task.annotations]

    def items(*types: str) -> list[Item]:
        return [item for result in results for item in _items(result, *types)]

    def code_tag(type_: str) -> str | None:
        names = (str(item.get("from_name")) for item in items(type_) if "start" in item["value"])
        return next(filter(is_code_tag, names), None)

    sources = [(task.data.get(field), task.data.get(BRAT)) for task in tasks if task.data]
    imported = [
        read_standoff(text, ann).document for text, ann in sources if isinstance(text, str) and isinstance(ann, str)
    ]
    regions = items("labels")
    label_tags = {
        label: str(item.get("from_name")) for item in regions for label in strings(item["value"].get("labels"))
    }
    arcs = {label for item in items("relation") for label in strings(item.get("labels"))}
    part_arc = FRAGMENT_LABEL if FRAGMENT_LABEL in arcs and PART_ARC not in arcs else PART_ARC
    fragment = "PART" if part_arc == FRAGMENT_LABEL and "PART" in label_tags else FRAGMENT_LABEL
    if any(mention.label == FRAGMENT_LABEL for document in imported for mention in document.mentions):
        fragment = f"+{FRAGMENT_LABEL}"

    picker = code_tag("taxonomy") if regions else None
    options = {
        Option(label_tags[label], "labels", (label,)): pair for label, pair in _extra_labels(results, imported).items()
    }
    for item in items("choices", "taxonomy"):
        if regions and "start" in item["value"] and (tag := str(item.get("from_name"))) != picker:
            options |= {Option(tag, item["type"], p): (attribute_name(tag), attribute_value(p)) for p in paths(item)}
    # The editor offered all the values of an attribute that it showed, so one that is in no result was taken away.
    shown = {name for name, _ in options.values()}
    for name, values in values_in_use(imported).items():
        if name in shown:
            options |= {Option(name, "unused", (value,)): (name, value) for value in values}

    spans = regions or items("taxonomy", "hypertextlabels", "paragraphlabels")
    return LabelConfig(
        text_tag=text_tag or (str(spans[0].get("to_name", "text")) if spans else "text"),
        field=field,
        label_tags=label_tags,
        mention_labels={label: brat_name(label) for label in label_tags if label != fragment},
        relation_labels=_arc_names(set(label_tags), arcs, imported),
        fragment_label=fragment,
        part_arc=part_arc,
        code_tag=code_tag("textarea"),
        code_picker=picker,
        options=options,
    )
