"""A project's model versions, and which one serves."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.errors import ArcloopError
from arcloop_projects.store import projects
from arcloop_projects.store.database import next_number, now
from arcloop_projects.store.records import Project, Version
from arcloop_projects.store.tables import versions

KEPT_PROMOTED, KEPT_REJECTED = 5, 2


def all_versions(db: Connection, project: int) -> list[Version]:
    """The oldest first, pruned ones too."""
    query = sa.select(versions).filter_by(project=project).order_by(versions.c.number)
    return [Version(**row) for row in db.execute(query).mappings()]


def serving_version(db: Connection, project: Project) -> Version | None:
    """None while the project serves the model that it started with."""
    row = db.execute(sa.select(versions).filter_by(project=project.key, number=project.serving)).mappings().first()
    return Version(**row) if row else None


def next_version(db: Connection, project: int) -> int:
    """The number that `add_version` will give."""
    return next_number(db, versions.c.number, versions.c.project == project)


def add_version(
    db: Connection,
    project: int,
    folder: str,
    report: dict[str, Any],
    *,
    promoted: bool,
    revision: int = 0,
    learnt: list[str] | None = None,
) -> int:
    """Record a model whose folder is complete, serve it if promoted, and prune."""
    number = next_version(db, project)
    values = {"created": now(db), "promoted": promoted, "report": report, "folder": folder}
    db.execute(sa.insert(versions).values(project=project, number=number, revision=revision, learnt=learnt, **values))
    kept = {projects.by_key(db, project).serving}
    if promoted:
        projects.update(db, project, serving=number, refresh_wanted=True)
    known = all_versions(db, project)
    kept.update([version.number for version in known if version.promoted][-KEPT_PROMOTED:])
    kept.update([version.number for version in known if not version.promoted][-KEPT_REJECTED:])
    db.execute(
        sa.update(versions).where(versions.c.project == project, versions.c.number.not_in(kept)).values(folder=None)
    )
    return number


def withdraw(db: Connection, version: Version, cause: str) -> None:
    """Record that a version is damaged. If it serves, the last promoted one before it takes its place."""
    own = sa.update(versions).filter_by(project=version.project, number=version.number)
    db.execute(own.values(report={**version.report, "damaged": cause}))
    if projects.by_key(db, version.project).serving == version.number:
        earlier = [v.number for v in all_versions(db, version.project) if v.folder and v.promoted]
        serving = max((number for number in earlier if number < version.number), default=0)
        projects.update(db, version.project, serving=serving, refresh_wanted=True)


def kept_version(db: Connection, project: Project, number: int | None) -> Version | None:
    """By default the last promoted one before the serving one. Number 0 is the first model, which gives None."""
    kept = [version for version in all_versions(db, project.key) if version.folder]
    choices = [0, *(version.number for version in kept)]
    if number is None:
        if not project.serving:
            raise ArcloopError(
                f"Project {project.number} serves the model that it started with; there is none before it."
            )
        good = (version.number for version in kept if version.promoted and "damaged" not in version.report)
        number = max((number for number in good if number < project.serving), default=0)
    if number not in choices:
        raise ArcloopError(
            f"Project {project.number} keeps no version {number}. It has: {', '.join(map(str, choices))}."
        )
    return next((version for version in kept if version.number == number), None)


def roll_back(db: Connection, project: Project, number: int | None) -> int:
    """Serve the `kept_version`, whose files the caller has found whole, and return its number."""
    version = kept_version(db, project, number)
    if version:
        own = sa.update(versions).filter_by(project=version.project, number=version.number)
        db.execute(own.values(report={key: value for key, value in version.report.items() if key != "damaged"}))
    number = version.number if version else 0
    projects.update(db, project.key, serving=number, rolled_back=now(db), refresh_wanted=True)
    return number
