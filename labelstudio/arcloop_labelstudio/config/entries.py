"""A config's labels, arcs and values as the tags that offer them, and the names that each has had.

`arcloop relabel` leaves those in the tag, as in <Label value="DRUG" formerly="CHEM|MED"/>. So work that still has
one, as from an editor that was open meanwhile, is read rightly.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from arcloop.attributes import SEPARATOR
from arcloop.models.former_names import FormerNames
from arcloop.text.labels import LabelKind, LabelName
from arcloop_labelstudio.config.tags import is_on, setting, stored_name, tags, targets
from arcloop_labelstudio.config.texts import LATER_PIECE, Option, TextTags

FORMERLY, FORMER_ALIASES = "formerly", "formeraliases"
ARCS = Option("", "relation", ())  # with a name as its path, it stands for an arc


class Entry(NamedTuple):
    """A Label, Choice or Relation, with what it means and how results on that `text` hold it."""

    element: Element
    meaning: LabelName
    option: Option
    text: str = ""

    @property
    def stored(self) -> str:
        """Its name in results."""
        return self.option.path[0]

    @property
    def is_retired(self) -> bool:
        """Whether it is there only so that the editor can show old work."""
        return is_on(self.element, "retired")

    @property
    def formerly(self) -> list[str]:
        """Its former full names."""
        return list(filter(None, setting(self.element, FORMERLY).split(SEPARATOR)))

    @property
    def former_aliases(self) -> list[str]:
        """The other names that results had for it, such as an arc's short one."""
        return list(filter(None, setting(self.element, FORMER_ALIASES).split(SEPARATOR)))


def entries_of(root: Element, texts: Sequence[TextTags], arcs: Mapping[str, str]) -> list[Entry]:
    """In the config's order. Fragments and nested choices have none. `arcs` is as `LabelConfig.relation_labels`."""
    found = [entry for text in texts for entry in _of_text(root, text)]
    for element in tags(root, "relation"):
        if full := arcs.get(stored := setting(element, "value")):
            found.append(Entry(element, LabelName(LabelKind.ARC, full), ARCS._replace(path=(stored,))))
    return found


def _of_text(root: Element, text: TextTags) -> Iterator[Entry]:
    parents = {option.path[0] for option in text.options if len(option.path) > 1}
    for type_, child in (("labels", "label"), ("choices", "choice"), ("taxonomy", "choice")):
        for tag, element in ((setting(each, "name"), own) for each in tags(root, type_) for own in tags(each, child)):
            option = Option(tag, type_, (stored_name(element),))
            if (pair := text.options.get(option)) and option.path[0] not in parents:
                yield Entry(element, LabelName(LabelKind.VALUE, pair[1], pair[0]), option, text.name)
            elif text.labels.get(option, LATER_PIECE) != LATER_PIECE:
                yield Entry(element, LabelName(LabelKind.MENTION, text.labels[option]), option, text.name)


def former_names(entries: Sequence[Entry]) -> FormerNames:
    """A name that is offered again is no former one."""
    former, offered = FormerNames(), {entry.meaning for entry in entries}
    for entry in entries:
        kind, present, attribute = entry.meaning
        for name in entry.formerly:
            if entry.meaning._replace(name=name) not in offered:
                labels = former.mentions if kind is LabelKind.MENTION else former.arcs
                (former.values.setdefault(attribute, {}) if attribute else labels)[name] = present
    return former


def successors(root: Element, entries: Sequence[Entry]) -> dict[Option, Option]:
    """From each option that was replaced to the one that results should hold instead.

    A text's name stands for any of its Labels tags that is gone.
    """
    found: dict[Option, Option] = {}
    for entry in (entry for entry in entries if entry.formerly or entry.former_aliases):
        # A label may have been in another of its text's tags, and a value among the labels.
        groups = [tag for tag in tags(root, "labels") if entry.text in targets(tag)]
        for name in (*entry.formerly, *entry.former_aliases):
            found[entry.option._replace(path=(name,))] = entry.option
            for tag in (entry.text, *(setting(group, "name") for group in groups)):
                found.setdefault(Option(tag, "labels", (name,)), entry.option)
    meanings = {entry.option: entry.meaning for entry in entries}
    for entry in entries:
        if entry.option in found and not (entry.is_retired and meanings[found[entry.option]] == entry.meaning):
            del found[entry.option]
    return found
