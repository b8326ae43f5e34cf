"""A run's last job: join the members, compare the candidate with the serving model, and record the version."""

from dataclasses import replace
from itertools import compress
from pathlib import Path

from sqlalchemy import Connection

from arcloop.document import Document
from arcloop.neural.folder import load_model, save_model
from arcloop_labelstudio.config.reader import read_config
from arcloop_projects.folders import sweep
from arcloop_projects.store import corrections, projects, runs, versions
from arcloop_projects.store.records import Run, RunState, Track
from arcloop_projects.suggesting.choice import served
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.prepare import read_work
from arcloop_trainer.retraining.examination import Examination, examine
from arcloop_trainer.retraining.gate import Verdict
from arcloop_trainer.retraining.held_out import seen_by
from arcloop_trainer.retraining.incumbent import Incumbent
from arcloop_trainer.retraining.material import Material
from arcloop_trainer.retraining.withholding import floors_for
from arcloop_trainer.training.members import gather
from arcloop_trainer.training.plan import Plan


def _save_candidate(context: JobContext, plan: Plan, material: Material) -> Path:
    model = gather(plan, context.work, device=context.settings.device)
    texts = [*material.to_watch, *material.to_rehearse[: len(material.to_watch)]]
    floors = floors_for(
        list(zip(plan.valid, model.annotate(plan.valid), strict=True)),
        model.annotate([Document(text=text) for text in texts]),
        model.schema,
    )
    calibration = model.decoding.calibration.model_copy(update={"floors": floors})
    model.decoding = model.decoding.model_copy(update={"calibration": calibration})
    folder = context.work.with_name(f"run-{context.run_id}-{context.job.claim}")
    save_model(model, folder, about=plan.about(), lineage=plan.lineage())
    return folder


def _overruled(db: Connection, run: Run, compared_with: int, verdict: Verdict) -> Verdict:
    """A person's choice of version outranks any run that was asked for before it."""
    project = projects.by_key(db, run.project)
    if project.rolled_back >= run.created:
        return Verdict(False, "the project was rolled back while it was made", "Retrain for a version that is served.")
    if verdict.promoted and project.serving != compared_with:
        return Verdict(False, "another version was promoted during the comparison", "The next run continues from that.")
    return verdict


def _with_way_round(verdict: Verdict, number: int) -> Verdict:
    """The gate can be wrong, so a refusal says how to overrule it."""
    if verdict.promoted:
        return verdict
    return replace(verdict, remedy=f"{verdict.remedy} To serve it all the same, run `arcloop rollback {number}`.")


def _ask_again(db: Connection, run: Run, material: Material, found: Examination) -> None:
    """Set scrambled annotations aside, and give the other new corrections a run without them."""
    corrections.mark_doubted(db, run.project, found.scrambled)
    lessons = (*material.train, *material.held_out)
    if any(
        lesson.revision > material.last_trained and lesson.annotations[-1] not in found.scrambled for lesson in lessons
    ):
        runs.request_run(db, run.project, "corrections without the scrambled ones")


def work(context: JobContext) -> None:
    """Make a version of the run's members, serve it if the gate allows, and end the run."""
    settings, key = context.settings, context.job.project
    plan, material = read_work(context)
    config = read_config(material.label_config)
    with context.database.read() as db:
        project, run = projects.by_key(db, key), runs.by_id(db, context.run_id)
        serving = served(db, settings, project, config)
    seen = seen_by(serving, config) | plan.lineage()
    fair = [lesson.gold.text not in seen for lesson in material.held_out]
    material = replace(material, held_out=list(compress(material.held_out, fair)))
    plan = replace(plan, valid=list(compress(plan.valid, fair)))
    folder = _save_candidate(context, plan, material)
    found = examine(
        load_model(folder, settings.device),  # read back, so that what is judged is what would be served
        Incumbent(serving, config, material, settings.device),
        material,
        must_win=run.track == Track.TRIAL or project.serving != material.serving,
    )
    with context.finishing() as db:
        verdict = _overruled(db, run, project.serving, found.verdict)
        if not found.scrambled:
            verdict = _with_way_round(verdict, versions.next_version(db, key))
        report = found.report | {
            "reason": verdict.reason,
            "remedy": verdict.remedy,
            "recipe": plan.recipe.name,
            "trained_on": len(plan.train),
        }
        relative = folder.relative_to(settings.models).as_posix()
        number = versions.add_version(
            db, key, relative, report, promoted=verdict.promoted, revision=material.revision, learnt=found.learnt
        )
        outcome = f"Version {number} is {'promoted' if verdict.promoted else 'not served'}: {verdict.reason}."
        runs.end_run(db, run.id, RunState.DONE, f"{outcome} {verdict.remedy}".strip())
        if run.track == Track.MAIN:
            projects.update(db, key, trained_revision=material.revision)
        if found.scrambled:
            _ask_again(db, run, material, found)
    sweep(context.database, settings, key)
