"""Reading a project's labelling config: which tags, field, labels and attributes it has."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import cached_property, lru_cache
from xml.etree.ElementTree import Element

from arcloop.codes.codebook import Codebook, system_codebook
from arcloop.document import CODE
from arcloop.errors import FormatError
from arcloop.models.former_names import FormerNames
from arcloop.packs.known import all_palettes, code_system_named
from arcloop.problems.annotations import ConfigFault, Fault
from arcloop.problems.problem import Problem
from arcloop.text.labels import brat_name
from arcloop_labelstudio.config.entries import entries_of, former_names, successors
from arcloop_labelstudio.config.tags import is_on, is_tag, parse, setting, stored_name, tags, targets
from arcloop_labelstudio.config.texts import GROUP, LATER_PIECE, Option, TextTags, attribute_value, is_address, joined
from arcloop_labelstudio.config.vocabulary import (
    FRAGMENT_LABEL,
    PART_ARC,
    TAG_PREFIX,
    are_assertions,
    assertion_spelt,
    is_code_tag,
)


@dataclass(frozen=True, kw_only=True)
class LabelConfig:
    """`mention_labels` and `relation_labels` go from the name in results to the name in BRAT and in models."""

    texts: tuple[TextTags, ...]  # those that have labels, in the config's order
    relation_labels: dict[str, str]
    part_arc: str | None
    names_codes: bool = False  # whether a code box shows a code's name after it
    codebook: Codebook | None = None  # names the codes, and checks typed ones
    combining: frozenset[str] = frozenset()  # the attributes whose Choices let several values be ticked
    borrowed: tuple[tuple[str, str], ...] = ()  # each name whose tag has a `from`, with that
    hints: tuple[tuple[str, str], ...] = ()  # each mention label that has one, with it
    is_live: bool = False  # whether the editor asks the backend when a mention is marked
    is_guessed: bool = False  # from the results in a file, so that the real one may have offered more
    former: FormerNames = dataclass_field(default_factory=FormerNames)  # the full names from before `arcloop relabel`
    successors: dict[Option, Option] = dataclass_field(default_factory=dict)  # the same, as results hold them

    @property
    def field(self) -> str:
        """The field of the first text."""
        return self.texts[0].field

    @cached_property
    def code_tag(self) -> str | None:
        """The first code box."""
        return next((text.code_box for text in self.texts if text.code_box), None)

    @cached_property
    def mention_labels(self) -> dict[str, str]:
        """Where two Labels tags use one name for different labels, the later has its tag before it."""
        found: dict[str, str] = {}
        for option, full in (pair for text in self.texts for pair in text.labels.items()):
            if full != LATER_PIECE and found.setdefault(option.path[0], full) != full:
                found[f"{option.tag}/{option.path[0]}"] = full
        return found

    @cached_property
    def fragment_label(self) -> str | None:
        """The label of a mention's later pieces, as results hold it."""
        return next((own[0].path[0] for text in self.texts if (own := text.options_of_label.get(LATER_PIECE))), None)

    @cached_property
    def option_of(self) -> dict[tuple[str, str], Option]:
        """From an attribute and one of its values to an option that stands for it."""
        found: dict[tuple[str, str], Option] = {}
        for text in self.texts:
            for option, pair in (*text.options.items(), *((o, (GROUP, value)) for o, value in text.groups.items())):
                found.setdefault(pair, option)
        return found

    @cached_property
    def attributes(self) -> dict[str, tuple[str, ...]]:
        """From each attribute's name to its offered values."""
        found: dict[str, list[str]] = {}
        for name, value in self.option_of:
            found.setdefault(name, []).append(value)
        return {name: tuple(values) for name, values in found.items()}

    @cached_property
    def _arcs_on_screen(self) -> dict[str, str]:
        pairs = list(reversed(self.relation_labels.items()))
        return {full.casefold(): stored for stored, full in pairs} | {full: stored for stored, full in pairs}

    def arc_on_screen(self, label: str) -> str | None:
        """The first name that results have for an arc, or else for one that differs from it in letter case."""
        return self._arcs_on_screen.get(label) or self._arcs_on_screen.get(label.casefold())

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
        """The task's document, if it has a text. An address is none, and is never fetched."""
        found = [text.text_in(data) for text in self.texts]
        if all(text is None for text in found) or any(is_address(text) for text in found if text):
            return None
        return joined([text or "" for text in found])

    def why_no_text(self, data: object) -> Problem:
        """For a task of which `text_of` gives None."""
        field = next((text.field for text in self.texts if is_address(text.text_in(data) or "")), None)
        return Fault.ADDRESS.at(field=field) if field else Fault.NO_TEXT.at(field=self.field)

    def why_no_codes(self) -> list[Problem]:
        """For someone who has codes to show: each box that may have been meant for them, and gets none."""
        boxes = (box for text in self.texts if not text.code_box for box in text.other_boxes)
        return [ConfigFault.NO_CODE_BOX.at("the labelling config", box=box) for box in boxes]


def attribute_name(tag_name: str) -> str:
    """The attribute that a per-region Choices or Taxonomy of this name sets."""
    name = brat_name(tag_name.removeprefix(TAG_PREFIX))
    return name.capitalize() if name == CODE else name  # that name is the code's own


def _attribute_of(control: Element) -> str:
    return attribute_name(setting(control, "attribute") or setting(control, "name"))


def _full_name(option: Element) -> str:
    return setting(option, "brat") or setting(option, "value")


def _label_options(groups: list[Element], *, retired: bool) -> Iterator[tuple[Option, tuple[str, str]]]:
    """The labels that stand for an attribute's value: by saying so, or by being an assertion beside another label."""
    for group in groups:
        can_accompany = group is not groups[0] or setting(group, "choice") == "multiple"
        among_values = group is not groups[0] and are_assertions([setting(t, "value") for t in tags(group, "label")])
        for label in (label for label in tags(group, "label") if is_on(label, "retired") == retired):
            option = Option(setting(group, "name"), "labels", (stored_name(label),))
            pair = assertion_spelt(setting(label, "value"), among_values=among_values)
            if name := setting(label, "attribute"):
                yield option, (attribute_name(name), attribute_value((_full_name(label),)))
            elif can_accompany and not setting(label, "brat") and pair:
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
        yield option, (_attribute_of(control), attribute_value(tuple(map(_full_name, path))))


def _labelled_texts(root: Element) -> list[tuple[Element, list[Element]]]:
    """Each Text that some Labels point to, with those. The one that the first Labels points to comes first."""
    texts = {setting(tag, "name"): tag for tag in tags(root, "text")}
    groups: dict[str, list[Element]] = {}
    for tag in tags(root, "labels"):
        for name in filter(texts.__contains__, targets(tag)):
            groups.setdefault(name, []).append(tag)
    if not groups:
        others = [tag.tag for name in ("hypertext", "paragraphs") for tag in tags(root, name)]
        others += ['Taxonomy labeling="true"' for tag in tags(root, "taxonomy") if is_on(tag, "labeling")]
        instead = f" Arcloop cannot suggest spans for <{others[0]}>." if others else ""
        raise FormatError(f"The labelling config needs a <Labels> tag whose toName is a <Text> tag.{instead}")
    if any(setting(texts[name], "valuetype").lower() == "url" for name in groups):
        raise FormatError(
            '<Text valueType="url"> is not supported, since Arcloop never fetches. Put the text in the task.'
        )
    return [(texts[name], own) for name, own in groups.items()]


def _is_code_box(box: Element) -> bool:
    return is_code_tag(setting(box, "name")) or bool(setting(box, "codenames") or setting(box, "system"))


def _text_tags(root: Element, text: Element, groups: list[Element], part_arc: str | None) -> TextTags:
    def per_region(kind: str) -> list[Element]:
        found = tags(root, kind)
        return [tag for tag in found if setting(tag, "toname") == setting(text, "name") and is_on(tag, "perregion")]

    box = next(filter(_is_code_box, per_region("textarea")), None)
    picker = next((tag for tag in per_region("taxonomy") if is_code_tag(setting(tag, "name"))), None)
    options = dict(_label_options(groups, retired=False))
    for control in (*per_region("choices"), *per_region("taxonomy")):
        if control is not picker:
            options.update(_choice_options(control))
    options.update(_label_options(groups, retired=True))  # last, since suggestions use the first option for a value
    labels = {
        Option(setting(group, "name"), "labels", (stored_name(label),)): label
        for group in groups
        for label in tags(group, "label")
        if setting(label, "value") and not setting(label, "attribute")
    }
    # A `brat` attribute marks a label as the user's own, even if it is spelled like one of these.
    spellings = (FRAGMENT_LABEL, f"+{FRAGMENT_LABEL}", *(["PART"] if part_arc == FRAGMENT_LABEL else []))
    unmarked = {option.path[0] for option, label in labels.items() if part_arc and not setting(label, "brat")}
    fragment = next((name for name in spellings if name in unmarked), None)
    return TextTags(
        name=setting(text, "name"),
        field=setting(text, "value").strip().removeprefix("$"),
        labels={o: LATER_PIECE if o.path[0] == fragment else brat_name(_full_name(tag)) for o, tag in labels.items()},
        options=options,
        code_box=None if box is None else setting(box, "name"),
        code_picker=None if picker is None else setting(picker, "name"),
        other_boxes=tuple(setting(tag, "name") for tag in per_region("textarea") if tag is not box),
    )


def _borrowed(root: Element, texts: Sequence[TextTags], arcs: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A value is named after its attribute, as in "Assertion.Negated"."""
    names = {option: label for text in texts for option, label in text.labels.items()}
    names |= {option: ".".join(pair) for text in texts for option, pair in text.options.items()}
    named = [(arcs.get(setting(tag, "value")), tag) for tag in tags(root, "relation")]
    for group in tags(root, "labels"):
        named += [
            (names.get(Option(setting(group, "name"), "labels", (stored_name(t),))), t) for t in tags(group, "label")
        ]
    for control in (*tags(root, "choices"), *tags(root, "taxonomy")):
        named.append((_attribute_of(control), control))
        options = zip(_choice_options(control), _choices(control), strict=True)
        named += [(names.get(option), path[-1]) for (option, _), path in options]
    return (
        (name, re.sub(r"(?<=\w)\s+(?=\w)", ",", setting(tag, "from")))
        for name, tag in named
        if name and setting(tag, "from")
    )


@lru_cache(maxsize=64)
def read_config(xml: str) -> LabelConfig:
    """Takes any config whose annotations can be exported. `require_servable` asks for more."""
    root = parse(xml)
    labelled = _labelled_texts(root)
    arcs = {setting(tag, "value"): setting(tag, "brat") for tag in tags(root, "relation") if setting(tag, "value")}
    part_arc = next((name for name in (PART_ARC, FRAGMENT_LABEL) if arcs.get(name) == ""), None)
    texts = tuple(_text_tags(root, text, groups, part_arc) for text, groups in labelled)
    labels = {full for text in texts for full in text.labels.values()}
    palettes = [palette for palette in all_palettes() if palette.fits(labels)]
    short = {name: full for palette in palettes for name, full in palette.former_arcs.items()}
    boxes = [tag for tag in tags(root, "textarea") if any(setting(tag, "name") == text.code_box for text in texts)]
    usual_system = next((palette.code_system for palette in palettes if palette.code_system), None)
    systems = (code_system_named(setting(box, "system") or usual_system) for box in boxes)
    relations = {name: brat_name(full or short.get(name, name)) for name, full in arcs.items() if name != part_arc}
    entries = entries_of(root, texts, relations) if "former" in xml.lower() else []
    return LabelConfig(
        texts=texts,
        relation_labels=relations,
        former=former_names(entries),
        successors=successors(root, entries),
        borrowed=tuple(_borrowed(root, texts, relations)),
        hints=tuple((brat_name(_full_name(t)), setting(t, "hint")) for t in tags(root, "label") if setting(t, "hint")),
        part_arc=part_arc,
        names_codes=any(is_on(box, "codenames") for box in boxes),
        codebook=next((system_codebook(system) for system in systems if system.name), None),
        combining=frozenset(
            _attribute_of(tag) for tag in tags(root, "choices") if setting(tag, "choice") == "multiple"
        ),
        is_live=any(is_on(group, "smartonly") for _, groups in labelled for group in groups),
    )


@lru_cache(maxsize=64)
def require_servable(xml: str) -> LabelConfig:
    """The config, or a FormatError that says why Arcloop could never suggest or learn anything in it."""
    config = read_config(xml)
    labelled = _labelled_texts(parse(xml))
    if all(label.startswith("$") for label in config.mention_labels.values()):
        if config.mention_labels or any(setting(group, "value") for _, groups in labelled for group in groups):
            raise FormatError(
                'The labelling config takes its labels from each task (value="$…"), which Arcloop does not support. '
                "List them in the config, as <Label> tags."
            )
        raise FormatError("The labelling config has no <Label> for mentions. Add at least one.")
    if not all(re.fullmatch(r"\$[^\s${}]+", setting(text, "value").strip()) for text, _ in labelled):
        raise FormatError(
            'The labelling config\'s <Text> must show one field of the task and nothing else, as value="$text" does. '
            "Put a title or another field in a tag of its own."
        )
    if any(setting(text, "encoding").lower().startswith("base64") or setting(text, "resolver") for text, _ in labelled):
        raise FormatError(
            "The labelling config's <Text> has an encoding or a resolver, so its offsets would not count the task's "
            "own characters. Put the plain text in the task."
        )
    return config
