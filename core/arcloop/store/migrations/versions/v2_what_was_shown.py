"""Store format 2: what each task was shown, past configs, a second track of runs, and what a version has learnt."""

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
