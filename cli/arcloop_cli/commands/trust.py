"""`arcloop trust`."""

from typing import Annotated

from typer import Argument, BadParameter, Option

from arcloop_cli.options import Home, ProjectName


def command(
    tasks: Annotated[
        list[int] | None, Argument(help="Hasty, ambiguous or scrambled tasks. Without any, all the scrambled ones.")
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Take that back for these tasks.")] = False,
    project: ProjectName = None,
    home: Home = None,
) -> None:
    """Say that tasks are right as they stand, so that they are gold and are learnt from."""
    from arcloop_cli.home import current_project, existing_store, settings_of
    from arcloop_cli.terminal import say
    from arcloop_projects.review.vouching import vouch_for, vouch_for_scrambled
    from arcloop_projects.store import projects

    if tasks:
        _, database, found = current_project(home, project, whole=False)
        with database.write() as db:
            vouch_for(db, found, tasks, undo=undo)
        say(f"Task(s) {', '.join(map(str, tasks))}: {'no longer vouched for' if undo else 'taken as right'}.")
        return
    if undo:
        raise BadParameter("name the tasks", param_hint="--undo")
    with existing_store(settings_of(home)).write() as db:
        found = projects.named(db, project)
        count = vouch_for_scrambled(db, found)
    say(
        f"{count} annotation(s) are learnt from again, and a run is queued."
        if count
        else f"No annotation of project {found.number} is taken for scrambled."
    )
