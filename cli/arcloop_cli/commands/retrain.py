"""`arcloop retrain`."""

import time
from typing import Annotated

from typer import Option

from arcloop_cli.options import Home, ProjectName


def command(
    project: ProjectName = None,
    wait: Annotated[bool, Option("--wait", help="Stay until the run ends, and print its outcome.")] = False,
    home: Home = None,
) -> None:
    """Ask for a training run now."""
    from arcloop.errors import ArcloopError
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.terminal import note, progress, say
    from arcloop_projects.store import jobs, projects, runs, versions
    from arcloop_projects.store.records import JobKind, RunState

    database = existing_store(settings_of(home))
    with database.write() as db:
        found = projects.named(db, project)
        number, workers = runs.request_run(db, found.key, "arcloop retrain"), jobs.live_workers(db)
        is_queued = runs.by_id(db, number).state == RunState.QUEUED
    if is_queued:
        say(f"Run {number} is queued for project {found.number}.")
    else:
        say(f"Run {number} is training on these corrections already.")
    if not workers:
        note("No worker is alive. The run starts when the backend and a worker do.", "yellow")
    with progress("Training") as update:
        while wait:
            with database.read() as db:
                run = runs.by_id(db, number)
                members = jobs.find_jobs(db, run=number, kind=JobKind.MEMBER)
            if run.state == RunState.FAILED:
                raise ArcloopError(f"Run {number} failed: {run.outcome}")
            if run.state == RunState.CANCELLED:
                raise ArcloopError(f"Run {number} was cancelled.")
            if run.state == RunState.DONE:
                break
            update(sum(job.progress for job in members), len(members) or 1)
            time.sleep(0.5)
    if wait:
        with database.read() as db:
            made = [v for v in versions.all_versions(db, found.key) if run.created <= v.created <= (run.ended or 0)]
        say(" ".join([run.outcome or "", *(version.report["remedy"] for version in made[-1:])]).strip())
