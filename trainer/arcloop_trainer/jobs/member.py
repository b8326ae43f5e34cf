"""A run's middle jobs: each trains one member of the candidate."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from arcloop.document import Document
from arcloop.models.manifest import read_manifest
from arcloop.predicting.suggester import Suggester
from arcloop_labelstudio.config.reader import read_config
from arcloop_projects.store import projects
from arcloop_projects.suggesting.choice import served
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.prepare import ENCODER, read_work
from arcloop_trainer.retraining.incumbent import Incumbent
from arcloop_trainer.retraining.material import Material
from arcloop_trainer.retraining.rehearsal import labelled
from arcloop_trainer.training.fit import Step
from arcloop_trainer.training.members import train_member
from arcloop_trainer.training.plan import Plan

_MAX_REHEARSED = 350_000  # characters; a run draws on no more than this


def _first(texts: Sequence[str]) -> list[str]:
    sizes = accumulate(map(len, texts))
    return [text for text, size in zip(texts, sizes, strict=True) if size <= _MAX_REHEARSED]


def _rehearsal(context: JobContext, plan: Plan, material: Material) -> list[Document]:
    """Open tasks, labelled by the model that served when the run began, if it knows more than the corrections hold."""
    config = read_config(material.label_config)
    with context.database.read() as db:
        project = replace(projects.by_key(db, context.job.project), serving=material.serving)
        serving = served(db, context.settings, project, config)
    if not serving.folder or not material.to_rehearse:
        return []
    manifest = read_manifest(serving.folder)
    if manifest.about.get("documents", 0) <= len(plan.train):
        return []
    incumbent = Incumbent(serving, config, material, context.settings.device)
    # Without the config, so that the labels are spelt as the model spells them, and those that it hides are kept.
    teacher = Suggester(incumbent.model, memory=incumbent.memory)
    wanted = plan.labels.names | plan.labels.attribute_names
    return labelled(
        _first(material.to_rehearse), teacher, incumbent.record, known=incumbent.labels & wanted, wanted=wanted
    )


def work(context: JobContext) -> None:
    """Leave the trained member in the work folder. An interrupted one resumes."""

    def report(_: int, step: Step) -> None:
        context.progress = step.fraction

    plan, material = read_work(context)
    if (encoder := context.work / ENCODER).exists():
        plan = replace(plan, specs=tuple(spec.model_copy(update={"encoder": str(encoder)}) for spec in plan.specs))
    plan = replace(plan, rehearsal=_rehearsal(context, plan, material))
    train_member(plan, context.job.member, context.work, device=context.settings.device, report=report)
    with context.finishing():
        pass
