"""Everything that decides a training's result, in a form that workers can share. No torch."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arcloop.document import Document
from arcloop.errors import ModelError
from arcloop.formats.jsonl import from_record, to_record
from arcloop.models.config import MemberSpec, Schema
from arcloop.models.manifest import read_manifest
from arcloop.words import count_words
from arcloop_trainer.training.recipe import Recipe, Schedule

LIGHT_ENCODER_FILE = "light-encoder.json"
MIN_BODY_SHARE = 0.15


def pretrained_light(encoder: str) -> dict[str, int] | None:
    """The shape of a light encoder that `arcloop pretrain` made, if `encoder` names one."""
    path = Path(encoder) / LIGHT_ENCODER_FILE
    return json.loads(path.read_bytes()) if path.is_file() else None


@dataclass(frozen=True, kw_only=True)
class Plan:
    recipe: Recipe
    labels: Schema
    specs: tuple[MemberSpec, ...]
    train: Sequence[Document]
    valid: Sequence[Document]
    start: Path | None  # a model to continue from
    stop_early: bool

    def schedule(self, index: int) -> Schedule:
        spec, recipe = self.specs[index], self.recipe
        if self.start and recipe.retraining:
            # At the full rate, a dozen corrections undo points of what hundreds of documents taught.
            share = max(MIN_BODY_SHARE, len(self.train) / self.n_documents())
            return recipe.retraining.model_copy(update={"body_share": share * recipe.retraining.body_share})
        return recipe.pair_training if spec.kind == "pair" and recipe.pair_training else recipe.training

    def n_documents(self) -> int:
        """The size of the largest training set behind the model, counting this one."""
        return max(len(self.train), int(read_manifest(self.start).about.get("documents", 0)) if self.start else 0)

    def about(self) -> dict[str, Any]:
        # A folder's name is kept and its path is not: models are passed on to others.
        recipe = self.recipe.model_dump(mode="json")
        for key in ("encoders", "spanish_encoders", "pair_encoders"):
            recipe[key] = [Path(name).name if Path(name).is_dir() else name for name in recipe[key]]
        return {"recipe": recipe, "documents": self.n_documents(), "plan": self.fingerprint()}

    def to_json(self, relative_to: Path | None = None) -> str:
        """Hosts may mount the shared models folder in different places, so `start` is stored relative to it."""
        start = self.start and self.start.resolve()
        if start and relative_to and start.is_relative_to(relative_to.resolve()):
            start = start.relative_to(relative_to.resolve())
        return json.dumps(
            {
                "recipe": self.recipe.model_dump(mode="json"),
                "labels": self.labels.model_dump(mode="json"),
                "specs": [spec.model_dump(mode="json") for spec in self.specs],
                "train": [to_record(d) | {"unchecked": sorted(d.unchecked)} for d in self.train],
                "valid": [to_record(d) | {"unchecked": sorted(d.unchecked)} for d in self.valid],
                "start": start and str(start),
                "stop_early": self.stop_early,
            }
        )

    @classmethod
    def from_json(cls, content: str, relative_to: Path) -> "Plan":
        saved = json.loads(content)
        train, valid = (
            [replace(from_record(record), unchecked=frozenset(record["unchecked"])) for record in saved[key]]
            for key in ("train", "valid")
        )
        return cls(
            recipe=Recipe.model_validate(saved["recipe"]),
            labels=Schema.model_validate(saved["labels"]),
            specs=tuple(map(MemberSpec.model_validate, saved["specs"])),
            train=train,
            valid=valid,
            start=saved["start"] and relative_to / saved["start"],
            stop_early=saved["stop_early"],
        )

    def fingerprint(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:16]


def make_plan(
    recipe: Recipe,
    train: Sequence[Document],
    valid: Sequence[Document] = (),
    *,
    start: Path | None = None,
    stop_early: bool = True,
) -> Plan:
    train = [document for document in train if count_words(document.text)]
    if not any(document.mentions for document in train):
        raise ModelError("The training documents hold no mention, so there is nothing to learn.")
    manifest = read_manifest(start) if start else None
    labels = (manifest.labels if manifest else Schema()).extended(train)
    specs = list(manifest.members) if manifest else recipe.member_specs(train, labels)
    if specs[-1].kind == "bio" and labels.relation_labels:  # its first arcs: it needs pair members
        return make_plan(recipe, train, valid, stop_early=stop_early)
    return Plan(
        recipe=recipe, labels=labels, specs=tuple(specs), train=train, valid=valid, start=start, stop_early=stop_early
    )
