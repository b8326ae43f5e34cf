"""The job that scores a project's open tasks and pushes suggestions, most useful first."""

from functools import partial

from arcloop.store import queries, corrections, projects
from arcloop_labelstudio.client import LabelStudio, LabelStudioError, studio_of
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.connection import TITLE
from arcloop_labelstudio.payloads import Project, checked
from arcloop_labelstudio.results.writer import write_result
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.suggesting.choice import TRAINED, served
from arcloop_trainer.suggesting.ranking import usefulness
from arcloop_trainer.suggesting.tasks import assess_tasks, task_score

_PUSH_SIZE = 200


def refresh(context: JobContext) -> None:
    if studio := studio_of(context.settings):
        with studio:
            _refresh(context, studio)
    with context.finishing():
        pass


def _refresh(context: JobContext, studio: LabelStudio) -> None:
    """Older predictions are never deleted: someone who has one open could no longer submit."""
    settings, key = context.settings, context.job.project
    with context.database.read() as db:
        project = projects.by_key(db, key)
        config = read_config(project.label_config)
        serving = served(db, settings, project, config)
        tasks, annotated = queries.live_tasks(db, key), queries.annotations_by_task(db, key)
    shown = studio.project(project.number)
    if abs(checked(Project, shown).record().created - project.created) > 1:
        return  # Label Studio was reinstalled, and the number is now another project's
    if not serving.folder:
        if str(shown.get("model_version")).startswith(TRAINED):  # rolled back to nothing
            studio.call("PATCH", f"/api/projects/{project.number}/", {"model_version": TITLE})
        return
    wanted_each = shown.get("maximum_annotations") or 1
    is_open = {task.id: sum(not a.skipped for a in annotated.get(task.id, ())) < wanted_each for task in tasks}
    pool = [task for task in tasks if is_open[task.id] and serving.version not in task.suggested]
    pinnable, n_dropped = any(serving.version in task.suggested for task in tasks), 0
    if pool:
        from arcloop.neural.folder import load_model  # most refreshes have nothing to score, and need no torch

        assess = partial(load_model(serving.folder, settings.device).assess, thresholds=serving.settings.thresholds)
        found = assess_tasks([(task.id, task.data) for task in pool], config, assess, settings.max_text_length)
        waiting = {task.id for task in pool}
        others = (config.text_of(task.data) or "" for task in tasks if task.id not in waiting)
        ranked = sorted(
            zip(usefulness(found, others, serving.settings.order), pool, found, strict=True), key=lambda row: -row[0]
        )
        for start in range(0, len(ranked), _PUSH_SIZE):
            predictions = [
                {
                    "task": task.id,
                    "result": write_result(item.document, config),
                    "score": task_score(value),
                    "model_version": serving.version,
                }
                for value, task, item in ranked[start : start + _PUSH_SIZE]
            ]
            n_stored = studio.import_predictions(project.number, predictions)
            if n_stored:
                pinnable = True
                with context.database.write() as db:
                    corrections.mark_suggested(db, key, [item["task"] for item in predictions], serving.version)
            context.progress = start / len(ranked)
            n_dropped += len(predictions) - n_stored
    wanted = {"model_version": serving.version, "show_collab_predictions": True}
    if serving.settings.order != "sequential":
        wanted["sampling"] = "Uncertainty sampling"
    elif shown.get("sampling") == "Uncertainty sampling":
        wanted["sampling"] = "Sequential sampling"
    if pinnable and any(shown.get(name) != value for name, value in wanted.items()):
        studio.call("PATCH", f"/api/projects/{project.number}/", wanted)
    if n_dropped:
        raise LabelStudioError(
            f"Label Studio dropped {n_dropped} suggestions. Were tasks deleted, or the config changed, meanwhile?"
        )
