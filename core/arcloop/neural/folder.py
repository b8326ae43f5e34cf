"""A model as a folder of JSON and safetensors, and the building of members and models."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from safetensors import SafetensorError

from arcloop.codes.coder import CODER_FILE, Coder, load_coder
from arcloop.errors import ModelError
from arcloop.models.catalogue import classifier_file, fitting_starter, starters
from arcloop.models.config import LIGHT, MemberSpec, Schema
from arcloop.models.encoders import INCLUDED, copy_encoder, encoder_folder, pin_encoder, pins_of, read_pin
from arcloop.models.lineage import Lineage, write_lineage
from arcloop.models.manifest import MANIFEST, Decoding, Manifest, check_model, read_manifest
from arcloop.neural.assertions.classifier import AssertionClassifier, load_classifier
from arcloop.neural.dense_coder import DenseCoder
from arcloop.neural.devices import choose_device, device_errors
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.encoders.light import LightEncoder
from arcloop.neural.joint.ensemble import JointEnsemble
from arcloop.neural.joint.member import JointMember
from arcloop.neural.layers import BiLstm
from arcloop.neural.member import Member
from arcloop.neural.model import Model
from arcloop.neural.weights import inherit, read_tensors, write_tensors
from arcloop.packs.assertions import CLASSIFIER_FILE, LEARNT_AS
from arcloop.system.files import checksum, new_folder

WEIGHTS = "weights.safetensors"


def _build_encoder(spec: MemberSpec, saved: Path | None) -> Encoder:
    if spec.encoder == LIGHT:
        return LightEncoder(spec.network)
    if spec.has_adapter:
        from arcloop.neural.encoders.adapter import AdapterEncoder

        pin = read_pin(saved) if saved else pin_encoder(spec.encoder)
        return AdapterEncoder(pin, encoder_folder(pin, saved.parent if saved else None), spec.network)
    from arcloop.neural.encoders.transformer import TransformerEncoder  # transformers takes seconds to import

    encoder = (
        TransformerEncoder.from_files(saved)
        if saved
        else TransformerEncoder.from_pretrained(spec.encoder, cased=spec.cased)
    )
    encoder.transformer.get_input_embeddings().requires_grad_(not spec.network.freeze_embeddings)
    return encoder


def build_member(spec: MemberSpec, schema: Schema, saved: Path | None = None) -> Member:
    """A new member, or the one in `saved` grown to this schema."""
    encoder = _build_encoder(spec, saved)
    member: Member
    if spec.kind == "joint":
        member = JointMember(spec, schema, encoder)
    elif spec.kind == "bmewov":
        from arcloop.neural.papers.rivera import BmewovMember

        member = BmewovMember(spec, schema, encoder, saved)
    else:
        from arcloop.neural.papers.dutt import BioMember, PairMember

        member = (BioMember if spec.kind == "bio" else PairMember)(spec, schema, encoder)
    if saved:
        inherit(member, read_tensors(saved / WEIGHTS))
        if isinstance(member, JointMember) and member.coder:
            member.coder = saved_coder(saved, schema)
    return member


def saved_coder(member: Path, schema: Schema) -> Coder:
    """The coder in a member's folder. Without one, it is to be fitted: on from that of a starter with such codes."""
    if (member / CODER_FILE).is_file():
        return load_coder(member, schema.packs)
    if schema.code_system and (name := fitting_starter(schema.mention_labels, schema.relation_labels)):
        own = read_manifest(starters()[name]).labels
        if own.code_system == schema.code_system and set(own.domains) <= set(schema.domains):
            return load_coder(member_folder(starters()[name], 0), schema.packs)
    return Coder(schema.packs)


def saved_classifier(folder: Path | None, schema: Schema) -> AssertionClassifier | None:
    """The one that `classifier_file` names."""
    if not (path := classifier_file(folder, schema)):
        return None
    found = next(load_classifier(path, own.assertions, own.lines) for own in schema.packs.members if own.assertions)
    found.relabel(read_manifest(path.parent).about.get(LEARNT_AS, {}))
    return found


def assemble(members: Sequence[Member], decoding: Decoding | None = None) -> Model:
    """The members as one model."""
    if all(isinstance(member, JointMember) for member in members):
        return JointEnsemble(members, decoding)
    from arcloop.neural.papers.pipeline import Pipeline

    return Pipeline(members, decoding)


def member_folder(model: Path, index: int) -> Path:
    """Where in a model's folder that member lies."""
    return model / f"member-{index}"


def save_model(
    model: Model,
    folder: Path,
    *,
    about: dict[str, Any] | None = None,
    compact: bool = False,
    lineage: Lineage | None = None,
    with_own_encoders: bool = False,
) -> None:
    """Write a new folder, whole or not at all. `lineage` is the gold behind the model; `compact` keeps 8 bits.

    `with_own_encoders` includes the frozen encoders that came from a folder, and so cannot be downloaded again.
    """
    with new_folder(folder, durable=True) as staging:
        for index, member in enumerate(model.members):
            own = member_folder(staging, index)
            own.mkdir()
            write_tensors(member.state_dict(), own / WEIGHTS, compact=compact)
            member.save_files(own)
        if model.classifier:
            model.classifier.save(staging / CLASSIFIER_FILE)
        if lineage:
            write_lineage(lineage, staging)
        manifest = Manifest(
            labels=model.schema,
            members=tuple(member.spec for member in model.members),
            decoding=model.decoding,
            about=about or {},
            checksums={
                p.relative_to(staging).as_posix(): checksum(p) for p in sorted(staging.rglob("*")) if p.is_file()
            },
        )
        (staging / MANIFEST).write_text(json.dumps(manifest.model_dump(mode="json"), indent=1) + "\n")
        for pin in pins_of(staging):
            if with_own_encoders and not pin.revision:
                copy_encoder(pin, staging / INCLUDED)


def load_model(folder: Path, device: str = "auto", *, int8: bool = True) -> Model:
    """With `int8`, joint members on a CPU run their LSTMs and frozen encoders in 8 bits, which is faster."""
    manifest = check_model(folder)
    place = choose_device(device, light=all(spec.encoder == LIGHT for spec in manifest.members))
    try:
        with device_errors(f"loading {folder}"), torch.random.fork_rng(devices=[]):
            members = [
                build_member(spec, manifest.labels, member_folder(folder, index)).to(place).eval()
                for index, spec in enumerate(manifest.members)
            ]
            classifier = saved_classifier(folder, manifest.labels)
    except (SafetensorError, ValidationError, RuntimeError) as error:
        raise ModelError(f"{folder}: the weights do not fit {MANIFEST}: {error}") from error
    for member in members:
        if int8 and place.type == "cpu" and isinstance(member, JointMember):
            for layer in member.modules():
                if isinstance(layer, BiLstm | Encoder):
                    layer.quantise()
    model = assemble(members, manifest.decoding)
    model.classifier = classifier
    if manifest.dense_codes:
        model.coder = DenseCoder(manifest.dense_codes, read_tensors(member_folder(folder, 0) / WEIGHTS))
    return model
