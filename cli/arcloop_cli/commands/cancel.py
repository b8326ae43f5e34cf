"""`arcloop cancel`."""

from arcloop_cli.options import Home, ProjectName


def command(project: ProjectName = None, home: Home = None) -> None:
    """Stop the project's training runs. The serving version and the corrections stay as they are."""
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.terminal import say
    from arcloop_projects.folders import sweep_leftovers
    from arcloop_projects.store import projects, runs

    settings = settings_of(home)
    database = existing_store(settings)
    with database.write() as db:
        found = projects.named(db, project)
        cancelled = runs.cancel_runs(db, found)
    sweep_leftovers(database, settings)
    for run in cancelled:
        say(f"Run {run} is cancelled.")
    if not cancelled:
        say(f"Project {found.number} has no run to cancel.")
