"""The names of labels, and how they are spelt."""

from collections.abc import Iterable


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
