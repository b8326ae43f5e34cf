"""Each project's latest audit, and the findings that its lead has dismissed."""

from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_projects.store.database import now
from arcloop_projects.store.records import Audit
from arcloop_projects.store.tables import audits, dismissals


def latest(db: Connection, project: int) -> Audit | None:
    """None if the project was never audited."""
    row = db.execute(sa.select(audits).where(audits.c.project == project)).first()
    return Audit(created=row.created, findings=row.findings, revision=row.revision) if row else None


def checked_until(db: Connection, project: int) -> int | None:
    """The latest audit's `revision`, without reading its findings."""
    revision: int | None = db.scalar(sa.select(audits.c.revision).filter_by(project=project))
    return revision


def replace(db: Connection, project: int, findings: list[dict[str, Any]], revision: int = 0) -> None:
    """Keep these findings, made from the corrections up to `revision`, in place of the last audit's."""
    db.execute(sa.delete(audits).where(audits.c.project == project))
    db.execute(sa.insert(audits).values(project=project, created=now(db), findings=findings, revision=revision))


def revise(db: Connection, project: int, audit: Audit, remaining: list[dict[str, Any]], revision: int) -> None:
    """Record which findings remain at a later revision, unless the audit was revised or replaced meanwhile."""
    same = sa.update(audits).filter_by(project=project, created=audit.created, revision=audit.revision)
    db.execute(same.values(revision=revision, **({} if remaining == audit.findings else {"findings": remaining})))


def erase_findings(db: Connection, project: int, tasks: Collection[int]) -> None:
    """They quote their tasks, so they go with them."""
    if audit := latest(db, project):
        revise(db, project, audit, [item for item in audit.findings if item["task"] not in tasks], audit.revision)


def dismissed(db: Connection, project: int) -> set[str]:
    """The ids of the findings that the lead has said are no mistakes."""
    return set(db.scalars(sa.select(dismissals.c.finding).filter_by(project=project)))


def set_dismissed(db: Connection, project: int, ids: Iterable[str], *, dismissed: bool) -> None:
    """Dismiss findings, or take that back."""
    for id_ in ids:
        db.execute(sa.delete(dismissals).filter_by(project=project, finding=id_))
        if dismissed:
            db.execute(sa.insert(dismissals).values(project=project, finding=id_))
