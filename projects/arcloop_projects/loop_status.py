"""Where a project's loop stands, in sentences: what is served, what is training, and what would start the next run.

They are made anew from the store each time, so unlike a run's own words they cannot go stale.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from arcloop.models.sources import source_title
from arcloop.scoring.metrics import ENOUGH_DOCUMENTS
from arcloop.settings import ProjectSettings
from arcloop_projects.store import jobs, queries, runs
from arcloop_projects.store.records import Job, JobKind, JobState, Project, Run, RunState, Track
from arcloop_projects.suggesting.choice import UNTRAINED

TOO_FEW = "too few to tell"
_TITLES = {
    JobKind.PREPARE: "Reading the corrections",
    JobKind.PRETRAIN: "Reading the project's texts",
    JobKind.TEACH: "Learning with a pretrained encoder, for some minutes, while annotators go on",
    JobKind.MEMBER: "Training member {}",
    JobKind.FINISH: "Comparing with the serving model",
    JobKind.REFRESH: "Refreshing suggestions",
    JobKind.AUDIT: "Auditing",
}


def title_of(job: Job) -> str:
    """The job as `status` and the dashboard name it."""
    return _TITLES[job.kind].format(job.member + 1)


def shown_f1(value: float | None, n_documents: int) -> str:
    """An F1 as people are shown it."""
    return TOO_FEW if n_documents < ENOUGH_DOCUMENTS else "–" if value is None else f"{value:.3f}"


def _serving(model_version: str | None, version: dict[str, Any]) -> str:
    if not model_version:
        return "Nothing, until the error is mended."
    if model_version.startswith(UNTRAINED):
        return "No model yet. Memory suggests the phrases that were marked before."
    if not version:
        return f"The starting model, {model_version}, with memory of the corrections."
    by_source: dict[str, list[str]] = defaultdict(list)
    for label, name in (dict.fromkeys(version.get("own_labels", ()), "") | version.get("sources", {})).items():
        by_source[source_title(name) if name else "its own model"].append(label)
    *others, largest = sorted(by_source, key=lambda title: len(by_source[title])) or [""]
    parts = [f"{', '.join(by_source[title])} from {title}" for title in others]
    mix = f": {'; '.join(parts)}; the other labels from {largest}" if parts else ""
    f1 = shown_f1(version.get("scores", {}).get("f1"), n_held_out := version.get("held_out", 0))
    return f"Version {version['number']}, as {model_version}{mix}. F1 on {n_held_out} held-out document(s): {f1}."


def _training(active: Sequence[Run], own_jobs: Sequence[Job], *, has_worker: bool) -> str:
    sentences = []
    for run in (run for run in active if run.state == RunState.RUNNING):
        busy = [job for job in own_jobs if job.run == run.id and job.state == JobState.RUNNING]
        steps = ", ".join(f"{title_of(job).lower()} ({job.progress:.0%})" for job in busy)
        sentences.append(f"Run {run.id} ({run.reason}): {steps if has_worker and busy else 'waiting for a worker'}.")
    return " ".join(sentences) or "Nothing."


def _next_run(db: Connection, project: Project, own: ProjectSettings, active: Sequence[Run], n_new: int) -> str:
    by_state = {run.state: run for run in active if run.track == Track.MAIN}
    running, queued = by_state.get(RunState.RUNNING), by_state.get(RunState.QUEUED)
    after = f", once run {running.id} has ended" if running else ""
    if queued:
        return f"Run {queued.id} ({queued.reason}) is queued{' to try again' if queued.attempt > 1 else ''}{after}."
    if project.archived or project.replaced:
        return "None starts by itself, since the project is no longer in use."
    last = runs.last_run(db, project.key, Track.MAIN)
    if last and (last.revision or 0) > project.trained_revision:  # as the scheduler counts
        n_new = queries.count_changes(db, project.key, last.revision or 0)
    if (lacking := own.min_corrections - n_new) > 0:
        return f"After {lacking} more correction(s), or when you ask with `arcloop retrain`."
    return f"There are enough corrections. It starts after {own.quiet_seconds:g} seconds without another{after}."


def _advice(versions: Sequence[dict[str, Any]], serving: int) -> str:
    """What to do about the latest version, for as long as that can be done."""
    latest = versions[-1] if versions else {}
    return str(latest.get("remedy", "")) if latest.get("kept") and latest["number"] != serving else ""


def _missing(db: Connection, project: Project, own: ProjectSettings) -> str:
    """Why the last trial on a pretrained encoder could not be made, and what it would bring."""
    last = runs.last_run(db, project.key, Track.TRIAL)
    if own.recipe != "auto" or not last or last.state != RunState.FAILED:
        return ""
    return (
        f"A pretrained encoder, with which your labels would be learnt from far fewer corrections. {last.outcome} "
        "The light model goes on learning. To stop trying, run `arcloop set encoder=light`."
    )


def loop_status(
    db: Connection,
    project: Project,
    own: ProjectSettings,
    model_version: str | None,
    versions: Sequence[dict[str, Any]],
    n_new: int,
) -> dict[str, str]:
    """`versions` are as `status` lists them, and `n_new` counts the corrections since the last finished run."""
    active, own_jobs = runs.active_runs(db, project.key), jobs.find_jobs(db, project=project.key)
    told = (
        run for run in runs.recent_runs(db, project.key) if (run.track, run.state) != (Track.TRIAL, RunState.FAILED)
    )
    ended = max((run for run in told if run.ended), key=lambda run: run.ended or 0, default=None)
    last = f"Run {ended.id} ({ended.reason}): {ended.state}. {ended.outcome}" if ended else "None yet."
    advice = _advice(versions, project.serving) if ended and ended.state == RunState.DONE else ""
    return {
        "serving": _serving(model_version, next((v for v in versions if v["number"] == project.serving), {})),
        "training": _training(active, own_jobs, has_worker=bool(jobs.live_workers(db))),
        "next_run": _next_run(db, project, own, active, n_new),
        "last_run": f"{last} {advice}".strip(),
        "missing": _missing(db, project, own),
    }
