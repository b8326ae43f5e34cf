"""What a run trains, and from which model."""

from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path

from arcloop.models.config import LIGHT
from arcloop.models.manifest import read_manifest
from arcloop.settings import ProjectSettings
from arcloop.text.words import count_words
from arcloop_projects.suggesting.choice import Served
from arcloop_trainer.training.plan import Plan, pretrained_light
from arcloop_trainer.training.recipe import Recipe, read_recipe

FRESH = "fresh"
MIN_PRETRAINING_WORDS = 30_000


def is_light(folder: Path | None) -> bool:
    """Whether the model's own members, if there is a model, are all light."""
    members = read_manifest(folder).members if folder else ()
    return all(spec.encoder == LIGHT and spec.kind == "joint" for spec in members)


def _made_by(folder: Path | None) -> Recipe | None:
    about = read_manifest(folder).about if folder else {}
    if "recipe" not in about:
        return None
    # Its thresholds are the model's by now, and may have been tuned since.
    return Recipe.model_validate({key: value for key, value in about["recipe"].items() if key != "decoding"})


def _encoders_of(own: ProjectSettings) -> list[str]:
    return [name.strip() for name in own.encoder.split(",")] if own.encoder else []


def transformers_of(own: ProjectSettings) -> list[str]:
    """Those of the project's encoders that are not light."""
    return [name for name in _encoders_of(own) if name != LIGHT and not pretrained_light(name)]


def choose_recipe(serving: Served, first: Path | None) -> Recipe:
    """What a main run trains. While the models are light, `recipe=auto` leaves transformers to the trials."""
    own, encoders = serving.settings, _encoders_of(serving.settings)
    if own.recipe != "auto":
        recipe = read_recipe(own.recipe)
    elif made_by := _made_by(next(filterfalse(is_light, (serving.folder, first)), None)):
        recipe = made_by
    else:
        recipe = read_recipe("light" if serving.folder else FRESH)
        encoders = [name for name in encoders if name not in transformers_of(own)]
    return recipe.adjusted(encoders=encoders) if encoders else recipe


def _can_continue(recipe: Recipe, folder: Path) -> bool:
    if recipe.architecture == "joint" and set(recipe.encoders) == {LIGHT}:
        return is_light(folder)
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
    is_blank = plan.recipe.name == FRESH and not plan.start and set(plan.recipe.encoders) == {LIGHT}
    return is_blank and sum(map(count_words, texts)) >= MIN_PRETRAINING_WORDS
