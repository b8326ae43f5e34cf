"""Everything that decides a training's result, in a form that workers can share. No torch."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arcloop.document import Document
from arcloop.errors import ModelError
from arcloop.formats.jsonl import from_record, to_record
from arcloop.models.config import LIGHT, MemberSpec, Schema
from arcloop.models.lineage import Lineage, read_lineage
from arcloop.models.manifest import Decoding, read_manifest
from arcloop.models.migrations import migrated_labels
from arcloop.models.terms_of_use import about_terms
from arcloop.text.words import count_words
from arcloop_trainer.training.recipe import Recipe, Schedule

LIGHT_ENCODER_FILE = "light-encoder.json"
MIN_BODY_SHARE = 0.3
MAX_MENTION_LABELS = 200  # a CRF's time grows with the square of their number
_FEW_WORDS, _MOSTLY_MARKED = 400, 0.6  # either makes a training set a list of terms rather than a corpus
_WELL_TRAINED = 100  # documents
_DOCUMENTS = ("train", "valid", "rehearsal", "taught")


def pretrained_light(encoder: str) -> dict[str, int] | None:
    """The shape of a light encoder that `arcloop pretrain` made, if `encoder` names one."""
    path = Path(encoder) / LIGHT_ENCODER_FILE
    return json.loads(path.read_bytes()) if path.is_file() else None


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What is trained, on what, and from where."""

    recipe: Recipe
    labels: Schema
    specs: tuple[MemberSpec, ...]
    train: Sequence[Document]
    valid: Sequence[Document]
    start: Path | None  # a model to continue from
    stop_early: bool
    decoding: Decoding = field(default_factory=Decoding)  # its calibration is what the validation documents refit
    rehearsal: Sequence[Document] = ()  # texts labelled by a model, trained on beside the gold against forgetting
    taught: Sequence[Document] = ()  # texts labelled by a better model, all of which are trained on beside the gold
    # The values of each attribute that annotators were offered, if that is known. They may have used only some.
    offered: Mapping[str, Sequence[str]] | None = None

    def is_light(self, index: int) -> bool:
        """Whether a member has the light encoder, which needs no GPU."""
        encoder = self.specs[index].encoder
        return encoder == LIGHT or bool(pretrained_light(encoder))

    def unused_labels(self) -> frozenset[str]:
        """The labels and attributes that the training set says nothing of, as it marks others and never these."""
        used = Schema().extended(self.train)
        if not used.names or any(spec.kind != "joint" for spec in self.specs):  # no other kind can pass a label over
            return frozenset()
        return (self.labels.names | self.labels.attribute_names) - used.names - used.attribute_names

    def sparing(self, labels: frozenset[str]) -> "Plan":
        """This plan with gold that is no evidence against these labels."""
        train, valid = ([replace(d, unchecked=d.unchecked | labels) for d in own] for own in (self.train, self.valid))
        return replace(self, train=train, valid=valid)

    def may_forget(self) -> bool:
        """Whether a well-trained model goes on with far less than it learnt from, and nothing to rehearse."""
        return not (self.rehearsal or self.taught) and self.n_documents() >= max(_WELL_TRAINED, 2 * len(self.train))

    def teaches_terms_only(self) -> bool:
        """Whether the training set is so small, or so like a term list, that only its own words may be learnt."""
        if not self.start or not self.may_forget() or any(s.kind != "joint" or s.encoder != LIGHT for s in self.specs):
            return False
        known = read_manifest(self.start).labels
        if (self.labels.names, self.labels.attributes) != (known.names, known.attributes):
            return False
        n_words = sum(count_words(document.text) for document in self.train)
        n_marked = sum(count_words(d.text_of(mention)) for d in self.train for mention in d.mentions)
        is_list = n_marked > _MOSTLY_MARKED * n_words and not any(document.relations for document in self.train)
        return is_list or n_words < _FEW_WORDS

    def lineage(self) -> Lineage:
        """All the gold behind the model that this plan makes."""
        return read_lineage(self.start) | Lineage.of(document.text for document in self.train)

    def schedules(self, index: int) -> tuple[Schedule, Schedule | None]:
        """The recipe's schedules for a member of that kind: from nothing, and going on."""
        spec, recipe = self.specs[index], self.recipe
        if spec.has_adapter and not self.is_light(index):
            return recipe.adapter_training or recipe.training, recipe.adapter_retraining or recipe.retraining
        return (recipe.pair_training if spec.kind == "pair" else None) or recipe.training, recipe.retraining

    def schedule(self, index: int) -> Schedule:
        """How long and how fast one member is trained."""
        training, retraining = self.schedules(index)
        if self.start and retraining:
            # At the full rate, a dozen corrections undo points of what hundreds of documents taught.
            share = max(MIN_BODY_SHARE, len(self.train) / self.n_documents())
            return retraining.model_copy(update={"body_share": share * retraining.body_share})
        return training

    def n_documents(self) -> int:
        """The size of the largest training set behind the model, counting this one."""
        return max(len(self.train), int(read_manifest(self.start).about.get("documents", 0)) if self.start else 0)

    def about(self) -> dict[str, Any]:
        """What the model's manifest says of its making."""
        # A folder's name is kept and its path is not: models are passed on to others.
        named = self.recipe.with_encoders(lambda own: [Path(n).name if Path(n).is_dir() else n for n in own])
        recipe = named.model_dump(mode="json")
        return {
            "recipe": recipe,
            "documents": self.n_documents(),
            "plan": self.fingerprint(),
            **about_terms([self.start]),
        }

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
                **{
                    key: [to_record(d) | {"unchecked": sorted(d.unchecked)} for d in getattr(self, key)]
                    for key in _DOCUMENTS
                    if getattr(self, key) or key != "taught"
                },
                "decoding": self.decoding.model_dump(mode="json"),
                "start": start and str(start),
                "stop_early": self.stop_early,
                "offered": self.offered,
            }
        )

    @classmethod
    def from_json(cls, content: str, relative_to: Path) -> "Plan":
        """The reverse of `to_json`."""
        saved = json.loads(content)
        documents: Any = {
            key: [replace(from_record(own), unchecked=frozenset(own["unchecked"])) for own in saved.get(key, ())]
            for key in _DOCUMENTS
        }
        return cls(
            recipe=Recipe.model_validate(saved["recipe"]),
            labels=Schema.model_validate(migrated_labels(saved["labels"])),
            specs=tuple(map(MemberSpec.model_validate, saved["specs"])),
            **documents,
            decoding=Decoding.model_validate(saved["decoding"]),
            start=saved["start"] and relative_to / saved["start"],
            stop_early=saved["stop_early"],
            offered=saved.get("offered"),
        )

    def fingerprint(self) -> str:
        """Equal for two plans that would train the same model."""
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:16]


def make_plan(
    recipe: Recipe,
    train: Sequence[Document],
    valid: Sequence[Document] = (),
    *,
    start: Path | None = None,
    stop_early: bool = True,
) -> Plan:
    """A plan to train by this recipe, from nothing or on from the model in `start`."""
    train = [document for document in train if count_words(document.text)]
    if not train or not (start or any(document.mentions for document in train)):
        raise ModelError("The training documents hold no mention, so there is nothing to learn.")
    manifest = read_manifest(start) if start else None
    labels = (manifest.labels if manifest else Schema()).extended(train, recipe.domains)
    if len(labels.mention_labels) > max(MAX_MENTION_LABELS, len(manifest.labels.mention_labels) if manifest else 0):
        raise ModelError(
            f"The gold uses {len(labels.mention_labels)} mention labels, and a model learns at most "
            f"{MAX_MENTION_LABELS}. Keep a few broad labels, and give the fine kinds as codes, which have no limit."
        )
    specs = list(manifest.members) if manifest else recipe.member_specs(labels)
    if specs[-1].kind == "bio" and labels.relation_labels:  # its first arcs: it needs pair members
        return make_plan(recipe, train, valid, stop_early=stop_early)
    decoding = recipe.decoding
    if manifest:  # it keeps the thresholds that were chosen for it, unless the recipe has its own
        chosen = recipe.decoding if "decoding" in recipe.model_fields_set else manifest.decoding
        decoding = chosen.model_copy(update={"calibration": manifest.decoding.calibration.anchored()})
    return Plan(
        recipe=recipe,
        labels=labels,
        specs=tuple(specs),
        train=train,
        valid=valid,
        start=start,
        stop_early=stop_early,
        decoding=decoding,
    )
