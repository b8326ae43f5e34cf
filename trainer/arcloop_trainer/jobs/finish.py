"""A run's last job: join the members, have the gate judge the candidate, and record the version."""

from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from sqlalchemy import Connection

from arcloop.models.sources import save_with_sources
from arcloop_labelstudio.config.reader import read_config
from arcloop_projects.folders import sweep
from arcloop_projects.store import corrections, jobs, projects, runs, versions
from arcloop_projects.store.records import JobState, Run, RunState, Track, Version
from arcloop_projects.suggesting.choice import Served, served
from arcloop_projects.suggesting.language_model import answers_of
from arcloop_projects.suggesting.tasks import suggester_for
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.prepare import read_work
from arcloop_trainer.retraining.candidates import out_of_fold, save_candidate
from arcloop_trainer.retraining.examination import Candidate, Examination, Findings
from arcloop_trainer.retraining.held_out import seen_by
from arcloop_trainer.retraining.incumbents import incumbents_of
from arcloop_trainer.retraining.material import Material
from arcloop_trainer.retraining.recipes import is_light
from arcloop_trainer.retraining.trials import ask_for_trial
from arcloop_trainer.retraining.verdicts import Verdict
from arcloop_trainer.training.plan import Plan


def _predecessors(known: list[Version], run: Run, plan: Plan, material: Material, models: Path) -> frozenset[str]:
    """The names of the versions that the run's own track made from no later corrections, or whose ensemble goes on.

    A trial's student is no predecessor of what goes on from it, which lacks the teacher and may well forget.
    """
    return frozenset(
        f"v{version.number}"
        for version in known
        if version.revision <= material.revision
        if version.report.get("track", Track.MAIN) == run.track
        or (models / (version.folder or "") == plan.start and not is_light(plan.start))
    )


def _examine(context: JobContext, plan: Plan, material: Material, serving: Served, number: int, out: Path) -> Findings:
    """Judge the candidate against what version `number` serves, and leave the new version's files in `out`."""
    config, device = read_config(material.label_config), context.settings.device
    seen = seen_by(serving, config) | plan.lineage()
    fair = [correction.gold.text not in seen for correction in material.held_out]
    material = replace(material, held_out=list(compress(material.held_out, fair)))
    plan = replace(plan, valid=list(compress(plan.valid, fair)))
    with context.database.read() as db:
        known, run = versions.all_versions(db, context.job.project), runs.by_id(db, context.run_id)
    incumbents = incumbents_of(serving, number, config)
    # A model shows all of its labels and no more. The examination adds the aids.
    alone = replace(serving, report={"unlisted": suggester_for(serving, None, config).listed_labels})
    suggester_of = partial(suggester_for, alone, config=config)
    candidate = Candidate(
        folder=context.work / f"candidate-{context.job.claim}",
        out_of_fold=out_of_fold(plan, material, context.work, suggester_of, device),
        predecessors=_predecessors(known, run, plan, material, context.settings.models),
    )
    save_candidate(plan, material, candidate.out_of_fold, context.work, candidate.folder, device)
    answers = answers_of(context.database, context.job.project, config)
    # It is read back from its folder, so that what is judged is what would be served.
    found = Examination(candidate, incumbents, material, config, suggester_of, device, answers).findings()
    save_with_sources(candidate.folder, found.sources, incumbents.folders, out)
    return found


def _overruled(db: Connection, run: Run, compared_with: int, verdict: Verdict) -> Verdict:
    """A person's choice of version outranks any run that was asked for before it."""
    project = projects.by_key(db, run.project)
    if project.rolled_back >= run.created:
        return Verdict(False, "the project was rolled back while it was made", "Retrain for a version that is served.")
    if verdict.promoted and project.serving != compared_with:
        return Verdict(False, "another version was promoted during the comparison", "The next run tries again.")
    return verdict


def _ask_again(db: Connection, run: Run, material: Material, scrambled: set[int]) -> None:
    """Set scrambled annotations aside, and give the other new corrections a run without them."""
    corrections.mark_doubted(db, run.project, scrambled)
    new = (each for each in (*material.train, *material.held_out) if each.revision > material.last_trained)
    if any(correction.annotations[-1] not in scrambled for correction in new):
        runs.request_run(db, run.project, "corrections without the scrambled ones")


def work(context: JobContext) -> None:
    """Make a version of the run's members, serve it if it changes anything, and end the run."""
    settings, key = context.settings, context.job.project
    plan, material = read_work(context)
    with context.database.read() as db:
        project, run = projects.by_key(db, key), runs.by_id(db, context.run_id)
        serving = served(db, settings, project, read_config(material.label_config))
    folder = context.work.with_name(f"run-{run.id}-{context.job.claim}")
    found = _examine(context, plan, material, serving, project.serving, folder)
    if run.track == Track.TRIAL:
        with context.database.write() as db:
            if projects.by_key(db, key).serving != project.serving:
                context.finished = jobs.update_held(db, context.job, state=JobState.WAITING)
                return  # too dear to throw away, it is compared again, with what serves now
    with context.finishing() as db:
        verdict, number = _overruled(db, run, project.serving, found.verdict), versions.next_version(db, key)
        remedy = verdict.remedy
        if not verdict.promoted and not found.scrambled:  # the gate can be wrong
            remedy += f" To serve it all the same, run `arcloop rollback {number}`."
        report = found.report | {
            "compared_with": serving.version,
            "reason": verdict.reason,
            "remedy": remedy,
            "recipe": plan.recipe.name,
            "track": run.track,
            "trained_on": len(plan.train),
            "taught_on": len(plan.taught),
        }
        relative = folder.relative_to(settings.models).as_posix()
        versions.add_version(
            db, key, relative, report, promoted=verdict.promoted, revision=material.revision, learnt=found.learnt
        )
        outcome = f"Version {number} was {'promoted' if verdict.promoted else 'not served'}: {verdict.reason}."
        runs.end_run(db, run.id, RunState.DONE, outcome)
        if run.track == Track.MAIN:
            projects.update(db, key, trained_revision=material.revision)
        if found.scrambled:
            _ask_again(db, run, material, found.scrambled)
        elif run.track == Track.MAIN:
            ask_for_trial(db, projects.by_key(db, key), serving, has_use_for_adapter=found.has_use_for_adapter)
    sweep(context.database, settings, key)
