"""`arcloop backup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop_cli.options import Home


def command(
    out: Annotated[Path, Argument(help="A new folder.")],
    with_encoders: Annotated[
        bool, Option("--with-encoders", help="Add the pretrained encoders that the models need: 1 or 2 GB each.")
    ] = False,
    home: Home = None,
) -> None:
    """Copy the store, the models, the settings and `up`'s Label Studio to a folder. Safe while everything runs."""
    from arcloop.models.encoders import INCLUDED, copy_encoder
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.home_backup import STUDIO, add_to_backup
    from arcloop_cli.terminal import note, progress, say
    from arcloop_projects.store.backup import back_up
    from arcloop_projects.suggesting.encoders import needed_encoders

    settings = settings_of(home)
    database = existing_store(settings)
    with database.read() as db:
        encoders = needed_encoders(db, settings)

    def add(copy: Path) -> None:
        add_to_backup(settings, copy)
        for pin, model in encoders.items() if with_encoders else ():
            copy_encoder(pin, copy / INCLUDED, model)

    with progress("Backing up"):
        left_out = back_up(database, settings.models, out, add)
    if encoders and not with_encoders:
        names = " and ".join(pin.name for pin in encoders)
        note(f"Its models need {names}. For a machine without a network, add --with-encoders.")
    for model in left_out:
        note(f"Left out: {model.cause}", "yellow")
    rest = "and Label Studio with its secrets" if (out / STUDIO).exists() else "but not Label Studio's own database"
    say(f"Backed up to {out}. It holds your documents, {rest}.")
