"""The tables, whose columns records.py explains. A change here needs a migration; a test compares the two.

Users' text goes in JSON columns only: PostgreSQL's text refuses NUL, and dropping one would shift offsets.
"""

from typing import Any

import sqlalchemy as sa

# Only a live row has content. Label Studio announced the end of a deleted one, and of a missing one it did not.
LIVE, MISSING, DELETED = "live", "missing", "deleted"

metadata = sa.MetaData()
Json = sa.JSON(none_as_null=True)


def _needed(name: str, kind: Any, default: object = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, default=default)


def _added(name: str, kind: Any, default: Any) -> sa.Column[Any]:
    """A column that came after format 1. The database gives older rows the default."""
    return sa.Column(name, kind, nullable=False, server_default=default)


def _project(*, primary_key: bool = True) -> sa.Column[int]:
    return sa.Column("project", sa.Integer, sa.ForeignKey("projects.key"), primary_key=primary_key, nullable=False)


projects = sa.Table(
    "projects",
    metadata,
    sa.Column("key", sa.Integer, primary_key=True, autoincrement=False),
    _needed("number", sa.BigInteger),
    _needed("created", sa.BigInteger),
    _needed("title", Json),
    _needed("label_config", Json),
    _needed("updated", sa.Double),
    _needed("settings", Json, {}),
    _needed("revision", sa.BigInteger, 0),
    _needed("changed", sa.Double, 0),
    _needed("trained_revision", sa.BigInteger, 0),
    _needed("serving", sa.Integer, 0),
    _needed("refresh_wanted", sa.Boolean, True),
    sa.Column("synced", sa.Double),
    sa.Column("sync_error", sa.Text),
    _added("rolled_back", sa.Double, "0"),
    _added("read_until", sa.Double, "0"),
    _added("n_tasks", sa.Integer, "0"),
    _added("gone", sa.Boolean, sa.false()),
    sa.Column("archived", sa.Double),
    sa.Column("doubling", Json),
    _added("replaced", sa.Boolean, sa.false()),
    _added("read_wanted", sa.Boolean, sa.false()),
    _added("n_predictions", sa.BigInteger, "0"),
    _added("n_updates", sa.BigInteger, "0"),
    sa.Column("matches", Json),
    sa.Index("one_project", "number", "created", unique=True),
)

# Folders and caches go by a project's key, so the key of an erased project is never given again.
erased = sa.Table(
    "erased",
    metadata,
    sa.Column("key", sa.Integer, primary_key=True, autoincrement=False),
    # These two keep it from coming back, and are cleared when someone connects it again.
    sa.Column("number", sa.BigInteger),
    sa.Column("created", sa.BigInteger),
)

# The projects whose deleted texts may still lie in the database's files. See erasure.py.
residue = sa.Table(
    "residue",
    metadata,
    sa.Column("key", sa.Integer, primary_key=True, autoincrement=False),
    _needed("deleted", sa.Double),
    _needed("rewritten", sa.Boolean),
)

people = sa.Table(
    "people",
    metadata,
    _project(),
    sa.Column("id", sa.BigInteger, primary_key=True),
    _needed("name", Json),
    sa.Column("email", Json),
    sa.Column("joined", sa.Double),
)

past_configs = sa.Table(
    "past_configs",
    metadata,
    _project(),
    sa.Column("until", sa.Double, primary_key=True),  # when it was replaced, by Label Studio's clock
    _needed("label_config", Json),
)

tasks = sa.Table(
    "tasks",
    metadata,
    _project(),
    sa.Column("id", sa.BigInteger, primary_key=True),
    _needed("state", sa.Text),
    _needed("data", Json),
    _needed("updated", sa.Double),
    _needed("created", sa.Double),
    _needed("suggested", Json, []),  # the names of the versions whose predictions went to Label Studio
    _added("overlap", sa.Integer, "1"),
    sa.Column("pushed", sa.Text),  # see `queries.Place`
    _added("drawn", sa.Boolean, sa.false()),  # by `double_share`, whatever has become of its overlap since
    sa.Column("revision", sa.BigInteger),  # at which an annotation's id last passed from this task to another
    sa.Index("tasks_by_push", "project", "pushed"),
    sa.Index("tasks_by_revision", "project", "revision"),
    sa.Index("tasks_by_update", "project", "updated"),
)

shown = sa.Table(
    "shown",
    metadata,
    _project(),
    sa.Column("task", sa.BigInteger, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),  # counts the task's suggestions
    _needed("at", sa.Double),
    _needed("version", Json),
    _needed("digest", sa.Text),
    _needed("basis", sa.Text),
    _needed("document", Json),
    _needed("unaided", Json),
    _needed("score", sa.Double),
    _needed("blind", sa.Boolean),
)

annotations = sa.Table(
    "annotations",
    metadata,
    _project(),
    sa.Column("id", sa.BigInteger, primary_key=True),
    _needed("state", sa.Text),
    _needed("revision", sa.BigInteger),
    _needed("task", sa.BigInteger),
    _needed("annotator", sa.BigInteger),
    _needed("result", Json),
    _needed("updated", sa.Double),
    _needed("created", sa.Double),
    _needed("skipped", sa.Boolean),
    _needed("unreviewed", sa.Boolean),
    _needed("ground_truth", sa.Boolean),
    sa.Column("seconds", sa.Double),
    sa.Column("prediction", sa.BigInteger),
    sa.Column("offered", Json),
    sa.Column("suggestion", Json),
    sa.Column("doubted", sa.Boolean),
    sa.Column("guesses", Json),
    _added("made_as_truth", sa.Boolean, sa.false()),
    sa.Column("accepted", sa.Boolean),
    sa.Index("annotations_by_task", "project", "task"),
    # Wide, so that changes are listed and counted without reading the rows, which hold whole results.
    sa.Index("annotations_by_revision", "project", "revision", "task", "skipped", "unreviewed", "doubted"),
)

lost = sa.Table(
    "lost",
    metadata,
    _project(),
    sa.Column("digest", sa.Text, primary_key=True),
    _needed("noticed", sa.Double),
    _needed("task", sa.BigInteger),
    _needed("task_created", sa.Double),
    _needed("annotation", sa.BigInteger),
    _needed("data", Json),
    _needed("overlap", sa.Integer),
    _needed("record", Json),
    sa.Column("author", Json),
)

splits = sa.Table(
    "splits",
    metadata,
    _project(),
    sa.Column("digest", sa.Text, primary_key=True),  # of a document's text
    _needed("held_out", sa.Boolean),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    _project(primary_key=False),
    _needed("state", sa.Text),
    _needed("reason", sa.Text),
    _needed("attempt", sa.Integer),
    _needed("not_before", sa.Double),
    _needed("created", sa.Double),
    sa.Column("revision", sa.BigInteger),
    sa.Column("ended", sa.Double),
    sa.Column("outcome", sa.Text),
    _added("track", sa.Text, "main"),
    sa.Column("basis", sa.Text),
    *(
        sa.Index(f"one_{state}_run", "project", "track", unique=True, sqlite_where=where, postgresql_where=where)
        for state in ("queued", "running")
        for where in [sa.text(f"state = '{state}'")]
    ),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    _project(primary_key=False),
    sa.Column("run", sa.Integer, sa.ForeignKey("runs.id")),
    _needed("kind", sa.Text),
    _needed("member", sa.Integer, 0),
    _needed("gpu", sa.Boolean, False),
    _needed("state", sa.Text, "waiting"),
    _needed("claim", sa.Integer, 0),
    _needed("n_lost", sa.Integer, 0),
    _needed("until", sa.Double, 0),
    _needed("progress", sa.Double, 0),
    _needed("created", sa.Double),
    sa.Column("error", sa.Text),
)

versions = sa.Table(
    "versions",
    metadata,
    _project(),
    sa.Column("number", sa.Integer, primary_key=True),
    _needed("created", sa.Double),
    _needed("promoted", sa.Boolean),
    _needed("report", Json),
    sa.Column("folder", sa.Text),
    _added("revision", sa.BigInteger, "0"),
    sa.Column("learnt", Json),
)

audits = sa.Table(
    "audits",
    metadata,
    _project(),
    _needed("created", sa.Double),
    _needed("findings", Json),
    _added("revision", sa.BigInteger, "0"),
)

# The next two are explained in llm.py.
llm_answers = sa.Table(
    "llm_answers",
    metadata,
    _project(),
    sa.Column("digest", sa.Text, primary_key=True),  # of a passage
    _needed("basis", sa.Text),
    _needed("document", Json),
)

llm_servers = sa.Table(
    "llm_servers",
    metadata,
    _project(),
    sa.Column("address", sa.Text, primary_key=True),
    sa.Column("agreed", sa.Double),
    _needed("models", Json),
    *(
        _needed(name, sa.BigInteger)
        for name in ("day", "n_today", "n_calls", "n_quotes", "n_dropped", "n_cut", "n_failures")
    ),
    _needed("not_before", sa.Double),
    sa.Column("error", sa.Text),
)

dismissals = sa.Table("dismissals", metadata, _project(), sa.Column("finding", sa.Text, primary_key=True))

# The next four can be made again from the tasks and annotations. See ledger.py.
ledgers = sa.Table(
    "ledgers",
    metadata,
    _project(),
    _needed("basis", sa.Text),
    _needed("revision", sa.BigInteger),
    sa.Column("task", sa.BigInteger),
    _needed("touched", Json),
    _needed("totals", Json),
    _needed("trained_revision", sa.BigInteger),
    _needed("n_new", sa.Integer),
)

task_counts = sa.Table(
    "task_counts", metadata, _project(), sa.Column("task", sa.BigInteger, primary_key=True), _needed("counts", Json)
)

remarks = sa.Table(
    "remarks",
    metadata,
    _project(),
    sa.Column("task", sa.BigInteger, primary_key=True),
    sa.Column("concern", sa.Text, primary_key=True),
    _needed("weight", sa.Integer),
    _needed("name", Json),
    _needed("annotators", Json),
    _needed("notes", Json),
    sa.Index("remarks_by_weight", "project", "concern", "weight", "task"),
)

efforts = sa.Table(
    "efforts",
    metadata,
    _project(),
    sa.Column("annotation", sa.BigInteger, primary_key=True),
    _needed("task", sa.BigInteger),
    sa.Column("at", sa.Double),
    sa.Column("lot", sa.BigInteger),  # a random place among the rows, for taking a sample
    sa.Column("seconds", sa.Double),
    sa.Column("words", sa.Integer),
    sa.Column("edits", sa.Integer),
    sa.Column("aid", sa.Text),
    sa.Index("efforts_by_task", "project", "task"),
    sa.Index("efforts_by_time", "project", "at"),
    sa.Index("efforts_by_lot", "project", "lot"),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    _needed("queues", Json),
    _needed("cuda", sa.Boolean),
    _needed("seen", sa.Double),
)
