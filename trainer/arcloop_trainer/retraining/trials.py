"""Trials: slow runs on a pretrained encoder, beside the quick ones that train the light model.

On any machine, an adapter learns from the corrections, labels the open tasks, and so teaches a light student. The
student is nearly as accurate as its teacher, and only it is served, so nobody waits for the encoder. With CUDA and
enough gold, the trial is the ensemble instead, which is served as it is.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from arcloop.models.sources import labels_of
from arcloop.scoring.metrics import ENOUGH_DOCUMENTS, mention_counts, total
from arcloop_projects.memory.corrections import MAX_RECONSTRUCTED, Correction
from arcloop_projects.store import jobs, queries, runs
from arcloop_projects.store.records import Project, RunState, Track
from arcloop_projects.suggesting.choice import Served
from arcloop_trainer.retraining.material import Material
from arcloop_trainer.retraining.recipes import FRESH, is_light, transformers_of
from arcloop_trainer.training.plan import Plan, make_plan
from arcloop_trainer.training.recipe import Recipe, read_recipe

ADAPTER, ENSEMBLE = "adapter", "ensemble"
MIN_ENSEMBLE_DOCUMENTS = 200  # with fewer, an ensemble that starts from nothing cannot beat a starter
MAX_ADAPTER_DOCUMENTS = 500  # with more, the steps that a CPU can afford are too few to read them well
GROWTH = 1.5  # the next trial waits for this many times the gold
POOR_F1 = 0.75  # on texts like their corpora, the starters find mentions better than this


def trial_kind(db: Connection, n_documents: int) -> str:
    """The name of the recipe that a trial would use now."""
    has_cuda = any(worker.cuda for worker in jobs.live_workers(db))
    return ENSEMBLE if has_cuda and n_documents >= MIN_ENSEMBLE_DOCUMENTS else ADAPTER


def trial_recipe(kind: str, serving: Served) -> Recipe:
    """The ensemble's, or that of the adapter's student."""
    if kind == ENSEMBLE:
        return read_recipe(ENSEMBLE).adjusted(encoders=transformers_of(serving.settings))
    alone = read_recipe(FRESH).adjusted(n_members=1).model_dump(exclude={"decoding"})
    decoding = {} if serving.folder else {"decoding": read_recipe(FRESH).decoding}
    return Recipe.model_validate(alone | decoding | {"name": ADAPTER, "training": read_recipe(ADAPTER).training})


def with_teacher(student: Plan, serving: Served) -> tuple[Plan, Plan]:
    """The student's plan, for its first member alone, and that of the adapter which teaches it."""
    recipe = read_recipe(ADAPTER).adjusted(encoders=transformers_of(serving.settings)[:1], seed=student.recipe.seed)
    recipe = recipe.model_copy(update={"domains": student.labels.domains})
    teacher = make_plan(recipe, student.train, stop_early=False)
    if teacher.labels.names == student.labels.names:  # in the same order, so that the two can vote together
        teacher = replace(teacher, labels=student.labels)
    return replace(student, specs=student.specs[:1]), teacher


def adapter_would_help(material: Material, first: Path | None, latest_first: Sequence[Correction]) -> bool:
    """Whether there are open tasks, and labels that the first model lacks or texts on which suggestions are poor."""
    known = {label.casefold() for label in labels_of(first)} if first else set()
    gold = [correction.gold for correction in material.train]
    used = {m.label for d in gold for m in d.mentions} | {arc.label for d in gold for arc in d.relations}
    suggested = total(mention_counts, [(c.gold, c.unaided) for c in latest_first[:MAX_RECONSTRUCTED] if c.unaided])
    is_lacking = any(label.casefold() not in known for label in used)
    return bool(material.open_texts and used) and (suggested.f1 < POOR_F1 or is_lacking)


def ask_for_trial(db: Connection, project: Project, serving: Served, *, has_use_for_adapter: bool) -> None:
    """Queue one if it is due. Where none could be made, each run tries again: the cause may have been mended."""
    own, last = serving.settings, runs.last_run(db, project.key, Track.TRIAL)
    if own.recipe != "auto" or (own.encoder and not transformers_of(own)) or not is_light(serving.folder):
        return
    n_gold = queries.count_gold_tasks(db, project.key)
    kind = trial_kind(db, n_gold)
    if kind == ADAPTER and not (has_use_for_adapter and ENOUGH_DOCUMENTS <= n_gold <= MAX_ADAPTER_DOCUMENTS):
        return
    if last and last.revision is not None and last.basis == runs.basis_of(project):
        n_then = n_gold - queries.count_changes(db, project.key, last.revision)
        if n_gold < GROWTH * n_then and not (kind == ADAPTER and last.state == RunState.FAILED):
            return
    if jobs.live_workers(db):
        runs.request_run(db, project.key, f"a trial of the {kind}", track=Track.TRIAL)
