"""`arcloop rollback`."""

from typing import Annotated

from typer import Argument

from arcloop_cli.options import Home, ProjectName


def command(
    version: Annotated[
        int | None, Argument(help="Any kept version; 0 is the first model. By default the one before.")
    ] = None,
    project: ProjectName = None,
    home: Home = None,
) -> None:
    """Serve another kept version, at once and without a restart."""
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.terminal import say
    from arcloop_projects.store import projects
    from arcloop_projects.suggesting.choice import roll_back

    settings = settings_of(home)
    database = existing_store(settings)
    with database.read() as db:
        found = projects.named(db, project)
    number = roll_back(database, settings, found, version)
    say(f"Project {found.number} now serves {f'version {number}' if number else 'the model that it started with'}.")
