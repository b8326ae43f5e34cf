"""The reasons for which a task is listed for the lead, and the lists."""

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection

from arcloop.settings import Settings
from arcloop.text.words import count_words
from arcloop_labelstudio.client import task_link
from arcloop_labelstudio.gold import GoldTask
from arcloop_labelstudio.reading import Distrust, Reading
from arcloop_labelstudio.results.faults import is_unfit
from arcloop_projects.review.differences import Comparison
from arcloop_projects.store import ledger, people
from arcloop_projects.store.ledger import Remark, Tally
from arcloop_projects.store.records import Project

_MAX_NOTES = 5


class Concern(StrEnum):
    """In the checklist's order."""

    DISPUTED = "disputed"
    UNNAMED_ARCS = "unnamed_arcs"
    ORPHAN_FRAGMENTS = "orphan_fragments"
    BAD_CODES = "bad_codes"
    HASTY = "hasty"
    UNFIT = "unfit"
    SCRAMBLED = "scrambled"
    OTHER = "other_warnings"


class Wording(NamedTuple):
    """A concern in the lead's words."""

    title: str
    advice: str  # what an export does about it, and how to mend it


WORDING = {
    Concern.DISPUTED: Wording(
        "Open disputes", "Until you settle one, the export takes the later of two versions, or the majority of more."
    ),
    Concern.UNNAMED_ARCS: Wording("Unnamed arcs", "The export leaves them out. Name each arc, or delete it."),
    Concern.ORPHAN_FRAGMENTS: Wording(
        "Orphan fragments", "The export leaves them out. Join each to its mention with a +part arc, or delete it."
    ),
    Concern.BAD_CODES: Wording("Bad codes", "They are exported, but not learnt from. Correct each code."),
    Concern.HASTY: Wording(
        "Hasty tasks",
        "They were submitted unchanged, faster than they can be read. They are exported, but not learnt from. "
        "Have each one read and updated, or mark it as ground truth.",
    ),
    Concern.UNFIT: Wording(
        "Unfit tasks",
        "Their spans do not fit the text, so they are not learnt from, and the export may lack some. "
        "Mark the words again, or put the text back as it was.",
    ),
    Concern.SCRAMBLED: Wording(
        "Scrambled tasks",
        "Their labels follow no pattern. They are exported, but not learnt from. "
        "If they are right, run `arcloop trust`.",
    ),
    Concern.OTHER: Wording("Other warnings", "Each says what the export leaves out."),
}
_BY_WORDS = {  # words of the faults that `results.reader` gives
    "has no label; it is left out": Concern.UNNAMED_ARCS,
    "is joined to no mention": Concern.ORPHAN_FRAGMENTS,
    "the code of the mention": Concern.BAD_CODES,
    "codes; only one is kept": Concern.BAD_CODES,
}


def _notes(task: GoldTask) -> Iterator[tuple[Concern, Reading, str]]:
    for reading in task.used:
        for fault in reading.faults:
            if concern := next((_BY_WORDS[words] for words in _BY_WORDS if words in fault), None):
                yield concern, reading, fault
            elif reading.distrust != Distrust.UNFIT:  # whose other faults mostly follow from that
                yield Concern.OTHER, reading, fault
    for reading in task.used if task.is_settled else task.readings:
        if reading.distrust == Distrust.UNFIT:
            for fault in [fault for fault in reading.faults if is_unfit([fault])] or reading.faults:
                yield Concern.UNFIT, reading, fault
        elif reading.distrust == Distrust.HASTY:
            words, seconds = count_words(reading.document.text), max(0, reading.annotation.seconds or 0)
            yield Concern.HASTY, reading, f"{words:,} words in {seconds:.1f} seconds."
        elif reading.distrust == Distrust.DOUBTED:
            yield Concern.SCRAMBLED, reading, "it is one of a batch that follows no pattern."


def remarks_on(task: GoldTask) -> list[Remark]:
    """The lists that the task belongs on. A remark's weight counts its differences, arcs, codes and so on."""

    def remark(concern: Concern, weight: int, readings: list[Reading], notes: list[str]) -> Remark:
        annotators = sorted({reading.annotation.annotator for reading in readings})
        name, some = task.document.name, notes[:_MAX_NOTES]
        return Remark(task=task.id, concern=concern, weight=weight, name=name, annotators=annotators, notes=some)

    found: dict[Concern, list[tuple[Reading, str]]] = defaultdict(list)
    for concern, reading, note in _notes(task):
        found[concern].append((reading, note))
    remarks = [remark(c, len(own), [r for r, _ in own], [note for _, note in own]) for c, own in found.items()]
    if len(task.readings) > 1 and not task.is_settled:
        count = len(Comparison([reading.document for reading in task.readings]).differences)
        remarks += [remark(Concern.DISPUTED, count, task.readings, [f"{count} difference(s)."])] if count else []
    return remarks


def link_to(settings: Settings, project: Project, task: int) -> str | None:
    """The address that opens the task in Label Studio, if that is known."""
    return task_link(settings.link_url, project.number, task) if settings.link_url else None


def listing(
    db: Connection,
    settings: Settings,
    project: Project,
    totals: Tally,
    concern: Concern,
    *,
    limit: int | None = None,
    skip: int = 0,
) -> dict[str, Any]:
    """One list as JSON: how many `tasks` and `items` it has in all, and up to `limit` of the tasks as `listed`."""
    counts = totals.get("concerns", {}).get(concern, {})
    remarks = ledger.listed(db, project.key, concern, limit, skip) if counts and limit != 0 else []
    names = people.names(db, project.key) if remarks else people.Names()
    listed = [
        {
            "task": remark.task,
            "name": remark.name,
            "link": link_to(settings, project, remark.task),
            "annotators": [{"id": number, "name": names[number]} for number in remark.annotators],
            "items": remark.weight,
            "notes": remark.notes,
        }
        for remark in remarks
    ]
    return {"tasks": counts.get("tasks", 0), "items": counts.get("items", 0), "listed": listed}
