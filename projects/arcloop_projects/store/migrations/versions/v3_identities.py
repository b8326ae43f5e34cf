"""Store format 3. Each function below is one change, and `upgrade` lists them."""

revision = "3"
down_revision = "2"


def upgrade() -> None:
    """Every task, annotation and version of format 2 is kept."""
