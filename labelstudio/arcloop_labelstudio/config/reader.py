"""Reading a project's labelling config: which tags, field, labels and attributes it has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import cached_property, lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from arcloop.attributes import SEPARATOR
from arcloop.codes.codebook import Codebook, codebook_for
from arcloop.document import CODE
from arcloop.errors import FormatError
from arcloop.formats import chemu
from arcloop.formats.brat.writer import brat_name
from arcloop.models.config import Schema
from arcloop_labelstudio.config.tags import is_on, is_tag, parse, setting, stored_name, tags
from arcloop_labelstudio.config.vocabulary import (
    FORMER_CHEMISTRY_ARCS,
    FRAGMENT_LABEL,
    PART_ARC,
    TAG_PREFIX,
    TUMOUR_LABEL,
    assertion_spelt,
    is_code_tag,
)

__all__ = ["FRAGMENT_LABEL", "ICD_O", "PART_ARC", "LabelConfig", "Option", "read_config", "require_servable"]

ICD_O = "ICD-O"  # as the code box's `system`


class Option(NamedTuple):
    """Something that an annotator can tick on a region, as a result holds it."""

    tag: str
    type: str  # labels, choices or taxonomy
    path: tuple[str, ...]  # one name, except in a taxonomy


@dataclass(frozen=True, kw_only=True)
class LabelConfig:
    """`mention_labels` and `relation_labels` go from the name in results to the name in BRAT and in models."""

    text_tag: str
    field: str
    label_tags: dict[str, str]  # from a label in results to the Labels tag that holds it
    mention_labels: dict[str, str]
    relation_labels: dict[str, str]
    fragment_label: str | None
    part_arc: str | None
    code_tag: str | None  # the box in which a code is shown and typed
    code_picker: str | None = None  # the list in which one is searched for
    names_codes: bool = False  # whether the box shows a code's name after it
    codebook: Codebook | None = None  # names the codes, and checks typed ones
    options: dict[Option, tuple[str, str]] = dataclass_field(default_factory=dict)  # to an attribute and its value
    is_live: bool = False  # whether the editor asks the backend when a mention is marked

    @cached_property
    def option_of(self) -> dict[tuple[str, str], Option]:
        """From an attribute and one of its values to the first option that stands for it."""
        return {pair: option for option, pair in reversed(self.options.items())}

    @cached_property
    def attributes(self) -> dict[str, tuple[str, ...]]:
        """From each attribute's name to its offered values."""
        found: dict[str, list[str]] = {}
        for name, value in dict.fromkeys(self.options.values()):
            found.setdefault(name, []).append(value)
        return {name: tuple(values) for name, values in found.items()}

    def shows(self, name: str, value: str) -> bool:
        """Whether an annotator sees this value of an attribute, or this code, and so can take it away."""
        return bool(self.code_tag) if name == CODE else (name, value) in self.option_of

    @property
    def names(self) -> frozenset[str]:
        """The full names of its mention labels, arcs and attributes."""
        return frozenset((*self.mention_labels.values(), *self.relation_labels.values(), *self.attributes))

    @property
    def shows_fragments(self) -> bool:
        """Whether a mention can have a gap."""
        return bool(self.fragment_label and self.part_arc)

    def text_of(self, data: object) -> str | None:
        """The task's text, if it has one. It is never treated as an address."""
        if isinstance(data, dict) and self.field in data:
            data = data[self.field]
        elif isinstance(data, dict) and "$undefined$" in data:
            data = data["$undefined$"]  # what Label Studio calls the column of an uploaded .txt
        else:
            for step in re.findall(r"[^.\[\]]+", self.field):  # as in report.parts[0]
                if isinstance(data, list) and step.isdecimal() and len(step) < 10 and int(step) < len(data):
                    data = data[int(step)]
                else:
                    data = data.get(step) if isinstance(data, dict) else None
        return data if isinstance(data, str) else None


def attribute_name(tag_name: str) -> str:
    """The attribute that a per-region Choices or Taxonomy of this name sets."""
    name = brat_name(tag_name.removeprefix(TAG_PREFIX))
    return name.capitalize() if name == CODE else name  # that name is the code's own


def attribute_value(path: tuple[str, ...]) -> str:
    """A choice, or a path through a taxonomy, as one single value."""
    return "_".join("/".join(path).replace(SEPARATOR, "/").split())


def _full_name(option: Element) -> str:
    return setting(option, "brat") or setting(option, "value")


def _label_options(groups: list[Element]) -> Iterator[tuple[Option, tuple[str, str]]]:
    """The labels that stand for an attribute's value: by saying so, or by being an assertion beside another label."""
    for group in groups:
        can_accompany = group is not groups[0] or setting(group, "choice") == "multiple"
        for label in tags(group, "label"):
            option = Option(setting(group, "name"), "labels", (stored_name(label),))
            if name := setting(label, "attribute"):
                yield option, (attribute_name(name), attribute_value((_full_name(label),)))
            elif can_accompany and not setting(label, "brat") and (pair := assertion_spelt(setting(label, "value"))):
                yield option, pair


def _choices(parent: Element, above: tuple[Element, ...] = ()) -> Iterator[tuple[Element, ...]]:
    """Each Choice below the parent, after the ones that it is nested in."""
    for child in parent:
        path = (*above, child) if is_tag(child, "choice") and setting(child, "value") else above
        if path is not above:
            yield path
        yield from _choices(child, path)


def _choice_options(control: Element) -> Iterator[tuple[Option, tuple[str, str]]]:
    name = setting(control, "name")
    for path in _choices(control):
        option = Option(name, control.tag.lower(), tuple(map(stored_name, path)))
        yield option, (attribute_name(name), attribute_value(tuple(map(_full_name, path))))


def _text_and_labels(root: Element) -> tuple[Element, list[Element]]:
    """The Text that the first Labels points to, and all the Labels that point to it."""
    texts = {setting(tag, "name"): tag for tag in tags(root, "text")}
    groups = [tag for tag in tags(root, "labels") if setting(tag, "toname") in texts]
    if not groups:
        others = [tag.tag for name in ("hypertext", "paragraphs") for tag in tags(root, name)]
        others += ['Taxonomy labeling="true"' for tag in tags(root, "taxonomy") if is_on(tag, "labeling")]
        instead = f" Arcloop cannot suggest spans for <{others[0]}>." if others else ""
        raise FormatError(f"The labelling config needs a <Labels> tag whose toName is a <Text> tag.{instead}")
    name = setting(groups[0], "toname")
    if setting(texts[name], "valuetype").lower() == "url":
        raise FormatError(
            '<Text valueType="url"> is not supported, since Arcloop never fetches. Put the text in the task.'
        )
    return texts[name], [group for group in groups if setting(group, "toname") == name]


@lru_cache(maxsize=64)
def read_config(xml: str) -> LabelConfig:
    """Takes any config whose annotations can be exported. `require_servable` asks for more."""
    root = parse(xml)
    text, groups = _text_and_labels(root)

    def per_region(kind: str) -> list[Element]:
        found = tags(root, kind)
        return [tag for tag in found if setting(tag, "toname") == setting(text, "name") and is_on(tag, "perregion")]

    box = next((tag for tag in per_region("textarea") if is_code_tag(setting(tag, "name"))), None)
    picker = next((tag for tag in per_region("taxonomy") if is_code_tag(setting(tag, "name"))), None)
    options = dict(_label_options(groups))
    for control in (*per_region("choices"), *per_region("taxonomy")):
        if control is not picker:
            options.update(_choice_options(control))

    grouped = [(group, label) for group in groups for label in tags(group, "label") if setting(label, "value")]
    labels = {stored_name(label): label for _, label in grouped if not setting(label, "attribute")}
    arcs = {setting(tag, "value"): setting(tag, "brat") for tag in tags(root, "relation") if setting(tag, "value")}
    # A `brat` attribute marks a label as the user's own, even if it is spelled like one of these.
    part_arc = next((name for name in (PART_ARC, FRAGMENT_LABEL) if arcs.get(name) == ""), None)
    spellings = (FRAGMENT_LABEL, f"+{FRAGMENT_LABEL}", *(["PART"] if part_arc == FRAGMENT_LABEL else []))
    unmarked = [name for name in spellings if name in labels and not setting(labels[name], "brat")]
    fragment = unmarked[0] if unmarked and part_arc else None
    mention_labels = {name: brat_name(_full_name(label)) for name, label in labels.items() if name != fragment}
    short = FORMER_CHEMISTRY_ARCS if chemu.ENTITY in mention_labels.values() else {}
    # The oncology config of release 0.1.0 does not name its system.
    usual_system = ICD_O if TUMOUR_LABEL in mention_labels.values() else None
    is_icdo = box is not None and (setting(box, "system") or usual_system) == ICD_O
    return LabelConfig(
        text_tag=setting(text, "name"),
        field=setting(text, "value").strip().removeprefix("$"),
        label_tags={stored_name(label): setting(group, "name") for group, label in grouped},
        mention_labels=mention_labels,
        relation_labels={
            name: brat_name(full or short.get(name, name)) for name, full in arcs.items() if name != part_arc
        },
        fragment_label=fragment,
        part_arc=part_arc,
        code_tag=None if box is None else setting(box, "name"),
        code_picker=None if picker is None else setting(picker, "name"),
        names_codes=box is not None and is_on(box, "codenames"),
        codebook=icdo_codebook() if is_icdo else None,
        options=options,
        is_live=any(is_on(group, "smartonly") for group in groups),
    )


@lru_cache(maxsize=1)
def icdo_codebook() -> Codebook:
    """ICD-O's form, with the short names that Arcloop ships."""
    return codebook_for(Schema(code_parts=(("8000",), (), (), ())))


@lru_cache(maxsize=64)
def require_servable(xml: str) -> LabelConfig:
    """The config, or a FormatError that says why Arcloop could never suggest or learn anything in it."""
    config = read_config(xml)
    text, groups = _text_and_labels(parse(xml))
    if all(label.startswith("$") for label in config.mention_labels.values()):
        if config.mention_labels or any(setting(group, "value") for group in groups):
            raise FormatError(
                'The labelling config takes its labels from each task (value="$…"), which Arcloop does not support. '
                "List them in the config, as <Label> tags."
            )
        raise FormatError("The labelling config has no <Label> for mentions. Add at least one.")
    if not re.fullmatch(r"\$[^\s${}]+", setting(text, "value").strip()):
        raise FormatError(
            'The labelling config\'s <Text> must show one field of the task and nothing else, as value="$text" does. '
            "Put a title or another field in a tag of its own."
        )
    if setting(text, "encoding").lower().startswith("base64") or setting(text, "resolver"):
        raise FormatError(
            "The labelling config's <Text> has an encoding or a resolver, so its offsets would not count the task's "
            "own characters. Put the plain text in the task."
        )
    return config
