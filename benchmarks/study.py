"""Trains a light starter on to answer as its -trf twin does: study.py STARTER TWIN TEXTS CORPORA OUT

The student begins as the twin's light member. It imitates the twin's probabilities on TEXTS and on one copy of its
corpus, into which the twin's mentions are swapped. Meanwhile it goes on with the gold and its hospital-style notes. The
large encoder reads each text once, and its states wait in OUT.states, which may be deleted afterwards.
"""

import random
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from arcloop.document import Document
from arcloop.models.lineage import read_lineage
from arcloop.models.manifest import read_manifest
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.encoders.light import stable_hash
from arcloop.neural.folder import build_member, load_model, member_folder, save_model
from arcloop.neural.joint.examples import Examples
from arcloop.neural.member import Epochs, Member
from arcloop.text.words import text_digest
from arcloop_cli.corpora import labelled_documents, plain_texts
from arcloop_trainer.training.fit import fit
from arcloop_trainer.training.imitation import Imitated, Imitation
from arcloop_trainer.training.recipe import Recipe, Schedule

sys.path.append(str(Path(__file__).with_name("hospital")))
import starters as hospital


class Course(NamedTuple):
    train: tuple[str, ...]
    valid: str
    epochs: int
    thresholds: dict[str, float]


COURSES = {
    "chemistry": Course(
        ("chemu-ref/train",), "chemu-ref/valid", 8, {"mention": 0.48, "inner_mention": 0.4, "whole_relation": 0.5}
    ),
    "oncology-es": Course(("cantemist/train", "cantemist/dev1"), "cantemist/dev2", 6, {"mention": 0.6}),
    "clinical-es": Course(("ct-ebm-sp/train",), "ct-ebm-sp/dev", 8, {"mention": 0.5, "whole_relation": 0.35}),
}
TEMPERATURE, SWAP_SHARE = 2, 0.25


def read_once(encoder: Encoder, folder: Path) -> None:
    """Have the encoder keep each text's states in the folder."""
    encode = encoder.encode
    folder.mkdir(exist_ok=True)

    def kept(texts: Sequence[Sequence[str]]) -> torch.Tensor:
        paths = [folder / f"{text_digest(' '.join(own))[:16]}{stable_hash(' '.join(own)).hex()}.npy" for own in texts]
        if new := {path: words for path, words in zip(paths, texts, strict=True) if not path.exists()}:
            for path, states in zip(new, encode([*new.values()]).split([*map(len, new.values())]), strict=True):
                np.save(path, states.half().cpu().numpy())
        return torch.from_numpy(np.concatenate([*map(np.load, paths)])).float().to(encoder.device)

    encoder.encode = kept


def lessons(
    student: Member, gold: list[Document], taught: list[Document], notes: list[Document], epochs: int
) -> Epochs:
    def corpus(**changes: float) -> Examples:
        examples = hospital.examples(student, [*gold, *taught], **changes)
        del examples.sources[len(gold) :]  # the taught texts only lend their mentions
        return examples

    whole = hospital.examples(student, taught, capitals_share=0, passage_words=10**9, **hospital.AS_WRITTEN)
    copy, own = corpus(swap_share=2 * SWAP_SHARE, capitals_share=0), corpus(swap_share=SWAP_SHARE)
    imitated = [Imitated(example) for examples in (whole, copy) for example in examples(random.Random(0))]
    return lambda rng: [*own(rng), *imitated, *hospital.note_examples(student, notes, epochs, rng)]


def main(name: str, twin: Path, texts: Path, corpora: Path, out: Path) -> None:
    torch.set_num_threads(1)
    course, manifest, teacher = COURSES[name], read_manifest(twin), load_model(twin, "cpu", int8=False)
    light, adapter = teacher.members
    adapter.encoder.quantise()
    read_once(adapter.encoder, out.with_name(f"{out.name}.states"))
    taught = teacher.annotate([Document(text=text) for text in plain_texts([texts])])
    gold, valid = (labelled_documents([corpora / own for own in side]) for side in (course.train, [course.valid]))
    alone = hospital.calibrated(light, manifest.decoding, course.thresholds, [])
    notes = hospital.labelled_notes(name, alone, gold, corpora) if name in hospital.STARTERS else []
    student = build_member(manifest.members[0], manifest.labels, member_folder(twin, 0))
    schedule = Schedule(epochs=course.epochs, batch_words=1200, learning_rate=2e-3, averaging=0.3)
    fit(
        student,
        Imitation(student, teacher.members, TEMPERATURE),
        lessons(student, gold, taught, notes, course.epochs),
        schedule,
        seed=0,
        checkpoint=out.with_name(f"{out.name}.checkpoint"),
    )
    model = hospital.calibrated(student, manifest.decoding, course.thresholds, valid)
    model.classifier = teacher.classifier
    about = manifest.about | {
        "recipe": Recipe(name=name, network=student.spec.network, training=schedule).model_dump(mode="json"),
        "teacher": [Path(spec.encoder).name for spec in manifest.members],
        "taught_texts": len(taught),
    }
    save_model(model, out, about=about, compact=True, lineage=read_lineage(twin))


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
