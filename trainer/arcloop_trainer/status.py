"""Where every project stands, for `arcloop status`, the dashboard and /metrics."""

from typing import Any

from sqlalchemy import Connection

from arcloop.errors import ArcloopError
from arcloop.settings import Settings
from arcloop.store import jobs, queries, corrections, projects, runs, versions
from arcloop.store.records import Project
from arcloop.store.tables import jobs
from arcloop_labelstudio.config.reader import read_config
from arcloop_trainer.suggesting.choice import served

_JOB_NAMES = {
    "prepare": "Reading the corrections",
    "member": "Training member {}",
    "finish": "Comparing with the serving model",
    "refresh": "Refreshing suggestions",
    "audit": "Auditing",
}


def worker_status(db: Connection) -> list[dict[str, Any]]:
    return [{"name": worker.name, "queues": worker.queues, "cuda": worker.cuda} for worker in jobs.live_workers(db)]


def project_status(db: Connection, settings: Settings, project: Project) -> dict[str, Any]:
    own_jobs, recent = runs.find_jobs(db, jobs.c.project == project.key), runs.recent_runs(db, project.key)
    ended = next((run for run in recent if run.ended), None)
    errors = [f"Run {ended.id} failed: {ended.outcome}"] if ended and ended.state == "failed" else []
    errors += [
        f"{_JOB_NAMES[job.kind].format(job.member + 1)} failed: {job.error}"
        for job in own_jobs
        if job.state == "failed"
    ]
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
    return {
        "id": project.number,
        "title": project.title,
        "tasks": len(queries.live_task_ids(db, project.key)),
        "corrected": queries.count_gold_tasks(db, project.key),
        "new_corrections": queries.count_changes(db, project.key, project.trained_revision),
        "serving": project.serving,
        "model_version": model_version,
        "serving_f1": next((v["scores"]["f1"] for v in known if v["number"] == project.serving), None),
        "synced": project.synced,
        "errors": errors,
        "failing": bool(errors),
        "waiting_jobs": sum(job.state == "waiting" for job in own_jobs),
        "jobs": [
            {
                "name": _JOB_NAMES[job.kind].format(job.member + 1),
                "kind": job.kind,
                "state": job.state,
                "progress": job.progress,
            }
            for job in own_jobs
            if job.state in ("waiting", "running")
        ],
        "runs": [{"id": run.id, "state": run.state, "reason": run.reason, "outcome": run.outcome} for run in recent],
        "versions": known,
        "replaced": [f"{old.number}.{old.created}" for old in projects.replaced(db, project)],
    }


def status(db: Connection, settings: Settings) -> dict[str, Any]:
    return {
        "workers": worker_status(db),
        "projects": [project_status(db, settings, project) for project in projects.all_projects(db)],
    }
