"""Where every project stands, for `arcloop status`, the dashboard and /metrics.

The counts come from each project's ledger, so call `review.counting.glance` first.
"""

from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from arcloop.errors import ArcloopError, FormatError
from arcloop.models.config import Thresholds
from arcloop.settings import Settings
from arcloop_labelstudio.config.reader import read_config
from arcloop_projects.config import thresholds_of
from arcloop_projects.loop_status import loop_status, title_of
from arcloop_projects.review.checklist import reading_trouble
from arcloop_projects.review.concerns import Concern, listing
from arcloop_projects.review.counting import is_current
from arcloop_projects.review.effort import time_saved
from arcloop_projects.store import jobs, ledger, lost, projects, queries, runs, versions
from arcloop_projects.store.records import JobState, Project, RunState, Track
from arcloop_projects.suggesting.borrowing import lent_to
from arcloop_projects.suggesting.choice import served
from arcloop_projects.suggesting.encoders import absent_encoders
from arcloop_projects.suggesting.gpu_starters import why_no_twin
from arcloop_projects.suggesting.language_model import usage
from arcloop_projects.suggesting.origins import origins

_LISTED = 20  # tasks of each list; `arcloop checklist` has them all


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


def _corrections(db: Connection, settings: Settings, project: Project) -> dict[str, Any]:
    """While the ledger is `counting` a long backlog, only the first three are exact."""
    kept = ledger.of(db, project.key)
    current, totals = is_current(settings, project, kept), kept.totals
    tasks, annotations = totals.get("tasks", {}), totals.get("annotations", {})
    knows_new = current and kept.trained_revision == project.trained_revision
    limits = dict.fromkeys((Concern.HASTY, Concern.UNFIT), _LISTED)
    lists = {c: listing(db, settings, project, totals, c, limit=limits.get(c, 0)) for c in Concern}
    if current:
        scrambled = {item["task"] for item in listing(db, settings, project, totals, Concern.SCRAMBLED)["listed"]}
    else:
        scrambled = set(queries.doubted_annotations(db, project.key).values())
    return {
        "tasks": project.n_tasks,
        "corrected": tasks.get("corrected", 0) if current else queries.count_gold_tasks(db, project.key),
        "new_corrections": kept.n_new
        if knows_new
        else queries.count_changes(db, project.key, project.trained_revision),
        "counting": not current,
        **{name: tasks.get(name, 0) for name in ("finished", "half_done", "doubled", "settled")},
        "annotations": annotations.get("submitted", 0),
        "skipped": annotations.get("skipped", 0),
        "unreviewed": annotations.get("unreviewed", 0),
        "concerns": {concern.value: found["tasks"] for concern, found in lists.items()},
        "hasty_tasks": lists[Concern.HASTY]["listed"],
        "unfit_tasks": lists[Concern.UNFIT]["listed"],
        "scrambled_tasks": sorted(scrambled),
        "time_saved": time_saved(db, project.key, totals, settings.for_project(project.settings).blind_share),
    }


def project_status(db: Connection, settings: Settings, project: Project) -> dict[str, Any]:
    """One project's counts, runs, versions and errors, as `status --json` prints them."""
    own_jobs, recent = jobs.find_jobs(db, project=project.key), runs.recent_runs(db, project.key)
    ended = next((run for run in recent if run.ended and run.track == Track.MAIN), None)
    failed_jobs = [job for job in own_jobs if job.state == JobState.FAILED and not project.gone]
    errors = [f"Run {ended.id} failed: {ended.outcome}"] if ended and ended.state == RunState.FAILED else []
    errors += [f"{title_of(job)} failed: {job.error}" for job in failed_jobs]
    errors = [*filter(None, [reading_trouble(project), *errors, (project.doubling or {}).get("error")])]
    model_version, no_twin, sources = None, "", dict[str, Any](sources={}, terms_of_use={}, proposals=[])
    absent: list[str] = []
    try:
        config = read_config(project.label_config)
        model_version = (chosen := served(db, settings, project, config)).version
        sources, no_twin = origins(chosen, project, config), why_no_twin(chosen.settings, config, settings.models)
        absent = absent_encoders(chosen.folder)
        lent_to(chosen.settings, config)  # a version is served whatever is wrong with a loan, but the lead must know
    except ArcloopError as error:
        errors.append(str(error))
    known = [
        {"number": v.number, "created": v.created, "promoted": v.promoted, "kept": bool(v.folder), **v.report}
        for v in versions.all_versions(db, project.key)
    ]
    errors += [
        f"Version {v['number']} is damaged, so an earlier one serves. {v['damaged']}"
        + (f" Then serve it again with `arcloop rollback {v['number']}`." if v["kept"] else "")
        for v in known
        if v.get("damaged")
        and not any(later["promoted"] for later in known[v["number"] :])
        and v["number"] != project.serving
    ]
    serving = next((v for v in known if v["number"] == project.serving), {})
    counts, own = _corrections(db, settings, project), settings.for_project(project.settings)
    loop = loop_status(db, project, own, model_version, known, counts["new_corrections"])
    if absent:
        loop["serving"] = (
            f"Nothing, until this machine has the encoder {absent[0]}, which {model_version} needs. "
            "`arcloop doctor` says how to get it."
        )
    return {
        "id": project.number,
        "title": project.title,
        **counts,
        "loop": loop | {"missing": f"{no_twin} {loop['missing']}".strip()},
        **sources,
        "language_model": usage(db, project.key, own),
        "serving": project.serving,
        "model_version": model_version,
        "serving_f1": serving.get("scores", {}).get("f1"),
        "serving_held_out": serving.get("held_out", 0),
        "withheld": _withheld(serving, thresholds_of(own), project),
        "synced": project.synced,
        "deleted_in_label_studio": project.gone,
        "lost": lost.count(db, project.key),
        "archived": project.archived,
        "errors": [] if project.archived else errors,
        "failing": bool(errors) and not project.archived,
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
