"""Labelling configs that work with the script and without it. An upgrade adds their parts one by one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from arcloop.attributes import NEGATED, SEPARATOR, SPECULATED, split_value
from arcloop.document import FLAG
from arcloop.drawing.looks import COLOURS, LOOKS, on_screen
from arcloop.models.config import Schema
from arcloop.packs.known import all_palettes
from arcloop_labelstudio.config import vocabulary
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.style import PICKED_CODE, RETIRED_PICKER, style_rules
from arcloop_labelstudio.config.tags import is_on, setting, tags
from arcloop_labelstudio.config.vocabulary import FRAGMENT_LABEL, PART_ARC, short_forms

PICKER, DETAILS, ATTRIBUTE = "code-search", "details", "attribute"
MAX_VALUES = 40  # an attribute with more is an identifier of some kind, and is carried through unseen
_OWN_TAGS = ("text", "label", "code", PICKER)
_ASSERTION_KEYS = {NEGATED: "n", SPECULATED: "s"}
# Label Studio hands out the first of these, in this order, to whatever has no key. It has no use for the second.
_AUTOMATIC_KEYS, _SPARE_KEYS = "1234567890qwetasdfgzxcvbyiopjklnm", "hr"
_FRAGMENT_COLOUR = "#f08c00"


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


def _choices(name: str, joined: Sequence[str], *, text_tag: str, taken: set[str]) -> Element:
    """Values exclude each other, but for those that stand together in one of `joined`."""
    tag_name = vocabulary.TAG_PREFIX + name if name in taken or name.startswith(vocabulary.TAG_PREFIX) else name
    row = Element("View", className=ATTRIBUTE)
    SubElement(row, "Header", value=name, size="6")
    choices = SubElement(row, "Choices", name=tag_name, toName=text_tag, perRegion="true", showInline="true")
    if tag_name in taken:  # as where each of three texts has the attribute
        choices.attrib |= {"name": f"{tag_name}-{text_tag}", "attribute": name}
    choices.set("choice", "multiple" if any(SEPARATOR in value for value in joined) else "single")
    groups = [split_value(value) for value in joined]
    for value in sorted({single for group in groups for single in group}, key=_assertions_first):
        flag = {"alias": FLAG, "brat": FLAG} if value == FLAG else {}
        choice = SubElement(choices, "Choice", {"value": on_screen(name, value), **flag})
        if partners := {
            on_screen(name, other) for group in groups if value in group for other in group if other != value
        }:
            choice.set("with", SEPARATOR.join(sorted(partners)))
    return row


def add_attributes(root: Element, text_tag: str, details: Element, attributes: Mapping[str, Iterable[str]]) -> None:
    """Offer the attributes in `details`, as Choices for the selected mention."""
    for name, given in attributes.items():
        joined = list(given)
        if 0 < len({single for value in joined for single in split_value(value)}) <= MAX_VALUES:
            taken = {*_OWN_TAGS, *(setting(element, "name") for element in (*root.iter(), *details.iter()))}
            details.append(_choices(name, joined, text_tag=text_tag, taken=taken))


def _assertions_first(value: str) -> tuple[bool, str]:
    return value not in _ASSERTION_KEYS, value


def give_keys(root: Element) -> None:
    """Give each of our Choices a key, as far as the letters last. Labels keep those that Label Studio gives them."""
    rows = [row for row in tags(root, "view") if setting(row, "classname") == ATTRIBUTE]
    rows.sort(key=lambda row: not all(setting(choice, "value").lower() in LOOKS for choice in tags(row, "choice")))
    taken = {setting(element, "hotkey") for element in root.iter()}
    keyless = [choice for row in rows for choice in tags(row, "choice") if not setting(choice, "hotkey")]
    for choice in keyless:
        if (key := _ASSERTION_KEYS.get(setting(choice, "value"))) and key not in taken:
            choice.set("hotkey", key)
            taken.add(key)
    n_keyless_labels = sum(not setting(label, "hotkey") for label in tags(root, "label"))
    free = [key for key in [key for key in _AUTOMATIC_KEYS if key not in taken][n_keyless_labels:] if key.isalpha()]
    spare = [key for key in _SPARE_KEYS if key not in taken]
    for choice in (choice for choice in keyless if not setting(choice, "hotkey")):
        if free or spare:
            initial = setting(choice, "value")[:1].lower()
            choice.set("hotkey", free.pop(free.index(initial) if initial in free else 0) if free else spare.pop(0))


def code_picker(text_tag: str, api_url: str, name: str) -> Element:
    """A list in which the editor itself, without the script, searches the codes that it fetches from this address."""
    picker = Element("Taxonomy", name=name, toName=text_tag, perRegion="true", maxUsages="1", apiUrl=api_url)
    picker.attrib |= {"placeholder": "Find a code by name", "minWidth": "340px", "dropdownWidth": "560"}
    return picker


def details_row() -> Element:
    """Holds what is shown for the selected mention. It keeps its height, so that a click does not move the text."""
    return Element("View", className=DETAILS)


def fill_style(style: Element, root: Element) -> None:
    """Give a Style tag the rules for the arcs, labels and attributes that the config now has."""
    config = read_config(tostring(root, encoding="unicode"))
    rules = style_rules(
        [setting(label, "value") for label in tags(root, "label")],
        [setting(choice, "value") for tag in tags(root, "choices") for choice in tags(tag, "choice")],
        len(config.mention_labels),
        has_arcs=bool(tags(root, "relation")),
        retired_arcs=[setting(tag, "value") for tag in tags(root, "relation") if is_on(tag, "retired")],
    )
    rules += PICKED_CODE if any(text.code_box and text.code_picker for text in config.texts) else []
    rules += [RETIRED_PICKER] if any(is_on(tag, "retired") for tag in tags(root, "taxonomy")) else []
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

    `attributes` go from a name to its values. Those in a joined one ("A|B") may stand together.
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
    add_attributes(root, "text", details, attributes or {})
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
    give_keys(root)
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
        attributes=labels.suggested_attributes,
    )
