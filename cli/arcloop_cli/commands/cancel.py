"""`arcloop cancel`."""

from arcloop_cli.options import Home, ProjectName


def command(project: ProjectName = None, home: Home = None) -> None:
    """Stop the project's training runs. The serving version and the corrections stay as they are."""
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.terminal import say
    from arcloop_projects.store import projects, runs

    with existing_store(settings_of(home)).write() as db:
        found = projects.named(db, project)
        cancelled = runs.cancel_runs(db, found)
    for run in cancelled:
        say(f"Run {run} is cancelled.")
    if not cancelled:
        say(f"Project {found.number} has no run to cancel.")
