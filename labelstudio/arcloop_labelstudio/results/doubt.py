"""Doubt, as the editor is told of it: in a region's `meta`, since it drops all that an arc carries."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_OPENING = "Doubtful: "
_MOST_LETTERS = 30


class DoubtfulArc(NamedTuple):
    """One that starts at the region."""

    to: str  # the id of the region that it points to
    name: str  # on screen
    why: str
    target: str  # that region's words
    score: float


def is_reason(note: str) -> bool:
    """Whether a region's note was written by `doubt_meta`, and not by a person."""
    return note.startswith(_OPENING)


def _briefly(words: str) -> str:
    words = " ".join(words.split())
    return words if len(words) <= _MOST_LETTERS else words[: _MOST_LETTERS - 1] + "…"


def doubt_meta(why: str, arcs: Sequence[DoubtfulArc]) -> Mapping[str, Any]:
    """`text` is for the editor's Info panel, and `arcloop` for the script. `why`, if any, is about the mention."""
    reasons = [why.removesuffix(".")] if why else []
    reasons += [f"its arc {arc.name} to “{_briefly(arc.target)}” ({arc.score:.0%} sure)" for arc in arcs]
    listed = [{"to": arc.to, "name": arc.name, "why": arc.why} for arc in arcs]
    return {"text": [f"{_OPENING}{'; '.join(reasons)}."], "arcloop": {"mention": why, "arcs": listed}}
