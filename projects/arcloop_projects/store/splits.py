"""Which of a project's texts are held out of training. A text is known by its digest, and keeps its side."""

from collections.abc import Mapping

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_projects.store.tables import splits


def sides(db: Connection, project: int) -> dict[str, bool]:
    """From each digest that has a side to whether it is held out."""
    return dict(db.execute(sa.select(splits.c.digest, splits.c.held_out).filter_by(project=project)).all())


def add_sides(db: Connection, project: int, new: Mapping[str, bool]) -> dict[str, bool]:
    """Give sides to the digests that have none yet, and return those of all."""
    known = sides(db, project)
    rows = [{"project": project, "digest": digest, "held_out": new[digest]} for digest in new.keys() - known.keys()]
    if rows:
        db.execute(sa.insert(splits), rows)
    return {**new, **known}
