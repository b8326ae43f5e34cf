"""A trial's long job: train an adapter on the corrections, and have it label the open tasks for the student."""

from dataclasses import replace
from pathlib import Path

from arcloop.document import Document
from arcloop.errors import ArcloopError
from arcloop.models.encoders import encoder_folder, pin_encoder
from arcloop.models.manifest import read_manifest
from arcloop.neural.folder import assemble, build_member, member_folder
from arcloop.neural.model import Model
from arcloop.system.files import new_file
from arcloop.system.processes import free_memory
from arcloop.text.words import count_words
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.prepare import PLAN, TEACHER, add_members, read_work
from arcloop_trainer.training.fit import Step
from arcloop_trainer.training.members import train_members
from arcloop_trainer.training.plan import Plan

NEEDED_BYTES = 4e9  # a job on ten documents peaks at 2 to 3 GB, by processor; the cached states of many add one more
MAX_WORDS = 100_000  # of the open tasks that are labelled; about three minutes of one core
_TRAINING_SHARE, _BATCH = 0.55, 20  # of the job's time; texts between two reports of progress


def _check_means(teacher: Plan) -> None:
    """Raises if the adapter cannot be trained here. The encoder is downloaded if need be."""
    if (free := free_memory()) < NEEDED_BYTES:
        raise ArcloopError(f"It needs {NEEDED_BYTES / 1e9:g} GB of free memory, and the worker has {free / 1e9:.1f}.")
    encoder_folder(pin_encoder(teacher.specs[0].encoder))


def _with_second_opinion(adapter: Model, start: Path | None) -> Model:
    """A light member that knows the same labels errs in other places, and gets a third of the vote."""
    if not start or (manifest := read_manifest(start)).labels.names != adapter.schema.names:
        return adapter
    last = len(manifest.members) - 1  # the student begins as the first
    light = build_member(manifest.members[last], adapter.schema, member_folder(start, last)).to(adapter.device)
    return assemble([*adapter.members, *adapter.members, light], adapter.decoding)


def _taught(context: JobContext, teacher: Plan, start: Path | None, texts: list[Document]) -> list[Document]:
    def report(_: int, step: Step) -> None:
        context.progress = _TRAINING_SHARE * step.fraction

    (folder := context.work / "teacher").mkdir(exist_ok=True)
    model = _with_second_opinion(train_members(teacher, folder, device=context.settings.device, report=report), start)
    found: list[Document] = []
    for done in range(0, len(texts), _BATCH):
        context.progress = _TRAINING_SHARE + (1 - _TRAINING_SHARE) * done / len(texts)
        found += model.annotate(texts[done : done + _BATCH])
    return found


def work(context: JobContext) -> None:
    """Put the adapter's labels into the student's plan, and add its job. An interrupted adapter resumes."""
    plan, material = read_work(context)
    teacher = Plan.from_json((context.work / TEACHER).read_text(), relative_to=context.settings.models)
    _check_means(teacher)
    texts, n_words = [], 0
    for text in material.open_texts:
        if n_words < MAX_WORDS:
            texts.append(Document(text=text))
            n_words += count_words(text)
    # Codes and attributes are learnt from the gold alone.
    unchecked = (plan.labels.names - teacher.labels.names) | plan.labels.attribute_names
    taught = [
        replace(found.with_mentions({m: m.with_attributes({}) for m in found.mentions}), unchecked=unchecked)
        for found in _taught(context, teacher, plan.start, texts)
    ]
    with new_file(context.work / PLAN, overwrite=True) as staging:
        staging.write_text(replace(plan, taught=taught).to_json(relative_to=context.settings.models))
    with context.finishing() as db:
        add_members(db, context, plan)
