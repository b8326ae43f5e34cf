"""`arcloop erase`."""

import sys
from typing import Annotated

from typer import Option

from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import note, print_json, progress, say

_WAIT_SECONDS = 20.0  # for whoever is reading the store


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
    from arcloop_projects.folders import automatic_backups
    from arcloop_projects.retiring import erase, erasure_summary, finish_erasing
    from arcloop_projects.store import projects

    settings = settings_of(home)
    database = existing_store(settings)
    try:
        with database.read() as db:
            found = projects.named(db, project)
    except projects.Erased:
        if unfinished := finish_erasing(database, settings, str(project), seconds=_WAIT_SECONDS):
            raise ArcloopError(unfinished) from None
        if as_json:
            print_json({"project": int(str(project).partition(".")[0]), "erased": True, "warning": None})
        else:
            say(f"Project {project} is erased.")
        return
    stake = erasure_summary(database, settings, found)
    note(
        "Erasing project {project} ({title}) removes {tasks} task(s), {annotations} annotation(s) and "
        "{models} model(s) from Arcloop, for good.".format_map(stake)
    )
    if (backups := automatic_backups(settings)).is_dir():
        note(f"The backups that `relabel` made in {backups} hold it too, and go with it.")
    if stake["only_copy"]:
        note(
            "This may be their only copy. `arcloop export --out DIR` saves the corrections.",
            "yellow",
        )
    if confirm is None and sys.stdin.isatty():
        note("To go on, type the project's number:")
        confirm = sys.stdin.readline()
    if (confirm or "").strip() != str(found.number):
        raise ArcloopError(f"Nothing was erased. To erase project {found.number}, add --confirm {found.number}.")
    with progress("Erasing"):
        warning, unfinished = erase(database, settings, found, seconds=_WAIT_SECONDS)
    if as_json:
        print_json({**stake, "erased": not unfinished, "warning": warning})
    elif warning:
        note(warning, "yellow")
    if unfinished:
        raise ArcloopError(unfinished)
    if not as_json:
        say(
            f"Project {found.number} is erased. Earlier backups still hold it. "
            "So do Label Studio and new backups of it, until you delete the project there."
        )
