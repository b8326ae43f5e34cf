"""Training runs and their jobs. A job is held under a lease, and only its holder's word counts."""

import uuid
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.store.database import next_number, now
from arcloop.store.tables import jobs, runs, workers

MAX_LOST = 3
WORKER_SILENCE = 15.0  # seconds after which a worker counts as gone


def recent_runs(db: Connection, project: int, limit: int = 5) -> list[Any]:
    return list(db.execute(sa.select(runs).where(runs.c.project == project).order_by(runs.c.id.desc()).limit(limit)))


def run_in(db: Connection, project: int, state: str) -> Any:
    return db.execute(sa.select(runs).where(runs.c.project == project, runs.c.state == state)).first()


def update_run(db: Connection, run: int, **values: Any) -> None:
    db.execute(sa.update(runs).where(runs.c.id == run).values(**values))


def request_run(db: Connection, project: int, reason: str, *, attempt: int = 1, delay: float = 0) -> int:
    """Queue a run, or bring forward the one that is queued already. Returns its id."""
    moment = now(db)
    if queued := run_in(db, project, "queued"):
        update_run(db, queued.id, not_before=min(queued.not_before, moment + delay))
        return int(queued.id)
    id_ = next_number(db, runs.c.id)
    values = {"state": "queued", "reason": reason, "attempt": attempt, "not_before": moment + delay, "created": moment}
    db.execute(sa.insert(runs).values(id=id_, project=project, **values))
    return id_


def end_run(db: Connection, run: int, state: str, outcome: str) -> None:
    """Its jobs go too, so any that still runs loses its lease."""
    update_run(db, run, state=state, outcome=outcome, ended=now(db))
    remove_jobs(db, jobs.c.run == run)


def add_job(db: Connection, project: int, kind: str, **values: Any) -> None:
    db.execute(sa.insert(jobs).values(id=uuid.uuid4().hex, project=project, kind=kind, created=now(db), **values))


def find_jobs(db: Connection, *conditions: Any) -> list[Any]:
    return list(db.execute(sa.select(jobs).where(*conditions).order_by(jobs.c.created, jobs.c.member)))


def remove_jobs(db: Connection, *conditions: Any) -> None:
    db.execute(sa.delete(jobs).where(*conditions))


def request_job(db: Connection, project: int, kind: str) -> bool:
    """Add a job that belongs to no run, unless one of its kind is waiting or running."""
    own = (jobs.c.project == project, jobs.c.kind == kind)
    if find_jobs(db, *own, jobs.c.state.in_(("waiting", "running"))):
        return False
    remove_jobs(db, *own)
    add_job(db, project, kind)
    return True


def claim(db: Connection, job: str, lease: float) -> Any:
    """The job's row, or None if it is not waiting."""
    waiting = sa.update(jobs).where(jobs.c.id == job, jobs.c.state == "waiting")
    return db.execute(
        waiting.values(state="running", claim=jobs.c.claim + 1, until=now(db) + lease).returning(jobs)
    ).first()


def update_held(db: Connection, job: Any, **values: Any) -> bool:
    """Change a claimed job, and say whether this claim still holds it."""
    held = sa.update(jobs).where(jobs.c.id == job.id, jobs.c.claim == job.claim, jobs.c.state == "running")
    return db.execute(held.values(**values)).rowcount == 1


def expire_leases(db: Connection) -> None:
    for job in find_jobs(db, jobs.c.state == "running", jobs.c.until < now(db)):
        if job.n_lost + 1 < MAX_LOST:
            update_held(db, job, state="waiting", n_lost=job.n_lost + 1)
        else:
            update_held(
                db, job, state="failed", error=f"Its worker died {MAX_LOST} times. It may be out of memory or disk."
            )


def report_worker(db: Connection, name: str, queues: list[str], *, cuda: bool) -> None:
    db.execute(sa.delete(workers).where(sa.or_(workers.c.name == name, workers.c.seen < now(db) - 86_400)))
    db.execute(sa.insert(workers).values(name=name, queues=queues, cuda=cuda, seen=now(db)))


def remove_worker(db: Connection, name: str) -> None:
    db.execute(sa.delete(workers).where(workers.c.name == name))


def live_workers(db: Connection) -> list[Any]:
    return list(
        db.execute(sa.select(workers).where(workers.c.seen > now(db) - WORKER_SILENCE).order_by(workers.c.name))
    )
