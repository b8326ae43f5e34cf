"""Opening what a command's --home names."""

import os
import secrets
from pathlib import Path

from arcloop.errors import ArcloopError
from arcloop.settings import Settings, load_settings, save_secrets
from arcloop_cli.terminal import note, progress
from arcloop_labelstudio.client import LabelStudio, studio_of
from arcloop_projects.intake.sync import try_sync
from arcloop_projects.store import projects
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project


def settings_of(home: Path | None, url: str | None = None, token: str | None = None) -> Settings:
    """The home's settings, with Label Studio's address and token replaced by any that are given."""
    settings = load_settings(home, os.environ)
    if (
        url
        and not token
        and settings.label_studio_url not in (None, url, url.rstrip("/"))
        and "ARCLOOP_LABEL_STUDIO_TOKEN" not in os.environ
    ):
        raise ArcloopError(f"The saved token is for {settings.label_studio_url}. Give --token for {url}.")
    given = {"label_studio_url": url and url.rstrip("/"), "label_studio_token": token}
    return settings.model_copy(update={name: value for name, value in given.items() if value})


def existing_store(settings: Settings) -> Database:
    """A mistyped --home must not quietly make an empty store."""
    if not settings.database_url and not (settings.home / "arcloop.db").exists():
        raise ArcloopError(
            f"{settings.home} holds no store. Check --home, or start with `arcloop up` or `arcloop connect`."
        )
    return Database(settings.database)


def required_studio(settings: Settings) -> LabelStudio:
    """A client for Label Studio, or an error that says how to set one up."""
    if not (studio := studio_of(settings)):
        raise ArcloopError(
            "Give Label Studio's address with --url and an API token with --token (see Account & Settings there)."
        )
    return studio


def remember_studio(settings: Settings) -> None:
    """Save Label Studio's address and token for later commands."""
    save_secrets(
        settings.home,
        label_studio_url=settings.label_studio_url or "",
        label_studio_token=settings.label_studio_token or "",
    )


def ensured_secret(settings: Settings) -> str:
    """The backend's password. If there is none, one is made and saved."""
    secret = settings.secret or secrets.token_urlsafe(24)
    if not settings.secret:
        save_secrets(settings.home, secret=secret)
    return secret


def dashboard_address(settings: Settings) -> str:
    """A link that opens the dashboard. If the backend has a secret, the link has a short-lived token instead."""
    from arcloop_backend.sign_in import dashboard_link  # Flask is slow to import

    url = settings.backend_public_url or settings.backend_url
    return dashboard_link(url, settings.secret) if settings.secret else url


def current_project(home: Path | None, name: str | None, *, whole: bool = True) -> tuple[Settings, Database, Project]:
    """The project, read again from Label Studio if that can be done. Unless `whole`, only what has changed is."""
    settings = settings_of(home)
    studio = studio_of(settings)
    database = Database(settings.database) if studio else existing_store(settings)
    with database.read() as db:
        number = int(name) if name and name.isdecimal() and len(name) < 19 else projects.named(db, name).number
    failure: str | None = "No Label Studio is set up here (see `arcloop connect`)."
    if studio:
        with studio, progress("Reading Label Studio") as update:
            failure = try_sync(database, studio, number, update, whole=whole)
    if failure:
        note(f"Using the store alone. {failure}", "yellow")
    with database.read() as db:
        project = projects.named(db, name)
        for old in projects.replaced(db, project):
            note(
                f"An earlier project had this number: use --project {old.number}.{old.created} for its corrections.",
                "yellow",
            )
    return settings, database, project
