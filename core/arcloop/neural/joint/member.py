"""The joint member: one reading of a text gives its pieces, their arcs and their attributes."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from arcloop.codes.coder import Coder, gold_codes
from arcloop.document import Document
from arcloop.models.config import MemberSpec, Schema
from arcloop.neural.batches import upload
from arcloop.neural.crf import Crf, chain_loss
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.joint.attribute_head import UNKNOWN, AttributeHead
from arcloop.neural.joint.examples import Examples, JointExample
from arcloop.neural.joint.pairs import PairScorer
from arcloop.neural.joint.pieces import N_LAYERS, allowed_transitions
from arcloop.neural.joint.training_batch import TrainingBatch
from arcloop.neural.member import Epochs, Member


class JointMember(Member):
    """An encoder, two CRFs, and whichever of pair scorer, attribute head and coder the schema calls for."""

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
        self.attribute_head = AttributeHead(encoder.width, schema, spec.network) if schema.attributes else None
        self.coder = Coder(schema.packs) if spec.codes and schema.has_codes else None

    def tag_layers(self, states: Tensor) -> list[tuple[Crf, Tensor]]:
        """Each layer's CRF, with its (words, tags) emissions."""
        return [(crf, emit(states)) for emit, crf in zip(self.emit, self.crfs, strict=True) if isinstance(crf, Crf)]

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        """Each epoch's passages are cut and varied afresh."""
        return Examples(documents, self.spec, self.schema)

    def loss(self, batch: Sequence[JointExample]) -> Tensor:
        """Of the tags, the pairs and the attributes together."""
        tagging, pairing, attributes = upload(TrainingBatch.of(batch, self.schema), self.encoder.device)
        states = self.encoder.encode([example.forms for example in batch])
        handicaps = torch.zeros(*tagging.tags.shape, tagging.muted.shape[1], device=states.device)
        handicaps.scatter_(3, tagging.tags[..., None], self.spec.network.margin)
        chains = [
            (crf, tagging.rows.pad(emissions) + tagging.muted[:, None] - handicap)
            for (crf, emissions), handicap in zip(self.tag_layers(states), handicaps, strict=True)
        ]
        losses = [chain_loss(chains, tagging.tags, tagging.rows)]
        if self.pairs and pairing:
            continues, relations = self.pairs(states, pairing.candidates)
            muted = pairing.muted[pairing.candidates.rows.owners()[pairing.candidates.sources]]
            losses += [_cross_entropy(continues, pairing.steps_back), _cross_entropy(relations + muted, pairing.labels)]
        if self.attribute_head and attributes:
            losses += map(_cross_entropy, self.attribute_head(states, attributes.mentions), attributes.classes.T)
        return torch.stack(losses).sum()

    def finish(self, documents: Sequence[Document]) -> None:
        """Fit the coder."""
        if self.coder:
            self.coder.learn(gold_codes(documents))

    def save_files(self, folder: Path) -> None:
        """The encoder's files and the coder's."""
        super().save_files(folder)
        if self.coder:
            self.coder.save(folder)


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(logits, wanted, ignore_index=UNKNOWN, reduction="sum")
