"""`arcloop connect`: make an existing Label Studio project use the backend."""

from typing import Annotated

from typer import Option

from arcloop_cli.options import Home, StudioUrl, Token


def command(
    project: Annotated[int, Option(metavar="ID", help="The project's number, as in its address.")],
    url: StudioUrl = None,
    token: Token = None,
    backend_url: Annotated[
        str | None, Option(help="The backend's address as Label Studio sees it; else http://127.0.0.1:9090.")
    ] = None,
    home: Home = None,
) -> None:
    """Set up an existing Label Studio project: the backend, its password and the webhook."""
    from arcloop.settings import save_secrets
    from arcloop_cli.home import ensured_secret, remember_studio, required_studio, settings_of
    from arcloop_cli.terminal import progress, say, warn
    from arcloop_labelstudio.connection import connect
    from arcloop_projects.config import config_of, unshown_codes
    from arcloop_projects.intake.identity import fetch_project
    from arcloop_projects.intake.sync import sync
    from arcloop_projects.store import projects
    from arcloop_projects.store.database import Database
    from arcloop_projects.suggesting.choice import served

    settings = settings_of(home, url, token)
    with required_studio(settings) as studio:
        record = fetch_project(studio, project)  # nothing is saved until the address and the token have worked
        remember_studio(settings)
        connect(studio, project, backend_url or settings.backend_url, ensured_secret(settings))
        save_secrets(settings.home, backend_url=backend_url or settings.backend_url)
        database = Database(settings.database)
        with database.write() as db:
            projects.readmit(db, record)
        with progress("Reading the project") as update:
            found = sync(database, studio, project, update, whole=False)
    with database.read() as db:
        serving = served(db, settings, found, config := config_of(found))
    warn(unshown_codes(config, serving.folder, serving.settings.terminology))
    say(f"Project {project} ({found.title}) is connected. `arcloop status` shows its progress.")
