"""The ledger: what is known of each annotated task, and the totals of that, so that no page reads a whole project.

When a task changes, its old counts are taken from the totals and its new ones added. Counts are whole numbers, so
the totals never drift.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_projects.store import projects
from arcloop_projects.store.database import in_chunks
from arcloop_projects.store.tables import efforts, ledgers, remarks, task_counts

Tally = dict[str, Any]  # from names to whole numbers, or to further tallies. A count of 0 is left out
_MAX_TOUCHED = 500


@dataclass(frozen=True, kw_only=True)
class Ledger:
    """A project's totals, and how far they have got."""

    basis: str = ""  # a digest of whatever, beside the annotations, decides the counts
    revision: int = 0  # every change before this one is counted
    task: int | None = None  # of that revision's tasks, the last that is counted; None if all are
    touched: list[int] = field(default_factory=list)  # tasks that changed without a new revision
    totals: Tally = field(default_factory=dict)
    trained_revision: int = 0
    n_new: int = 0  # corrections since `trained_revision`


@dataclass(frozen=True, kw_only=True)
class Remark:
    """Why a task is on one of the lead's lists. The heaviest comes first."""

    task: int
    concern: str
    weight: int
    name: str
    annotators: list[int]
    notes: list[str]


class Effort(NamedTuple):
    """What one annotation took. `aid` says what the annotator began from."""

    at: float
    seconds: float | None
    words: int
    edits: int | None
    aid: str


@dataclass(frozen=True, kw_only=True)
class Facts:
    """All that the ledger keeps of one task."""

    counts: Tally = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)
    efforts: dict[int, Effort | None] = field(default_factory=dict)  # for each of its annotations, by id


def add_to(totals: Tally, counts: Tally, sign: int = 1) -> None:
    """Add counts to a tally in place, or with -1 take them away."""
    for name, amount in counts.items():
        if isinstance(amount, dict):
            add_to(totals.setdefault(name, {}), amount, sign)
        else:
            totals[name] = totals.get(name, 0) + sign * amount
        if not totals[name]:
            del totals[name]


def of(db: Connection, project: int) -> Ledger:
    """An empty one if nothing has been counted yet."""
    query = sa.select(*(ledgers.c[each.name] for each in fields(Ledger))).filter_by(project=project)
    row = db.execute(query).mappings().first()
    return Ledger(**row) if row else Ledger()


def touch(db: Connection, project: int, tasks: Iterable[int]) -> None:
    """Have these tasks counted again, after a change that is no correction. If they are many, all tasks are."""
    ledger = of(db, project)
    touched = [*ledger.touched, *tasks]
    fresh = replace(ledger, touched=touched) if len(touched) <= _MAX_TOUCHED else replace(ledger, basis="", touched=[])
    save(db, project, fresh, {})
    projects.update(db, project)


def erase_remarks(db: Connection, project: int, tasks: Iterable[int]) -> None:
    """They quote their tasks, so they go at once with a text, and do not wait until the change is counted."""
    for chunk in in_chunks(tasks):
        db.execute(sa.delete(remarks).where(remarks.c.project == project, remarks.c.task.in_(chunk)))


def save(db: Connection, project: int, ledger: Ledger, facts: Mapping[int, Facts]) -> None:
    """Keep these tasks' facts in place of their earlier ones, and the ledger with its totals moved to match."""
    values = asdict(ledger)
    for chunk in in_chunks(facts):
        earlier = sa.select(task_counts.c.counts).filter_by(project=project).where(task_counts.c.task.in_(chunk))
        for counts in db.scalars(earlier):
            add_to(values["totals"], counts, -1)
        for table in (task_counts, remarks, efforts):
            db.execute(sa.delete(table).where(table.c.project == project, table.c.task.in_(chunk)))
    rows: dict[sa.Table, list[dict[str, Any]]] = {task_counts: [], remarks: [], efforts: [], ledgers: [values]}
    for task, own in facts.items():
        add_to(values["totals"], own.counts)
        rows[task_counts] += [{"task": task, "counts": own.counts}] if own.counts else []
        rows[remarks] += map(vars, own.remarks)
        rows[efforts] += (_effort_row(task, id_, effort) for id_, effort in own.efforts.items())
    db.execute(sa.delete(ledgers).filter_by(project=project))
    for table, new in rows.items():
        if new:
            db.execute(sa.insert(table), [{**row, "project": project} for row in new])


def _effort_row(task: int, annotation: int, effort: Effort | None) -> dict[str, Any]:
    values = effort._asdict() if effort else dict.fromkeys(Effort._fields)
    lot = zlib.crc32(str(annotation).encode()) if effort else None
    return {"task": task, "annotation": annotation, "lot": lot, **values}


def owners(db: Connection, project: int, annotations: Iterable[int]) -> set[int]:
    """The tasks under which these annotations were last counted. Label Studio may give an id out again."""
    query = sa.select(efforts.c.task).filter_by(project=project)
    chunks = in_chunks(annotations)
    return {task for chunk in chunks for task in db.scalars(query.where(efforts.c.annotation.in_(chunk)))}


def listed(db: Connection, project: int, concern: str, limit: int | None = None, skip: int = 0) -> list[Remark]:
    """One of the lead's lists: the heaviest first, and among equals the newest task."""
    query = sa.select(*(remarks.c[each.name] for each in fields(Remark))).filter_by(project=project, concern=concern)
    query = query.order_by(remarks.c.weight.desc(), remarks.c.task.desc()).limit(limit).offset(skip)
    return [Remark(**row) for row in db.execute(query).mappings()]


def _efforts(db: Connection, project: int, by: sa.Column[Any], limit: int) -> Sequence[Effort]:
    query = sa.select(*(efforts.c[name] for name in Effort._fields)).filter_by(project=project)
    rows = db.execute(query.where(by.is_not(None)).order_by(by.desc()).limit(limit)).all()
    return sorted(map(Effort._make, rows), key=lambda effort: effort.at)


def latest_efforts(db: Connection, project: int, limit: int) -> Sequence[Effort]:
    """The last so many, the oldest first."""
    return _efforts(db, project, efforts.c.at, limit)


def sampled_efforts(db: Connection, project: int, limit: int) -> Sequence[Effort]:
    """All of them, or a random sample of `limit` that changes little from call to call. The oldest first."""
    return _efforts(db, project, efforts.c.lot, limit)
