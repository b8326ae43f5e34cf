"""Bringing an existing config up to date. It only adds, so every annotation stays valid and reads as before."""

from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element

from arcloop.codes.codebook import Codebook
from arcloop_labelstudio.config import writer
from arcloop_labelstudio.config.reader import ICD_O, LabelConfig, icdo_codebook, require_servable
from arcloop_labelstudio.config.style import FORMER_RULES, HEADING
from arcloop_labelstudio.config.tags import is_on, parse, put, setting, tags
from arcloop_labelstudio.config.vocabulary import PRESENT_ARCS, former_arcs, short_forms


def _parent(root: Element, child: Element) -> Element:
    return next(element for element in root.iter() if child in list(element))


def _rename_arcs(root: Element, config: LabelConfig) -> None:
    """Offer the present name of an arc that Arcloop named. The editor forgets a name that the config lacks."""
    former = former_arcs(set(config.relation_labels.values()))
    for old in tags(root, "relation"):
        name = setting(old, "value")
        if not (full := config.relation_labels.get(name)):
            continue
        present = PRESENT_ARCS.get(full)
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
    groups = [tag for tag in tags(root, "labels") if setting(tag, "toname") == config.text_tag]
    for group in groups:
        put(group, "smartOnly", "true")
    _rename_arcs(root, config)

    found = (view for view in tags(root, "view") if setting(view, "classname") == writer.DETAILS)
    details = next(found, writer.details_row())
    lacking = {name: values for name, values in (attributes or {}).items() if name not in config.attributes}
    writer.add_attributes(root, groups[0], details, lacking)
    for box in (tag for tag in tags(root, "textarea") if setting(tag, "name") == config.code_tag):
        put(box, "codeNames", "true")
        if codebook is icdo_codebook() and not setting(box, "system"):
            put(box, "system", ICD_O)
        if codebook and codebook.entries() and config.code_picker in (None, writer.PICKER):
            for old in [tag for tag in tags(root, "taxonomy") if setting(tag, "name") == writer.PICKER]:
                _parent(root, old).remove(old)
            details.append(writer.code_picker(config.text_tag, codebook, codes_url))
    if len(details) and details not in list(root.iter()):
        bar = _parent(root, groups[0])
        bar.insert(list(bar).index(groups[0]) + 1, details)

    retired = [setting(tag, "value") for tag in tags(root, "relation") if is_on(tag, "retired")]
    writer.fill_style(_own_style(root), root, retired)
    return writer.as_xml(root)
