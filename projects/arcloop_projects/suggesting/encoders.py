"""The pretrained encoders that an installation cannot suggest without."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from arcloop.errors import ArcloopError
from arcloop.models.encoders import EncoderPin, is_absent, pins_of
from arcloop.settings import Settings
from arcloop_projects.store import backup, projects
from arcloop_projects.suggesting.choice import starting_folder


def needed_encoders(db: Connection, settings: Settings) -> dict[EncoderPin, Path]:
    """Those of every kept version and starting model, each with a model folder that names it."""
    folders: list[Path | None] = [settings.models / folder for _, folder in backup.kept_versions(db)]
    for project in projects.all_projects(db):
        with suppress(ArcloopError):  # `status` reports a setting that gives no model
            folders.append(starting_folder(settings, project))
    needed: dict[EncoderPin, Path] = {}
    for folder in filter(None, folders):
        with suppress(ArcloopError):  # and a damaged model
            needed |= dict.fromkeys(pins_of(folder), folder)
    return needed


def absent_encoders(model: Path | None) -> list[str]:
    """The names of those that a model needs and this machine has no copy of. It reads no weights."""
    return [pin.name for pin in pins_of(model) if is_absent(pin, model)] if model else []
