"""A batch of examples as tensors: what a joint member is asked, and the answers that it should give."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from arcloop.models.config import Schema
from arcloop.neural.batches import Rows
from arcloop.neural.crf import FORBIDDEN
from arcloop.neural.joint.attribute_head import UNKNOWN, MentionRanges
from arcloop.neural.joint.candidates import CandidatePairs, candidate_pairs, paired_places
from arcloop.neural.joint.examples import JointExample
from arcloop.neural.joint.pieces import tag_labels, tags_of


class _TagBatch(NamedTuple):
    rows: Rows
    tags: Tensor  # (N_LAYERS, examples, words)
    muted: Tensor  # (examples, tags)


class _PairBatch(NamedTuple):
    candidates: CandidatePairs
    steps_back: Tensor  # (pieces,): how far back, less one, the piece is that each continues
    labels: Tensor  # (cells,)
    muted: Tensor  # (examples, 1 + relation labels)


class _AttributeBatch(NamedTuple):
    mentions: MentionRanges
    classes: Tensor  # (mentions, attributes)


class TrainingBatch(NamedTuple):
    """All three, to be sent to the device together."""

    tagging: _TagBatch
    pairing: _PairBatch | None
    attributes: _AttributeBatch | None

    @classmethod
    def of(cls, batch: Sequence[JointExample], schema: Schema) -> "TrainingBatch":
        """A part is None where the examples have nothing to teach."""
        return cls(_tag_batch(batch, schema), _pair_batch(batch, schema), _attribute_batch(batch))


def _muted(batch: Sequence[JointExample], labels: Sequence[str | None]) -> Tensor:
    """(examples, labels) to add to logits, so that an example teaches nothing about a label unchecked in it."""
    muted = torch.zeros(len(batch), len(labels))
    for row, example in enumerate(batch):
        if example.unchecked:
            muted[row, [place for place, label in enumerate(labels) if label in example.unchecked]] = FORBIDDEN
    return muted


def _tag_batch(batch: Sequence[JointExample], schema: Schema) -> _TagBatch:
    rows = Rows.of([len(example.forms) for example in batch])
    tags = tags_of([example.pieces for example in batch], rows.longest)
    return _TagBatch(rows, tags, _muted(batch, tag_labels(schema)))


def _paired(example: JointExample, schema: Schema) -> JointExample:
    """The example with only the pieces that the pair scorer sees, numbered afresh."""
    new = {place: number for number, place in enumerate(paired_places(example.pieces, schema))}
    return replace(
        example,
        pieces=[example.pieces[place] for place in new],
        spellings=[example.spellings[place] for place in new],
        previous={new[b]: new[a] for b, a in example.previous.items() if a in new},
        arcs={(new[a], new[b]): label for (a, b), label in example.arcs.items() if a in new and b in new},
    )


def _pair_batch(batch: Sequence[JointExample], schema: Schema) -> _PairBatch | None:
    if schema.unpaired_labels:
        batch = [_paired(example, schema) for example in batch]
    if not schema.has_pairs or not (candidates := candidate_pairs(batch, schema)):
        return None
    back, earlier = schema.reach_back, candidates.earlier.numpy()
    steps_back = np.full(candidates.rows.total, UNKNOWN)
    # By source and distance.
    labels = np.zeros((candidates.rows.total, back + 1 + schema.reach_forward), dtype=np.int64)
    for example, offset in zip(batch, accumulate((len(e.pieces) for e in batch), initial=0), strict=False):
        for piece, before in example.previous.items():
            if piece - before <= back and earlier[offset + piece, piece - before - 1] < len(candidates.sources):
                steps_back[offset + piece] = piece - before - 1
        for (source, target), label in example.arcs.items():
            if -back <= target - source <= schema.reach_forward:
                labels[offset + source, target - source + back] = label
    wanted = torch.from_numpy(labels)[candidates.sources, candidates.targets - candidates.sources + back]
    return _PairBatch(candidates, torch.from_numpy(steps_back), wanted, _muted(batch, [None, *schema.relation_labels]))


def _attribute_batch(batch: Sequence[JointExample]) -> _AttributeBatch | None:
    if not any(example.mentions for example in batch):
        return None
    mentions = MentionRanges.of([example.mentions for example in batch], [len(example.forms) for example in batch])
    return _AttributeBatch(mentions, torch.tensor([classes for example in batch for classes in example.classes]))
