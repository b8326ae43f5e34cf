"""How a starter's labels are put before annotators."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Look(NamedTuple):
    """How a label appears in the label bar."""

    colour: str
    hotkey: str
    hint: str


@dataclass(frozen=True, kw_only=True)
class Palette:
    """It holds for any labelling config with enough of its `marks`, whether or not the starter is installed."""

    name: str  # the starter's
    folder: Path  # the pack's
    title: str  # of the demo project
    marks: frozenset[str]  # the mention labels by which a config is known to be of it
    n_marks: int = 1  # how many of them that takes
    needs_arcs: bool = False  # whether the instructions suit only a config with all of its arcs
    labels: Mapping[str, Look] = field(default_factory=dict)  # in the order of the label bar
    arcs: Mapping[str, str] = field(default_factory=dict)  # from the name on screen to the label, as they are offered
    former_arcs: Mapping[str, str] = field(default_factory=dict)  # the same, as older projects and exports hold them
    # From each value that changes what a mention means, and so stands on the span as an extra label, to its attribute.
    span_values: Mapping[str, str] = field(default_factory=dict)
    # Attributes, with their values, that a language's pack decides for these labels although no member has learnt them.
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    code_system: str | None = None  # of a code box that names none

    @property
    def instructions(self) -> Path:
        """An HTML file with an example of each label and arc."""
        return self.folder / "instructions" / f"{self.name}.html"

    @property
    def demo(self) -> Path:
        """A folder of made-up texts."""
        return self.folder / "demos" / self.name

    def fits(self, mention_labels: Collection[str]) -> bool:
        """Whether these are its labels, perhaps with some left out or added."""
        return len(self.marks.intersection(mention_labels)) >= self.n_marks
