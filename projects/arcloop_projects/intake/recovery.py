"""What the lead can do with lost annotations: see them, send them back to Label Studio, or discard them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby, islice
from typing import Any

from sqlalchemy import Connection

from arcloop.errors import FormatError
from arcloop.problems.gold import NotGold
from arcloop.settings import Settings
from arcloop.system.digests import json_digest
from arcloop_labelstudio.client import LabelStudio, LabelStudioError, studio_of
from arcloop_labelstudio.payloads import VERDICT_ACTION
from arcloop_labelstudio.records import AnnotationRecord, TaskRecord
from arcloop_labelstudio.tasks import name_of
from arcloop_projects.intake.identity import require_same_project
from arcloop_projects.intake.people import read_people
from arcloop_projects.intake.sync import Progress, no_progress, read_tasks, sync
from arcloop_projects.store import corrections, erasure, lost, projects, queries
from arcloop_projects.store.database import Database, in_chunks
from arcloop_projects.store.lost import Lost
from arcloop_projects.store.people import Person
from arcloop_projects.store.records import Project


class Obstacle(StrEnum):
    """Why an annotation is not sent. Sending never overwrites anyone's work, and never passes it off as another's."""

    REDONE = "redone"
    DRAFT = "draft"
    NO_ACCOUNT = "no_account"
    NO_TEXT = "no_text"


ADVICE = {
    Obstacle.REDONE: "These have been done again since, and the later work stands.",
    Obstacle.DRAFT: "These have unsaved changes in Label Studio. Submit or undo those, and send again.",
    Obstacle.NO_ACCOUNT: (
        "Their annotators have no account in Label Studio. Invite them under the same e-mail address and send again, "
        "or send them under your own name with `arcloop recover --send --as-me`."
    ),
    Obstacle.NO_TEXT: "An earlier release did not keep their texts.",
}


@dataclass
class Sent:
    """How many annotations went back, and the `summary` of each that is still lost, with its `obstacle`."""

    n_sent: int = 0
    kept: list[dict[str, Any]] = field(default_factory=list)


def notice(count: int) -> str:
    """What the lead is told wherever the gold is shown or written."""
    return str(NotGold.LOST.at(count=count))


def summary(item: Lost) -> dict[str, Any]:
    """Which document, whose work, and when it was saved."""
    return {
        "name": name_of(item.task.data, item.task.id),
        "annotator": item.author_name,
        "saved": item.annotation.updated,
    }


def listing(db: Connection, project: Project, *, limit: int | None = None, skip: int = 0) -> dict[str, Any]:
    """How many annotations are `lost`, and up to `limit` of them."""
    shown = list(islice(lost.of(db, project.key), skip, None if limit is None else skip + limit))
    return {"lost": lost.count(db, project.key), "listed": [summary(item) for item in shown]}


def as_tasks(db: Connection, project: Project) -> list[dict[str, Any]]:
    """The lost annotations as in Label Studio's JSON export."""
    return [
        {"data": data, "annotations": [_body(item.annotation, item.annotation.annotator) for item in own]}
        for data, own in groupby(lost.of(db, project.key), key=lambda item: item.task.data)
    ]


def discard(db: Connection, project: Project, *, confirmed: str) -> int:
    """Erase the lost annotations and their texts, and say how many they were. The lead confirms by that number."""
    digests = [item.digest for item in lost.of(db, project.key)]
    if confirmed.strip() != str(len(digests)):
        raise FormatError(f"Nothing was discarded: the number of lost annotations is {len(digests)}.")
    if digests:
        lost.drop(db, project.key, digests)
        erasure.note_residue(db, project.key)
        projects.update(db, project.key)
    return len(digests)


def _body(annotation: AnnotationRecord, user: int) -> dict[str, Any]:
    return {
        "result": annotation.result,
        "completed_by": user,
        "ground_truth": annotation.ground_truth,
        "lead_time": annotation.seconds,
        "was_cancelled": False,
        "last_action": VERDICT_ACTION if annotation.made_as_truth else None,
    }


def _account(item: Lost, users: Mapping[int, Person]) -> int | None:
    """The author's number now. They may have signed up again, and their old number may be someone else's."""
    author, number = item.author, item.annotation.annotator
    if author and author.email:
        for id_, user in users.items():
            if user.email == author.email or (user.joined and (id_, user.joined) == (number, author.joined)):
                return id_
        return None
    return number if number in users and users[number].may_have_made(item.annotation) else None


def _tasks_by_data(db: Connection, key: int, items: Sequence[Lost]) -> dict[str, int]:
    """From the digest of each lost annotation's data to a task that has the same, as when it was imported again."""
    wanted = {json_digest(item.task.data) for item in items}
    found: dict[str, int] = {}
    for chunk in in_chunks(sorted(queries.live_task_ids(db, key), reverse=True)):
        digests = ((json_digest(task.data), task.id) for task in queries.live_tasks(db, key, chunk))
        found |= {digest: id_ for digest, id_ in digests if digest in wanted}
    return found


class _Sender:
    """Each step is read back before the next, so a sending that is cut short can simply be repeated."""

    def __init__(self, database: Database, studio: LabelStudio, project: Project, *, as_me: bool) -> None:
        self.database, self.studio, self.project = database, studio, project
        self.users = read_people(studio)
        self.me: int | None = studio.call("GET", "/api/current-user/whoami")["id"] if as_me else None
        with database.read() as db:
            self.items = sorted(lost.of(db, project.key), key=lambda item: item.annotation.updated)
            self.tasks_by_data = _tasks_by_data(db, project.key, self.items)
        self.sent: set[int] = set()  # the ids that they have now

    def _task_for(self, task: TaskRecord) -> int:
        """The task itself, else one with the same text and columns, else a new one."""
        with self.database.read() as db:
            same = queries.live_tasks(db, self.project.key, [task.id])
        if same and same[0].data == task.data and not corrections.is_another(task, same[0]):
            return task.id
        if (digest := json_digest(task.data)) not in self.tasks_by_data:
            body = {"project": self.project.number, "data": task.data, "overlap": task.overlap}
            self.tasks_by_data[digest] = self.studio.call("POST", "/api/tasks/", body)["id"]
        return self.tasks_by_data[digest]

    def send(self, item: Lost) -> Obstacle | None:
        annotation, key = item.annotation, self.project.key
        if not item.task.data:
            return Obstacle.NO_TEXT
        if (user := _account(item, self.users) or self.me) is None:
            return Obstacle.NO_ACCOUNT
        task = self._task_for(item.task)
        read_tasks(self.database, self.studio, self.project, [task])
        with self.database.read() as db:
            there = [a for a in queries.annotations_by_task(db, key, [task]).get(task, []) if a.is_gold]
        rivals = [a for a in there if a.annotator == user or (a.ground_truth and annotation.ground_truth)]
        same = [a for a in rivals if (a.result, a.ground_truth) == (annotation.result, annotation.ground_truth)]
        earlier = [a for a in there if a.id == annotation.id and not corrections.is_another(annotation, a)]
        if same:
            id_ = same[0].id
        elif any(a.updated > annotation.updated and a.id not in self.sent for a in rivals):
            return Obstacle.REDONE
        elif not earlier:
            id_ = self.studio.call("POST", f"/api/tasks/{task}/annotations/", _body(annotation, user))["id"]
        elif self.studio.has_draft(task, annotation.id):
            return Obstacle.DRAFT
        else:
            id_ = self.studio.call("PATCH", f"/api/annotations/{annotation.id}/", _body(annotation, user))["id"]
        self.sent.add(id_)
        read_tasks(self.database, self.studio, self.project, [task])
        with self.database.write() as db:
            corrections.mark_found(db, key, item, id_)
        return None


def send_back(
    database: Database, settings: Settings, project: Project, *, as_me: bool = False, progress: Progress = no_progress
) -> Sent:
    """Put the lost annotations into Label Studio again, each under its author's name, and their tasks if need be.

    With `as_me`, those whose author has no account go under the name of the token's owner.
    """
    if not (studio := studio_of(settings)):
        raise LabelStudioError("No Label Studio is set up here to send them to. See `arcloop connect`.")
    sent = Sent()
    with studio:
        require_same_project(studio, project)
        sender = _Sender(database, studio, sync(database, studio, project.number), as_me=as_me)
        for done, item in enumerate(sender.items):
            progress(done, len(sender.items))
            if obstacle := sender.send(item):
                sent.kept.append(summary(item) | {"obstacle": obstacle})
            else:
                sent.n_sent += 1
    return sent
