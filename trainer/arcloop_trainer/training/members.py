"""Training a model from a recipe, one member at a time, so that members can run on separate workers."""

import shutil
from collections.abc import Callable
from pathlib import Path

import torch

from arcloop.models.config import LIGHT
from arcloop.models.manifest import Decoding, read_manifest
from arcloop.neural.devices import choose_device
from arcloop.neural.folder import WEIGHTS, assemble, build_member, load_model, member_folder, save_model
from arcloop.neural.member import Member
from arcloop.neural.model import Model
from arcloop.neural.weights import inherit, read_tensors
from arcloop.scoring.calibration import Calibration
from arcloop.scoring.metrics import pooled_counts, relation_counts, total
from arcloop_trainer.training.fit import Step, fit
from arcloop_trainer.training.plan import Plan, pretrained_light

Report = Callable[[int, Step], None]


def _first_weights(plan: Plan, index: int) -> Member:
    spec = plan.specs[index]
    if plan.start:
        return build_member(spec, plan.labels, member_folder(plan.start, index))
    if shape := pretrained_light(spec.encoder):
        network = spec.network.model_copy(update=shape)
        member = build_member(spec.model_copy(update={"encoder": LIGHT, "network": network}), plan.labels)
        inherit(member.encoder, read_tensors(Path(spec.encoder) / WEIGHTS))
        return member
    return build_member(spec, plan.labels)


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

    fit(
        member,
        member,
        member.prepare(plan.train),
        plan.schedule(index),
        seed=seed,
        score=score if plan.valid and plan.stop_early else None,
        checkpoint=checkpoint,
        report=lambda step: report(index, step) if report else None,
    )
    member.finish(plan.train)
    save_model(alone, target)
    checkpoint.unlink(missing_ok=True)


def gather(plan: Plan, work: Path, *, device: str = "auto") -> Model:
    """Join the trained members, and calibrate their scores on the validation documents."""
    members = [load_model(member_folder(work, index), device).members[0] for index in range(len(plan.specs))]
    devices = {member.encoder.device for member in members}
    place = max(devices, key=lambda found: found.type != "cpu")
    before = read_manifest(plan.start).decoding if plan.start else Decoding()
    # A continued model keeps the thresholds that were chosen for it, unless the recipe has its own.
    chosen = before if plan.recipe.decoding == Decoding() else plan.recipe.decoding
    raw = chosen.model_copy(update={"calibration": Calibration()})
    model = assemble([member.to(place) for member in members], raw)
    calibration = before.calibration.refitted(list(zip(plan.valid, model.annotate(plan.valid), strict=True)))
    model.decoding = raw.model_copy(update={"calibration": calibration})
    return model


def train_members(plan: Plan, work: Path, *, device: str = "auto", report: Report | None = None) -> Model:
    for index in range(len(plan.specs)):
        train_member(plan, index, work, device=device, report=report)
    return gather(plan, work, device=device)


def work_folder(plan: Plan, out: Path) -> Path:
    return out.resolve().with_name(f"{out.resolve().name}.training") / plan.fingerprint()


def train(plan: Plan, out: Path, *, device: str = "auto", compact: bool = False, report: Report | None = None) -> None:
    """Train every member and save the model. The same plan resumes from the work folder beside `out`."""
    work = work_folder(plan, out)
    work.mkdir(parents=True, exist_ok=True)
    save_model(train_members(plan, work, device=device, report=report), out, about=plan.about(), compact=compact)
    shutil.rmtree(work)
    if not any(work.parent.iterdir()):
        work.parent.rmdir()
