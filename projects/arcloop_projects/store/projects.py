"""Projects in the store."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.errors import ArcloopError
from arcloop_labelstudio.records import ProjectRecord
from arcloop_projects.store.database import in_chunks, next_number
from arcloop_projects.store.records import Project
from arcloop_projects.store.tables import erased, past_configs, projects


class NoSuchProject(ArcloopError):
    """The store does not have it."""


class Erased(NoSuchProject):
    """It stays out of the store until someone connects it again."""

    def __init__(self, number: int) -> None:
        super().__init__(
            f"Project {number} was erased from Arcloop. To take it in again, run `arcloop connect --project {number}`."
        )


def is_same_creation(one: int, other: int) -> bool:
    """Whether two projects of one number are the same, by the seconds of their making. 0 stands for unknown."""
    return not one or not other or abs(one - other) <= 1


def _select(db: Connection, *conditions: Any) -> list[Project]:
    """Of those that share a number, the one that has it now comes last."""
    order = (projects.c.number, projects.c.replaced.desc(), projects.c.created)
    return [Project(**row) for row in db.execute(sa.select(projects).where(*conditions).order_by(*order)).mappings()]


def all_projects(db: Connection) -> list[Project]:
    """Of projects that share a number, only the one that has it now."""
    return list({project.number: project for project in _select(db)}.values())


def by_keys(db: Connection, keys: Iterable[int]) -> list[Project]:
    """Those of them that exist."""
    return [project for chunk in in_chunks(keys) for project in _select(db, projects.c.key.in_(chunk))]


def by_key(db: Connection, key: int) -> Project:
    """A project that was there a moment ago."""
    if not (found := _select(db, projects.c.key == key)):
        raise NoSuchProject("The project has been erased meanwhile.")
    return found[0]


def update_counts(db: Connection) -> dict[int, int]:
    """From each project's key to its `n_updates`."""
    return dict(db.execute(sa.select(projects.c.key, projects.c.n_updates)).all())


def wanting_refresh(db: Connection) -> list[int]:
    """The keys of the projects whose suggestions may be out of date."""
    is_active = (projects.c.archived.is_(None), ~projects.c.gone, ~projects.c.replaced)
    return list(db.scalars(sa.select(projects.c.key).where(projects.c.refresh_wanted, *is_active)))


def find(db: Connection, number: int, created: int = 0) -> Project | None:
    """The project of this number that was made at `created`. Without that, the one that has the number now."""
    found = reversed(_select(db, projects.c.number == number))
    return next((project for project in found if is_same_creation(project.created, created)), None)


def was_erased(db: Connection, number: int, created: int = 0) -> bool:
    """Whether this project was erased and not connected since. Without `created`, whether any of this number was."""
    return any(
        is_same_creation(own, created) for own in db.scalars(sa.select(erased.c.created).filter_by(number=number))
    )


def readmit(db: Connection, record: ProjectRecord) -> None:
    """Let an erased project be registered again. It gets a new key."""
    for row in db.execute(sa.select(erased).filter_by(number=record.number)).all():
        if is_same_creation(row.created, record.created):
            db.execute(sa.update(erased).filter_by(key=row.key).values(number=None, created=None))


def named(db: Connection, name: str | None) -> Project:
    """As a user names it: by number, by `number.created` for a replaced one, or not at all if there is only one."""
    known = all_projects(db)
    number, _, created = (name or "").partition(".")
    if name is None and len(likely := [project for project in known if not project.archived] or known) == 1:
        return likely[0]
    if all(part.isdecimal() and len(part) < 19 for part in (number, created or "0")):
        if found := find(db, int(number), int(created or 0)):
            return found
        if was_erased(db, int(number), int(created or 0)):
            raise Erased(int(number))
    listed = (
        ", ".join(f"{project.number} ({project.title})" for project in known)
        or "none; see `arcloop connect` and --home"
    )
    raise NoSuchProject(
        f"{'Choose a project with --project' if name is None else f'There is no project {name}'}. "
        f"The store has: {listed}."
    )


def replaced(db: Connection, project: Project) -> list[Project]:
    """The other projects that had this one's number, before Label Studio was made anew or restored."""
    return _select(db, projects.c.number == project.number, projects.c.replaced, projects.c.key != project.key)


def update(db: Connection, key: int, **values: Any) -> None:
    """Set columns by name. Without any, it only tells whoever watches the project that something has changed."""
    db.execute(sa.update(projects).where(projects.c.key == key).values(n_updates=projects.c.n_updates + 1, **values))


def reinstate(db: Connection, project: Project) -> None:
    """Record that Label Studio's project of this number is this one, and no other."""
    for other in _select(db, projects.c.number == project.number, ~projects.c.replaced, projects.c.key != project.key):
        update(db, other.key, replaced=True, gone=True)
    if project.replaced:
        update(db, project.key, replaced=False, gone=False, read_until=0, refresh_wanted=True)


def register(db: Connection, record: ProjectRecord) -> Project:
    """Add the project, or take its title and config if they are no older than those stored. Raises if it was erased."""
    if not (project := find(db, record.number, record.created)):
        if was_erased(db, record.number, record.created):
            raise Erased(record.number)
        key = max(next_number(db, projects.c.key), next_number(db, erased.c.key))
        holder = find(db, record.number)
        db.execute(sa.insert(projects).values(key=key, replaced=True, **asdict(record)))
        if not holder or holder.created < record.created:
            reinstate(db, by_key(db, key))
        return by_key(db, key)
    if record.created and not project.created:
        update(db, project.key, created=record.created)
    if record.updated >= project.updated:
        reconfigure(db, project, record, since=record.updated)
    return by_key(db, project.key)


def reconfigure(db: Connection, project: Project, record: ProjectRecord, *, since: float) -> None:
    """Take the record's title and config, which hold from that moment on."""
    values: dict[str, Any] = {"title": record.title, "label_config": record.label_config, "updated": record.updated}
    if not record.label_config or all(getattr(project, name) == value for name, value in values.items()):
        return
    if record.label_config != project.label_config:
        values["refresh_wanted"] = True
        _keep_config(db, project, until=since)
    update(db, project.key, **values)


def _keep_config(db: Connection, project: Project, until: float) -> None:
    is_kept = db.execute(sa.select(past_configs).filter_by(project=project.key, until=until)).first()
    if project.label_config and not is_kept:
        db.execute(sa.insert(past_configs).values(project=project.key, until=until, label_config=project.label_config))


def configs(db: Connection, project: Project) -> list[tuple[float, str]]:
    """Each labelling config that the project is known to have had, after the moment when it was replaced."""
    query = sa.select(past_configs.c.until, past_configs.c.label_config).filter_by(project=project.key)
    return [*(tuple(row) for row in db.execute(query.order_by(past_configs.c.until))), (math.inf, project.label_config)]
