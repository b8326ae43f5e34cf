"""A document as files hold it. Every format converts to and from this, so none loses BRAT's lines."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from arcloop.document import Document
from arcloop.formats.brat.reader import Standoff, read_standoff
from arcloop.formats.brat.writer import write_ann
from arcloop.problems.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A text with its annotations as BRAT lines, and the user's own columns."""

    name: str  # with sub-folders, without an extension
    text: str
    ann: str | None = None  # None is an unlabelled document; "" is one with no mentions
    place: str = ""  # where the annotations came from, for messages
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    is_name_derived: bool = False  # from an id that rows may share, or from the place in a file
    scored: Document | None = None  # what `ann` was written from, if it has scores, which BRAT cannot hold

    def standoff(self) -> Standoff:
        """Parse `ann`. Each call parses it again."""
        return read_standoff(self.text, self.ann or "", name=self.name, place=self.place)

    def parsed(self, problems: list[Problem]) -> "Parsed":
        """Parse `ann` for a writer, adding what is wrong with it to `problems`."""
        standoff = self.standoff()
        problems += standoff.problems
        document = replace(self.scored or standoff.document, name=self.name, metadata=self.metadata)
        return Parsed(self, document, standoff)

    def predicted(self, document: Document) -> "Entry":
        """The same text and columns, with a model's annotations in place of its own."""
        return replace(self, ann=write_ann(document)[0], scored=document)


class Parsed(NamedTuple):
    """What every writer takes: an entry whose annotations have been parsed, once."""

    entry: Entry
    document: Document
    standoff: Standoff

    @property
    def n_other_lines(self) -> int:
        """How many BRAT lines the document does not show, such as events and notes."""
        shown = {*self.standoff.mentions, *self.standoff.relations, *self.standoff.values}
        return sum(1 for line in self.standoff.lines if line.raw.strip("\ufeff \t\r") and line.number not in shown)
