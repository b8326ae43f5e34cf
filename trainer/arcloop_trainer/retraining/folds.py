"""Going on from a starter in three trainings, each of which leaves out another third of the corrections.

A dozen corrections leave two documents to judge on. This way every one of them is new to some model. The candidate is
the mean of the three models' weights, in which what they all learnt stays and their accidents cancel (Wortsman et al.
2022, "Model soups").
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path

import torch

from arcloop.neural.assertions.classifier import AssertionClassifier
from arcloop.neural.folder import WEIGHTS, assemble, build_member, member_folder, save_model, saved_classifier
from arcloop.neural.weights import inherit, read_tensors
from arcloop_trainer.training.assertions import mean_classifier
from arcloop_trainer.training.fit import Step
from arcloop_trainer.training.members import train_member
from arcloop_trainer.training.plan import Plan
from arcloop_trainer.training.recipe import Schedule

N_FOLDS = 3
_STEP_SHARE = 0.75  # of the recipe's steps, each with a third of its words: together they take as long as one training


@dataclass(frozen=True, kw_only=True)
class Fold(Plan):
    """One of the trainings. Its `valid` are the documents that it leaves out."""

    def teaches_terms_only(self) -> bool:
        """Never: however short a project's texts are, they are what its model is for."""
        return False

    def schedule(self, index: int) -> Schedule:
        """At the recipe's full rate, since the gate guards what the starter knows."""
        training, retraining = self.schedules(index)
        whole = retraining or training
        return whole.model_copy(
            update={
                "batch_words": math.ceil(whole.batch_words / N_FOLDS),
                "epochs": math.ceil(whole.epochs * _STEP_SHARE / (N_FOLDS - 1)),
                "min_steps": math.ceil(whole.min_steps * _STEP_SHARE),
                "max_steps": whole.max_steps and math.ceil(whole.max_steps * _STEP_SHARE),
            }
        )


def folds_of(plan: Plan) -> list[Fold]:
    """None if a member trains a whole transformer, which is too large for it, or if the documents are too few."""
    are_small = (s.kind == "joint" and (s.has_adapter or plan.is_light(n)) for n, s in enumerate(plan.specs))
    if len(plan.train) < N_FOLDS or not all(are_small):
        return []
    whole = Fold(**{each.name: getattr(plan, each.name) for each in fields(plan)})
    return [
        replace(
            whole,
            recipe=plan.recipe.adjusted(seed=N_FOLDS * plan.recipe.seed + number),
            train=[document for place, document in enumerate(plan.train) if place % N_FOLDS != number],
            valid=plan.train[number::N_FOLDS],
        )
        for number in range(N_FOLDS)
    ]


def fold_folder(work: Path, number: int) -> Path:
    """Where that fold's members lie."""
    return work / f"fold-{number}"


def train_in_folds(plan: Plan, index: int, work: Path, *, device: str, progress: Callable[[float], None]) -> None:
    """As `train_member`, and each fold's member is left in its own folder too."""
    if member_folder(work, index).exists():
        return
    trained = []
    classifiers: list[AssertionClassifier] = []
    for number, fold in enumerate(folds_of(plan)):

        def report(_: int, step: Step, number: int = number) -> None:
            progress((number + step.fraction) / N_FOLDS)

        fold_folder(work, number).mkdir(exist_ok=True)
        train_member(fold, index, fold_folder(work, number), device=device, report=report)
        alone = member_folder(fold_folder(work, number), index)
        trained.append(read_tensors(member_folder(alone, 0) / WEIGHTS))
        classifiers += filter(None, [saved_classifier(alone, plan.labels)])
    member = build_member(plan.specs[index], plan.labels, plan.start and member_folder(plan.start, index))
    inherit(member, {name: torch.stack([own[name] for own in trained]).double().mean(0) for name in trained[0]})
    member.finish(plan.train)
    model = assemble([member])
    model.classifier = mean_classifier(classifiers) if classifiers else None
    save_model(model, member_folder(work, index))
