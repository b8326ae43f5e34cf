"""Label Studio's users. Everything else in the store knows a person by number."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_labelstudio.records import AnnotationRecord
from arcloop_projects.store.tables import people


class Person(NamedTuple):
    """A restored Label Studio gives a user's number out again. `email` and `joined` tell the two apart."""

    name: str
    email: str | None = None
    joined: float | None = None

    def may_have_made(self, annotation: AnnotationRecord) -> bool:
        """False if the account is younger than the annotation."""
        return not (self.joined and annotation.created) or self.joined <= annotation.created


class Names(dict[int, str]):
    """From a user's number to a name that no other has. One whose name is not known is "user 7"."""

    def __missing__(self, number: int) -> str:
        return f"user {number}"


def of(db: Connection, project: int) -> dict[int, Person]:
    """By their numbers."""
    rows = db.execute(sa.select(people).filter_by(project=project))
    return {row.id: Person(row.name, row.email, row.joined) for row in rows}


def names(db: Connection, project: int) -> Names:
    """Namesakes are told apart by their numbers."""
    stored = {id_: person.name for id_, person in of(db, project).items()}
    uses = Counter(name.casefold() for name in stored.values())
    return Names({id_: name if uses[name.casefold()] == 1 else f"{name} ({id_})" for id_, name in stored.items()})


def put(db: Connection, project: int, found: Mapping[int, Person]) -> None:
    """Add or rename people. Someone who has left Label Studio keeps their name here."""
    stored = of(db, project)
    for id_, person in found.items():
        if stored.get(id_) != person:
            db.execute(sa.delete(people).filter_by(project=project, id=id_))
            db.execute(sa.insert(people).values(project=project, id=id_, **person._asdict()))
