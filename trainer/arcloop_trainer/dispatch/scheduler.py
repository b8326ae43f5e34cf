"""Deciding, from the store alone, which runs and jobs there should be. Any number of backends may do so at once."""

from collections.abc import Iterable

from sqlalchemy import Connection

from arcloop.settings import Settings
from arcloop_projects.store import jobs, projects, queries, runs
from arcloop_projects.store.database import now
from arcloop_projects.store.records import Job, JobKind, JobState, Project, Run, RunState, Track
from arcloop_trainer.jobs.steps import next_step

MAX_ATTEMPTS = 5
_FIRST_DELAY, _REFRESH_RETRY = 10.0, 10.0


def resume(db: Connection, settings: Settings) -> None:
    """At start-up, whatever had failed gets another try at once: the cause may have been mended."""
    for project in projects.all_projects(db):
        last = runs.last_run(db, project.key, Track.MAIN)
        if last and not project.archived and last.state in (RunState.FAILED, RunState.QUEUED):
            runs.request_run(db, project.key, last.reason, asked=last.created)
    refresh_all(db, settings)


def refresh_all(db: Connection, settings: Settings) -> None:
    """For when the installation's settings may have changed what is suggested."""
    for project in projects.all_projects(db):
        projects.update(db, project.key, refresh_wanted=True)
        _refresh(db, projects.by_key(db, project.key), settings, retry_after=0)


def schedule(
    db: Connection, settings: Settings, waiting_since: dict[int, float], changed: Iterable[int] | None = None
) -> list[Job]:
    """Move the projects on, and return the jobs that wait for a worker.

    `waiting_since` is the caller's memory of when each project first had enough corrections. A caller that gives the
    keys of the projects that have `changed` since its last call spares the work of looking at the idle ones.
    """
    jobs.expire_leases(db)
    active = runs.active_runs(db)
    keys = {*(projects.update_counts(db) if changed is None else changed), *waiting_since, *(r.project for r in active)}
    if _has_studio(settings):
        keys.update(projects.wanting_refresh(db))
        keys.update(job.project for job in jobs.find_jobs(db, kind=JobKind.REFRESH, state=JobState.FAILED))
    for project in projects.by_keys(db, keys):
        for track in Track:
            by_state = {run.state: run for run in active if (run.project, run.track) == (project.key, track)}
            if running := by_state.get(RunState.RUNNING):
                _advance(db, running)
            elif queued := by_state.get(RunState.QUEUED):
                if queued.not_before <= now(db):
                    _begin(db, queued, project)
            elif track == Track.MAIN and (reason := _due(db, project, settings, waiting_since)):
                runs.request_run(db, project.key, reason)
        _refresh(db, project, settings, retry_after=_REFRESH_RETRY)
    return waiting_for_workers(db)


def waiting_for_workers(db: Connection) -> list[Job]:
    """The waiting jobs, the oldest first, but for the refreshes, which a backend does itself."""
    return [job for job in jobs.find_jobs(db, state=JobState.WAITING) if job.kind != JobKind.REFRESH]


def _begin(db: Connection, run: Run, project: Project) -> None:
    runs.update_run(db, run.id, state=RunState.RUNNING, revision=project.revision, basis=runs.basis_of(project))
    _advance(db, run)


def _advance(db: Connection, run: Run) -> None:
    own = jobs.find_jobs(db, run=run.id)
    if failed := next((job for job in own if job.state == JobState.FAILED), None):
        runs.end_run(db, run.id, RunState.FAILED, failed.error or "")
        if run.attempt < MAX_ATTEMPTS and run.track == Track.MAIN:  # a trial is too costly to repeat unchanged
            delay = _FIRST_DELAY * 3 ** (run.attempt - 1)
            runs.request_run(db, run.project, run.reason, attempt=run.attempt + 1, delay=delay, asked=run.created)
    elif step := next_step(own):
        jobs.add_job(db, run.project, step, run=run.id, gpu=run.track == Track.TRIAL and step == JobKind.FINISH)


def _due(db: Connection, project: Project, settings: Settings, waiting_since: dict[int, float]) -> str | None:
    """Why a run should start now, if it should."""
    moment = now(db)
    since = waiting_since.pop(project.key, moment)
    if project.archived or project.replaced or project.revision <= project.trained_revision:
        return None
    own = settings.for_project(project.settings)
    last = runs.last_run(db, project.key, Track.MAIN)
    count = queries.count_changes(db, project.key, max(project.trained_revision, (last and last.revision) or 0))
    if count < own.min_corrections:
        return None
    is_quiet = moment - project.changed >= own.quiet_seconds
    if not is_quiet and moment - since < own.max_wait_seconds:
        waiting_since[project.key] = since
        return None
    return f"{count} new corrections"


def _has_studio(settings: Settings) -> bool:
    return bool(settings.label_studio_url and settings.label_studio_token)


def _refresh(db: Connection, project: Project, settings: Settings, retry_after: float) -> None:
    if not (_has_studio(settings) and project.label_config) or project.archived or project.gone or project.replaced:
        return
    failed = jobs.find_jobs(db, project=project.key, kind=JobKind.REFRESH, state=JobState.FAILED)
    is_wanted = project.refresh_wanted or (failed and now(db) - failed[0].until >= retry_after)
    if is_wanted and jobs.request_job(db, project.key, JobKind.REFRESH):
        projects.update(db, project.key, refresh_wanted=False)
