"""A run's first job: read the project again, and fix what the run trains on."""

import logging
import random
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.document import Document
from arcloop.files import new_file
from arcloop.formats.corpus import read_corpus
from arcloop.models.config import LIGHT
from arcloop.models.manifest import read_manifest
from arcloop.store import jobs, projects, runs, tables, versions
from arcloop.words import text_digest
from arcloop_labelstudio.client import studio_of
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.gold import gold_tasks
from arcloop_labelstudio.sync import try_sync
from arcloop_trainer.jobs.context import JobContext, project_folder
from arcloop_trainer.learning.gate import assign_splits, restricted
from arcloop_trainer.suggesting.choice import Served, served
from arcloop_trainer.suggesting.tasks import oddness
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import Recipe, read_recipe

log = logging.getLogger(__name__)
PLAN = "plan.json"
MIN_REPLAYED = 50


def choose_recipe(serving: Served, *, cuda: bool) -> tuple[Recipe, Path | None]:
    """The recipe to train, and the serving model's folder if that recipe can continue it."""
    own = serving.settings
    manifest = read_manifest(serving.folder) if serving.folder else None
    made_by = Recipe.model_validate(manifest.about["recipe"]) if manifest and "recipe" in manifest.about else None
    light = not manifest or all(spec.encoder == LIGHT and spec.kind == "joint" for spec in manifest.members)
    if own.recipe != "auto":
        recipe = read_recipe(own.recipe)
    elif made_by and not light:
        recipe = made_by
    else:
        recipe = read_recipe("ensemble" if cuda or own.encoder else "light")
    if own.encoder:
        recipe = recipe.adjusted(encoders=[name.strip() for name in own.encoder.split(",")])
    if recipe.architecture == "joint" and set(recipe.encoders) == {LIGHT}:
        continues = light
    else:
        same_encoders = made_by and {Path(e).name for e in made_by.encoders} == {Path(e).name for e in recipe.encoders}
        continues = bool(made_by and made_by.architecture == recipe.architecture and same_encoders)
    return recipe, serving.folder if continues else None


def _held_out(db: Connection, project: int, digests: Sequence[str]) -> set[str]:
    query = sa.select(tables.splits.c.digest, tables.splits.c.held_out).where(tables.splits.c.project == project)
    known = {row.digest: row.held_out for row in db.execute(query)}
    if new := assign_splits(known, digests):
        db.execute(
            sa.insert(tables.splits), [{"project": project, "digest": d, "held_out": held} for d, held in new.items()]
        )
    return {digest for digest, held in (known | new).items() if held}


def _replayed(path: str, excluded: set[str], count: int, labels: frozenset[str], seed: int) -> list[Document]:
    """A fresh sample of the base corpus. It says nothing about labels that it never uses."""
    corpus = read_corpus(Path(path))
    corpus.entries = [
        entry for entry in corpus.entries if entry.ann is not None and text_digest(entry.text) not in excluded
    ]
    documents = corpus.documents()
    used = {m.label for d in documents for m in d.mentions} | {arc.label for d in documents for arc in d.relations}
    sample = random.Random(seed).sample(documents, min(count, len(documents)))
    return [replace(restricted(document, labels), unchecked=labels - used) for document in sample]


def _sweep(context: JobContext) -> None:
    """Remove what failed runs left behind. A project has one running run, so nothing else is in use."""
    root = project_folder(context.settings, context.job.project)
    with context.database.read() as db:
        kept = {context.settings.models / v.folder for v in versions.all_versions(db, context.job.project) if v.folder}
    for folder in root.iterdir() if root.is_dir() else ():
        if folder not in kept and folder != context.work:
            shutil.rmtree(folder, ignore_errors=True)


def prepare(context: JobContext) -> None:
    database, settings, job = context.database, context.settings, context.job
    _sweep(context)
    with database.read() as db:
        number = projects.by_key(db, job.project).number
    if studio := studio_of(settings):
        with studio:
            if failure := try_sync(database, studio, number):
                log.warning("Run %s trains on the store alone. %s", job.run, failure)
    with database.read() as db:
        project = projects.by_key(db, job.project)
        config = read_config(project.label_config)
        serving, cuda = served(db, settings, project, config), any(worker.cuda for worker in jobs.live_workers(db))
        gold = [restricted(task.document, config.names) for task in gold_tasks(db, project)]
    gold = [document for document in gold if not oddness(document.text, config, settings.max_text_length)]
    digests = [text_digest(document.text) for document in gold]
    with database.write() as db:
        held_out = _held_out(db, job.project, digests)
    train, valid = (
        [d for d, digest in zip(gold, digests, strict=True) if (digest in held_out) == side] for side in (False, True)
    )
    if base := serving.settings.base_corpus:
        train += _replayed(base, held_out | set(digests), max(MIN_REPLAYED, len(train)), config.names, job.run)
    if not gold or not any(document.mentions for document in train):
        with context.finishing() as db:
            projects.update(db, job.project, trained_revision=project.revision)
            runs.end_run(db, job.run, "done", "There is no correction with a mention to learn from yet.")
        return
    recipe, start = choose_recipe(serving, cuda=cuda)
    # Stopping early on the held-out documents would tilt the comparison that they are kept for.
    plan = make_plan(recipe.adjusted(seed=job.run), train, valid, start=start, stop_early=False)
    settings.models.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.rmtree(context.work, ignore_errors=True)
    with new_file(context.work / PLAN) as staging:
        staging.write_text(plan.to_json(relative_to=settings.models))
    with context.finishing() as db:
        runs.update_run(db, job.run, revision=project.revision)
        for index, spec in enumerate(plan.specs):
            runs.add_job(db, job.project, "member", run=job.run, member=index, gpu=spec.encoder != LIGHT)
