"""`arcloop erase`."""

import sys
from typing import Annotated

from typer import Option

from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import note, print_json, say


def command(
    confirm: Annotated[
        str | None, Option(metavar="ID", help="The project's number once more, instead of being asked for it.")
    ] = None,
    project: ProjectName = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Remove a project's texts, corrections and models from Arcloop for good. Label Studio keeps its own."""
    from arcloop.errors import ArcloopError
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_projects.retiring import at_stake, erase
    from arcloop_projects.store import projects

    settings = settings_of(home)
    database = existing_store(settings)
    with database.read() as db:
        found = projects.named(db, project)
        stake = at_stake(db, found)
    note(
        "Erasing project {project} ({title}) removes {tasks} task(s), {annotations} annotation(s) and "
        "{models} model(s) from Arcloop, for good.".format_map(stake)
    )
    if stake["only_copy"]:
        note("Label Studio may no longer have them. `arcloop export --out DIR` saves the corrections.", "yellow")
    if confirm is None and sys.stdin.isatty():
        note("To go on, type the project's number:")
        confirm = sys.stdin.readline()
    if (confirm or "").strip() != str(found.number):
        raise ArcloopError(f"Nothing was erased. To erase project {found.number}, add --confirm {found.number}.")
    warning = erase(database, settings, found)
    if as_json:
        print_json({**stake, "erased": True, "warning": warning})
        return
    say(f"Project {found.number} is erased. Backups that were made earlier still hold it.")
    if warning:
        note(warning, "yellow")
