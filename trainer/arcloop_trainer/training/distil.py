"""Distilling, second half: one light member learns from the gold and from the teacher's labels."""

import hashlib
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from arcloop.document import Document
from arcloop.errors import ModelError
from arcloop.formats.jsonl import to_record
from arcloop.models.calibration import Calibration
from arcloop.models.config import LIGHT, MemberSpec, Schema
from arcloop.models.lineage import Lineage
from arcloop.models.terms_of_use import about_terms
from arcloop.neural.devices import choose_device
from arcloop.neural.encoders.light import LightEncoder
from arcloop.neural.folder import WEIGHTS, assemble, member_folder, save_model, saved_classifier, saved_coder
from arcloop.neural.joint.examples import Examples
from arcloop.neural.joint.member import JointMember
from arcloop.neural.member import Epochs, Example
from arcloop.neural.weights import inherit, read_tensors
from arcloop_trainer.training.fit import Step, fit
from arcloop_trainer.training.imitation import Imitated, Imitation
from arcloop_trainer.training.plan import pretrained_light
from arcloop_trainer.training.recipe import Distilling, Recipe
from arcloop_trainer.training.teaching import Teacher

_SHAPE = {"n_rows", "feature_width", "hidden_width", "n_layers", "pair_width"}


def require_light(recipe: Recipe) -> None:
    """Raises ModelError unless the recipe's first member can be a student."""
    if recipe.architecture != "joint" or not (recipe.encoders[0] == LIGHT or pretrained_light(recipe.encoders[0])):
        raise ModelError(
            f"A student is a light member, and {recipe.encoders[0]} is not a light encoder. "
            "Give --encoder `light`, or a folder made by `arcloop pretrain TEXTS --encoder light --out DIR`."
        )


def _new_student(teacher: Teacher, recipe: Recipe, schema: Schema) -> JointMember:
    """From a pretrained light encoder, else from the teacher's first light member, else from nothing."""
    members = [
        (spec, member_folder(folder, index) / WEIGHTS)
        for folder, manifest in zip(teacher.folders, teacher.manifests, strict=True)
        for index, spec in enumerate(manifest.members)
        if spec.kind == "joint"
    ]
    shape, first_weights = {}, {}
    if pretrained := pretrained_light(recipe.encoders[0]):
        encoder = read_tensors(Path(recipe.encoders[0]) / WEIGHTS)
        shape, first_weights = pretrained, {f"encoder.{name}": tensor for name, tensor in encoder.items()}
    elif recipe.distilling.from_teacher and (light := [pair for pair in members if pair[0].encoder == LIGHT]):
        shape, first_weights = light[0][0].network.model_dump(include=_SHAPE), read_tensors(light[0][1])
    spec = MemberSpec(network=recipe.network.model_copy(update=shape))
    student = JointMember(spec, schema, LightEncoder(spec.network))
    inherit(student, first_weights)
    if student.coder and teacher.schema.has_codes:  # a coder is small and fast already, so it is taken whole
        student.coder = saved_coder(members[0][1].parent, schema)
    return student


def _epochs(student: JointMember, choices: Distilling, gold: Sequence[Document], taught: Sequence[Document]) -> Epochs:
    """A student that imitates hears the teacher on the gold's texts too."""
    network = student.spec.network.model_copy(update={"swap_share": choices.swap_share})
    heard = [*taught, *gold] if choices.temperature else taught
    from_teacher = Examples(heard, student.spec.model_copy(update={"network": network}), student.schema)
    from_gold = student.prepare(gold)

    def draw(rng: random.Random) -> list[Example]:
        examples: list[Example] = [*map(Imitated, from_teacher(rng))] if choices.temperature else [*from_teacher(rng)]
        return examples + [example for _ in range(choices.gold_repeats) for example in from_gold(rng)]

    return draw


def train_student(
    teacher: Teacher,
    recipe: Recipe,
    gold: Sequence[Document],
    taught: Sequence[Document],
    out: Path,
    *,
    work: Path,
    valid: Sequence[Document] = (),
    compact: bool = False,
    report: Callable[[Step], None] = lambda step: None,
) -> None:
    """Save the student to `out`. `taught` is what the teacher labelled; `valid` only calibrates the scores.

    A stopped run resumes from its checkpoint in `work`.
    """
    require_light(recipe)
    schema = teacher.schema.extended(gold, recipe.domains)
    beyond_teacher = (schema.names - teacher.schema.names) | (schema.attribute_names - teacher.schema.attribute_names)
    taught = [replace(document, unchecked=beyond_teacher) for document in taught]
    torch.manual_seed(recipe.seed)
    student = _new_student(teacher, recipe, schema).to(choose_device(teacher.device, light=True))
    temperature = recipe.distilling.temperature
    learner = Imitation(student, teacher.model.members, temperature) if temperature else student
    choices = [teacher.fingerprint, recipe.model_dump_json(), list(map(to_record, gold)), [d.text for d in taught]]
    checkpoint = work / f"student-{hashlib.sha256(json.dumps(choices).encode()).hexdigest()[:16]}.safetensors"
    draw = _epochs(student, recipe.distilling, gold, taught)
    fit(student, learner, draw, recipe.training, seed=recipe.seed, checkpoint=checkpoint, report=report)
    student.finish(gold)
    chosen = recipe.decoding if "decoding" in recipe.model_fields_set else teacher.manifests[0].decoding
    model = assemble([student], chosen.model_copy(update={"calibration": Calibration()}))
    model.classifier = saved_classifier(teacher.folders[0], schema)  # small already, like the coder
    calibration = Calibration().refitted(list(zip(valid, model.annotate(valid), strict=True)))
    model.decoding = chosen.model_copy(update={"calibration": calibration})
    n_examples = sum(any(mention.label in d.unchecked for mention in d.mentions) for d in gold)
    about = {
        # A folder's name is kept and its path is not: models are passed on to others.
        "recipe": recipe.model_dump(mode="json") | {"encoders": [Path(recipe.encoders[0]).name]},
        "documents": max(len(gold), int(teacher.manifests[0].about.get("documents", 0))) - n_examples,
        "teacher": [Path(spec.encoder).name for manifest in teacher.manifests for spec in manifest.members],
        "taught_texts": len(taught),
        **about_terms(teacher.folders),
    }
    lineage = teacher.lineage | Lineage.of(document.text for document in gold)
    save_model(model, out, about=about, compact=compact, lineage=lineage)
