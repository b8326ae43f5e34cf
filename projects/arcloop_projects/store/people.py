"""The names of Label Studio's users. Everything else in the store knows a person by number."""

from collections import Counter
from collections.abc import Mapping

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_projects.store.tables import people


class Names(dict[int, str]):
    """From a user's number to a name that no other has. One whose name is not known is "user 7"."""

    def __missing__(self, number: int) -> str:
        return f"user {number}"


def _stored(db: Connection, project: int) -> dict[int, str]:
    return dict(db.execute(sa.select(people.c.id, people.c.name).filter_by(project=project)).all())


def names(db: Connection, project: int) -> Names:
    """Namesakes are told apart by their numbers."""
    stored = _stored(db, project)
    uses = Counter(name.casefold() for name in stored.values())
    return Names({id_: name if uses[name.casefold()] == 1 else f"{name} ({id_})" for id_, name in stored.items()})


def put(db: Connection, project: int, found: Mapping[int, str]) -> None:
    """Add or rename people. Someone who has left Label Studio keeps their name here."""
    stored = _stored(db, project)
    for id_, name in found.items():
        if stored.get(id_) != name:
            db.execute(sa.delete(people).filter_by(project=project, id=id_))
            db.execute(sa.insert(people).values(project=project, id=id_, name=name))
