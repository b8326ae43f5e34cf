"""What a user may say about masking, and what they are told in return."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class MaskOptions:
    """The flags that go with --deidentify."""

    by_model: bool = True  # whether the model masks a text that people have not checked; if not, such a text is refused
    project: str | None = None  # in which they have
    keep_columns: tuple[str, ...] = ()
    keep_names: bool = False
    keep_notes: bool = False


@dataclass
class Tally:
    """What masking did. The mentions, arcs and values are those that were left out."""

    documents: int = 0
    checked_by_people: int = 0
    identifiers: Counter[str] = field(default_factory=Counter)
    mentions: int = 0
    arcs: int = 0
    values: int = 0
    reworded: int = 0  # mentions that stay, with a placeholder among their words

    def as_json(self) -> dict[str, Any]:
        """For the manifest and for --json."""
        return {
            "documents": self.documents,
            "checked_by_people": self.checked_by_people,
            "identifiers": dict(sorted(self.identifiers.items())),
            "left_out": {"mentions": self.mentions, "arcs": self.arcs, "values": self.values},
            "mentions_with_a_placeholder": self.reworded,
        }

    def sentences(self) -> list[str]:
        """For the datasheet and the terminal."""
        n_unchecked = self.documents - self.checked_by_people
        if not n_unchecked:
            who = "People checked the masking of every document."
        elif self.checked_by_people:
            who = f"People checked the masking of {self.checked_by_people:,}. A model alone masked {n_unchecked:,}."
        else:
            who = "A model found them, and nobody has checked the masking."
        return [
            f"{self.identifiers.total():,} identifier(s) are masked in {self.documents:,} document(s). {who}",
            f"{self.mentions:,} mention(s) lay inside an identifier, and are left out with {self.arcs:,} arc(s)."
            + (f" So are {self.values:,} code(s) or attribute(s) that held one." if self.values else "")
            + (f" {self.reworded:,} mention(s) now hold a placeholder: check their sense." if self.reworded else ""),
            "Some identifiers may remain, and a rare history can point to a person by itself.",
        ]
