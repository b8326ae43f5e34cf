"""The reasons for which a task is listed for the lead, and the lists."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Connection

from arcloop.masking.signs import signs_in
from arcloop.problems.annotations import Fault
from arcloop.problems.problem import Kind
from arcloop.settings import Settings
from arcloop.text.words import count_words
from arcloop_labelstudio.client import task_link
from arcloop_labelstudio.gold import GoldTask, Rule
from arcloop_labelstudio.results.faults import AMBIGUOUS, UNFIT
from arcloop_labelstudio.submission import Submission, Unsettled
from arcloop_projects.store import ledger, people
from arcloop_projects.store.ledger import Remark, Tally
from arcloop_projects.store.records import Project

SETTLED = "settled"  # one more list, which is no concern: the disputes that the lead or a majority has decided
_MAX_NOTES = 5


class Concern(StrEnum):
    """In the checklist's order. The first five keep a task out of the gold, and are called as in `Unsettled`."""

    DISPUTED = "disputed"
    HASTY = "hasty"
    AMBIGUOUS = "ambiguous"
    UNFIT = "unfit"
    SCRAMBLED = "scrambled"
    UNNAMED_ARCS = "unnamed_arcs"
    ORPHAN_FRAGMENTS = "orphan_fragments"
    BAD_CODES = "bad_codes"
    OTHER = "other_warnings"
    IDENTIFIERS = "identifiers"


CAN_BE_VOUCHED_FOR = (Concern.HASTY, Concern.AMBIGUOUS, Concern.SCRAMBLED)


class Wording(NamedTuple):
    """A concern in the lead's words."""

    title: str
    advice: str  # what an export does about it, and how to mend it


WORDING: dict[str, Wording] = {
    Concern.DISPUTED: Wording(
        "Open disputes", "Their annotators differ. They stay out of the gold until you settle them."
    ),
    Concern.HASTY: Wording(
        "Hasty tasks",
        "They were submitted unchanged, faster than they can be read, so they stay out of the gold. "
        "Read each one, and correct it or say that it is right: `arcloop trust TASK`.",
    ),
    Concern.AMBIGUOUS: Wording(
        "Ambiguous tasks",
        "A mention's labels may be a slip, so they stay out of the gold. "
        "Correct each one, or say that it is right as it is read here: `arcloop trust TASK`.",
    ),
    Concern.UNFIT: Wording(
        "Unfit tasks",
        "Their regions do not fit the text or have no label, so they stay out of the gold. "
        "Mark the words again, or put the text back as it was.",
    ),
    Concern.SCRAMBLED: Wording(
        "Scrambled tasks",
        "Their labels follow no pattern, so they stay out of the gold. If they are right, run `arcloop trust`.",
    ),
    Concern.UNNAMED_ARCS: Wording("Unnamed arcs", "The export leaves them out. Name each arc, or delete it."),
    Concern.ORPHAN_FRAGMENTS: Wording(
        "Orphan fragments", "The export leaves them out. Join each to its mention with a +part arc, or delete it."
    ),
    Concern.BAD_CODES: Wording("Bad codes", "They are exported as their boxes show them. Correct each code."),
    Concern.OTHER: Wording("Other warnings", "Each says what the export leaves out, or how it reads a slip."),
    Concern.IDENTIFIERS: Wording(
        "Identifiers",
        "They seem to hold names, dates or numbers that point to a person, and others may too. Before the corpus "
        "leaves your institution, mask them: `arcloop export --out DIR --deidentify`.",
    ),
    SETTLED: Wording("Settled disputes", "Open one to see how it was decided, or to decide otherwise."),
}
_OF_FAULT: dict[Kind, Concern] = {
    Fault.UNNAMED_ARC: Concern.UNNAMED_ARCS,
    Fault.ORPHAN_FRAGMENT: Concern.ORPHAN_FRAGMENTS,
    **dict.fromkeys((Fault.BAD_CODE, Fault.SEVERAL_CODES, Fault.TYPED_AND_PICKED), Concern.BAD_CODES),
}


def _notes(task: GoldTask) -> Iterator[tuple[Concern, Submission, object]]:
    """Each note is made a string only if it is kept."""
    held = {submission.annotation.id for submission in task.flawed}
    for submission in task.used:
        flaw = submission.flaw if submission.annotation.id in held else None
        for fault in submission.faults:
            if fault.kind in _OF_FAULT:
                yield _OF_FAULT[fault.kind], submission, fault
            elif flaw and fault.kind in (UNFIT if flaw == Unsettled.UNFIT else AMBIGUOUS):
                yield Concern(flaw), submission, fault
            elif flaw != Unsettled.UNFIT:  # whose other faults mostly follow from that
                yield Concern.OTHER, submission, fault
        if flaw == Unsettled.HASTY:
            words, seconds = count_words(submission.document.text), max(0, submission.annotation.seconds or 0)
            yield Concern.HASTY, submission, f"{words:,} words in {seconds:.1f} seconds."
        elif flaw == Unsettled.SCRAMBLED:
            yield Concern.SCRAMBLED, submission, "it is one of a batch that follows no pattern."


def remarks_on(task: GoldTask) -> list[Remark]:
    """The lists that the task belongs on. A remark's weight counts its differences, arcs, codes and so on."""

    def remark(concern: str, weight: int, submissions: Iterable[Submission], notes: Iterable[object]) -> Remark:
        annotators = sorted({submission.annotation.annotator for submission in submissions})
        name, some = task.document.name, [str(note) for note in islice(notes, _MAX_NOTES)]
        return Remark(task=task.id, concern=concern, weight=weight, name=name, annotators=annotators, notes=some)

    found: dict[Concern, list[tuple[Submission, object]]] = defaultdict(list)
    for concern, submission, note in _notes(task):
        found[concern].append((submission, note))
    remarks = [remark(c, len(own), (s for s, _ in own), (note for _, note in own)) for c, own in found.items()]
    if signs := signs_in(task.document):
        note = ", ".join(f"{n} {word}" for word, n in signs.most_common())
        remarks.append(remark(Concern.IDENTIFIERS, signs.total(), task.used, [f"{note}."]))
    count = task.vote.n_differences
    if task.is_disputed:
        remarks.append(remark(Concern.DISPUTED, count, task.used, [f"{count} difference(s)."]))
    elif len(task.submissions) > 1 and task.rule in (Rule.GROUND_TRUTH, Rule.MAJORITY):
        how = "a verdict" if task.verdict else "a star" if task.rule == Rule.GROUND_TRUTH else "a majority"
        remarks.append(remark(SETTLED, 1, task.submissions, [f"settled by {how}."]))
    return remarks


def link_to(settings: Settings, project: Project, task: int) -> str | None:
    """The address that opens the task in Label Studio, if that is known."""
    return task_link(settings.link_url, project.number, task) if settings.link_url else None


def listing(
    db: Connection,
    settings: Settings,
    project: Project,
    totals: Tally,
    concern: str,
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
