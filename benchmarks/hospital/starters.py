"""Trains a Spanish starter on with hospital-style texts: starters.py STARTER MODEL CORPORA OUT [CLASSIFIER]

MODEL is that starter as it was distilled from its corpus. The templates know where their diseases, symptoms and tumours
are, in checklists, lists and abbreviations, and MODEL adds the other mentions and the arcs. So these texts are
model-labelled. Against forgetting, it goes on learning its corpus and imitating MODEL, and ends between the two.
CLASSIFIER is its own classifier of assertions, from train.py. Only `clinical-es` takes anything from CT-EBM-SP.
"""

import random
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from grammar import Grammar
from terms import common_phrases, diseases_by_ending, tumours_by_ending

from arcloop.document import Document, Mention, Span
from arcloop.domains.spanish.pack import PACK
from arcloop.models.calibration import Calibration
from arcloop.models.lineage import read_lineage
from arcloop.models.manifest import Decoding, read_manifest
from arcloop.neural.assertions.classifier import load_classifier
from arcloop.neural.folder import assemble, build_member, load_model, member_folder, save_model
from arcloop.neural.joint.examples import Examples, JointExample
from arcloop.neural.member import Member
from arcloop.neural.model import Model
from arcloop.predicting.by_label import arcs_among
from arcloop_cli.corpora import labelled_documents, plain_texts
from arcloop_trainer.training.fit import fit
from arcloop_trainer.training.imitation import Imitated, Imitation
from arcloop_trainer.training.recipe import Schedule


class Starter(NamedTuple):
    train: tuple[str, ...]
    valid: str
    rule: str  # of the templates
    n_notes: int  # in each epoch
    thresholds: dict[str, float]  # that suit the new weights better


TUMOUR = "MORFOLOGIA_NEOPLASIA"
STARTERS = {
    "oncology-es": Starter(
        ("cantemist/train", "cantemist/dev1"), "cantemist/dev2", "tumour_note", 3000, {"mention": 0.7}
    ),
    "clinical-es": Starter(("ct-ebm-sp/train",), "ct-ebm-sp/dev", "clinical_note", 4500, {"whole_relation": 0.3}),
}
SHARE = 0.7  # of the way from the old weights to the new
SCHEDULE = Schedule(epochs=3, batch_words=1200, learning_rate=1.2e-3, averaging=0.3)
AS_WRITTEN = {"swap_share": 0, "empty_share": 1, "near_miss_share": 0, "line_share": 0}
_SITE = re.compile(
    r"(?i)\sde\s(?:mama|colon|pulm[oó]n|pr[oó]stata|ovario|recto|est[oó]mago|p[aá]ncreas|vejiga|tiroides|piel)\b"
)
# Alone in a line, "lesiones hepáticas" is no tumour, although CANTEMIST marks it where the case shows that it is one.
_NAMES_A_TUMOUR = re.compile(r"(?i)omas?\b|tumor|neopl|met[aá]st|c[aá]ncer|carcino|leucemia")
_TERMS = ("DISEASE", "SYMPTOM", "TUMOUR")


def oncology_gold(note: Document, found: Document) -> Document:
    """Outside the templates' terms the model is believed, as it is on "afectación tumoral"."""
    terms = [mention for mention in note.mentions if mention.label in _TERMS]
    own = [Mention(label=TUMOUR, fragments=term.fragments) for term in terms if term.label == "TUMOUR"]
    return note.annotated([*own, *(m for m in found.mentions if not any(map(m.overlaps, terms)))])


def clinical_gold(note: Document, found: Document) -> Document:
    """The model's mention of a term stands if it holds the whole term, since the corpus's edges are its to know."""
    terms = []
    for mention in note.mentions:
        site = mention.label == "TUMOUR" and _SITE.match(note.text, mention.end)  # CT-EBM-SP takes it in
        if label := "DISO" if mention.label in _TERMS else mention.label == "DRUG" and "CHEM":
            terms.append(Mention(label=label, fragments=(Span(mention.start, site.end() if site else mention.end),)))
    mentions = []
    for term in terms:
        holders = (m for m in found.mentions if m.label == term.label and m.start == term.start and m.end >= term.end)
        alone = (m for m in holders if len(m.fragments) == 1 and sum(map(m.overlaps, terms)) == 1)
        mentions.append(next((m for m in alone if "\n" not in found.text[term.end : m.end]), term))

    def is_compatible(other: Mention) -> bool:
        touched = [term for term in mentions if term.start < other.end and other.start < term.end]
        return all(term.start <= other.start and other.end <= term.end and other.label == "ANAT" for term in touched)

    kept = [*mentions, *filter(is_compatible, found.mentions)]
    return found.annotated(kept, arcs_among(found, kept))


def labelled_notes(name: str, model: Model, gold: Sequence[Document], corpora: Path) -> list[Document]:
    """They teach no attribute, and arcs only where the model had found all the mentions."""
    grammar, rng, starter = Grammar(), random.Random(0), STARTERS[name]
    cases = plain_texts([corpora / "cantemist/unlabelled.jsonl.gz"])
    tumours = common_phrases(labelled_documents([corpora / own for own in STARTERS["oncology-es"].train]), TUMOUR, 7)
    grammar.mix_in("TUMOUR", filter(_NAMES_A_TUMOUR.search, tumours), 0.25)
    grammar.mix_in("TUMOUR", tumours_by_ending(cases), 0.08)
    grammar.mix_in("DISEASE", diseases_by_ending(cases), 0.2)
    if name == "clinical-es":
        grammar.mix_in("DISEASE", common_phrases(gold, "DISO", 3), 0.12)
    drawn = [grammar.draw(starter.rule, rng, capitals=False) for _ in range(starter.n_notes * SCHEDULE.epochs)]
    notes = []
    for note, found in zip(drawn, model.annotate(drawn), strict=True):
        right = (clinical_gold if name == "clinical-es" else oncology_gold)(note, found)
        arcs = () if set(right.mentions) <= set(found.mentions) else model.schema.relation_labels
        right = right.with_mentions({mention: mention.with_attributes({}) for mention in right.mentions})
        notes.append(replace(right, unchecked=model.schema.attribute_names.union(arcs)))
    return notes


def examples(student: Member, documents: Sequence[Document], **changes: float) -> Examples:
    """The student's, but varied by other settings of [network]."""
    network = student.spec.network.model_copy(update=changes)
    return Examples(documents, student.spec.model_copy(update={"network": network}), student.schema)


def note_examples(student: Member, notes: list[Document], n_epochs: int, rng: random.Random) -> list[JointExample]:
    """One epoch's share of the notes."""
    return examples(student, rng.sample(notes, len(notes) // n_epochs), capitals_share=0.25, **AS_WRITTEN)(rng)


def calibrated(student: Member, decoding: Decoding, thresholds: dict[str, float], valid: list[Document]) -> Model:
    model = assemble([student], decoding.model_copy(update={**thresholds, "calibration": Calibration()}))
    calibration = Calibration().refitted(list(zip(valid, model.annotate(valid), strict=True)))
    model.decoding = model.decoding.model_copy(update={"calibration": calibration})
    return model


def go_on(student: Member, teacher: Member, gold: Sequence[Document], notes: list[Document], checkpoint: Path) -> None:
    corpus, imitated = examples(student, gold), examples(student, gold, swap_share=0.3)

    def draw(rng: random.Random) -> list:
        own = [*corpus(rng), *note_examples(student, notes, SCHEDULE.epochs, rng)]
        return [*own, *(Imitated(example) for example in imitated(rng) if rng.random() < 0.6)]

    fit(student, Imitation(student, [teacher], 2), draw, SCHEDULE, seed=0, checkpoint=checkpoint)


def main(name: str, start: Path, corpora: Path, out: Path, classifier: Path | None = None) -> None:
    torch.set_num_threads(1)
    starter, manifest = STARTERS[name], read_manifest(start)
    student, teacher = (build_member(manifest.members[0], manifest.labels, member_folder(start, 0)) for _ in range(2))
    gold, valid = (labelled_documents([corpora / own for own in side]) for side in (starter.train, [starter.valid]))
    notes = labelled_notes(name, load_model(start, "cpu"), gold, corpora)
    go_on(student, teacher.eval(), gold, notes, out.with_name(f"{out.name}.checkpoint"))
    for new, old in zip(student.parameters(), teacher.parameters(), strict=True):
        new.data.lerp_(old.data, 1 - SHARE)
    model = calibrated(student, manifest.decoding, starter.thresholds, valid)
    model.classifier = classifier and load_classifier(classifier, PACK.assertions, PACK.lines)
    about = manifest.about | {"hospital_style_texts": len(notes)}
    save_model(model, out, about=about, compact=True, lineage=read_lineage(start))


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
