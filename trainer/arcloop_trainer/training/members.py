"""Training a model from a recipe, one member at a time, so that members can run on separate workers."""

import random
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

import torch

from arcloop.models.calibration import Calibration
from arcloop.models.config import LIGHT
from arcloop.models.encoders import INCLUDED, install_encoders
from arcloop.neural.devices import choose_device
from arcloop.neural.folder import WEIGHTS, assemble, build_member, load_model, member_folder, save_model
from arcloop.neural.member import Epochs, Example, Member
from arcloop.neural.model import Model
from arcloop.neural.weights import inherit, read_shapes, read_tensors
from arcloop.scoring.metrics import pooled_counts, relation_counts, total
from arcloop_trainer.training.assertions import learnt_classifier
from arcloop_trainer.training.fit import Step, fit
from arcloop_trainer.training.lexical import teach_terms
from arcloop_trainer.training.plan import Plan, pretrained_light

Report = Callable[[int, Step], None]
REHEARSAL_RATIO = 1.5  # rehearsed words for each word of gold, while the gold is small beside what the model knows
_LEAST_REHEARSED = 6000  # words in an epoch
_GOLD_REPEATS = 3  # in each epoch, beside what a teacher labelled
_REHEARSAL_GROUP = 4  # documents that are drawn together


def _first_weights(plan: Plan, index: int) -> Member:
    spec = plan.specs[index]
    if plan.start:
        install_encoders(plan.start / INCLUDED)  # what is trained from it will look in the cache
        return build_member(spec, plan.labels, member_folder(plan.start, index))
    if shape := pretrained_light(spec.encoder):
        network = spec.network.model_copy(update=shape)
        member = build_member(spec.model_copy(update={"encoder": LIGHT, "network": network}), plan.labels)
        inherit(member.encoder, read_tensors(Path(spec.encoder) / WEIGHTS))
        return member
    return build_member(spec, plan.labels)


def _epochs(member: Member, plan: Plan) -> Epochs:
    """Each epoch is the gold, with what was taught or a sample of the rehearsal that shrinks as the gold grows."""
    gold = member.prepare(plan.train)
    if plan.taught:
        taught = member.prepare(plan.taught)
        return lambda rng: [*taught(rng), *(example for _ in range(_GOLD_REPEATS) for example in gold(rng))]
    if not plan.rehearsal:
        return gold
    share = REHEARSAL_RATIO * (1 - len(plan.train) / plan.n_documents()) if plan.start else 1.0
    starts = range(0, len(plan.rehearsal), _REHEARSAL_GROUP)

    @cache
    def group(start: int) -> Epochs:
        return member.prepare(plan.rehearsal[start : start + _REHEARSAL_GROUP])

    def draw(rng: random.Random) -> list[Example]:
        examples = list(gold(rng))
        wanted = max(_LEAST_REHEARSED, share * sum(len(example.forms) for example in examples))
        for start in rng.sample(starts, len(starts)):
            drawn = list(group(start)(rng))
            for example in rng.sample(drawn, len(drawn)):
                examples.append(example)
                if (wanted := wanted - len(example.forms)) <= 0:
                    return examples
        return examples

    return draw


def train_member(plan: Plan, index: int, work: Path, *, device: str = "auto", report: Report | None = None) -> None:
    """Leave the member in `work`. A finished member is kept, and an interrupted one resumes."""
    target, checkpoint = member_folder(work, index), work / f"checkpoint-{index}.safetensors"
    if target.exists():
        return
    seed = 1000 * plan.recipe.seed + index
    torch.manual_seed(seed)
    member = _first_weights(plan, index)
    member.to(choose_device(device, light=member.spec.encoder == LIGHT))
    alone = assemble([member])

    def score() -> float:
        if member.spec.kind == "pair":
            return total(relation_counts, zip(plan.valid, alone.relate(plan.valid), strict=True)).f1
        return total(pooled_counts, zip(plan.valid, alone.annotate(plan.valid), strict=True)).f1

    if plan.teaches_terms_only():
        teach_terms(member, plan.train, seed)
    else:
        fit(
            member,
            member,
            _epochs(member, plan),
            plan.schedule(index),
            seed=seed,
            score=score if plan.valid and plan.stop_early else None,
            checkpoint=checkpoint,
            inherited=read_shapes(member_folder(plan.start, index) / WEIGHTS) if plan.start else None,
            report=lambda step: report(index, step) if report else None,
        )
    member.finish(plan.train)
    if index == 0:
        alone.classifier = learnt_classifier(plan, seed)
    save_model(alone, target)
    checkpoint.unlink(missing_ok=True)


def gather(plan: Plan, work: Path, *, device: str = "auto") -> Model:
    """Join the trained members, and calibrate their scores on the validation documents."""
    all_light = all(map(plan.is_light, range(len(plan.specs))))
    place = choose_device(device, light=all_light)
    # All are loaded where the largest needs to be, so that none is given 8-bit sessions and then moved to a GPU.
    alone = [load_model(member_folder(work, index), str(place)) for index in range(len(plan.specs))]
    model = assemble([own.members[0] for own in alone], plan.decoding.model_copy(update={"calibration": Calibration()}))
    model.classifier = alone[0].classifier
    calibration = plan.decoding.calibration.refitted(list(zip(plan.valid, model.annotate(plan.valid), strict=True)))
    model.decoding = plan.decoding.model_copy(update={"calibration": calibration})
    return model


def train_members(plan: Plan, work: Path, *, device: str = "auto", report: Report | None = None) -> Model:
    """Train every member in turn, and join them."""
    for index in range(len(plan.specs)):
        train_member(plan, index, work, device=device, report=report)
    return gather(plan, work, device=device)


def work_folder(plan: Plan, out: Path) -> Path:
    """Where this plan's members and checkpoints wait until the model is saved."""
    return out.resolve().with_name(f"{out.resolve().name}.training") / plan.fingerprint()


def train(plan: Plan, out: Path, *, device: str = "auto", compact: bool = False, report: Report | None = None) -> None:
    """Train every member and save the model. The same plan resumes from the work folder beside `out`."""
    work = work_folder(plan, out)
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    save_model(
        train_members(plan, work, device=device, report=report),
        out,
        about=plan.about(),
        compact=compact,
        lineage=plan.lineage(),
        with_own_encoders=True,
    )
    shutil.rmtree(work)
    if not any(work.parent.iterdir()):
        work.parent.rmdir()
