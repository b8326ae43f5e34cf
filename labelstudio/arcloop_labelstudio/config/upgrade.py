"""Bringing an existing config up to date. It only adds, so every annotation stays valid and reads as before."""

from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element

from arcloop.codes.codebook import Codebook, system_codebook
from arcloop_labelstudio.config import writer
from arcloop_labelstudio.config.reader import LabelConfig, require_servable
from arcloop_labelstudio.config.style import FORMER_RULES, HEADING
from arcloop_labelstudio.config.tags import is_on, parse, put, setting, tags
from arcloop_labelstudio.config.texts import TextTags
from arcloop_labelstudio.config.vocabulary import former_arcs, present_arc, short_forms


def _parent(root: Element, child: Element) -> Element:
    return next(element for element in root.iter() if child in list(element))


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
            relations = _parent(root, old)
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


def _upgrade_text(
    root: Element,
    text: TextTags,
    lacking: Mapping[str, Iterable[str]],
    codebook: Codebook | None,
    codes_url: str | None,
) -> None:
    """The tags that point to one text."""
    groups = [tag for tag in tags(root, "labels") if text.name in setting(tag, "toname").replace(",", " ").split()]
    for group in groups:
        put(group, "smartOnly", "true")
    rows = (view for view in tags(root, "view") if setting(view, "classname") == writer.DETAILS)
    ours = (row for row in rows if any(setting(tag, "toname") == text.name for tag in row.iter()))
    details = next(ours, writer.details_row())
    writer.add_attributes(root, groups[0], details, lacking)
    taken = {setting(tag, "name") for tag in root.iter()} - {text.code_picker}
    picker = f"{writer.PICKER}-{text.name}" if writer.PICKER in taken else writer.PICKER
    for box in (tag for tag in tags(root, "textarea") if setting(tag, "name") == text.code_box):
        put(box, "codeNames", "true")
        if (
            codebook
            and codebook.system.name
            and codebook is system_codebook(codebook.system)
            and not setting(box, "system")
        ):
            put(box, "system", codebook.system.name)
        if codebook and codebook.entries() and text.code_picker in (None, picker):
            for old in [tag for tag in tags(root, "taxonomy") if setting(tag, "name") == picker]:
                _parent(root, old).remove(old)
            details.append(writer.code_picker(text.name, codebook, codes_url, picker))
    if len(details) and details not in list(root.iter()):
        bar = _parent(root, groups[0])
        bar.insert(list(bar).index(groups[0]) + 1, details)


def upgraded(
    xml: str,
    attributes: Mapping[str, Iterable[str]] | None = None,
    codebook: Codebook | None = None,
    codes_url: str | None = None,
) -> str:
    """The config with today's style, arc names, live suggestions and named codes, and with any of these attributes
    that it lacks. Its tags, labels, colours and keys stay. Upgrading twice changes nothing more.

    The code search lists `codebook`'s names, or fetches them from `codes_url`.
    """
    config, root = require_servable(xml), parse(xml)
    _rename_arcs(root, config)
    lacking = {name: values for name, values in (attributes or {}).items() if name not in config.attributes}
    for text in config.texts:
        _upgrade_text(root, text, lacking, codebook, codes_url)
    retired = [setting(tag, "value") for tag in tags(root, "relation") if is_on(tag, "retired")]
    writer.fill_style(_own_style(root), root, retired)
    return writer.as_xml(root)
