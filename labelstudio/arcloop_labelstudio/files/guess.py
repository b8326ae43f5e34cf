"""What a JSON export's labelling config must have been, since the file does not hold it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from arcloop.attributes import values_in_use
from arcloop.document import Document
from arcloop.packs.known import all_palettes
from arcloop.text.labels import brat_name
from arcloop_labelstudio.config import vocabulary
from arcloop_labelstudio.config.reader import LabelConfig, attribute_name
from arcloop_labelstudio.config.texts import LATER_PIECE, Option, TextTags, attribute_value, joined
from arcloop_labelstudio.config.vocabulary import FRAGMENT_LABEL, PART_ARC, is_code_tag
from arcloop_labelstudio.payloads import AnnotatedTask
from arcloop_labelstudio.results.regions import Item, paths, strings
from arcloop_labelstudio.tasks import BRAT, imported_document


def _items(result: list[object], *types: str) -> Iterator[Item]:
    for item in result:
        if isinstance(item, dict) and item.get("type") in types and isinstance(item.get("value", {}), dict):
            yield {"value": {}, **item}


def _extra_labels(results: list[list[object]], imported: list[Document]) -> dict[str, tuple[str, str]]:
    """The labels that stand for an attribute's value.

    Each is spelt like one, and is seen beside another label or in a file whose palette has such values.
    """
    on_regions: dict[tuple[int, str], set[str]] = defaultdict(set)
    for index, result in enumerate(results):
        for number, item in enumerate(_items(result, "labels")):
            on_regions[index, str(item.get("id", number))].update(strings(item["value"].get("labels")))
    used = {label for own in on_regions.values() for label in own}
    if not any(palette.span_values and palette.marks & used for palette in all_palettes()):
        used = {label for own in on_regions.values() if len(own) > 1 for label in own}
    found = {}
    for label in used - {mention.label for document in imported for mention in document.mentions}:
        name, _, value = label.partition(vocabulary.BETWEEN_NAME_AND_VALUE)
        if name.strip() and value.strip():
            found[label] = attribute_name(name), attribute_value((value,))
        elif attribute := vocabulary.span_values().get(label):
            found[label] = attribute, label
        elif pair := vocabulary.assertion_spelt(label):
            found[label] = pair
    return found


def _arc_names(labels: set[str], arcs: set[str], imported: list[Document]) -> dict[str, str]:
    """Short names are resolved for the starters' arcs, and for tasks that were imported from BRAT."""
    found: dict[str, str] = {}
    for palette in (palette for palette in all_palettes() if palette.marks & labels):
        found |= palette.former_arcs
        if arcs - {PART_ARC} <= {*palette.former_arcs, *palette.arcs}:
            found |= palette.arcs
    full_names = sorted({arc.label for document in imported for arc in document.relations})
    found |= {form: label for label in full_names for form in vocabulary.short_forms(label)}
    return found | {label: label for label in full_names}


def _text_tags(
    name: str, field: str, items: list[Item], extra: dict[str, tuple[str, str]], fragment: str, imported: list[Document]
) -> TextTags:
    """`items` are all that the results have on this text."""

    def code_tag(type_: str) -> str | None:
        names = (str(item.get("from_name")) for item in items if item["type"] == type_ and "start" in item["value"])
        return next(filter(is_code_tag, names), None)

    ticked = dict.fromkeys(
        Option(str(item.get("from_name")), "labels", (label,))
        for item in items
        if item["type"] == "labels"
        for label in strings(item["value"].get("labels"))
    )
    picker = code_tag("taxonomy") if ticked else None
    options = {option: extra[option.path[0]] for option in ticked if option.path[0] in extra}
    labels = {o: LATER_PIECE if o.path[0] == fragment else brat_name(o.path[0]) for o in ticked if o not in options}
    for item in (item for item in items if ticked and item["type"] in ("choices", "taxonomy")):
        if "start" in item["value"] and (tag := str(item.get("from_name"))) != picker:
            options |= {Option(tag, item["type"], p): (attribute_name(tag), attribute_value(p)) for p in paths(item)}
    # The editor offered all the values of an attribute that it showed, so one that is in no result was taken away.
    shown = {attribute for attribute, _ in options.values()}
    for attribute, values in values_in_use(imported).items():
        if attribute in shown:
            options |= {Option(attribute, "unused", (value,)): (attribute, value) for value in values}
    return TextTags(
        name=name, field=field, labels=labels, options=options, code_box=code_tag("textarea"), code_picker=picker
    )


def guess_config(tasks: Sequence[AnnotatedTask], fields: Mapping[str, str]) -> LabelConfig:
    """`fields` goes from the name of each Text tag to the field of the task that it showed."""
    results = [annotation.result for task in tasks for annotation in task.annotations]

    def items(*types: str) -> list[Item]:
        return [item for result in results for item in _items(result, *types)]

    imported = [
        imported_document(task.data, joined([str(task.data.get(field) or "") for field in fields.values()]))
        for task in tasks
        if task.data and BRAT in task.data
    ]
    labels = {label for item in items("labels") for label in strings(item["value"].get("labels"))}
    arcs = {label for item in items("relation") for label in strings(item.get("labels"))}
    part_arc = FRAGMENT_LABEL if FRAGMENT_LABEL in arcs and PART_ARC not in arcs else PART_ARC
    fragment = "PART" if part_arc == FRAGMENT_LABEL and "PART" in labels else FRAGMENT_LABEL
    if any(mention.label == FRAGMENT_LABEL for document in imported for mention in document.mentions):
        fragment = f"+{FRAGMENT_LABEL}"
    on_text: dict[str, list[Item]] = defaultdict(list)
    for item in items("labels", "choices", "taxonomy", "textarea"):
        on_text[str(item.get("to_name") or next(iter(fields)))].append(item)
    extra = _extra_labels(results, imported)
    return LabelConfig(
        texts=tuple(
            _text_tags(name, field, on_text[name], extra, fragment, imported) for name, field in fields.items()
        ),
        relation_labels=_arc_names(labels, arcs, imported),
        part_arc=part_arc,
        is_guessed=True,
    )
