"""Where every project stands, for `arcloop status`, the dashboard and /metrics."""

from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from arcloop.errors import ArcloopError, FormatError
from arcloop.models.config import Thresholds
from arcloop.settings import Settings
from arcloop.store import jobs, projects, queries, runs, versions
from arcloop.store.records import JobState, Project, RunState, Track
from arcloop_labelstudio.config.reader import read_config
from arcloop_trainer.jobs.steps import title_of
from arcloop_trainer.suggesting.choice import served


def worker_status(db: Connection) -> list[dict[str, Any]]:
    """The workers that are alive."""
    return [{"name": worker.name, "queues": worker.queues, "cuda": worker.cuda} for worker in jobs.live_workers(db)]


def _withheld(version: dict[str, Any], thresholds: Thresholds, project: Project) -> list[str]:
    """The labels that the serving version does not show. A threshold of the user's own brings them back."""
    labels: list[str] = version.get("withheld", [])
    with suppress(FormatError):
        arcs = set(read_config(project.label_config).relation_labels.values())
        labels = [label for label in labels if not (thresholds.relation if label in arcs else thresholds.mention)]
    return labels


def project_status(db: Connection, settings: Settings, project: Project) -> dict[str, Any]:
    """One project's counts, runs, versions and errors, as `status --json` prints them."""
    own_jobs, recent = jobs.find_jobs(db, project=project.key), runs.recent_runs(db, project.key)
    ended = next((run for run in recent if run.ended and run.track == Track.MAIN), None)
    errors = [f"Run {ended.id} failed: {ended.outcome}"] if ended and ended.state == RunState.FAILED else []
    errors += [f"{title_of(job)} failed: {job.error}" for job in own_jobs if job.state == JobState.FAILED]
    errors += [f"The project could not be read again: {project.sync_error}"] if project.sync_error else []
    try:
        model_version = served(db, settings, project, read_config(project.label_config)).version
    except ArcloopError as error:
        model_version = None
        errors.append(str(error))
    known = [
        {"number": v.number, "created": v.created, "promoted": v.promoted, "kept": bool(v.folder), **v.report}
        for v in versions.all_versions(db, project.key)
    ]
    errors += [
        f"Version {v['number']} is damaged, so an earlier one serves. {v['damaged']}"
        for v in known
        if v.get("damaged")
        and not any(later["promoted"] for later in known[v["number"] :])
        and v["number"] != project.serving
    ]
    serving = next((v for v in known if v["number"] == project.serving), {})
    return {
        "id": project.number,
        "title": project.title,
        "tasks": queries.count_tasks(db, project.key),
        "corrected": queries.count_gold_tasks(db, project.key),
        "new_corrections": queries.count_changes(db, project.key, project.trained_revision),
        "serving": project.serving,
        "model_version": model_version,
        "serving_f1": serving.get("scores", {}).get("f1"),
        "withheld": _withheld(serving, settings.for_project(project.settings).thresholds, project),
        "scrambled_tasks": sorted(set(queries.doubted_annotations(db, project.key).values())),
        "synced": project.synced,
        "errors": errors,
        "failing": bool(errors),
        "waiting_jobs": sum(job.state == JobState.WAITING for job in own_jobs),
        "jobs": [
            {
                "name": title_of(job),
                "kind": job.kind,
                "state": job.state,
                "progress": job.progress,
            }
            for job in own_jobs
            if job.state in (JobState.WAITING, JobState.RUNNING)
        ],
        "runs": [{"id": run.id, "state": run.state, "reason": run.reason, "outcome": run.outcome} for run in recent],
        "versions": known,
        "replaced": [f"{old.number}.{old.created}" for old in projects.replaced(db, project)],
    }


def status(db: Connection, settings: Settings) -> dict[str, Any]:
    """The workers, and every project."""
    return {
        "workers": worker_status(db),
        "projects": [project_status(db, settings, project) for project in projects.all_projects(db)],
    }
