"""The values of mentions' attributes.

An attribute nearly always has one value on a mention. Where an annotator ticked several, they stand in one
string, sorted and parted by "|", as in "Future|History_of". Files and the editor show them one by one.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from arcloop.document import CODE, Document, Mention

ASSERTION, EXPERIENCER = "Assertion", "Experiencer"
NEGATED, SPECULATED, HYPOTHETICAL = "Negated", "Speculated", "Hypothetical"
FAMILY_MEMBER = "Family_member"
SEPARATOR = "|"  # brat parts an attribute's values with it, so none of them holds one


@dataclass(frozen=True, kw_only=True)
class Attribute:
    """An attribute that a predictor gives. A mention has one of its values, or none."""

    name: str
    values: tuple[str, ...]  # just `document.FLAG` for one that is only ever present or absent
    labels: tuple[str, ...]  # the mention labels that were seen with it; no other is given it

    def extended(self, values: Iterable[str], labels: Iterable[str]) -> "Attribute":
        """With these too."""
        return Attribute(name=self.name, values=appended(self.values, values), labels=appended(self.labels, labels))


def appended(known: Iterable[str], seen: Iterable[str]) -> tuple[str, ...]:
    """The known names, then the new ones in order. Lists only grow at the end, so that weights keep their rows."""
    return tuple(dict.fromkeys((*known, *sorted(set(seen)))))


def split_value(value: str) -> list[str]:
    """The one or more single values that an attribute's value stands for."""
    return value.split(SEPARATOR)


def single_values(mention: Mention) -> list[tuple[str, str]]:
    """Each (name, single value) of the mention, its code among them."""
    pairs = [(name, single) for name, value in sorted(mention.attributes.items()) for single in split_value(value)]
    return [(CODE, mention.code), *pairs] if mention.code else pairs


def with_single_values(mention: Mention, pairs: Iterable[tuple[str, str]]) -> Mention:
    """The mention with exactly these values: the reverse of `single_values`. Of several codes, the first holds."""
    found: dict[str, list[str]] = defaultdict(list)
    for name, value in pairs:
        found[name].append(value)
    if not found and not mention.all_attributes:
        return mention
    return mention.with_attributes(
        {name: values[0] if name == CODE else SEPARATOR.join(sorted(set(values))) for name, values in found.items()}
    )


def values_in_use(documents: Iterable[Document]) -> dict[str, tuple[str, ...]]:
    """From each attribute of these documents, codes aside, to its single values. Both are sorted."""
    found: dict[str, set[str]] = defaultdict(set)
    for document in documents:
        for mention in document.mentions:
            for name, value in mention.attributes.items():
                found[name].update(split_value(value))
    return {name: tuple(sorted(values)) for name, values in sorted(found.items())}
