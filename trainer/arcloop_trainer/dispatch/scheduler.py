"""Deciding, from the store alone, which runs and jobs there should be. Any number of backends may do so at once."""

from typing import Any

from sqlalchemy import Connection

from arcloop.settings import Settings
from arcloop.store import queries, corrections, projects, runs
from arcloop.store.database import now
from arcloop.store.records import Project
from arcloop.store.tables import jobs

MAX_ATTEMPTS = 5
_FIRST_DELAY, _REFRESH_RETRY = 10.0, 30.0


def resume(db: Connection) -> None:
    """At start-up, whatever had failed gets another try at once: the cause may have been mended."""
    for project in projects.all_projects(db):
        last = runs.recent_runs(db, project.key, 1)
        if last and last[0].state in ("failed", "queued"):
            runs.request_run(db, project.key, last[0].reason)
        runs.remove_jobs(db, jobs.c.project == project.key, jobs.c.kind == "refresh", jobs.c.state == "failed")
        projects.update(db, project.key, refresh_wanted=True)


def schedule(db: Connection, settings: Settings, waiting_since: dict[int, float]) -> list[Any]:
    """Move every project on, and return the jobs that wait for a worker.

    `waiting_since` is the caller's memory of when each project first had enough corrections.
    """
    runs.expire_leases(db)
    for project in projects.all_projects(db):
        if running := runs.run_in(db, project.key, "running"):
            _advance(db, running)
        elif queued := runs.run_in(db, project.key, "queued"):
            if queued.not_before <= now(db):
                runs.update_run(db, queued.id, state="running", revision=project.revision)
                runs.add_job(db, project.key, "prepare", run=queued.id)
        elif reason := _due(db, project, settings, waiting_since):
            runs.request_run(db, project.key, reason)
        if settings.label_studio_url and settings.label_studio_token:
            _refresh(db, project)
    return runs.find_jobs(db, jobs.c.state == "waiting")


def _advance(db: Connection, run: Any) -> None:
    own = runs.find_jobs(db, jobs.c.run == run.id)
    if failed := next((job for job in own if job.state == "failed"), None):
        runs.end_run(db, run.id, "failed", failed.error)
        if run.attempt < MAX_ATTEMPTS:
            runs.request_run(
                db, run.project, run.reason, attempt=run.attempt + 1, delay=_FIRST_DELAY * 3 ** (run.attempt - 1)
            )
    elif all(job.state == "done" for job in own):
        runs.add_job(db, run.project, "finish" if own else "prepare", run=run.id)


def _due(db: Connection, project: Project, settings: Settings, waiting_since: dict[int, float]) -> str | None:
    if project.revision <= project.trained_revision:
        return None
    own, moment = settings.for_project(project.settings), now(db)
    tried = max((run.revision or 0 for run in runs.recent_runs(db, project.key, 1)), default=0)
    count = queries.count_changes(db, project.key, max(project.trained_revision, tried))
    if count < own.min_corrections:
        return None
    if (
        moment - project.changed < own.quiet_seconds
        and moment - waiting_since.setdefault(project.key, moment) < own.max_wait_seconds
    ):
        return None
    waiting_since.pop(project.key, None)
    return f"{count} new corrections"


def _refresh(db: Connection, project: Project) -> None:
    failed = runs.find_jobs(db, jobs.c.project == project.key, jobs.c.kind == "refresh", jobs.c.state == "failed")
    retry = failed and now(db) - failed[0].until > _REFRESH_RETRY * (1 if project.sync_error is None else 10)
    if (project.refresh_wanted or retry) and project.label_config and runs.request_job(db, project.key, "refresh"):
        projects.update(db, project.key, refresh_wanted=False)
