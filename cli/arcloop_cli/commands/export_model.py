"""`arcloop export-model`."""

from typing import Annotated

from typer import Option

from arcloop_cli.options import Home, Out, ProjectName


def command(
    out: Out,
    with_encoders: Annotated[
        bool, Option("--with-encoders", help="Add the pretrained encoders that the model needs: 1 or 2 GB each.")
    ] = False,
    project: ProjectName = None,
    home: Home = None,
) -> None:
    """Write the served model, with its thresholds, its terminology and a model card. It holds no text."""
    from arcloop.system.files import require_vacant
    from arcloop_cli.home import current_project
    from arcloop_cli.terminal import note, progress, say
    from arcloop_projects.suggesting.model_card import CARD
    from arcloop_projects.suggesting.model_export import export_model

    require_vacant(out)
    settings, database, found = current_project(home, project, whole=False)
    with progress("Copying"):
        exported = export_model(database, settings, found, out, with_encoders=with_encoders)
    if labels := ", ".join(exported.of_language_model):
        note(f"The project's language model stays behind, so its suggestions differ for: {labels}.", "yellow")
    if exported.unsuggested:
        note(f"It does not suggest these labels yet: {', '.join(exported.unsuggested)}.", "yellow")
    if names := " and ".join(exported.encoders):
        note(f"It needs {names}. For a machine without a network, add --with-encoders.")
    for starter, terms in exported.terms_of_use.items():
        note(f"It is built on {starter}, whose terms hold for it. {terms}", "yellow")
    say(f"Wrote {exported.version} to {out}. Its model card is {out / CARD}.")
