"""Settling a dispute. The verdict is a new annotation in Label Studio, marked as ground truth.

The annotators' own annotations are never changed, so their agreement stays what it was and a verdict can be taken back.
"""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from arcloop.document import Document
from arcloop.errors import ArcloopError, FormatError
from arcloop.problems.annotations import Fault
from arcloop.scoring.differences import Comparison
from arcloop.settings import Settings
from arcloop_labelstudio.client import LabelStudio, LabelStudioError, studio_of
from arcloop_labelstudio.gold import Rule
from arcloop_labelstudio.payloads import VERDICT_ACTION
from arcloop_labelstudio.records import Guess
from arcloop_labelstudio.results.guesses import ends_of, names_of, stamped, without_names
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.intake.identity import require_same_project
from arcloop_projects.intake.sync import read_tasks
from arcloop_projects.review.disputes import Dispute
from arcloop_projects.store import corrections
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project

_SLIPS = (Fault.SLIP_UNDONE, Fault.LABEL_ASSUMED)
_one_at_a_time = threading.Lock()  # a double click must not store two verdicts


class Outdated(ArcloopError):
    """The task is no longer as the lead saw it."""


@contextmanager
def _fresh(
    database: Database, settings: Settings, project: Project, task: int
) -> Iterator[tuple[LabelStudio, Dispute]]:
    """The dispute as Label Studio has it now. Afterwards the task is read again, as its webhook may be lost."""
    if not (studio := studio_of(settings)):
        raise LabelStudioError("A verdict is stored in Label Studio, and none is set up here. See `arcloop connect`.")
    with studio, _one_at_a_time:
        require_same_project(studio, project)
        read_tasks(database, studio, project, [task])
        with database.read() as db:
            dispute = Dispute(db, settings, project, task)
        yield studio, dispute
        read_tasks(database, studio, project, [task])


def _version_named(dispute: Dispute, name: str) -> str:
    """The letter for a letter, or for an annotator's name or number."""
    if name.strip().upper() in dispute.submissions:
        return name.strip().upper()
    for letter, submission in dispute.submissions.items():
        number = submission.annotation.annotator
        if name.strip().casefold() in (str(number), dispute.names[number].casefold()):
            return letter
    known = ", ".join(
        f"{letter} ({dispute.names[r.annotation.annotator]})" for letter, r in dispute.submissions.items()
    )
    raise FormatError(f"Task {dispute.task.id} has no version {name}. It has: {known}.")


def _choices(dispute: Dispute, take: str | None, chosen: Mapping[int, str]) -> list[str]:
    differences = dict(enumerate(dispute.comparison.differences, 1))
    if unknown := sorted(chosen.keys() - differences.keys()):
        raise FormatError(f"Task {dispute.task.id} has no difference {unknown[0]}. It has {len(differences)}.")
    choices = []
    for number, difference in differences.items():
        given = chosen.get(number, take or "").strip().casefold()
        if not (choice := next((name for name in difference.choices if name.casefold() == given), None)):
            raise FormatError(f"Difference {number} needs one of these choices: {', '.join(difference.choices)}.")
        choices.append(choice)
    return choices


def _written(dispute: Dispute, document: Document) -> tuple[list[Any], list[Guess]]:
    """The document as a result. Names that only a model ever gave to arcs stay guesses, as in `AnnotationRecord`."""
    result = write_result(document, dispute.config)
    written = read_result(result, document.text, dispute.config)[0]
    if Comparison([document, written]).differences:
        raise FormatError(
            "These choices keep a label or a value that the labelling config no longer has, so they cannot be stored. "
            "Choose otherwise, or take one version whole."
        )
    submissions = dispute.submissions.values()
    drawn = {
        arc for submission in submissions for arc in submission.document.relations if arc not in submission.guessed
    }
    guessed = {arc for submission in submissions for arc in submission.guessed} - drawn
    pairs = {(arc.source.id, arc.target.id, "right") for arc in written.relations if arc in guessed}
    by_label = {guess["label"]: guess for submission in submissions for guess in submission.annotation.guesses or ()}
    guesses: list[Guess] = [
        {**by_label[item["labels"][0]], "from_id": item["from_id"], "to_id": item["to_id"], "direction": "right"}
        for item in result
        if ends_of(item) in pairs and len(item["labels"]) == 1 and item["labels"][0] in by_label
    ]
    return without_names(result, names_of(guesses)), guesses


def settle(
    database: Database,
    settings: Settings,
    project: Project,
    task: int,
    *,
    take: str | None = None,
    chosen: Mapping[int, str] | None = None,
    stamp: str | None = None,
) -> int:
    """Store a verdict, and return its annotation's id.

    `chosen` goes from a difference's number to a choice, and the version to `take` decides the others. With a `stamp`,
    nothing is stored if a version has changed since that was given out.
    """
    with _fresh(database, settings, project, task) as (studio, dispute):
        if dispute.task.rule == Rule.GROUND_TRUTH:
            raise Outdated(f"Task {task} is settled already. To decide otherwise, reopen it first.")
        if stamp is not None and stamp != dispute.stamp:
            raise Outdated(f"Task {task} was changed after you looked at it, so nothing was stored. Look at it again.")
        version = _version_named(dispute, take) if take else None
        # A slip is read by what its annotator was shown, which a copy of their result would not know.
        if version and not chosen and not any(f.kind in _SLIPS for f in dispute.submissions[version].faults):
            whole = dispute.submissions[version].annotation
            result, guesses = whole.result, whole.guesses
        else:
            result, guesses = _written(dispute, dispute.comparison.decided(_choices(dispute, version, chosen or {})))
        result = stamped(result, studio.clock, guesses) if guesses else result
        body = {"result": result, "ground_truth": True, "last_action": VERDICT_ACTION}
        return int(studio.call("POST", f"/api/tasks/{task}/annotations/", body)["id"])


def reopen(database: Database, settings: Settings, project: Project, task: int) -> None:
    """Delete a task's verdict. An annotator's own annotation only stops being ground truth."""
    with _fresh(database, settings, project, task) as (studio, dispute):
        if dispute.task.rule != Rule.GROUND_TRUTH:
            raise Outdated(f"Task {task} has no verdict or star to take back.")
        truth = dispute.task.used[-1].annotation
        if not dispute.task.verdict:
            # A write to the annotation would delete its drafts. A new ground truth takes its star without one.
            copy = {"result": truth.result, "ground_truth": True}
            doomed = studio.call("POST", f"/api/tasks/{task}/annotations/", copy)["id"]
        elif studio.has_draft(task, doomed := truth.id):
            raise Outdated(f"Task {task}'s verdict has unsaved changes in Label Studio. Submit or undo them first.")
        studio.call("DELETE", f"/api/annotations/{doomed}/")
        with database.write() as db:
            corrections.delete_annotations(db, project.key, [doomed])
