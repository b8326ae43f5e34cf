from pathlib import Path
from typing import Annotated

from typer import Argument

from arcloop_cli.options import Home


def command(backup: Annotated[Path, Argument(help="A folder made by `arcloop backup`.")], home: Home = None) -> None:
    """Fill an empty store, SQLite or PostgreSQL, from a backup."""
    from arcloop.store.backup import restore
    from arcloop.store.database import Database
    from arcloop_cli.home import settings_of
    from arcloop_cli.terminal import say

    settings = settings_of(home)
    database = Database(settings.database)
    restore(backup, database, settings.models)
    say(f"Restored into {database.name}.")
