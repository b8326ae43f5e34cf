"""`arcloop trust`."""

from arcloop_cli.options import Home, ProjectName


def command(project: ProjectName = None, home: Home = None) -> None:
    """Vouch for the annotations that a run took for scrambled, and retrain with them."""
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.terminal import say
    from arcloop_projects.store import projects
    from arcloop_trainer.retraining.scrambling import vouch

    with existing_store(settings_of(home)).write() as db:
        found = projects.named(db, project)
        count = vouch(db, found)
    say(
        f"{count} annotation(s) are learnt from again, and a run is queued."
        if count
        else f"No annotation of project {found.number} is taken for scrambled."
    )
