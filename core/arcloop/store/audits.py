"""Each project's latest audit."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.store.database import now
from arcloop.store.tables import audits


def latest(db: Connection, project: int) -> Any:
    """A row with `created` and `findings`, or None."""
    return db.execute(sa.select(audits).where(audits.c.project == project)).first()


def replace(db: Connection, project: int, findings: list[dict[str, Any]]) -> None:
    db.execute(sa.delete(audits).where(audits.c.project == project))
    db.execute(sa.insert(audits).values(project=project, created=now(db), findings=findings))
