"""`arcloop reconfigure`: let an existing project take up today's labelling config."""

from typing import Annotated

from typer import Option

from arcloop_cli.options import Home, ProjectName


def command(
    project: ProjectName = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the new config, and change nothing.")] = False,
    backend_url: Annotated[
        str | None,
        Option(help="For a list of codes without the script: the backend's address as browsers see it."),
    ] = None,
    home: Home = None,
) -> None:
    """Bring a project's labelling config up to date. No annotation is lost or changed."""
    from arcloop_cli.home import current_project, required_studio
    from arcloop_cli.terminal import note, say
    from arcloop_projects.intake.identity import require_same_project
    from arcloop_projects.reconfiguring import apply_config, new_config

    settings, database, found = current_project(home, project)
    with required_studio(settings) as studio:
        require_same_project(studio, found)
        present = studio.project(found.number)
        xml, remarks = new_config(settings, database, studio, found, present["label_config"], backend_url)
        for remark in remarks:
            note(remark, "yellow")
        if dry_run:
            print(xml, end="")
        elif kept := apply_config(settings, database, studio, present, xml):
            say(f"Project {found.number} has the new config. Annotators see it when they reload the page.")
            say(f"The former one is kept in {kept}.")
        else:
            say(f"Project {found.number}'s config is up to date.")
