"""Distilling, first half: a teacher labels text, and its labels are kept in a folder as they come."""

import hashlib
import json
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from arcloop.document import Document
from arcloop.errors import FormatError, ModelError
from arcloop.formats.jsonl import from_record, to_record
from arcloop.models.config import Schema
from arcloop.models.lineage import Lineage, read_lineage
from arcloop.models.manifest import Manifest, read_manifest
from arcloop.neural.folder import assemble, load_model, saved_classifier
from arcloop.neural.joint.swapping import Swapper
from arcloop.neural.model import Model
from arcloop.predicting.suggester import Suggester
from arcloop.system.files import new_file
from arcloop.text.words import text_digest

_SHARD = 600_000  # characters that are labelled and kept at a time
_SWAP_SHARE = 0.4


@dataclass(frozen=True)
class Teacher:
    """One or more model folders that answer as one. They are loaded only if something is left to label."""

    folders: Sequence[Path]
    device: str = "auto"

    @cached_property
    def manifests(self) -> list[Manifest]:
        """Raises ModelError if the models cannot be averaged. The first one's attributes and thresholds hold."""
        first, *others = manifests = [read_manifest(folder) for folder in self.folders]
        for folder, other in zip(self.folders[1:], others, strict=True):
            ours, theirs = first.labels, other.labels
            same = ("mention_labels", "relation_labels", "discontinuous", "collapse_names")
            if (
                any(getattr(ours, name) != getattr(theirs, name) for name in same)
                or theirs.attributes not in ((), ours.attributes)
                or any(spec.kind != "joint" for spec in (*first.members, *other.members))
            ):
                raise ModelError(
                    f"{folder} cannot teach together with {self.folders[0]}. "
                    "Both must be joint models that were trained on the same labels."
                )
        return manifests

    @property
    def schema(self) -> Schema:
        """What it predicts. The papers' systems know of no attributes or codes, whatever their gold held."""
        first = self.manifests[0]
        if first.members[0].kind == "joint":
            return first.labels
        unknown = {name: getattr(Schema(), name) for name in ("attributes", "coded_labels", "code_system")}
        return first.labels.model_copy(update=unknown)

    @property
    def lineage(self) -> Lineage:
        """The gold that any of its models learnt from."""
        return Lineage(sketch for folder in self.folders for sketch in read_lineage(folder).sketches)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any weight or threshold."""
        return hashlib.sha256("".join(m.model_dump_json() for m in self.manifests).encode()).hexdigest()

    @cached_property
    def model(self) -> Model:
        """All the members on one device."""
        members = [member for folder in self.folders for member in load_model(folder, self.device).members]
        place = max((member.encoder.device for member in members), key=lambda found: found.type != "cpu")
        model = assemble([member.to(place) for member in members], self.manifests[0].decoding)
        model.classifier = saved_classifier(self.folders[0], self.schema)
        return model


def texts_to_label(
    unlabelled: Sequence[str], gold: Sequence[Document], held_out: Sequence[Document], n_copies: int
) -> list[str]:
    """Each text once, less those that have gold or are like a held-out one; then the gold with mentions swapped."""
    if held_out:
        too_like = Lineage.of(document.text for document in held_out)
        unlabelled = [text for text in unlabelled if text not in too_like]
    known = {text_digest(document.text) for document in (*gold, *held_out)} | {text_digest("")}
    swapper, rng = Swapper(gold, _SWAP_SHARE if n_copies else 0), random.Random(0)
    copies = [swapper.varied(document, rng).text for _ in range(n_copies) for document in gold]
    distinct = {text_digest(text): text for text in (*unlabelled, *copies)}
    return [text for digest, text in distinct.items() if digest not in known]


def _shards(documents: Sequence[Document]) -> Iterator[list[Document]]:
    shard, size = [], 0
    for document in documents:
        shard.append(document)
        size += len(document.text)
        if size >= _SHARD:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def _kept(teacher: Teacher, method: str, shard: Sequence[Document], work: Path) -> list[Document]:
    """The result of one of the teacher's methods, from `work` if it is there."""
    key = hashlib.sha256(json.dumps([teacher.fingerprint, method, list(map(to_record, shard))]).encode()).hexdigest()
    path = work / f"labels-{key[:16]}.json"
    with suppress(FileNotFoundError, ValueError, FormatError):  # a damaged file is made again
        return list(map(from_record, json.loads(path.read_bytes())))
    found: list[Document] = getattr(Suggester(teacher.model), method)(shard)
    with new_file(path, overwrite=True) as staging:
        staging.write_text(json.dumps(list(map(to_record, found))))
    return found


def teacher_labels(
    teacher: Teacher, texts: Sequence[str], work: Path, report: Callable[[int, int], None] = lambda done, total: None
) -> list[Document]:
    """The texts as the teacher annotates them, in order. `report` hears how many are done."""
    labelled: list[Document] = []
    for shard in _shards([Document(text=text) for text in sorted(texts, key=len)]):  # like lengths batch well
        report(len(labelled), len(texts))
        labelled += _kept(teacher, "annotate", shard, work)
    by_text = {document.text: document for document in labelled}
    return [by_text[text] for text in texts]


def completed_gold(teacher: Teacher, gold: Sequence[Document], work: Path) -> list[Document]:
    """Gold says nothing of a label that it never uses. An attribute that it never uses, the teacher fills in."""
    used, schema = Schema().extended(gold), teacher.schema
    lacking = schema.attribute_names - used.attribute_names
    qualified = (
        [d for shard in _shards(gold) for d in _kept(teacher, "predict_attributes", shard, work)] if lacking else gold
    )
    completed = []
    for document, guessed in zip(gold, qualified, strict=True):
        if lacking:
            guesses = {m: {name: m.attributes[name] for name in lacking & set(m.attributes)} for m in guessed.mentions}
            document = document.with_mentions(
                {m: m.with_attributes(m.all_attributes | guesses[m]) for m in document.mentions}
            )
        completed.append(replace(document, unchecked=(document.unchecked - lacking) | (schema.names - used.names)))
    return completed
