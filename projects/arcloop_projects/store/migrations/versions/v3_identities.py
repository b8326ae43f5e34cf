"""Store format 3. Each function below is one change, and `upgrade` lists them."""

import hashlib
import json
import time

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    """Every task, annotation and version of format 2 is kept."""
    _add_identities()
    _add_residue()
    _add_verdicts_and_reviews()
    _move_lost_annotations()
    _give_findings_ids()
    _add_sources()


def _table(name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=op.get_bind())


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _add_identities() -> None:
    for name in ("replaced", "read_wanted"):
        op.add_column("projects", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    for name in ("n_predictions", "n_updates"):
        op.add_column("projects", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0"))
    op.execute(
        "UPDATE projects SET replaced = EXISTS "
        "(SELECT 1 FROM projects AS later WHERE later.number = projects.number AND later.created > projects.created)"
    )
    for name in ("number", "created"):
        op.add_column("erased", sa.Column(name, sa.BigInteger()))
    op.add_column("people", sa.Column("email", _JSON))
    op.add_column("people", sa.Column("joined", sa.Double()))
    op.add_column("tasks", sa.Column("drawn", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("tasks", sa.Column("revision", sa.BigInteger()))
    op.execute(
        "UPDATE tasks SET drawn = TRUE "
        "WHERE overlap > 1 AND project IN (SELECT key FROM projects WHERE doubling IS NOT NULL)"
    )
    op.create_index("tasks_by_revision", "tasks", ["project", "revision"])
    op.create_index("tasks_by_update", "tasks", ["project", "updated"])


def _add_residue() -> None:
    """What earlier releases deleted may still lie in the files."""
    op.create_table(
        "residue",
        sa.Column("key", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("deleted", sa.Double(), nullable=False),
        sa.Column("rewritten", sa.Boolean(), nullable=False),
    )
    op.execute(
        "INSERT INTO residue SELECT key, 0, FALSE "
        "FROM (SELECT key FROM erased UNION SELECT project FROM tasks WHERE state != 'live') AS affected"
    )


def _add_verdicts_and_reviews() -> None:
    """Format 2 knew a verdict by its having no time in the editor, which it has once someone edits it."""
    op.add_column("annotations", sa.Column("made_as_truth", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("annotations", sa.Column("accepted", sa.Boolean()))
    op.execute("UPDATE annotations SET made_as_truth = TRUE WHERE ground_truth AND seconds IS NULL")


def _move_lost_annotations() -> None:
    """Format 2 left a missing annotation in its row, where another with its id would overwrite it."""
    lost = op.create_table(
        "lost",
        sa.Column("project", sa.Integer(), sa.ForeignKey("projects.key"), primary_key=True),
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("noticed", sa.Double(), nullable=False),
        sa.Column("task", sa.BigInteger(), nullable=False),
        sa.Column("task_created", sa.Double(), nullable=False),
        sa.Column("annotation", sa.BigInteger(), nullable=False),
        sa.Column("data", _JSON, nullable=False),
        sa.Column("overlap", sa.Integer(), nullable=False),
        sa.Column("record", _JSON, nullable=False),
        sa.Column("author", _JSON),
    )
    db, tasks, annotations, shown = op.get_bind(), _table("tasks"), _table("annotations"), _table("shown")
    missing = sa.select(annotations).filter_by(state="missing", skipped=False, unreviewed=False)
    rows = {}
    for row in db.execute(missing).all():
        if not (task := db.execute(sa.select(tasks).filter_by(project=row.project, id=row.task)).first()):
            continue
        data = {} if 0 < row.created < task.created else task.data  # or else its own text was overwritten
        digest = _digest([data, row.annotator, row.ground_truth, row.result])
        rows[row.project, digest] = {
            "project": row.project,
            "digest": digest,
            "noticed": time.time(),
            "task": task.id,
            "task_created": task.created if data else 0,
            "annotation": row.id,
            "data": data,
            "overlap": task.overlap,
            "record": row._asdict(),
        }
    if rows:
        db.execute(sa.insert(lost), list(rows.values()))
    blank = {"result": [], "suggestion": sa.null(), "guesses": sa.null()}
    db.execute(sa.update(annotations).filter_by(state="missing").values(blank))
    db.execute(sa.update(tasks).filter_by(state="missing").values(data={}))
    gone = sa.exists().where(tasks.c.project == shown.c.project, tasks.c.id == shown.c.task, tasks.c.state == "missing")
    db.execute(sa.delete(shown).where(gone))


def _give_findings_ids() -> None:
    """Format 1 did not record what was annotated at a finding's place, so any change to its task counts as a fix."""
    db, audits, annotations, projects = op.get_bind(), _table("audits"), _table("annotations"), _table("projects")
    for audit in db.execute(sa.select(audits)).all():
        if all("id" in finding for finding in audit.findings):
            continue
        own = sa.select(annotations.c.task).filter_by(project=audit.project, state="live")
        untouched = set(db.scalars(own)) - set(db.scalars(own.where(annotations.c.updated > audit.created)))
        findings = [
            {"id": _digest(finding)[:10], "spans": [[finding["start"], finding["end"]]], **finding}
            for finding in audit.findings
            if finding["task"] in untouched
        ]
        reached = db.scalar(sa.select(projects.c.revision).filter_by(key=audit.project))
        db.execute(sa.update(audits).filter_by(project=audit.project).values(findings=findings, revision=reached))


def _add_sources() -> None:
    op.add_column("projects", sa.Column("matches", _JSON))
    op.create_table(
        "llm_answers",
        sa.Column("project", sa.Integer(), sa.ForeignKey("projects.key"), primary_key=True),
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("document", _JSON, nullable=False),
    )
    counts = ("day", "n_today", "n_calls", "n_quotes", "n_dropped", "n_cut", "n_failures")
    op.create_table(
        "llm_servers",
        sa.Column("project", sa.Integer(), sa.ForeignKey("projects.key"), primary_key=True),
        sa.Column("address", sa.Text(), primary_key=True),
        sa.Column("agreed", sa.Double()),
        sa.Column("models", _JSON, nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in counts),
        sa.Column("not_before", sa.Double(), nullable=False),
        sa.Column("error", sa.Text()),
    )
