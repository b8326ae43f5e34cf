"""Renaming and merging a config's labels, in two steps: the editor would drop a label that its config lacks.

`begun` offers the new names, and keeps the old ones out of sight. `finished` takes those out.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from xml.etree.ElementTree import Comment, Element

from arcloop.attributes import SEPARATOR
from arcloop.document import FLAG
from arcloop.errors import ArcloopError
from arcloop.text.labels import LabelKind, LabelName, brat_name
from arcloop_labelstudio.config import writer
from arcloop_labelstudio.config.entries import FORMER_ALIASES, FORMERLY, Entry, entries_of
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_labelstudio.config.style import HEADING
from arcloop_labelstudio.config.tags import is_tag, parent_of, parse, put, setting, tags
from arcloop_labelstudio.config.upgrade import RETIRED_LABEL
from arcloop_labelstudio.config.vocabulary import FRAGMENT_LABEL, PART_ARC, assertion_spelt, short_forms

Changes = Mapping[LabelName, str]  # to the new name, as it was typed
_UNDER_WAY = " arcloop relabel is under way. If it was stopped, run it again. "
_RESERVED = (FRAGMENT_LABEL, f"+{FRAGMENT_LABEL}", PART_ARC, FLAG)
_LISTS = {"whenlabelvalue": ",", "whenchoicevalue": ",", "with": SEPARATOR}  # XML attributes that name labels


def _entries(root: Element, config: LabelConfig) -> list[Entry]:
    return entries_of(root, config.texts, config.relation_labels)


def _meant(spelling: str, entries: Sequence[Entry], *, formerly: bool = False) -> list[Entry]:
    """By full name, or else by the name on screen. A value may have its attribute before it, and yields to a label."""

    def matches(entry: Entry, names: Sequence[str]) -> bool:
        marks = [f"{entry.meaning.attribute}{mark}" for mark in ".:"] if entry.meaning.attribute else []
        return brat_name(spelling) in (brat_name(before + name) for name in names for before in ("", *marks))

    if formerly:
        return [entry for entry in entries if matches(entry, [*entry.formerly, *entry.former_aliases])]
    found = [entry for entry in entries if matches(entry, [entry.meaning.name])]
    found = found or [entry for entry in entries if matches(entry, [entry.stored, setting(entry.element, "value")])]
    return [entry for entry in found if entry.meaning.kind is not LabelKind.VALUE] or found


def _new_name(old: LabelName, spelling: str, entries: Sequence[Entry]) -> str:
    """The full name of what `old` is merged with, or else the name as typed."""
    spelling = re.sub(rf"\A{re.escape(old.attribute)}[.:]", "", spelling) if old.attribute else spelling
    if not spelling or spelling in _RESERVED or re.search(r"[|,=\x00-\x1f]|\A\$", spelling):
        raise ArcloopError(f"{old} cannot be called {spelling!r}: that name or one of its signs has a use of its own.")
    others = [entry for entry in entries if entry.meaning != old and entry.meaning.attribute == old.attribute]
    if not (found := _meant(spelling, others)):
        return spelling
    if not (alike := [entry for entry in found if entry.meaning.kind is old.kind]):
        if found[0].meaning.name != brat_name(spelling):  # only an arc's short name
            return spelling
        raise ArcloopError(f"The {old.kind} {old} cannot be merged with the {found[0].meaning.kind} {spelling}.")
    return alike[0].meaning.name


def _is_done(old: str, new: str, entries: Sequence[Entry]) -> bool:
    """Whether `new` was once called `old`, and nothing of its kind is called so now."""
    if not (renamed := _meant(new, _meant(old, entries, formerly=True))):
        return False
    others = [entry for entry in entries if entry.meaning.is_comparable(renamed[0].meaning) and entry not in renamed]
    return not _meant(old, others)


def changes_in(xml: str, pairs: Sequence[str]) -> dict[LabelName, str]:
    """What each OLD=NEW asks for. One that has been done already asks for nothing."""
    entries = _entries(parse(xml), config := read_config(xml))
    entries = [entry for entry in entries if entry.option not in config.successors]
    changes: dict[LabelName, str] = {}
    for pair in pairs:
        old, mark, new = map(str.strip, pair.partition("="))
        if not (old and mark and new):
            raise ArcloopError(f"{pair!r} is not OLD=NEW. Give each label with its new name, as in CHEM=DRUG.")
        if _is_done(old, new, entries):
            continue
        if not (meant := list(dict.fromkeys(entry.meaning for entry in _meant(old, entries)))):
            known = ", ".join(dict.fromkeys(str(entry.meaning) for entry in entries))
            raise ArcloopError(f"The project has no label, arc or plain value {old}. It has: {known}.")
        if len(meant) > 1 and meant[0].attribute:
            raise ArcloopError(f"{old} may mean {' or '.join(map(str, meant))}. Write the one that you mean.")
        for name in meant:
            wanted = _new_name(name, new, entries)
            if name.name in (FLAG, brat_name(wanted)) or changes.setdefault(name, wanted) != wanted:
                cause = "is only ever ticked or not" if name.name == FLAG else "needs one new name, other than its own"
                raise ArcloopError(f"{name} {cause}.")
    for old_name, new in changes.items():
        if old_name._replace(name=brat_name(new)) in changes:
            raise ArcloopError(
                f"{new} is both an old name and a new one. Relabel in two steps; to swap names, go through a third."
            )
    return changes


def _drop(element: Element, *names: str) -> None:
    element.attrib = {key: value for key, value in element.items() if key.lower() not in names}


def _set_formerly(entry: Entry, names: Sequence[str], aliases: Sequence[str], but: Collection[str]) -> None:
    _drop(entry.element, FORMERLY, FORMER_ALIASES)
    for key, own in ((FORMERLY, names), (FORMER_ALIASES, [alias for alias in aliases if alias not in names])):
        if kept := [name for name in dict.fromkeys(own) if name not in but]:
            entry.element.set(key, SEPARATOR.join(kept))


def _spell_out(root: Element, config: LabelConfig, entries: Sequence[Entry]) -> None:
    """Write down what the config only implies by having a starter's labels."""
    for entry in entries:
        if entry.meaning.kind is LabelKind.ARC and brat_name(entry.stored) != entry.meaning.name:
            put(entry.element, "brat", entry.meaning.name)
    for box in tags(root, "textarea"):
        if config.codebook and any(setting(box, "name") == text.code_box for text in config.texts):
            put(box, "system", setting(box, "system") or config.codebook.system.name)


def _offered_as(root: Element, old: Entry, new: str, entries: Sequence[Entry]) -> Entry:
    """A tag like the old one, with its colour and key, in its place."""
    element, meaning = deepcopy(old.element), old.meaning._replace(name=brat_name(new))
    _drop(element, "alias", "brat", "html")
    taken = {entry.stored for entry in entries if entry is not old and entry.option.control == old.option.control}
    is_short = meaning.kind is LabelKind.ARC and old.stored != old.meaning.name
    stored = next(name for name in (*(short_forms(meaning.name) if is_short else ()), new) if name not in taken)
    put(element, "value", stored)
    if stored != new or assertion_spelt(new):
        put(element, "brat", meaning.name)
    if meaning.attribute and old.option.type == "labels":
        put(element, "attribute", setting(element, "attribute") or meaning.attribute)
    parent = parent_of(root, old.element)
    parent.insert(list(parent).index(old.element), element)
    return Entry(element, meaning, old.option._replace(path=(stored,)), old.text)


def _retire(root: Element, old: Entry, successor: Entry) -> None:
    aliases = [
        name for name in (*successor.former_aliases, *old.former_aliases, old.stored) if name != successor.stored
    ]
    _set_formerly(
        successor, [*successor.formerly, *old.formerly, old.meaning.name], aliases, but=[successor.meaning.name]
    )
    if old.option == successor.option:
        parent_of(root, old.element).remove(old.element)
    else:
        _hide(root, old, successor.meaning)
    if lent := setting(old.element, "from"):
        put(
            successor.element, "from", "+".join(dict.fromkeys(filter(None, [setting(successor.element, "from"), lent])))
        )
    _drop(old.element, FORMERLY, FORMER_ALIASES, "from")
    for element, key in ((element, key) for element in root.iter() for key in _LISTS):
        names, shown = setting(element, key).split(_LISTS[key]), setting(successor.element, "value")
        if {old.stored, setting(old.element, "value")} & set(map(str.strip, names)):
            put(element, key, _LISTS[key].join(dict.fromkeys([*names, shown])))


def _hide(root: Element, old: Entry, meaning: LabelName) -> None:
    """It goes last, where it takes no other label's key."""
    parent = parent_of(root, old.element)
    parent.remove(old.element)
    parent.append(old.element)
    _drop(old.element, "hotkey", "selected")
    hidden = RETIRED_LABEL if old.option.type == "labels" else {"retired": "true"}
    attribute = {"attribute": meaning.attribute} if meaning.attribute and old.option.type == "labels" else {}
    for key, value in (attribute | hidden | {"brat": meaning.name}).items():
        put(old.element, key, value)


def begun(xml: str, changes: Changes) -> str:
    """The config under which both names are shown rightly, and read as the new one."""
    root, config = parse(xml), read_config(xml)
    entries = _entries(root, config)
    _spell_out(root, config, entries)
    offered = [entry for entry in entries if not entry.is_retired and entry.meaning not in changes]
    for old in sorted((entry for entry in entries if entry.meaning in changes), key=lambda entry: entry.is_retired):
        wanted = old.meaning._replace(name=brat_name(new := changes[old.meaning]))
        for entry in entries:  # either name may have been another's once
            if entry.meaning.is_comparable(wanted) and entry.meaning not in (old.meaning, wanted):
                _set_formerly(entry, entry.formerly, entry.former_aliases, but=[old.meaning.name, wanted.name])
        successors = [entry for entry in offered if (entry.meaning, entry.text) == (wanted, old.text)]
        successor = min(successors, key=lambda entry: entry.option.tag != old.option.tag, default=None)
        twins = [e for e in entries if (e.meaning, e.text) == (old.meaning, old.text) and not e.is_retired]
        # A label that several tags offer stays in each of them.
        if not successor or (len(twins) > 1 and not old.is_retired and successor.option.tag != old.option.tag):
            offered.append(successor := _offered_as(root, old, new, [*entries, *offered]))
        _retire(root, old, successor)
    if not is_under_way(xml):
        root.insert(0, Comment(_UNDER_WAY))
    return _restyled(root)


def is_under_way(xml: str) -> bool:
    """Whether the config is `begun`, and not `finished`."""
    return _UNDER_WAY in xml


def finished(xml: str) -> str:
    """The config without the tags that were replaced."""
    root, config = parse(xml), read_config(xml)
    entries = _entries(root, config)
    kept = {setting(entry.element, "value") for entry in entries if entry.option not in config.successors}
    gone = {name for entry in entries for name in (*entry.formerly, *entry.former_aliases)} - kept
    for entry in entries:
        if entry.option in config.successors:
            gone |= {setting(entry.element, "value")} - kept
            (parent := parent_of(root, entry.element)).remove(entry.element)
            if is_tag(parent, "labels") and not tags(parent, "label"):  # which Label Studio would refuse
                parent_of(root, parent).remove(parent)
    for element, key in ((element, key) for element in root.iter() for key in _LISTS):
        names = setting(element, key).split(_LISTS[key])
        if gone & set(map(str.strip, names)):
            put(element, key, _LISTS[key].join(name for name in names if name.strip() not in gone))
    root[:] = [child for child in root if child.text != _UNDER_WAY]
    return _restyled(root)


def _restyled(root: Element) -> str:
    for style in tags(root, "style"):
        if HEADING in (style.text or ""):
            writer.fill_style(style, root)
    return writer.as_xml(root)
