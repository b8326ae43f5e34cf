"""The names of labels, arcs and values, and how they are spelt."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class LabelKind(StrEnum):
    """What a name stands for, as messages call it."""

    MENTION = "mention label"
    ARC = "arc"
    ATTRIBUTE = "attribute"
    VALUE = "value"


class LabelName(NamedTuple):
    """One of the things that a schema or a labelling config has. Only a value has an `attribute`."""

    kind: LabelKind
    name: str
    attribute: str = ""

    def __str__(self) -> str:
        return f"{self.attribute}.{self.name}" if self.attribute else self.name

    def is_comparable(self, other: "LabelName") -> bool:
        """Whether both are mention labels, both arcs, or both values of one attribute."""
        return (self.kind, self.attribute) == (other.kind, other.attribute)


def brat_name(label: str) -> str:
    """The label as every document has it. BRAT's fields are parted by spaces, so it cannot hold one."""
    return "_".join(label.split())


class Spellings:
    """Some labels, found in any letter case. Of two that only case parts, each is still itself."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._exact = set(labels)
        self._folded = {label.casefold(): label for label in sorted(self._exact)}

    def get(self, label: str) -> str | None:
        """The label as it is spelt here, if it is here."""
        return label if label in self._exact else self._folded.get(label.casefold())

    def respelled(self, label: str) -> str:
        """The same, but one that is not here stays as it is."""
        return self.get(label) or label
