"""`arcloop restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop_cli.options import Home


def command(
    backup: Annotated[Path, Argument(help="A folder made by `arcloop backup`.")],
    skip_damaged_models: Annotated[
        bool, Option("--skip-damaged-models", help="Restore the rest, instead of nothing, if a model is damaged.")
    ] = False,
    home: Home = None,
) -> None:
    """Fill an empty store, SQLite or PostgreSQL, from a backup. The backup is checked first, and never changed."""
    from contextlib import closing

    from arcloop.errors import ArcloopError
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.home_backup import restore_to_home, studio_fault
    from arcloop_cli.terminal import note, progress, say
    from arcloop_projects.store.backup import restore

    settings = settings_of(home)
    with progress("Restoring"):
        if fault := studio_fault(backup):
            raise ArcloopError(fault)
        left_out = restore(backup, settings.database, settings.models, skip_damaged_models=skip_damaged_models)
        remarks = restore_to_home(backup, settings)
    for remark in remarks:
        note(remark, "yellow")
    for model in left_out:
        note(f"Left out: {model.cause}", "yellow")
    with closing(existing_store(settings)) as database:
        say(f"Restored into {database.name}. `arcloop status` shows what it holds.")
