"""`arcloop set`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from arcloop_cli.options import Home, ProjectName


def _resolved(name: str, value: str, encoding: str | None) -> str:
    """Check what a value names, and make paths absolute: workers run in other folders."""
    from arcloop.codes.reader import read_terminology
    from arcloop.errors import FormatError
    from arcloop.models.catalogue import find_model, starters
    from arcloop.models.manifest import check_model
    from arcloop.text.decoding import checked_encoding
    from arcloop_cli.terminal import note, warn
    from arcloop_trainer.training.recipe import read_recipe

    if name == "model" and value != "none":
        check_model(find_model(value))
    elif name == "recipe" and value != "auto":
        read_recipe(value)
    elif name == "encoding":
        checked_encoding(value)
    elif name == "terminology":
        warn(read_terminology(Path(value), encoding).problems)
        note("To search these codes in the editor, run `arcloop reconfigure`.")
        return str(Path(value).resolve())
    elif name == "base_corpus" and not Path(value).exists():
        raise FormatError(f"{value} does not exist.")
    if name in ("model", "recipe", "base_corpus", "encoder") and value not in starters():
        return ",".join(str(Path(part).resolve()) if Path(part).exists() else part for part in value.split(","))
    return value


def command(
    changes: Annotated[
        list[str] | None, Argument(metavar="NAME=VALUE...", help="NAME= restores the default. With none, list them.")
    ] = None,
    project: ProjectName = None,
    home: Home = None,
) -> None:
    """Show or change a project's settings: order, thresholds, recipe, triggers."""
    from arcloop.errors import FormatError
    from arcloop.settings import ProjectSettings
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.terminal import table
    from arcloop_projects.store import projects

    settings = settings_of(home)
    with existing_store(settings).write() as db:
        found = projects.named(db, project)
        own = dict(found.settings)
        for change in sorted(changes or (), key=lambda change: not change.startswith("encoding=")):
            name, equals, value = change.partition("=")
            if (name := name.replace("-", "_")) not in ProjectSettings.model_fields or not equals:
                raise FormatError(
                    f"Expected NAME=VALUE, not {change!r}. The names are: {', '.join(ProjectSettings.model_fields)}."
                )
            own.pop(name, None)
            own |= {name: _resolved(name, value, own.get("encoding") or settings.encoding)} if value else {}
        effective = settings.for_project(own)
        if changes:
            projects.update(db, found.key, settings=own, refresh_wanted=True)
    rows = [(name, "-" if value is None else value, "set" if name in own else "") for name, value in effective]
    table(f"Project {found.number}", ("Setting", "Value", ""), rows)
