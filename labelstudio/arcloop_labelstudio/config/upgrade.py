"""Bringing an existing config up to date. Nothing in use is taken out, so every annotation reads as before."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from arcloop.attributes import NEGATED, SEPARATOR, SPECULATED, split_value
from arcloop_labelstudio.config import writer
from arcloop_labelstudio.config.reader import LabelConfig, require_servable
from arcloop_labelstudio.config.style import FORMER_RULES, HEADING
from arcloop_labelstudio.config.tags import is_on, parent_of, parse, put, setting, stored_name, tags, targets
from arcloop_labelstudio.config.texts import Option, TextTags
from arcloop_labelstudio.config.vocabulary import former_arcs, present_arc, short_forms

Attributes = Mapping[str, Collection[str]]  # from a name to its values, of which some may be joined
Used = Mapping[str, Collection[str]]  # from a tag's name to what annotations and drafts have ticked in it
# A label without a key would be given one, so it gets one that nobody presses.
RETIRED_LABEL = {"retired": "true", "visible": "false", "hotkey": "ctrl+alt+shift+f19"}


@dataclass(frozen=True, kw_only=True)
class Codes:
    """What a code box is to be given."""

    system: str | None = None  # by which its codes are named and checked, unless it has one
    url: str | None = None  # from which a list beside it fetches them, for annotators without the script
    used: Used = field(default_factory=dict)


def _rename_arcs(root: Element, config: LabelConfig) -> None:
    """Offer the present name of an arc that Arcloop named. The editor forgets a name that the config lacks."""
    former = former_arcs(set(config.relation_labels.values()))
    for old in tags(root, "relation"):
        name = setting(old, "value")
        if not (full := config.relation_labels.get(name)):
            continue
        present = present_arc(full)
        is_our_name = former.get(name) == full or (setting(old, "brat") and name in short_forms(full))
        if present and is_our_name and present not in config.relation_labels:
            relations = parent_of(root, old)
            relations.insert(list(relations).index(old), Element("Relation", value=present, brat=full))
            relations.remove(old)
            relations.append(old)
            put(old, "brat", full)
            put(old, "retired", "true")


def _own_style(root: Element) -> Element:
    """The Style that Arcloop may write anew. Rules that a person added to the one of release 0.1.0 stay after it."""
    for style in tags(root, "style"):
        if HEADING in (style.text or ""):
            return style
        rest, n_ours = FORMER_RULES.subn("", style.text or "")
        if n_ours and rest.strip():
            style.text = rest
        elif n_ours:
            return style
    root.insert(0, own := Element("Style"))
    return own


def _retire_extra_labels(group: Element, text: TextTags, known: Attributes) -> dict[str, list[str]]:
    """Hide the labels that stand for a value, and return those attributes, for Choices to take over.

    Label Studio will not drop a label that is in use, and the editor would not show one that the config lacks.
    """
    extra = [label for label in tags(group, "label") if setting(label, "attribute") and not is_on(label, "retired")]
    if not extra or setting(group, "choice") != "multiple":
        return {}
    moved: dict[str, list[str]] = {}
    for label in extra:
        name, value = text.options[Option(setting(group, "name"), "labels", (stored_name(label),))]
        moved.setdefault(name, []).append(value)
        for key, changed in RETIRED_LABEL.items():
            put(label, key, changed)
    if not any(option in text.labels for option in text.options):  # as a label called `negated` is, which stays
        put(group, "choice", "single")
    for name, values in moved.items():
        if name in known:
            values += [value for value in known[name] if set(split_value(value)) <= set(values)]
        elif set(values) != {NEGATED, SPECULATED}:
            values.append(SEPARATOR.join(values))  # any of them could be ticked together
    return moved


def _upgrade_picker(root: Element, text: TextTags, details: Element, codes_url: str | None, used: Used) -> None:
    """The script's box takes the place of our list of codes, which stays only for what annotations hold of it."""
    taken = {setting(tag, "name") for tag in root.iter()} - {text.code_picker}
    name = f"{writer.PICKER}-{text.name}" if writer.PICKER in taken else writer.PICKER
    if text.code_picker not in (None, name) or not (codes_url or text.code_picker):
        return
    for old in [tag for tag in tags(root, "taxonomy") if setting(tag, "name") == name]:
        parent_of(root, old).remove(old)
    details.append(picker := writer.code_picker(text.name, codes_url or "", name))
    if not codes_url:
        del picker.attrib["apiUrl"]
        picker.set("retired", "true")
        picker.extend([Element("Choice", value=code) for code in sorted(used.get(name, ()))])


def _upgrade_text(root: Element, text: TextTags, known: Attributes, lacking: Attributes, codes: Codes) -> None:
    """The tags that point to one text."""
    groups = [tag for tag in tags(root, "labels") if text.name in targets(tag)]
    rows = (view for view in tags(root, "view") if setting(view, "classname") == writer.DETAILS)
    ours = (row for row in rows if any(setting(tag, "toname") == text.name for tag in row.iter()))
    details = next(ours, writer.details_row())
    for group in groups:
        put(group, "smartOnly", "true")
        writer.add_attributes(root, text.name, details, _retire_extra_labels(group, text, known))
    writer.add_attributes(root, text.name, details, lacking)
    for box in (tag for tag in tags(root, "textarea") if setting(tag, "name") == text.code_box):
        put(box, "codeNames", "true")
        if codes.system and not setting(box, "system"):
            put(box, "system", codes.system)
        _upgrade_picker(root, text, details, codes.url, codes.used)
    if len(details) and details not in list(root.iter()):
        bar = parent_of(root, groups[0])
        bar.insert(list(bar).index(groups[0]) + 1, details)


def upgraded(xml: str, attributes: Attributes | None = None, codes: Codes | None = None) -> str:
    """The config with today's style, arc names, live suggestions and named codes, its attributes as Choices, and any
    of these attributes that it lacks. Its tags, labels, colours and keys stay. Upgrading twice changes nothing more.
    """
    config, root, known = require_servable(xml), parse(xml), attributes or {}
    _rename_arcs(root, config)
    lacking = {name: values for name, values in known.items() if name not in config.attributes}
    for text in config.texts:
        _upgrade_text(root, text, known, lacking, codes or Codes())
    writer.give_keys(root)
    writer.fill_style(_own_style(root), root)
    return writer.as_xml(root)
