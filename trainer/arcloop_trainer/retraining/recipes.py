"""What a run trains, and from which model."""

from collections.abc import Sequence
from pathlib import Path

from arcloop.models.config import LIGHT
from arcloop.models.manifest import read_manifest
from arcloop.text.words import count_words
from arcloop_projects.store.records import Track
from arcloop_projects.suggesting.choice import Served
from arcloop_trainer.training.plan import Plan
from arcloop_trainer.training.recipe import Recipe, read_recipe

MIN_TRIAL_DOCUMENTS = 200  # with fewer, an ensemble that starts from nothing cannot beat a starter
TRIAL_GROWTH = 1.5  # a trial takes hours, so the next waits for this many times the gold
FRESH = "fresh"
MIN_PRETRAINING_WORDS = 30_000


def _is_light(folder: Path | None) -> bool:
    members = read_manifest(folder).members if folder else ()
    return all(spec.encoder == LIGHT and spec.kind == "joint" for spec in members)


def _made_by(folder: Path | None) -> Recipe | None:
    about = read_manifest(folder).about if folder else {}
    if "recipe" not in about:
        return None
    # Its thresholds are the model's by now, and may have been tuned since.
    return Recipe.model_validate({key: value for key, value in about["recipe"].items() if key != "decoding"})


def choose_recipe(serving: Served, track: Track) -> Recipe:
    """What a run of that track trains."""
    own, made_by = serving.settings, _made_by(serving.folder)
    if track == Track.TRIAL:
        return read_recipe("ensemble")
    if own.recipe != "auto":
        recipe = read_recipe(own.recipe)
    elif made_by and not _is_light(serving.folder):
        recipe = made_by
    elif own.encoder:
        recipe = read_recipe("ensemble")
    else:
        recipe = read_recipe("light" if serving.folder else FRESH)
    return recipe.adjusted(encoders=[name.strip() for name in own.encoder.split(",")]) if own.encoder else recipe


def _can_continue(recipe: Recipe, folder: Path) -> bool:
    if recipe.architecture == "joint" and set(recipe.encoders) == {LIGHT}:
        return _is_light(folder)
    if not (made_by := _made_by(folder)) or made_by.architecture != recipe.architecture:
        return False
    return {Path(name).name for name in made_by.encoders} == {Path(name).name for name in recipe.encoders}


def choose_start(recipe: Recipe, first: Path | None, serving: Path | None, n_corrections: int) -> Path | None:
    """The model to go on from: the first while it knows more than the corrections hold, and then the serving one.

    Each training forgets a little of what it is not shown. From one candidate to the next, that would add up.
    """
    knows_more = first and read_manifest(first).about.get("documents", 0) > n_corrections
    choices = (first if knows_more else None, serving)
    return next((folder for folder in choices if folder and _can_continue(recipe, folder)), None)


def pretraining_pays(plan: Plan, texts: Sequence[str]) -> bool:
    """Whether a run should first learn the project's language from its own texts.

    On a new schema that helps far more than a starter's encoder, which has kept only what its own labels needed.
    """
    return plan.recipe.name == FRESH and not plan.start and sum(map(count_words, texts)) >= MIN_PRETRAINING_WORDS


def trial_is_due(serving: Served, n_documents: int, n_at_last_trial: int, *, cuda: bool) -> bool:
    """Whether to try the GPU ensemble beside a light model, which meanwhile goes on learning."""
    own = serving.settings
    is_enough = n_documents >= max(MIN_TRIAL_DOCUMENTS, TRIAL_GROWTH * n_at_last_trial)
    return cuda and is_enough and own.recipe == "auto" and not own.encoder and _is_light(serving.folder)
