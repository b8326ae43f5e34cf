"""Giving `double_share` of the tasks to two annotators.

Label Studio's own setting for this draws all tasks again at each import, so each task's `overlap` is set instead.
A project's `doubling` records the `share`, the `n_tasks` and the `last_task` of the latest finished draw. While
another is unfinished, it also has the highest share that was `begun`, and any `error`.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from arcloop.errors import ArcloopError
from arcloop.settings import Settings
from arcloop_labelstudio import payloads
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_projects.intake.identity import require_same_project
from arcloop_projects.store import corrections, projects, queries
from arcloop_projects.store.database import Database
from arcloop_projects.store.queries import Coverage
from arcloop_projects.store.records import Project

_SLICE = 200  # tasks changed in one go; then the settings are looked at again


def _share(settings: Settings, project: Project) -> float:
    return settings.for_project(project.settings).double_share


def is_due(settings: Settings, project: Project) -> bool:
    """Whether the share or the number of tasks has changed since the last draw, or that is unfinished."""
    done, share = project.doubling or {}, _share(settings, project)
    if project.archived or project.gone or not project.read_until:  # or it is being read whole
        return False
    return "begun" in done or share != done.get("share", 0) or bool(share and project.n_tasks != done["n_tasks"])


def _random_key(task: Coverage) -> bytes:
    return hashlib.sha256(f"double/{task.id}".encode()).digest()


def changes(
    tasks: Sequence[Coverage], share: float, earlier_share: float, last_task: int
) -> list[tuple[Coverage, int]]:
    """The tasks whose overlap must change, with their new overlaps. Nothing is taken back unless the share fell.

    First come any that were drawn before, and whose overlap Label Studio has reset since.
    Untouched tasks are chosen before annotated ones. While the share stays, those that came after `last_task` are
    chosen before all, so an import leaves the earlier tasks as they are.
    """
    lacking = int(share * len(tasks) + 0.5) - sum(task.overlap > 1 or task.n_annotators > 1 for task in tasks)
    if lacking > 0:
        old = last_task if share == earlier_share else -1
        single = [task for task in tasks if task.overlap == 1 and task.n_annotators < 2]
        return [
            (t, 2)
            for t in sorted(single, key=lambda t: (not t.drawn, t.id <= old, t.n_annotators, _random_key(t)))[:lacking]
        ]
    spare = [task for task in tasks if task.overlap == 2 and task.n_annotators < 2 and share < earlier_share]
    return [(task, 1) for task in sorted(spare, key=lambda task: (task.n_annotators, _random_key(task)))[:-lacking]]


def _require_same_tasks(database: Database, studio: LabelStudio, project: Project, ids: Sequence[int]) -> None:
    """After a restore their ids may be other tasks', even in other projects."""
    found = (
        payloads.checked(payloads.Task, t).record() for t in studio.tasks_by_id(project.number, ids, "id,created_at")
    )
    there = {task.id: task for task in found}
    with database.read() as db:
        stored = queries.stamps(db, project.key, ids)
    if any(id_ not in there or corrections.is_another(there[id_], stamps.task) for id_, stamps in stored.items()):
        with database.write() as db:
            projects.update(db, project.key, read_until=0, read_wanted=True)
        raise LabelStudioError("Label Studio's tasks have changed, and are read again first.")


def _set_overlap(database: Database, studio: LabelStudio, key: int, task: Coverage, overlap: int) -> None:
    with database.write() as db:
        corrections.mark_drawn(db, key, task.id, drawn=overlap > 1)
    change = {"overlap": overlap, "is_labeled": task.n_annotators >= overlap}
    updated = payloads.checked(payloads.Task, studio.call("PATCH", f"/api/tasks/{task.id}/", change)).record().updated
    with database.write() as db:
        stored = queries.live_tasks(db, key, [task.id])
        corrections.put_tasks(db, key, [replace(t, overlap=overlap, updated=max(updated, t.updated)) for t in stored])


def draw(database: Database, studio: LabelStudio, settings: Settings, project: Project) -> bool:
    """Do a slice of the draw. False if it failed; `status` then gives the cause."""
    done = {"share": 0, "n_tasks": 0, "last_task": -1} | (project.doubling or {})
    done.pop("error", None)
    share = _share(settings, project)
    with database.read() as db:
        tasks = queries.coverage(db, project.key)
    done["begun"] = max(share, done.get("begun", 0))
    wanted = changes(tasks, share, done["begun"] if share < done["begun"] else done["share"], done["last_task"])
    try:
        if wanted:
            require_same_project(studio, project)
        if wanted and studio.project(project.number).get("maximum_annotations", 1) > 1:
            raise LabelStudioError("The project has an overlap of its own there. Set its maximum_annotations to 1.")
        _require_same_tasks(database, studio, project, [task.id for task, _ in wanted[:_SLICE]])
        for task, overlap in wanted[:_SLICE]:
            _set_overlap(database, studio, project.key, task, overlap)
        if len(wanted) <= _SLICE:
            done = {"share": share, "n_tasks": len(tasks), "last_task": max((t.id for t in tasks), default=-1)}
    except ArcloopError as error:
        done["error"] = f"double_share is not carried out yet. {error}"
    with database.write() as db:
        projects.update(db, project.key, doubling=done)
    return "error" not in done
