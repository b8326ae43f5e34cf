"""The pretrained encoders that an installation cannot suggest without."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from arcloop.errors import ArcloopError
from arcloop.models.encoders import EncoderPin, pins_of
from arcloop.settings import Settings
from arcloop_labelstudio.config.reader import read_config
from arcloop_projects.store import backup, projects
from arcloop_projects.suggesting.choice import first_model, served


def needed_encoders(db: Connection, settings: Settings) -> dict[EncoderPin, Path]:
    """Those of every kept version and starting model, each with a model folder that names it."""
    folders: list[Path | None] = [settings.models / folder for _, folder in backup.kept_versions(db)]
    for project in projects.all_projects(db):
        with suppress(ArcloopError):  # `status` reports a config or a setting that gives no model
            config = read_config(project.label_config)
            folders.append(first_model(served(db, settings, project, config), config).folder)
    needed: dict[EncoderPin, Path] = {}
    for folder in filter(None, folders):
        with suppress(ArcloopError):  # and a damaged model
            needed |= dict.fromkeys(pins_of(folder), folder)
    return needed
