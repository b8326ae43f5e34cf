"""Keeping a project's ledger in step with its corrections. Any number of threads and processes may do so at once."""

import math
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from arcloop.errors import ArcloopError, FormatError
from arcloop.settings import Settings
from arcloop.system.digests import json_digest
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.config import config_of
from arcloop_projects.intake.sync import Progress, no_progress
from arcloop_projects.review import facts
from arcloop_projects.review.findings import close_fixed
from arcloop_projects.store import ledger, projects, queries
from arcloop_projects.store.database import Database, StoreError
from arcloop_projects.store.ledger import Facts, Ledger
from arcloop_projects.store.records import Project

SMALL = 500  # changed tasks. So many are counted before a page is shown, however long that takes
_BATCH = 100  # tasks to a transaction, so that no webhook waits for long
_GLANCE_SECONDS = 0.2


def _basis(settings: Settings, project: Project) -> str:
    terminology = Path(project.settings.get("terminology", settings.terminology) or "")
    stamp = terminology.stat().st_mtime_ns if terminology.is_file() else None
    return json_digest([facts.VERSION, project.label_config, str(terminology), stamp], 16)


def is_current(settings: Settings, project: Project, kept: Ledger) -> bool:
    """Whether the ledger has counted every change to the project."""
    is_level = kept.revision == project.revision and kept.task is None and not kept.touched
    return is_level and (not project.revision or kept.basis == _basis(settings, project))


def _backlog(db: Connection, project: Project, kept: Ledger) -> list[tuple[int, int]]:
    """The (revision, task) of each task that is still to be counted, the latest first."""
    if kept.task is None:
        changed = queries.changed_tasks(db, project.key, kept.revision)
        return [(revision, task) for task, revision in changed.items()]
    changed = queries.changed_tasks(db, project.key, kept.revision - 1)
    return [(revision, task) for task, revision in changed.items() if (revision, task) > (kept.revision, kept.task)]


def _facts(db: Connection, key: int, ids: Collection[int], config: LabelConfig | None) -> dict[int, Facts]:
    """Of these tasks, and of any other that was counted with an annotation id which one of these has now."""
    annotations = queries.annotations_by_task(db, key, ids)
    if former := ledger.owners(db, key, (a.id for own in annotations.values() for a in own)) - set(ids):
        return _facts(db, key, {*ids, *former}, config)
    found = dict.fromkeys(ids, Facts())
    for task in queries.live_tasks(db, key, annotations):
        found[task.id] = facts.facts_of(task, annotations[task.id], config)
    return found


def _one_pass(database: Database, settings: Settings, key: int, deadline: float, progress: Progress) -> bool:
    """False if someone else changed the ledger meanwhile, and there is time to go on from there."""
    with database.read() as db:
        project, kept = projects.by_key(db, key), ledger.of(db, key)
        if is_current(settings, project, kept) and kept.trained_revision == project.trained_revision:
            return True
        basis = _basis(settings, project)
        moved = kept if kept.basis == basis else replace(kept, basis=basis, revision=0, task=None)
        backlog = _backlog(db, project, moved)
        n_new = queries.count_changes(db, key, project.trained_revision)
    config = None
    with suppress(ArcloopError):  # `status` reports a config that cannot be read
        config = config_of(project, settings)
    total, deadline = len(backlog), deadline if len(backlog) > SMALL else math.inf
    while True:
        batch = [backlog.pop() for _ in range(min(_BATCH, len(backlog)))]
        with database.read() as db:
            found = _facts(db, key, {*kept.touched, *(task for _, task in batch)}, config)
        revision, task = batch[-1] if backlog else (project.revision, None)
        moved = replace(moved, revision=revision, task=task, touched=[], totals=kept.totals)
        with database.write() as db:
            if ledger.of(db, key) != kept:
                return time.monotonic() > deadline
            ledger.save(db, key, replace(moved, trained_revision=project.trained_revision, n_new=n_new), found)
            kept = ledger.of(db, key)
        progress(total - len(backlog), total)
        if not backlog or time.monotonic() > deadline:
            return True


def catch_up(
    database: Database,
    settings: Settings,
    key: int,
    *,
    seconds: float = math.inf,
    progress: Progress = no_progress,
) -> None:
    """Count what has changed, and close the findings that it fixed.

    A backlog of more than SMALL tasks is left unfinished after `seconds`.
    """
    deadline = time.monotonic() + seconds
    while not _one_pass(database, settings, key, deadline, progress):
        pass
    with suppress(FormatError):
        close_fixed(database, key)


def glance(database: Database, settings: Settings, key: int | None = None) -> None:
    """Catch up as far as a page may, on one project or all. A full disk must not hide the page that reports it."""
    with database.read() as db:
        keys = [project.key for project in projects.all_projects(db)] if key is None else [key]
    for each in keys:
        with suppress(StoreError):
            catch_up(database, settings, each, seconds=_GLANCE_SECONDS / len(keys))
