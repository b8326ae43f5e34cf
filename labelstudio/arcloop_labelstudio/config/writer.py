"""Labelling configs that stay legible at twenty arcs. The parts are public, since an upgrade adds them one by one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from arcloop.attributes import NEGATED, SEPARATOR, SPECULATED, split_value
from arcloop.codes.codebook import Codebook, system_codebook
from arcloop.document import FLAG
from arcloop.formats.brat.conf import COLOURS
from arcloop.models.config import Schema
from arcloop.packs.known import all_palettes, code_system_named
from arcloop_labelstudio.config import vocabulary
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.style import LOOKS, PICKED_CODE, lost_label_rule, style_rules
from arcloop_labelstudio.config.tags import put, setting, tags
from arcloop_labelstudio.config.vocabulary import FRAGMENT_LABEL, PART_ARC, short_forms

PICKER, DETAILS = "code-search", "details"
MAX_VALUES = 40  # an attribute with more is an identifier of some kind, and is carried through unseen
_OWN_TAGS = ("text", "label", "code", PICKER)
_ASSERTION_KEYS = {NEGATED: "n", SPECULATED: "s"}
_FRAGMENT_COLOUR, _EXTRA_COLOUR = "#f08c00", "#868e96"


def _short_names(labels: Sequence[str]) -> dict[str, str]:
    uses = Counter(form for label in labels for form in set(short_forms(label)))
    return {next(form for form in short_forms(label) if uses[form] == 1): label for label in labels}


def _relations(labels: Sequence[str]) -> Element:
    relations = Element("Relations", choice="single")
    for palette in all_palettes():
        if set(labels) <= set(palette.arcs.values()):
            labels = [label for label in palette.arcs.values() if label in labels]
    for short, full in _short_names(labels).items():
        SubElement(relations, "Relation", value=short, brat=full)
    SubElement(relations, "Relation", value=PART_ARC)
    return relations


def _mention_labels(labels: Sequence[str], *, fragments: bool) -> Iterator[Element]:
    known = {name: look for palette in all_palettes() if palette.fits(labels) for name, look in palette.labels.items()}
    keys = iter("0" if known else "123456789")  # Label Studio gives the other labels the keys that are left
    for label in (label for label in known if label in labels):
        colour, hotkey, hint = known[label]
        yield Element("Label", value=label, background=colour, hotkey=hotkey, hint=hint)
    others = [
        {"value": label, "background": colour} | ({"brat": label} if label == FRAGMENT_LABEL else {})
        for label, colour in zip((label for label in labels if label not in known), cycle(COLOURS), strict=False)
    ]
    if fragments:
        name = f"+{FRAGMENT_LABEL}" if FRAGMENT_LABEL in labels else FRAGMENT_LABEL
        others.append({"value": name, "background": _FRAGMENT_COLOUR})
    for settings in others:
        yield Element("Label", settings | ({"hotkey": key} if (key := next(keys, None)) else {}))


def _on_screen(name: str, value: str) -> str:
    return name if value == FLAG else value


def _extra_label(name: str, value: str, keys_in_use: set[str]) -> Element:
    label = Element("Label", value=_on_screen(name, value), attribute=name, background=_EXTRA_COLOUR)
    if vocabulary.span_values().get(value) != name:
        label.attrib |= {"alias": f"{name}{vocabulary.BETWEEN_NAME_AND_VALUE}{value}", "brat": value}
    if (key := _ASSERTION_KEYS.get(value)) and key not in keys_in_use:
        label.set("hotkey", key)
    return label


def _choices(name: str, values: Sequence[str], *, several: bool, text_tag: str, taken: set[str]) -> Element:
    tag_name = vocabulary.TAG_PREFIX + name if name in taken or name.startswith(vocabulary.TAG_PREFIX) else name
    row = Element("View", className="attribute")
    SubElement(row, "Header", value=name, size="6")
    choices = SubElement(row, "Choices", name=tag_name, toName=text_tag, perRegion="true", showInline="true")
    if tag_name in taken:  # as where each of three texts has the attribute
        choices.attrib |= {"name": f"{tag_name}-{text_tag}", "attribute": name}
    choices.set("choice", "multiple" if several else "single")
    for value in values:
        flag = {"alias": FLAG, "brat": FLAG} if value == FLAG else {}
        SubElement(choices, "Choice", {"value": _on_screen(name, value), **flag})
    return row


def add_attributes(root: Element, group: Element, details: Element, attributes: Mapping[str, Iterable[str]]) -> None:
    """Offer the attributes in a config whose mention labels are in `group`.

    One that changes what a mention means, as a negation does, becomes extra labels in that group: nothing else can
    be seen on the span. Any other becomes Choices in `details`, shown for the selected mention.
    """
    for name, given in attributes.items():
        joined = list(given)
        values = sorted({single for value in joined for single in split_value(value)}, key=_assertions_first)
        if not 0 < len(values) <= MAX_VALUES:
            continue
        on_screen = {_on_screen(name, value) for value in values}
        labels_in_use = {setting(label, "value") for label in tags(group, "label")}
        if any(shown.lower() in LOOKS for shown in on_screen) and on_screen.isdisjoint(labels_in_use):
            put(group, "choice", "multiple")
            keys_in_use = {setting(element, "hotkey") for element in root.iter()}
            group.extend([_extra_label(name, value, keys_in_use) for value in values])
        else:
            taken = {*_OWN_TAGS, *(setting(element, "name") for element in root.iter())}
            several = any(SEPARATOR in value for value in joined)
            details.append(_choices(name, values, several=several, text_tag=setting(group, "toname"), taken=taken))


def _assertions_first(value: str) -> tuple[bool, str]:
    return value not in _ASSERTION_KEYS, value


def code_picker(text_tag: str, codebook: Codebook, api_url: str | None = None, name: str = PICKER) -> Element:
    """A list in which to search the codes by name. Without an address to fetch them from, it holds them itself."""
    picker = Element("Taxonomy", name=name, toName=text_tag, perRegion="true", maxUsages="1")
    picker.attrib |= {"placeholder": "Find a code by name", "minWidth": "340px", "dropdownWidth": "560"}
    if api_url:
        picker.set("apiUrl", api_url)
    else:
        picker.extend([Element("Choice", value=codebook.shown(code), alias=code) for code, _ in codebook.entries()])
    return picker


def details_row() -> Element:
    """Holds what is shown for the selected mention. It keeps its height, so that a click does not move the text."""
    return Element("View", className=DETAILS)


def fill_style(style: Element, root: Element, retired_arcs: Sequence[str] = ()) -> None:
    """Give a Style tag the rules for the arcs and labels that the config now has."""
    arcs = [name for tag in tags(root, "relation") if (name := setting(tag, "value")) not in retired_arcs]
    labels = [setting(label, "value") for label in tags(root, "label")]
    extra = [setting(label, "value") for label in tags(root, "label") if setting(label, "attribute")]
    config = read_config(tostring(root, encoding="unicode"))
    rules = [*style_rules(labels, len(config.mention_labels), arcs, retired_arcs), *map(lost_label_rule, extra)]
    rules += PICKED_CODE if any(text.code_box and text.code_picker for text in config.texts) else []
    style.text = "".join(f"\n    {rule}" for rule in rules) + "\n  "


def as_xml(root: Element) -> str:
    """Indented, with a tag to a line."""
    indent(root)
    return tostring(root, encoding="unicode").replace(" />", "/>") + "\n"


def write_config(
    mention_labels: Sequence[str],
    relation_labels: Sequence[str] = (),
    *,
    fragments: bool = False,
    codes: bool = False,
    code_system: str | None = None,
    attributes: Mapping[str, Iterable[str]] | None = None,
) -> str:
    """With the name of a pack's `code_system`, the codes can be named, searched and checked.

    `attributes` go from a name to its values. A joined one ("A|B") lets the annotator tick several.
    """
    fragments = fragments or bool(relation_labels)
    root = Element("View")
    style = SubElement(root, "Style")
    if fragments:
        root.append(_relations(relation_labels))
    bar = SubElement(root, "View", style="position:sticky;top:0;z-index:200;background:var(--color-neutral-background)")
    # smartOnly makes the editor ask the backend about each new mention, without a switch to turn on first.
    group = SubElement(bar, "Labels", name="label", toName="text", smartOnly="true")
    group.extend(list(_mention_labels(mention_labels, fragments=fragments)))
    details = details_row()
    add_attributes(root, group, details, attributes or {})
    if codes and (codebook := system_codebook(code_system_named(code_system))).entries():
        details.append(code_picker("text", codebook))
    if len(details):
        bar.append(details)
    page = SubElement(root, "View", style="padding:24px 40px 0")
    show_labels = "true" if len(mention_labels) > len(COLOURS) else "false"  # colours alone no longer tell them apart
    SubElement(page, "Text", name="text", value="$text", showLabels=show_labels, granularity="symbol")
    if codes:
        box = SubElement(root, "TextArea", name="code", toName="text", perRegion="true", editable="true", rows="1")
        box.attrib |= {"maxSubmissions": "1", "displayMode": "region-list", "placeholder": "code", "codeNames": "true"}
        if code_system:
            box.set("system", code_system)
    fill_style(style, root)
    return as_xml(root)


def config_of_model(labels: Schema) -> str:
    """A config that can show all that the model predicts."""
    return write_config(
        labels.mention_labels,
        labels.relation_labels,
        fragments=labels.discontinuous,
        codes=labels.has_codes,
        code_system=labels.code_system,
        attributes={attribute.name: attribute.values for attribute in labels.attributes},
    )
