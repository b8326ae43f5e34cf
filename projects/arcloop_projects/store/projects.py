"""Projects in the store."""

import math
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.errors import ArcloopError
from arcloop_labelstudio.records import ProjectRecord
from arcloop_projects.store.database import next_number
from arcloop_projects.store.records import Project
from arcloop_projects.store.tables import erased, past_configs, projects


def _select(db: Connection, *conditions: Any) -> list[Project]:
    query = sa.select(projects).where(*conditions).order_by(projects.c.number, projects.c.created)
    return [Project(**row) for row in db.execute(query).mappings()]


def all_projects(db: Connection) -> list[Project]:
    """Of projects that share a number, only the newest."""
    return list({project.number: project for project in _select(db)}.values())


def by_key(db: Connection, key: int) -> Project:
    """A project that is known to exist."""
    return _select(db, projects.c.key == key)[0]


def find(db: Connection, number: int, created: int = 0) -> Project | None:
    """The project of this number made at `created`, else the newest of this number.

    None if `created` is later than them all: then this one is new, and must not get their models.
    """
    found = _select(db, projects.c.number == number)
    exact = next((project for project in found if abs(project.created - created) <= 1), None) if created else None
    newest = found[-1] if found else None
    return exact or (newest if newest and (created < newest.created or not newest.created) else None)


def named(db: Connection, name: str | None) -> Project:
    """As a user names it: by number, by `number.created` for a replaced one, or not at all if there is only one."""
    known = all_projects(db)
    number, _, created = (name or "").partition(".")
    if name is None and len(likely := [project for project in known if not project.archived] or known) == 1:
        return likely[0]
    if all(part.isdecimal() and len(part) < 19 for part in (number, created or "0")) and (
        found := find(db, int(number), int(created or 0))
    ):
        return found
    listed = (
        ", ".join(f"{project.number} ({project.title})" for project in known)
        or "none; see `arcloop connect` and --home"
    )
    raise ArcloopError(
        f"{'Choose a project with --project' if name is None else f'There is no project {name}'}. "
        f"The store has: {listed}."
    )


def replaced(db: Connection, project: Project) -> list[Project]:
    """The earlier projects that had this one's number."""
    return _select(db, projects.c.number == project.number, projects.c.created < project.created)


def update(db: Connection, key: int, **values: Any) -> None:
    """Set columns by name."""
    db.execute(sa.update(projects).where(projects.c.key == key).values(**values))


def register(db: Connection, record: ProjectRecord) -> Project:
    """Add the project, or take its title and config if they are no older than those stored."""
    project = find(db, record.number, record.created)
    if project is None or (project.created and record.created and abs(project.created - record.created) > 1):
        key = max(next_number(db, projects.c.key), next_number(db, erased.c.key))
        db.execute(sa.insert(projects).values(key=key, **asdict(record)))
        return by_key(db, key)
    values: dict[str, Any] = {"created": project.created or record.created}
    if record.label_config and record.updated >= project.updated:
        values |= {"title": record.title, "label_config": record.label_config, "updated": record.updated}
    if all(getattr(project, name) == value for name, value in values.items()):
        return project
    if values.get("label_config", project.label_config) != project.label_config:
        values["refresh_wanted"] = True
        _keep_config(db, project, until=record.updated)
    update(db, project.key, **values)
    return by_key(db, project.key)


def _keep_config(db: Connection, project: Project, until: float) -> None:
    is_kept = db.execute(sa.select(past_configs).filter_by(project=project.key, until=until)).first()
    if project.label_config and not is_kept:
        db.execute(sa.insert(past_configs).values(project=project.key, until=until, label_config=project.label_config))


def configs(db: Connection, project: Project) -> list[tuple[float, str]]:
    """Each labelling config that the project is known to have had, after the moment when it was replaced."""
    query = sa.select(past_configs.c.until, past_configs.c.label_config).filter_by(project=project.key)
    return [*(tuple(row) for row in db.execute(query.order_by(past_configs.c.until))), (math.inf, project.label_config)]
