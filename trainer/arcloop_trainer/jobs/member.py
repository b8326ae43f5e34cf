"""A run's middle jobs: each trains one member of the candidate."""

from dataclasses import replace

from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.prepare import ENCODER, read_work
from arcloop_trainer.retraining.folds import folds_of, train_in_folds
from arcloop_trainer.training.members import train_member


def work(context: JobContext) -> None:
    """Leave the trained member in the work folder. An interrupted one resumes."""

    def progress(fraction: float) -> None:
        context.progress = fraction

    plan, material = read_work(context)
    index, device = context.job.member, context.settings.device
    if (encoder := context.work / ENCODER).exists():
        plan = replace(plan, specs=tuple(spec.model_copy(update={"encoder": str(encoder)}) for spec in plan.specs))
    if material.starts_from_first and folds_of(plan):
        train_in_folds(plan, index, context.work, device=device, progress=progress)
    else:
        train_member(plan, index, context.work, device=device, report=lambda _, step: progress(step.fraction))
    with context.finishing():
        pass
