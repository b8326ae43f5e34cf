"""Where several versions of one text differ, the document that a choice at each difference gives, and a vote."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from string import ascii_uppercase
from typing import Any

from arcloop.document import CODE, Document, Mention, Relation, reading_order
from arcloop.errors import FormatError
from arcloop.scoring.metrics import comparable

NONE, ALL = "none", "all"  # choices beside the versions' own letters


class DifferenceKind(StrEnum):
    """What a difference is about."""

    MENTION = "mention"
    ATTRIBUTE = "attribute"  # or code
    ARC = "arc"


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One decision. `choices` go from a version's letter, NONE or ALL to what would stand there.

    That is a tuple of mentions or of arcs, or for an attribute its value, which may be None.
    """

    kind: DifferenceKind
    about: tuple[Mention, ...]  # every mention that is involved, in reading order
    choices: dict[str, Any]
    attribute: str = ""

    @property
    def labels(self) -> set[str]:
        """The labels of the mentions or the arcs that are at stake, or the attribute's name."""
        if self.kind == DifferenceKind.ATTRIBUTE:
            return {self.attribute}
        return {item.label for items in self.choices.values() for item in items}


def letter(index: int) -> str:
    """The name of a version: A to Z, then A2 to Z2, and so on."""
    return ascii_uppercase[index % 26] + (str(index // 26 + 1) if index >= 26 else "")


def _overlapping(mentions: set[Mention]) -> Iterator[list[Mention]]:
    group: list[Mention] = []
    end = 0
    for mention in sorted(mentions, key=reading_order):
        if group and mention.start >= end:
            yield group
            group = []
        group.append(mention)
        end = max(end, mention.end)
    if group:
        yield group


class Comparison:
    """The differences between versions, in reading order, the arcs last.

    Disputed mentions that overlap are one decision. Where that is only about one mention's label or edges, its arcs
    are not in dispute: they follow whichever mention is chosen.
    """

    def __init__(self, versions: Sequence[Document]) -> None:
        self.versions = {letter(index): version for index, version in enumerate(versions)}
        self._marked = {name: {m: m for m in version.mentions} for name, version in self.versions.items()}
        self._agreed = set.intersection(*map(set, self._marked.values()))
        self._rivals: dict[Mention, tuple[Mention, ...]] = {}  # from a mention to all versions of that one mention
        self._agreed_arcs: list[Relation] = []
        of_mentions = [*self._of_mentions(), *self._of_attributes()]
        of_mentions.sort(key=lambda difference: (reading_order(difference.about[0]), difference.attribute))
        self.differences = [*of_mentions, *self._of_arcs()]

    def _of_mentions(self) -> Iterator[Difference]:
        for group in _overlapping({m for own in self._marked.values() for m in own} - self._agreed):
            choices = {name: tuple(own[m] for m in group if m in own) for name, own in self._marked.items()}
            if all(len(own) <= 1 for own in choices.values()):
                self._rivals |= dict.fromkeys(group, tuple(group))
            union = tuple({mention: mention for own in choices.values() for mention in own}.values())
            if len({m.fragments for m in union}) == len(union) and all(len(c) < len(union) for c in choices.values()):
                choices[ALL] = tuple(sorted(union, key=reading_order))
            if all(choices.values()):
                choices[NONE] = ()
            yield Difference(kind=DifferenceKind.MENTION, about=tuple(group), choices=choices)

    def _of_attributes(self) -> Iterator[Difference]:
        for mention in self._agreed:
            for attribute, values in self._values(mention).items():
                if len({comparable(attribute, value or "") for value in values.values()}) > 1:
                    choices = values | ({NONE: None} if all(values.values()) else {})
                    yield Difference(
                        kind=DifferenceKind.ATTRIBUTE, about=(mention,), choices=choices, attribute=attribute
                    )

    def _values(self, mention: Mention) -> dict[str, dict[str, str | None]]:
        """By attribute, the value in each version whose annotator was offered that attribute."""
        own = {name: marked[mention].all_attributes for name, marked in self._marked.items()}
        return {
            attribute: {n: own[n].get(attribute) for n in own if attribute not in self.versions[n].unchecked}
            for attribute in {attribute for values in own.values() for attribute in values}
        }

    def _end(self, mention: Mention) -> Mention:
        return self._rivals.get(mention, (mention,))[0]

    def _arcs_meaning(self, arcs: Sequence[Relation]) -> Hashable:
        """Of arcs between one pair of mentions."""
        return frozenset((arc.label, self._end(arc.source)) for arc in arcs)

    def _of_arcs(self) -> Iterator[Difference]:
        between: dict[tuple[Mention, ...], dict[str, list[Relation]]] = defaultdict(lambda: defaultdict(list))
        for name, version in self.versions.items():
            for arc in version.relations:
                ends = sorted((self._end(arc.source), self._end(arc.target)), key=reading_order)
                between[tuple(ends)][name].append(arc)
        for pair in sorted(between, key=lambda pair: [*map(reading_order, pair)]):
            choices = {name: tuple(between[pair][name]) for name in self.versions}
            if len({self._arcs_meaning(arcs) for arcs in choices.values()}) == 1:
                self._agreed_arcs += choices[letter(0)]
            else:
                neither: dict[str, tuple[Relation, ...]] = {NONE: ()} if all(choices.values()) else {}
                yield Difference(kind=DifferenceKind.ARC, about=pair, choices=choices | neither)

    def decided(self, choices: Sequence[str]) -> Document:
        """The document with one choice for each difference, in their order. What all versions share stays."""
        chosen = [d.choices[choice] for d, choice in zip(self.differences, choices, strict=True)]
        values = {
            mention: {name: next(iter(own.values()), None) for name, own in self._values(mention).items()}
            for mention in self._agreed
        }
        kept: dict[Mention, Mention] = {}
        for difference, choice in zip(self.differences, chosen, strict=True):
            if difference.kind == DifferenceKind.MENTION:
                kept |= {mention: mention for mention in choice}
            elif difference.kind == DifferenceKind.ATTRIBUTE:
                values[difference.about[0]][difference.attribute] = choice
        for mention, own in values.items():
            first = self._marked[letter(0)][mention]
            kept[mention] = first.with_attributes({name: value for name, value in own.items() if value})
        arcs = [moved for arc in self._agreed_arcs if (moved := self._moved(arc, kept))]
        for number, (difference, choice) in enumerate(zip(self.differences, chosen, strict=True), 1):
            for arc in choice if difference.kind == DifferenceKind.ARC else ():
                if not (moved := self._moved(arc, kept)):
                    raise FormatError(
                        f"Difference {number} keeps an arc to a mention that another choice leaves out. "
                        "Keep that mention too, or choose no arc."
                    )
                arcs.append(moved)
        return self.versions[letter(0)].annotated(kept.values(), dict.fromkeys(arcs))

    def _meaning(self, difference: Difference, chosen: Any) -> Hashable:
        """Equal for two choices that would give the same."""
        if difference.kind == DifferenceKind.MENTION:
            return frozenset((m, frozenset((n, comparable(n, v)) for n, v in m.all_attributes.items())) for m in chosen)
        if difference.kind == DifferenceKind.ARC:
            return self._arcs_meaning(chosen)
        return comparable(difference.attribute, chosen or "")

    def majority(self, difference: Difference) -> str | None:
        """A version that more than half agree with, of those that were offered what is at stake.

        A code is never voted away: whoever left its box empty may just not have looked it up.
        """
        labels = difference.labels
        voters = [n for n, own in self.versions.items() if n in difference.choices and not labels <= own.unchecked]
        camps: dict[Hashable, list[str]] = defaultdict(list)
        for name in voters:
            camps[self._meaning(difference, difference.choices[name])].append(name)
        winner = next((names[0] for names in camps.values() if 2 * len(names) > len(voters)), None)
        return None if winner and difference.attribute == CODE and not difference.choices[winner] else winner

    def choices_in(self, document: Document) -> list[str | None]:
        """At each difference, the first choice that the document follows, if it follows any."""
        mentions = {mention: mention for mention in document.mentions}
        arcs: dict[frozenset[Mention], list[Relation]] = defaultdict(list)
        for arc in document.relations:
            arcs[frozenset((self._end(arc.source), self._end(arc.target)))].append(arc)
        found = []
        for difference in self.differences:
            present = [mentions[mention] for mention in difference.about if mention in mentions]
            own: Any = arcs[frozenset(difference.about)] if difference.kind == DifferenceKind.ARC else present
            if difference.kind == DifferenceKind.ATTRIBUTE:
                own = present[0].all_attributes.get(difference.attribute) if present else None
            meaning = self._meaning(difference, own)
            same = (name for name, choice in difference.choices.items() if self._meaning(difference, choice) == meaning)
            found.append(next(same, None))
        return found

    def _moved(self, arc: Relation, kept: dict[Mention, Mention]) -> Relation | None:
        """The arc between the kept versions of its ends. None if an end is not kept in any version."""
        source, target = (
            next((kept[mention] for mention in (end, *self._rivals.get(end, ())) if mention in kept), None)
            for end in (arc.source, arc.target)
        )
        return replace(arc, source=source, target=target) if source and target and source != target else None


@dataclass(frozen=True)
class Vote:
    """The outcome of `vote`."""

    document: Document
    n_differences: int = 0
    undecided: Sequence[Difference] = ()  # those without a majority. Their letters count from the latest version


def vote(versions: Sequence[Document]) -> Vote:
    """One document from several, the oldest first: at each difference the majority's choice, or else the latest's."""
    latest = versions[-1]
    if len(versions) == 1:
        return Vote(latest)
    comparison = Comparison(versions[::-1])
    differences = comparison.differences
    winners = [comparison.majority(difference) for difference in differences]
    undecided = [difference for difference, winner in zip(differences, winners, strict=True) if not winner]
    choices = [winner or next(iter(d.choices)) for d, winner in zip(differences, winners, strict=True)]
    try:
        document = comparison.decided(choices)
    except FormatError:  # the majority's arc has an end that another majority left out
        return Vote(latest, len(differences), differences)
    unchecked = frozenset.intersection(*(version.unchecked for version in versions))
    return Vote(replace(document, unchecked=unchecked), len(differences), undecided)
