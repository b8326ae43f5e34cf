"""`arcloop archive`."""

from typing import Annotated

from typer import Option

from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import print_json, say


def command(
    undo: Annotated[bool, Option("--undo", help="Take the project up again.")] = False,
    project: ProjectName = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Stop reading, refreshing and training a project. Its corrections and models are kept."""
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_projects.folders import sweep_leftovers
    from arcloop_projects.retiring import archive
    from arcloop_projects.store import projects

    settings = settings_of(home)
    database = existing_store(settings)
    with database.write() as db:
        found = projects.named(db, project)
        archive(db, found, undo=undo)
    sweep_leftovers(database, settings)
    name = project or found.number
    if as_json:
        print_json({"project": found.number, "archived": not undo})
    elif undo:
        say(f"Project {found.number} is active again.")
    else:
        say(f"Project {found.number} is archived. To take it up again: `arcloop archive --undo --project {name}`.")
