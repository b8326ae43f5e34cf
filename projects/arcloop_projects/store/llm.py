"""What a project's language model has answered, and the record of what was sent to each server."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_projects.store.database import in_chunks
from arcloop_projects.store.tables import llm_answers, llm_servers


class Stored(NamedTuple):
    """One passage's mentions, which hold none of its words."""

    basis: str  # a digest of the model and the prompt
    document: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Server:
    """The counts are of all time, but for `n_today`."""

    address: str
    agreed: float | None = None  # when the lead said that the texts may go there
    models: list[str] = field(default_factory=list)
    day: int = 0  # since 1970, in UTC
    n_today: int = 0
    n_calls: int = 0
    n_quotes: int = 0
    n_dropped: int = 0
    n_cut: int = 0
    n_failures: int = 0  # in a row
    not_before: float = 0.0
    error: str | None = None


def answers(db: Connection, project: int, digests: Iterable[str]) -> dict[str, Stored]:
    """Those that there are, by the digest of their passage."""
    query = sa.select(llm_answers).filter_by(project=project)
    rows = (row for chunk in in_chunks(digests) for row in db.execute(query.where(llm_answers.c.digest.in_(chunk))))
    return {row.digest: Stored(row.basis, row.document) for row in rows}


def put_answer(db: Connection, project: int, digest: str, answer: Stored) -> None:
    """In the place of any earlier one."""
    db.execute(sa.delete(llm_answers).filter_by(project=project, digest=digest))
    db.execute(sa.insert(llm_answers).values(project=project, digest=digest, **answer._asdict()))


def servers(db: Connection, project: int) -> list[Server]:
    """Each that the project has ever used, or has been allowed to."""
    rows = db.execute(sa.select(llm_servers).filter_by(project=project).order_by(llm_servers.c.address)).mappings()
    return [Server(**{name: value for name, value in row.items() if name != "project"}) for row in rows]


def server(db: Connection, project: int, address: str) -> Server:
    """A blank record, if there is none."""
    return next((own for own in servers(db, project) if own.address == address), Server(address=address))


def update_server(db: Connection, project: int, address: str, **values: Any) -> None:
    """Set columns by name."""
    if not db.execute(sa.update(llm_servers).filter_by(project=project, address=address).values(**values)).rowcount:
        db.execute(sa.insert(llm_servers).values(project=project, **vars(Server(address=address)) | values))
