"""One disputed task: its versions side by side, and their differences in words."""

import hashlib
import json
from typing import Any

from sqlalchemy import Connection

from arcloop.codes.codebook import Codebook
from arcloop.document import CODE, Document, Mention, Span
from arcloop.errors import ArcloopError
from arcloop.settings import Settings
from arcloop_labelstudio.reading import Reading
from arcloop_projects.config import config_of
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.review.concerns import link_to
from arcloop_projects.review.differences import Comparison, Difference, Kind, letter
from arcloop_projects.review.excerpts import Mark, excerpt, marks, pieces, quoted
from arcloop_projects.store import people
from arcloop_projects.store.records import Project


class NoDispute(ArcloopError):
    """The task is gone, or has fewer than two annotators."""


class Dispute:
    """A task that several people have annotated. Their versions are lettered in the order of their user numbers."""

    def __init__(self, db: Connection, settings: Settings, project: Project, task: int) -> None:
        self.config = config_of(project, settings)
        found = next(iter_gold_tasks(db, project, [task] if 0 <= task < 2**63 else [], self.config), None)
        if not found or len(found.readings) < 2:
            raise NoDispute(f"Project {project.number} has no task {task} that two people have annotated.")
        self.task, self.link, self.names = found, link_to(settings, project, task), people.names(db, project.key)
        ordered = sorted(found.readings, key=lambda reading: reading.annotation.annotator)
        self.readings = {letter(index): reading for index, reading in enumerate(ordered)}
        self.comparison = Comparison([reading.document for reading in ordered])

    @property
    def stamp(self) -> str:
        """Changes when the text or a version does, so that nobody decides on what they have not seen."""
        seen = [(r.annotation.id, r.annotation.result, r.annotation.guesses) for r in self.readings.values()]
        return hashlib.sha256(json.dumps([self.task.document.text, seen], sort_keys=True).encode()).hexdigest()[:12]

    def as_json(self) -> dict[str, Any]:
        """What the dispute's page shows, and `arcloop disputes TASK --json` prints."""
        differences = self.comparison.differences
        disputed = {mention for d in differences if d.kind != Kind.ARC for mention in d.about}
        return {
            "task": self.task.id,
            "name": self.task.document.name,
            "link": self.link,
            "settled": self.task.is_settled,
            "stamp": self.stamp,
            "versions": [self._version(name, reading, disputed) for name, reading in self.readings.items()],
            "differences": [self._difference(number, d) for number, d in enumerate(differences, 1)],
        }

    def _version(self, name: str, reading: Reading, disputed: set[Mention]) -> dict[str, Any]:
        document, annotation = reading.document, reading.annotation
        marked = marks((mention for mention in document.mentions if mention in disputed), Mark.CHOSEN)
        return {
            "letter": name,
            "annotation": annotation.id,
            "annotator": {"id": annotation.annotator, "name": self.names[annotation.annotator]},
            "mentions": len(document.mentions),
            "arcs": len(document.relations),
            "hasty": reading.is_hasty,
            "warnings": reading.faults,
            "text": pieces(document.text, marked + marks(document.mentions, Mark.AGREED), Span(0, len(document.text))),
        }

    def _difference(self, number: int, difference: Difference) -> dict[str, Any]:
        document = self.task.document
        around = [fragment for mention in difference.about for fragment in mention.fragments]
        choices = {}
        for name, chosen in difference.choices.items():
            says, marked = _described(document, difference, chosen, self.config.codebook)
            choices[name] = {"says": says, "text": excerpt(document.text, around, marked)}
        where = {"start": min(span.start for span in around), "end": max(span.end for span in around)}
        return {"number": number, "kind": difference.attribute or difference.kind, **where, "choices": choices}


def _value_in_words(name: str, value: str, codebook: Codebook | None) -> str:
    return f"{name} {codebook.shown(value) if codebook and name == CODE else value}"


def _mention_in_words(document: Document, mention: Mention, codebook: Codebook | None) -> str:
    values = "".join(
        f", {_value_in_words(name, value, codebook)}" for name, value in sorted(mention.all_attributes.items())
    )
    return f"{quoted(document, mention)} as {mention.label}{values}"


def _described(
    document: Document, difference: Difference, chosen: Any, codebook: Codebook | None
) -> tuple[str, list[tuple[Span, Mark]]]:
    """One choice in words, and what to pick out in its excerpt."""
    if difference.kind == Kind.MENTION:
        says = "; ".join(_mention_in_words(document, mention, codebook) for mention in chosen)
        return says or "no mention", marks(chosen, Mark.CHOSEN)
    if difference.kind == Kind.ATTRIBUTE:
        says = _value_in_words(difference.attribute, chosen, codebook) if chosen else f"no {difference.attribute}"
        return says, marks(difference.about, Mark.CHOSEN)
    if not chosen:
        return "no arc", marks(difference.about, Mark.AGREED)
    arcs = [f"{arc.label} from {quoted(document, arc.source)} to {quoted(document, arc.target)}" for arc in chosen]
    return "; ".join(arcs), marks([chosen[0].source], Mark.CHOSEN) + marks([chosen[0].target], Mark.TARGET)
