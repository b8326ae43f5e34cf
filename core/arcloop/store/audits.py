"""Each project's latest audit."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.store.database import now
from arcloop.store.records import Audit
from arcloop.store.tables import audits


def latest(db: Connection, project: int) -> Audit | None:
    """None if the project was never audited."""
    row = db.execute(sa.select(audits).where(audits.c.project == project)).first()
    return Audit(created=row.created, findings=row.findings, revision=row.revision) if row else None


def replace(db: Connection, project: int, findings: list[dict[str, Any]]) -> None:
    """Keep these findings in place of the last audit's."""
    db.execute(sa.delete(audits).where(audits.c.project == project))
    db.execute(sa.insert(audits).values(project=project, created=now(db), findings=findings))
