"""Which of a schema's own names mean negated, speculated or about a relative."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from arcloop.attributes import split_value
from arcloop.packs.assertions import CERTAINTIES, AssertionKind, Assertions, Chances
from arcloop.text.words import fold

_LEAST_CHANCE = 0.5
_USUAL_NAMES = {kind.value[0] for kind in AssertionKind}


@dataclass(frozen=True)
class Slot:
    """An attribute, or a label with its variants such as FINDING_NEGATED. A mention takes one of its values."""

    name: str
    meanings: Mapping[str, AssertionKind]  # of those values that have one
    otherwise: str | None = None  # the value that says that none of them holds
    merges_hypothetical: bool = False  # whether what is hypothetical counts as speculated, for lack of its own value

    def kinds_of(self, value: str) -> set[AssertionKind]:
        """Those of which any may hold of a mention that has the value."""
        found = {self.meanings[single] for single in split_value(value) if single in self.meanings}
        if self.merges_hypothetical and AssertionKind.SPECULATED in found:
            found.add(AssertionKind.HYPOTHETICAL)
        return found

    def chosen(self, chances: Chances) -> tuple[AssertionKind | None, float]:
        """The one to show, if any, and the chance that this is right. A certainty goes before a relative."""
        own = {kind: chances.get(kind, 0.0) for kind in self.meanings.values()}
        if self.merges_hypothetical and AssertionKind.SPECULATED in own:
            own[AssertionKind.SPECULATED] += chances.get(AssertionKind.HYPOTHETICAL, 0.0)
        of_relative = own.pop(AssertionKind.RELATIVE, 0.0)
        if (of_any := sum(own.values())) >= _LEAST_CHANCE:
            best = max(own, key=own.__getitem__)
            return best, min(1.0, own[best])
        if of_relative >= _LEAST_CHANCE:
            return AssertionKind.RELATIVE, of_relative
        return None, (1 - of_any) * (1 - of_relative)

    def value_of(self, kind: AssertionKind) -> str:
        """The first that means it."""
        return next(value for value, meaning in self.meanings.items() if meaning is kind)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def is_spelt(name: str, pattern: str) -> bool:
    """Whether a name matches one of a pack's patterns, whatever its case, accents and marks between words."""
    return bool(re.fullmatch(pattern, " ".join(_words(name))))


def kind_named(name: str, assertions: Assertions, *, or_topic: bool = True) -> AssertionKind | None:
    """What a value, a flag or a label of this name says."""
    tables = (assertions.names, assertions.topics) if or_topic else (assertions.names,)
    return next((kind for table in tables for kind, words in table.items() if is_spelt(name, words)), None)


def _attribute_slot(name: str, values: Iterable[str], assertions: Assertions) -> Slot | None:
    values = list(dict.fromkeys(single for value in values for single in split_value(value)))
    yes, no = ([value for value in values if is_spelt(value, words)] for words in (assertions.yes, assertions.no))
    asked = kind_named(re.sub(r"^(?:is|es) ", "", " ".join(_words(name))), assertions)
    if asked and yes:
        return Slot(name, {yes[0]: asked}, no[0] if no else None)
    meanings = {value: meaning for value in values if (meaning := kind_named(value, assertions))}
    if no and is_spelt(name, assertions.affirmed):
        return Slot(name, {no[0]: AssertionKind.NEGATED, **meanings}, yes[0] if yes else None)
    has_certainty = not set(meanings.values()).isdisjoint(CERTAINTIES)
    plain = [value for value in values if is_spelt(value, assertions.affirmed if has_certainty else assertions.own)]
    # "Probable" is also a grade of causality, and "family" a kind of contact.
    is_plain = AssertionKind.NEGATED in meanings.values() or (plain and not has_certainty)
    if meanings and (is_plain or asked or is_spelt(name, assertions.attributes)):
        return Slot(name, meanings, plain[0] if plain else None)
    return None


def _label_slots(labels: Collection[str], assertions: Assertions) -> list[Slot]:
    bases = {tuple(_words(label)): label for label in labels}
    variants: dict[str, dict[str, AssertionKind]] = {}
    for words, label in bases.items():
        for cut in range(1, len(words)):
            for base, rest in ((words[:cut], words[cut:]), (words[cut:], words[:cut])):
                if base in bases and (meaning := kind_named(" ".join(rest), assertions, or_topic=False)):
                    variants.setdefault(bases[base], {})[label] = meaning
    return [Slot(base, meanings, base) for base, meanings in variants.items()]


@dataclass(frozen=True)
class Slots:
    """All the places in which a schema shows assertions."""

    attributes: tuple[Slot, ...]  # those with the usual names first
    labels: Mapping[str, Slot]  # by each label that has variants or is one, in lower case

    def __bool__(self) -> bool:
        return bool(self.attributes or self.labels)

    def base_of(self, label: str) -> str:
        """The label, or that of which it is a variant."""
        return slot.name if (slot := self.labels.get(label.casefold())) else label


def slots_of(attributes: Mapping[str, Iterable[str]], labels: Collection[str], assertions: Assertions) -> Slots:
    """From each attribute's values, and the mention labels."""
    names = sorted(attributes, key=lambda name: (name not in _USUAL_NAMES, name))
    own = [slot for name in names if (slot := _attribute_slot(name, attributes[name], assertions))]
    by_label = _label_slots(labels, assertions)
    merges = not any(AssertionKind.HYPOTHETICAL in slot.meanings.values() for slot in (*own, *by_label))
    own, by_label = ([replace(s, merges_hypothetical=merges) for s in slots] for slots in (own, by_label))
    return Slots(tuple(own), {label.casefold(): slot for slot in by_label for label in (slot.name, *slot.meanings)})
