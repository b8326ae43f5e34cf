"""Store format 2: what each task was shown, past configs, a second track of runs, and the lead's ledger."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

_JSON = sa.JSON(none_as_null=True)


def _project() -> sa.Column[int]:
    return sa.Column("project", sa.Integer(), sa.ForeignKey("projects.key"), primary_key=True)


def upgrade() -> None:
    """Only adds: every row of format 1 stays as it was."""
    op.add_column("projects", sa.Column("rolled_back", sa.Double(), nullable=False, server_default="0"))
    op.add_column("projects", sa.Column("read_until", sa.Double(), nullable=False, server_default="0"))
    op.add_column("tasks", sa.Column("overlap", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("tasks", sa.Column("pushed", sa.Text()))
    op.create_index("tasks_by_push", "tasks", ["project", "pushed"])
    op.add_column("annotations", sa.Column("doubted", sa.Boolean()))
    op.add_column("annotations", sa.Column("guesses", _JSON))
    op.add_column("versions", sa.Column("revision", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("versions", sa.Column("learnt", _JSON))
    op.add_column("runs", sa.Column("track", sa.Text(), nullable=False, server_default="main"))
    op.add_column("runs", sa.Column("basis", sa.Text()))
    for state in ("queued", "running"):
        name, where = f"one_{state}_run", sa.text(f"state = '{state}'")
        op.drop_index(name, "runs")
        op.create_index(name, "runs", ["project", "track"], unique=True, sqlite_where=where, postgresql_where=where)
    op.create_table(
        "shown",
        _project(),
        sa.Column("task", sa.BigInteger(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("version", _JSON, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("document", _JSON, nullable=False),
        sa.Column("unaided", _JSON, nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("blind", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "past_configs",
        _project(),
        sa.Column("until", sa.Double(), primary_key=True),
        sa.Column("label_config", _JSON, nullable=False),
    )
    _add_for_the_lead()
    _add_ledger()


def _add_for_the_lead() -> None:
    op.add_column("projects", sa.Column("gone", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("projects", sa.Column("archived", sa.Double()))
    op.add_column("projects", sa.Column("doubling", _JSON))
    op.add_column("audits", sa.Column("revision", sa.BigInteger(), nullable=False, server_default="0"))
    op.create_table("erased", sa.Column("key", sa.Integer(), primary_key=True, autoincrement=False))
    op.create_table("dismissals", _project(), sa.Column("finding", sa.Text(), primary_key=True))
    op.create_table(
        "people",
        _project(),
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("name", _JSON, nullable=False),
    )


def _add_ledger() -> None:
    op.add_column("projects", sa.Column("n_tasks", sa.Integer(), nullable=False, server_default="0"))
    op.execute(
        "UPDATE projects SET n_tasks = "
        "(SELECT count(*) FROM tasks WHERE tasks.project = projects.key AND tasks.state = 'live')"
    )
    op.drop_index("annotations_by_revision", "annotations")
    op.create_index(
        "annotations_by_revision", "annotations", ["project", "revision", "task", "skipped", "unreviewed", "doubted"]
    )
    op.create_table(
        "ledgers",
        _project(),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.BigInteger()),
        sa.Column("touched", _JSON, nullable=False),
        sa.Column("totals", _JSON, nullable=False),
        sa.Column("trained_revision", sa.BigInteger(), nullable=False),
        sa.Column("n_new", sa.Integer(), nullable=False),
    )
    op.create_table(
        "task_counts",
        _project(),
        sa.Column("task", sa.BigInteger(), primary_key=True),
        sa.Column("counts", _JSON, nullable=False),
    )
    op.create_table(
        "remarks",
        _project(),
        sa.Column("task", sa.BigInteger(), primary_key=True),
        sa.Column("concern", sa.Text(), primary_key=True),
        sa.Column("weight", sa.Integer(), nullable=False),
        sa.Column("name", _JSON, nullable=False),
        sa.Column("annotators", _JSON, nullable=False),
        sa.Column("notes", _JSON, nullable=False),
    )
    op.create_index("remarks_by_weight", "remarks", ["project", "concern", "weight", "task"])
    op.create_table(
        "efforts",
        _project(),
        sa.Column("annotation", sa.BigInteger(), primary_key=True),
        sa.Column("task", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.Double()),
        sa.Column("lot", sa.BigInteger()),
        sa.Column("seconds", sa.Double()),
        sa.Column("words", sa.Integer()),
        sa.Column("edits", sa.Integer()),
        sa.Column("aid", sa.Text()),
    )
    for name, column in (("task", "task"), ("time", "at"), ("lot", "lot")):
        op.create_index(f"efforts_by_{name}", "efforts", ["project", column])
