"""From a run's trained members to its candidate: their calibration, and each label's threshold."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from arcloop.document import Document
from arcloop.models.manifest import read_manifest
from arcloop.neural.folder import save_model
from arcloop.predicting.offered import respelled
from arcloop.predicting.predictor import Predictor
from arcloop.predicting.suggester import Suggester
from arcloop_trainer.retraining.folds import fold_folder, folds_of
from arcloop_trainer.retraining.held_out import MAX_HELD_OUT
from arcloop_trainer.retraining.material import Material
from arcloop_trainer.retraining.withholding import floors_for
from arcloop_trainer.training.members import gather
from arcloop_trainer.training.plan import Plan


def out_of_fold(
    plan: Plan, material: Material, work: Path, suggester_of: Callable[[Predictor], Suggester], device: str
) -> dict[int, Document]:
    """By task, what the folds suggest for the latest corrections that they left out. Empty if there were no folds."""
    latest = sorted(material.train, key=lambda each: -each.revision)[: MAX_HELD_OUT - len(material.held_out)]
    tasks, found = {correction.gold.text: correction.task for correction in latest}, {}
    for number, fold in enumerate(folds_of(plan) if material.starts_from_first else ()):
        model = gather(replace(fold, valid=()), fold_folder(work, number), device=device)
        model.decoding = plan.decoding
        for document in suggester_of(model).annotate([d for d in fold.valid if d.text in tasks]):
            found[tasks[document.text]] = document
    return found


def keeps_thresholds(plan: Plan, material: Material) -> bool:
    """Whether the first model's thresholds rest on more documents than the project has corrected."""
    return material.starts_from_first and plan.n_documents() > len(plan.train)


def save_candidate(
    plan: Plan, material: Material, left_out: Mapping[int, Document], work: Path, folder: Path, device: str
) -> None:
    """Join the members and save them. `left_out` is what `out_of_fold` gave."""
    kept: frozenset[str] = frozenset()
    if plan.start and keeps_thresholds(plan, material):
        model, kept = gather(replace(plan, valid=()), work, device=device), read_manifest(plan.start).labels.names
        model.decoding = plan.decoding
    else:
        model = gather(plan, work, device=device)
    floors = {label: floor for label, floor in plan.decoding.calibration.floors.items() if label in kept}
    if names := model.schema.names - kept:
        pairs = list(zip(plan.valid, model.annotate(plan.valid), strict=True))
        pairs += [
            (respelled(each.gold, model.schema.names), respelled(left_out[each.task], model.schema.names))
            for each in material.train
            if kept and each.task in left_out
        ]
        unlabelled = model.annotate([] if kept else [Document(text=text) for text in material.sample])
        floors |= floors_for(pairs, unlabelled, model.schema, names)
    calibration = model.decoding.calibration.model_copy(update={"floors": floors})
    model.decoding = model.decoding.model_copy(update={"calibration": calibration})
    save_model(model, folder, about=plan.about(), lineage=plan.lineage())
