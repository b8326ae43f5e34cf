"""A run's first job: read the project again, and fix what the run trains on. It needs no torch."""

import logging
import random
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from arcloop.document import Document
from arcloop.errors import ArcloopError
from arcloop.formats.options import ReadOptions
from arcloop.models.calibration import UNPROVEN
from arcloop.models.lineage import Lineage
from arcloop.models.manifest import read_manifest
from arcloop.predicting.offered import respelled
from arcloop.system.files import new_file
from arcloop.text.words import text_digest
from arcloop_labelstudio.client import studio_of
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_labelstudio.files.export_file import read_any
from arcloop_labelstudio.submission import labels_in
from arcloop_projects.config import config_of
from arcloop_projects.folders import sweep
from arcloop_projects.intake.sync import try_sync
from arcloop_projects.memory.corrections import Correction
from arcloop_projects.store import jobs, projects, queries, runs, splits
from arcloop_projects.store.records import JobKind, Project, Run, RunState, Track
from arcloop_projects.suggesting.choice import Served, replace_damaged, served
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.retraining.held_out import assign_sides, seen_by
from arcloop_trainer.retraining.incumbents import incumbents_of
from arcloop_trainer.retraining.material import Material, read_corrections, read_unlabelled, restricted
from arcloop_trainer.retraining.recipes import choose_recipe, choose_start, pretraining_pays
from arcloop_trainer.retraining.trials import ADAPTER, trial_kind, trial_recipe, with_teacher
from arcloop_trainer.training.plan import Plan, make_plan
from arcloop_trainer.training.recipe import Recipe

log = logging.getLogger(__name__)
PLAN, TEACHER, MATERIAL, ENCODER = "plan.json", "teacher.json", "material.json", "encoder"  # in the run's work folder
MIN_REPLAYED = 50


def _read_again(context: JobContext) -> None:
    with context.database.read() as db:
        number = projects.by_key(db, context.job.project).number
    if studio := studio_of(context.settings):
        with studio:
            if failure := try_sync(context.database, studio, number, whole=False):
                log.warning("Run %s trains on the store alone. %s", context.run_id, failure)


def _material(context: JobContext) -> tuple[Material, Project, Served]:
    with context.database.read() as db:
        project = projects.by_key(db, context.job.project)
        config = config_of(project, context.settings)
        serving = served(db, context.settings, project, config)
        limits = {"limit": serving.settings.max_training_documents, "max_length": context.settings.max_text_length}
        corrections, blind = read_corrections(db, project, config, seed=context.run_id, **limits)
        unlabelled = read_unlabelled(db, project, config, corrections, seed=context.run_id)
        known = splits.sides(db, project.key)
    seen = seen_by(serving, config)
    new = assign_sides(known, [correction.gold.text for correction in corrections], seen, blind)
    with context.database.write() as db:
        sides = splits.add_sides(db, project.key, new)
    train: list[Correction] = []
    held_out: list[Correction] = []
    for correction in corrections:
        is_held_out = sides[text_digest(correction.gold.text)] and correction.gold.text not in seen
        (held_out if is_held_out else train).append(correction)
    material = Material(
        revision=project.revision,
        last_trained=project.trained_revision,
        serving=project.serving,
        label_config=project.label_config,
        train=train,
        held_out=held_out,
        open_texts=unlabelled,
    )
    return material, project, serving


def _replayed(path: str, encoding: str | None, material: Material, labels: frozenset[str], seed: int) -> list[Document]:
    """A fresh sample of the base corpus. It says nothing about labels that it never uses."""
    corpus = read_any(Path(path), ReadOptions(encoding=encoding))
    own = {text_digest(correction.gold.text) for correction in (*material.train, *material.held_out)}
    held_out = Lineage.of(correction.gold.text for correction in material.held_out)
    labelled = map(read_config(material.label_config).former.renamed, corpus.labelled())
    documents = [d for d in labelled if text_digest(d.text) not in own and d.text not in held_out]
    unused = labels.difference(*map(labels_in, documents))
    sample = random.Random(seed).sample(documents, min(max(MIN_REPLAYED, len(material.train)), len(documents)))
    return [replace(restricted(document, labels), unchecked=unused) for document in sample]


def _for_model(documents: Sequence[Document], model: Path | None, config: LabelConfig) -> list[Document]:
    """The documents under the model's spelling of the labels. They say nothing of labels that the config lacks."""
    if model is None:
        return list(documents)
    schema = read_manifest(model).labels
    offered = {name.casefold() for name in config.names}
    hidden = {name for name in schema.names | schema.attribute_names if name.casefold() not in offered}
    return [replace(respelled(d, schema.names), unchecked=d.unchecked | hidden) for d in documents]


def _plan(material: Material, serving: Served, recipe: Recipe, start: Path | None, run: Run) -> Plan | None:
    """None if there is nothing to learn."""
    config = read_config(material.label_config)
    train, valid = ([correction.gold for correction in side] for side in (material.train, material.held_out))
    if (train or valid) and (base := serving.settings.base_corpus):
        train += _replayed(base, serving.settings.encoding, material, config.names, run.id)
    if not train or not (start or any(document.mentions for document in train)):
        return None
    if start is None:
        decoding = recipe.decoding.model_copy(update={"calibration": UNPROVEN})
        recipe = recipe.model_copy(update={"decoding": decoding})
    recipe = recipe.model_copy(update={"domains": serving.settings.packs or recipe.domains})
    train, valid = (_for_model(side, start or serving.folder, config) for side in (train, valid))
    # Stopping early on the held-out documents would tilt the comparison that they are kept for.
    plan = make_plan(recipe.adjusted(seed=run.id), train, valid, start=start, stop_early=False)
    return replace(plan, offered=config.attributes)


def _is_repeat(db: Connection, run: Run, project: Project, serving: Served) -> bool:
    """Whether the serving version was made from these very corrections and settings. A base corpus may have changed."""
    if run.track != Track.MAIN or serving.settings.base_corpus or not serving.is_trained:
        return False
    last = runs.run_in(db, project.key, RunState.DONE)
    is_current = serving.learnt.revision == project.revision
    return is_current and last is not None and (last.revision, last.basis) == (project.revision, runs.basis_of(project))


def read_work(context: JobContext) -> tuple[Plan, Material]:
    """What `prepare` left in the run's work folder."""
    if not (context.work / MATERIAL).is_file():
        raise ArcloopError(f"{context.work} lacks {MATERIAL}. Do the backend and the workers share the models folder?")
    plan = Plan.from_json((context.work / PLAN).read_text(), relative_to=context.settings.models)
    return plan, Material.from_json((context.work / MATERIAL).read_text())


def add_members(db: Connection, context: JobContext, plan: Plan) -> None:
    """Add a job for each of the plan's members. A trial's are all long jobs, out of the main run's way."""
    is_trial = runs.by_id(db, context.run_id).track == Track.TRIAL
    for index in range(len(plan.specs)):
        gpu = is_trial or not plan.is_light(index)
        jobs.add_job(db, context.job.project, JobKind.MEMBER, run=context.run_id, member=index, gpu=gpu)


def work(context: JobContext) -> None:
    """Write the material and the plan, and add the run's next jobs. With nothing to learn, end the run."""
    settings, key = context.settings, context.job.project
    sweep(context.database, settings, key)
    replace_damaged(context.database, settings, key)
    _read_again(context)
    with context.database.read() as db:
        run = runs.by_id(db, context.run_id)
        trial = trial_kind(db, queries.count_gold_tasks(db, key)) if run.track == Track.TRIAL else None
    material, project, serving = _material(context)
    first = incumbents_of(serving, project.serving, read_config(material.label_config)).first
    recipe = trial_recipe(trial, serving) if trial else choose_recipe(serving, first)
    start = choose_start(recipe, None if trial else first, serving.folder, len(material.train))
    plan = _plan(material, serving, recipe, start, run)
    if not plan or (trial and not any(document.mentions for document in plan.train)):
        with context.finishing() as db:
            if not trial:
                projects.update(db, key, trained_revision=material.revision)
            runs.end_run(db, run.id, RunState.DONE, "No correction had a mention to learn from.")
        return
    with context.database.read() as db:
        is_repeat = plan.start and _is_repeat(db, run, project, serving)
    if is_repeat:
        with context.finishing() as db:
            outcome = f"Version {project.serving} had learnt these corrections already, so no new version was made."
            runs.end_run(db, run.id, RunState.DONE, outcome)
        return
    material = replace(material, starts_from_first=not trial and bool(first) and plan.start == first)
    plans = dict(zip((PLAN, TEACHER), with_teacher(plan, serving), strict=True)) if trial == ADAPTER else {PLAN: plan}
    files = {MATERIAL: material.to_json()} | {name: own.to_json(settings.models) for name, own in plans.items()}
    settings.models.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.rmtree(context.work, ignore_errors=True)
    for name, content in files.items():
        with new_file(context.work / name) as staging:
            staging.write_text(content)
    with context.finishing() as db:
        runs.update_run(db, run.id, revision=material.revision, basis=runs.basis_of(project))
        if TEACHER in plans:
            jobs.add_job(db, key, JobKind.TEACH, run=run.id, gpu=True)
        elif pretraining_pays(plan, material.texts()):
            jobs.add_job(db, key, JobKind.PRETRAIN, run=run.id)
        else:
            add_members(db, context, plan)
