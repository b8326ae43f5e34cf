"""A problem is a kind, a place and values. Code tells problems apart by their kinds, and never by their words."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

from arcloop.errors import FormatError


class Place(NamedTuple):
    """A file, a document or a task, and the line or row in it if that is known."""

    name: str = ""
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.name}:{self.line}" if self.line else self.name


class Kind(Enum):
    """Each subject's file lists its kinds in a subclass. A member's value is its wording, with {values} to fill in.

    The wording gives the cause, then the next step. No value may quote a document, so that problems are safe to log.
    """

    def at(self, place: Place | str = "", /, **values: Any) -> "Problem":
        """A problem of this kind. Code that does not know the place leaves it to its caller: see `Problem.within`."""
        return Problem(self, Place(place) if isinstance(place, str) else place, values)

    def error(self, place: Place | str = "", /, **values: Any) -> "Refusal":
        """The same problem, to be raised."""
        return Refusal(self.at(place, **values))


@dataclass(frozen=True)
class Problem:
    """Something wrong in the input. It is equal to another that would be reported in the same words."""

    kind: Kind
    place: Place = field(default_factory=Place)
    values: Mapping[str, Any] = field(default_factory=dict, hash=False)
    skipped: bool = False  # a whole document had to be left out

    def __hash__(self) -> int:
        return hash((self.kind, self.place, self.cause))

    @property
    def cause(self) -> str:
        """The words, without the place. A value that is a list or a tuple is written with commas."""
        values = {
            name: ", ".join(map(str, value)) if type(value) in (list, tuple) else value
            for name, value in self.values.items()
        }
        return str(self.kind.value).format(**values)

    def within(self, name: str, line: int | None = None) -> "Problem":
        """The problem with as much of this place as it lacks."""
        return replace(self, place=Place(self.place.name or name, self.place.line or line))

    def skipping(self) -> "Problem":
        """The problem as the reason why a whole document is left out."""
        return replace(self, skipped=True)

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place.name else self.cause


class Refusal(FormatError):
    """A problem that stops the work at hand. A caller that can go on reports `problem` instead."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem
