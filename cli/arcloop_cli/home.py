"""Opening what a command's --home names."""

import os
import secrets
from pathlib import Path

from arcloop.errors import ArcloopError
from arcloop.settings import Settings, load_settings, save_secrets
from arcloop_cli.terminal import note, progress
from arcloop_labelstudio.client import LabelStudio, studio_of
from arcloop_projects import retiring
from arcloop_projects.intake.sync import sync, try_sync
from arcloop_projects.store import projects
from arcloop_projects.store.database import Database, StoreError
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


def has_store(settings: Settings) -> bool:
    """Whether a store is named, or lies in the home folder."""
    return bool(settings.database_url) or (settings.home / "arcloop.db").exists()


def existing_store(settings: Settings) -> Database:
    """A mistyped --home must not quietly make an empty store."""
    if not has_store(settings):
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


def scrub_now(database: Database, settings: Settings) -> None:
    """Remove deleted texts from the disk. If a reader is in the way, the backend or a later command does it."""
    try:
        retiring.scrub(database, settings)
    except StoreError as error:
        note(f"Deleted texts may still be in the store's files. {error}", "yellow")


def current_project(home: Path | None, name: str | None, *, whole: bool = True) -> tuple[Settings, Database, Project]:
    """The project, read again from Label Studio if that can be done. Unless `whole`, only what has changed is.

    A number that the store has never known is taken to name a project that is to be read for the first time.
    """
    settings = settings_of(home)
    studio = studio_of(settings)
    database = Database(settings.database) if studio else existing_store(settings)
    with database.read() as db:
        try:
            number, is_new = projects.named(db, name).number, False
        except projects.NoSuchProject as error:
            if isinstance(error, projects.Erased) or not (studio and name and name.isdecimal() and len(name) < 19):
                raise
            number, is_new = int(name), True
    failure: str | None = "No Label Studio is set up here (see `arcloop connect`)."
    if studio:
        with studio, progress("Reading Label Studio") as update:
            if is_new:
                sync(database, studio, number, update)
            failure = None if is_new else try_sync(database, studio, number, update, whole=whole)
    if failure:
        note(f"Using the store alone. {failure}", "yellow")
    scrub_now(database, settings)
    with database.read() as db:
        project = projects.named(db, name)
        for other in projects.replaced(db, project):
            note(
                f"Another project had this number: use --project {other.number}.{other.created} for its corrections.",
                "yellow",
            )
    return settings, database, project
