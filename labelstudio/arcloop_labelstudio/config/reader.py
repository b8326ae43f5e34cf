"""Reading a project's labelling config: which tags, field and labels it has."""

from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import lru_cache
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from arcloop.document import CODE
from arcloop.errors import FormatError
from arcloop.formats import chemu
from arcloop.formats.brat.writer import brat_name

FRAGMENT_LABEL, PART_ARC = "FRAGMENT", "+part"
CHEMU_SHORT_NAMES = dict(zip(("coref", "transf", "react", "workup", "in"), chemu.RELATIONS, strict=True))


@dataclass(frozen=True, kw_only=True)
class LabelConfig:
    """The two maps go from the name on screen to the name in BRAT and in models."""

    text_tag: str
    field: str
    label_tags: dict[str, str]  # from a label on screen to the Labels tag that holds it
    mention_labels: dict[str, str]
    relation_labels: dict[str, str]
    fragment_label: str | None
    part_arc: str | None
    code_tag: str | None
    attributes: dict[str, tuple[str, ...]] = dataclass_field(default_factory=dict)  # from a name to its offered values

    def shows(self, name: str, value: str) -> bool:
        """Whether an annotator sees this value of an attribute, or this code, and so can take it away."""
        return bool(self.code_tag) if name == CODE else value in self.attributes.get(name, ())

    @property
    def names(self) -> frozenset[str]:
        return frozenset((*self.mention_labels.values(), *self.relation_labels.values(), *self.attributes))

    @property
    def shows_fragments(self) -> bool:
        return bool(self.fragment_label and self.part_arc)

    def text_of(self, data: object) -> str | None:
        """The task's text, if it has one. It is never treated as an address."""
        if isinstance(data, dict) and self.field not in data and "$undefined$" in data:
            data = data["$undefined$"]  # what Label Studio calls the column of an uploaded .txt
        else:
            for key in [self.field] if isinstance(data, dict) and self.field in data else self.field.split("."):
                data = data.get(key) if isinstance(data, dict) else None
        return data if isinstance(data, str) else None


def is_code_tag(name: str) -> bool:
    """Whether a per-region TextArea of this name holds codes, rather than comments."""
    return name.lower().startswith(("icd", "cie")) or "cod" in name.lower()


def _tags(root: Element, name: str) -> list[Element]:
    return [element for element in root.iter() if element.tag.lower() == name]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.lower() == name), "")


@lru_cache(maxsize=64)
def read_config(xml: str) -> LabelConfig:
    if not xml:
        raise FormatError("The project's labelling config is not known yet. Run `arcloop connect`.")
    try:
        root = ElementTree.fromstring(xml.removeprefix("\ufeff").strip())
    except (ParseError, DefusedXmlException, ValueError) as error:
        raise FormatError(f"The labelling config is not valid XML: {error}.") from error
    texts = {_attribute(tag, "name"): tag for tag in _tags(root, "text")}
    groups = [tag for tag in _tags(root, "labels") if _attribute(tag, "toname") in texts]
    if not groups:
        raise FormatError("The labelling config needs a <Labels> tag whose toName is a <Text> tag.")
    text_tag = _attribute(groups[0], "toname")
    if _attribute(texts[text_tag], "valuetype") == "url":
        raise FormatError(
            '<Text valueType="url"> is not supported, since Arcloop never fetches. Put the text in the task.'
        )
    labels = {
        _attribute(label, "alias") or _attribute(label, "value"): (_attribute(group, "name"), _attribute(label, "brat"))
        for group in groups
        if _attribute(group, "toname") == text_tag
        for label in _tags(group, "label")
        if _attribute(label, "value")
    }
    arcs = {
        _attribute(tag, "value"): _attribute(tag, "brat") for tag in _tags(root, "relation") if _attribute(tag, "value")
    }
    # A `brat` attribute marks a label as the user's own, even if it is spelled like one of these.
    part_arc = next((name for name in (PART_ARC, FRAGMENT_LABEL) if arcs.get(name) == ""), None)
    spellings = (FRAGMENT_LABEL, f"+{FRAGMENT_LABEL}", *(["PART"] if part_arc == FRAGMENT_LABEL else []))
    fragment = next((name for name in spellings if part_arc and name in labels and not labels[name][1]), None)
    short = CHEMU_SHORT_NAMES if chemu.ENTITY in labels else {}
    areas = [
        _attribute(tag, "name")
        for tag in _tags(root, "textarea")
        if _attribute(tag, "toname") == text_tag and _attribute(tag, "perregion").lower() == "true"
    ]
    return LabelConfig(
        text_tag=text_tag,
        field=_attribute(texts[text_tag], "value").removeprefix("$"),
        label_tags={name: tag for name, (tag, _) in labels.items()},
        mention_labels={name: brat_name(full or name) for name, (_, full) in labels.items() if name != fragment},
        relation_labels={
            name: brat_name(full or short.get(name, name)) for name, full in arcs.items() if name != part_arc
        },
        fragment_label=fragment,
        part_arc=part_arc,
        code_tag=next(filter(is_code_tag, areas), None),
    )
