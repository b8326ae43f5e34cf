"""A run's later jobs: train each member, then compare the candidate with the serving model."""

import shutil

from arcloop.neural.folder import load_model, save_model
from arcloop.store import projects, runs, versions
from arcloop_labelstudio.config.reader import read_config
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.prepare import PLAN
from arcloop_trainer.learning.gate import judge, score
from arcloop_trainer.suggesting.choice import served
from arcloop_trainer.training.fit import Step
from arcloop_trainer.training.members import gather, train_member
from arcloop_trainer.training.plan import Plan


def _plan(context: JobContext) -> Plan:
    return Plan.from_json((context.work / PLAN).read_text(), relative_to=context.settings.models)


def member(context: JobContext) -> None:
    def report(_: int, step: Step) -> None:
        context.progress = step.fraction

    train_member(_plan(context), context.job.member, context.work, device=context.settings.device, report=report)
    with context.finishing():
        pass


def finish(context: JobContext) -> None:
    settings, job, plan = context.settings, context.job, _plan(context)
    with context.database.read() as db:
        project = projects.by_key(db, job.project)
        config = read_config(project.label_config)
        serving = served(db, settings, project, config)
    folder = context.work.with_name(f"run-{job.run}-{job.claim}")
    save_model(gather(plan, context.work, device=settings.device), folder, about=plan.about())
    # Read back, so that what is judged is what would be served.
    candidate = load_model(folder, settings.device)
    current = load_model(serving.folder, settings.device) if serving.folder else None
    ours = score(plan.valid, candidate.annotate(plan.valid), config.names)
    theirs = score(plan.valid, current.annotate(plan.valid), config.names) if current else None
    verdict = judge(
        ours["f1"],
        theirs["f1"] if theirs else None,
        n_held_out=len(plan.valid),
        has_model=current is not None,
        learnt_labels=bool(current and candidate.schema.names - current.schema.names),
    )
    report = {
        "scores": ours,
        "compared_with": serving.version,
        "its_scores": theirs,
        "reason": verdict.reason,
        "recipe": plan.recipe.name,
        "trained_on": len(plan.train),
        "held_out": len(plan.valid),
    }
    with context.finishing() as db:
        promoted = verdict.promoted and projects.by_key(db, job.project).serving == project.serving
        if promoted != verdict.promoted:
            report["reason"] = "the project was rolled back during the comparison"
        number = versions.add_version(
            db, job.project, folder.relative_to(settings.models).as_posix(), report, promoted=promoted
        )
        pruned = set(context.work.parent.glob("run-*")) - {
            settings.models / v.folder for v in versions.all_versions(db, job.project) if v.folder
        }
        projects.update(db, job.project, trained_revision=runs.run_in(db, job.project, "running").revision)
        runs.end_run(
            db, job.run, "done", f"Version {number} is {'promoted' if promoted else 'not served'}: {report['reason']}."
        )
    for leftover in (*pruned, context.work):
        shutil.rmtree(leftover, ignore_errors=True)
