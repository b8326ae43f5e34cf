"""The joint member: one reading of a text gives its pieces, their arcs and their attributes."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from arcloop.codes.coder import Coder, gold_codes
from arcloop.document import Document
from arcloop.models.config import MemberSpec, Schema
from arcloop.neural.batches import Rows, upload
from arcloop.neural.crf import FORBIDDEN, Crf, chain_loss
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.joint.band import Band, band_of
from arcloop.neural.joint.coder import AnyCoder
from arcloop.neural.joint.examples import Examples, JointExample
from arcloop.neural.joint.pairs import PairScorer
from arcloop.neural.joint.pieces import N_LAYERS, allowed_transitions, tag_labels, tags_of
from arcloop.neural.joint.qualifier import UNKNOWN, Qualifier, Subjects
from arcloop.neural.member import Epochs, Member


class _TagLesson(NamedTuple):
    rows: Rows
    tags: Tensor  # (N_LAYERS, examples, words)
    muted: Tensor  # (examples, tags)


class _PairLesson(NamedTuple):
    band: Band
    steps_back: Tensor  # (pieces,): how far back, less one, the piece is that each continues
    labels: Tensor  # (cells,)
    muted: Tensor  # (examples, 1 + relation labels)


class _AttributeLesson(NamedTuple):
    subjects: Subjects
    classes: Tensor  # (subjects, attributes)


class JointMember(Member):
    """An encoder, two CRFs, and whichever of pair scorer, qualifier and coder the schema calls for."""

    def __init__(self, spec: MemberSpec, schema: Schema, encoder: Encoder) -> None:
        super().__init__(spec, schema, encoder)
        allowed = allowed_transitions(len(schema.mention_labels) + 1)
        self.emit = nn.ModuleList(nn.Linear(encoder.width, len(allowed)) for _ in range(N_LAYERS))
        self.crfs = nn.ModuleList(Crf(allowed) for _ in range(N_LAYERS))
        with torch.no_grad():
            for name, bias in self.emit.named_parameters():
                if name.endswith("bias"):
                    bias[1:] = -3.0  # most words are outside, and a label added later must start quiet
        self.pairs = PairScorer(encoder.width, schema, spec.network) if schema.has_pairs else None
        self.qualifier = Qualifier(encoder.width, schema, spec.network) if schema.attributes else None
        self.coder: AnyCoder | None = Coder() if spec.codes and schema.has_codes else None

    def tag_layers(self, states: Tensor) -> list[tuple[Crf, Tensor]]:
        """Each layer's CRF, with its (words, tags) emissions."""
        return [(crf, emit(states)) for emit, crf in zip(self.emit, self.crfs, strict=True) if isinstance(crf, Crf)]

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        """Each epoch's passages are cut and varied afresh."""
        return Examples(documents, self.spec, self.schema)

    def loss(self, batch: Sequence[JointExample]) -> Tensor:
        """Of the tags, the pairs and the attributes together."""
        lessons = _tag_lesson(batch, self.schema), _pair_lesson(batch, self.schema), _attribute_lesson(batch)
        tagging, pairing, qualifying = upload(lessons, self.encoder.device)
        states = self.encoder.encode([example.forms for example in batch])
        handicaps = torch.zeros(*tagging.tags.shape, tagging.muted.shape[1], device=states.device)
        handicaps.scatter_(3, tagging.tags[..., None], self.spec.network.margin)
        chains = [
            (crf, tagging.rows.pad(emissions) + tagging.muted[:, None] - handicap)
            for (crf, emissions), handicap in zip(self.tag_layers(states), handicaps, strict=True)
        ]
        losses = [chain_loss(chains, tagging.tags, tagging.rows)]
        if self.pairs and pairing:
            continues, relations = self.pairs(states, pairing.band)
            muted = pairing.muted[pairing.band.rows.owners()[pairing.band.sources]]
            losses += [_cross_entropy(continues, pairing.steps_back), _cross_entropy(relations + muted, pairing.labels)]
        if self.qualifier and qualifying:
            losses += map(_cross_entropy, self.qualifier(states, qualifying.subjects), qualifying.classes.T)
        return torch.stack(losses).sum()

    def finish(self, documents: Sequence[Document]) -> None:
        """Fit the coder."""
        if self.coder:
            self.coder.learn(gold_codes(documents))

    def save_files(self, folder: Path) -> None:
        """The encoder's files and the coder's. A dense coder is among the weights."""
        super().save_files(folder)
        if isinstance(self.coder, Coder):
            self.coder.save(folder)


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(logits, wanted, ignore_index=UNKNOWN, reduction="sum")


def _muted(batch: Sequence[JointExample], labels: Sequence[str | None]) -> Tensor:
    """(examples, labels) to add to logits, so that an example teaches nothing about a label unchecked in it."""
    muted = torch.zeros(len(batch), len(labels))
    for row, example in enumerate(batch):
        if example.unchecked:
            muted[row, [place for place, label in enumerate(labels) if label in example.unchecked]] = FORBIDDEN
    return muted


def _tag_lesson(batch: Sequence[JointExample], schema: Schema) -> _TagLesson:
    rows = Rows.of([len(example.forms) for example in batch])
    tags = tags_of([example.pieces for example in batch], rows.longest)
    return _TagLesson(rows, tags, _muted(batch, tag_labels(schema)))


def _pair_lesson(batch: Sequence[JointExample], schema: Schema) -> _PairLesson | None:
    if not schema.has_pairs or not (band := band_of(batch, schema)):
        return None
    back, earlier = schema.reach_back, band.earlier.numpy()
    steps_back = np.full(band.rows.total, UNKNOWN)
    labels = np.zeros((band.rows.total, back + 1 + schema.reach_forward), dtype=np.int64)  # by source and distance
    for example, offset in zip(batch, accumulate((len(e.pieces) for e in batch), initial=0), strict=False):
        for piece, before in example.previous.items():
            if piece - before <= back and earlier[offset + piece, piece - before - 1] < len(band.sources):
                steps_back[offset + piece] = piece - before - 1
        for (source, target), label in example.arcs.items():
            if -back <= target - source <= schema.reach_forward:
                labels[offset + source, target - source + back] = label
    wanted = torch.from_numpy(labels)[band.sources, band.targets - band.sources + back]
    return _PairLesson(band, torch.from_numpy(steps_back), wanted, _muted(batch, [None, *schema.relation_labels]))


def _attribute_lesson(batch: Sequence[JointExample]) -> _AttributeLesson | None:
    if not any(example.subjects for example in batch):
        return None
    subjects = Subjects.of([example.subjects for example in batch], [len(example.forms) for example in batch])
    return _AttributeLesson(subjects, torch.tensor([classes for example in batch for classes in example.classes]))
