"""Training runs."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.system.digests import json_digest
from arcloop_projects.store import jobs, projects
from arcloop_projects.store.database import next_number, now
from arcloop_projects.store.records import Project, Run, RunState, Track
from arcloop_projects.store.tables import runs


def _select(db: Connection, *conditions: Any, limit: int | None = None) -> list[Run]:
    rows = db.execute(sa.select(runs).where(*conditions).order_by(runs.c.id.desc()).limit(limit)).mappings()
    return [Run(**{**row, "state": RunState(row["state"]), "track": Track(row["track"])}) for row in rows]


def by_id(db: Connection, run: int) -> Run:
    """A run that is known to exist."""
    return _select(db, runs.c.id == run)[0]


def recent_runs(db: Connection, project: int, limit: int = 5) -> list[Run]:
    """The newest first, of both tracks."""
    return _select(db, runs.c.project == project, limit=limit)


def last_run(db: Connection, project: int, track: Track) -> Run | None:
    """The newest run of a track, in whatever state."""
    return next(iter(_select(db, runs.c.project == project, runs.c.track == track, limit=1)), None)


def active_runs(db: Connection, project: int | None = None) -> list[Run]:
    """Those that are queued or running, of one project or of all."""
    own = () if project is None else (runs.c.project == project,)
    # Spelt as the two partial indexes are, so that the runs that have ended are not read.
    return _select(db, *own, sa.text("(state = 'queued' OR state = 'running')"))


def run_in(db: Connection, project: int, state: RunState, track: Track = Track.MAIN) -> Run | None:
    """The track's newest run in that state. At most one is queued, and one running."""
    found = _select(db, runs.c.project == project, runs.c.state == state, runs.c.track == track, limit=1)
    return next(iter(found), None)


def update_run(db: Connection, run: int, **values: Any) -> None:
    """Set columns by name."""
    db.execute(sa.update(runs).where(runs.c.id == run).values(**values))


def basis_of(project: Project) -> str:
    """A digest of all but the corrections that decides what a run makes."""
    decisive = [project.settings, project.label_config, project.rolled_back]
    decisive += [loans for loans, *_ in (project.matches or {}).get("found", ())]
    return json_digest(decisive, 16)


def request_run(
    db: Connection,
    project: int,
    reason: str,
    *,
    track: Track = Track.MAIN,
    attempt: int = 1,
    delay: float = 0,
    asked: float | None = None,
) -> int:
    """Queue a run, and return its id.

    No run is added if one is queued already, which is brought forward, or if the running one would do the same work.
    A retry gives the time when the run was first `asked` for, since a rollback after that outranks it.
    """
    moment, current = now(db), projects.by_key(db, project)
    if queued := run_in(db, project, RunState.QUEUED, track):
        update_run(
            db,
            queued.id,
            not_before=min(queued.not_before, moment + delay),
            created=max(queued.created, asked or moment),
        )
        return queued.id
    running = run_in(db, project, RunState.RUNNING, track)
    if running and (running.revision, running.basis) == (current.revision, basis_of(current)):
        return running.id
    id_ = next_number(db, runs.c.id)
    values = {"reason": reason, "attempt": attempt, "not_before": moment + delay, "created": asked or moment}
    db.execute(sa.insert(runs).values(id=id_, project=project, track=track, state=RunState.QUEUED, **values))
    return id_


def end_run(db: Connection, run: int, state: RunState, outcome: str) -> None:
    """Its jobs go too, so any that still runs loses its lease, and stops."""
    update_run(db, run, state=state, outcome=outcome, ended=now(db))
    jobs.remove_of_run(db, run)
    projects.update(db, by_id(db, run).project)  # the next run may be due


def cancel_runs(db: Connection, project: Project) -> list[int]:
    """End the queued and running runs, and return their ids. None starts by itself until new corrections come."""
    active = active_runs(db, project.key)
    for run in active:
        update_run(db, run.id, revision=project.revision)
        end_run(db, run.id, RunState.CANCELLED, "Nothing was changed.")
    return sorted(run.id for run in active)
