"""The joint member: one reading of a text gives its pieces and their arcs."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from arcloop.document import Document
from arcloop.models.config import MemberSpec, Schema
from arcloop.neural.crf import FORBIDDEN, Crf
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.joint.coder import Coder
from arcloop.neural.joint.pairs import PairScorer, Passage, band_of
from arcloop.neural.joint.pieces import (
    N_LAYERS,
    Layout,
    allowed_transitions,
    lay_out,
    tags_of,
    whole_ranges,
)
from arcloop.neural.joint.swapping import Swapper
from arcloop.neural.layers import pad
from arcloop.neural.member import Epochs, Member, cut_passages

_LINKED_PASSAGE, _LONE_PASSAGE = 1200, 40  # words, in data with and without relations


@dataclass(frozen=True, kw_only=True)
class JointExample(Passage):
    previous: dict[int, int]
    arcs: dict[tuple[int, int], int]
    unchecked: frozenset[str]


class JointMember(Member):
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
        self.coder = Coder(schema) if spec.codes and schema.has_codes else None

    def tag_layers(self, states: Tensor, lengths: Tensor) -> Iterator[tuple[Crf, Tensor]]:
        """Each layer's CRF, with its (texts, words, tags) emissions."""
        for emit, crf in zip(self.emit, self.crfs, strict=True):
            assert isinstance(crf, Crf)
            yield crf, pad(emit(states), lengths)

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        swapper = Swapper(documents, self.spec.network.swap_share)
        layouts = [lay_out(document, self.schema) for document in documents]
        rates, network = _opening_rates(layouts), self.spec.network

        def draw(rng: random.Random) -> list[JointExample]:
            def size() -> int:
                return _LINKED_PASSAGE if self.schema.relation_labels else rng.randint(1, _LONE_PASSAGE)

            def chance(forms: Sequence[str]) -> float:
                nearness = max(rates.get(form.lower(), 0.0) for form in forms)
                return network.empty_share + network.near_miss_share * nearness

            examples = []
            for original, laid_out in zip(documents, layouts, strict=True):
                document = swapper.varied(original, rng)
                layout = laid_out if document is original else lay_out(document, self.schema)
                whole = whole_ranges(layout.pieces, layout.previous)
                for first, last in cut_passages(layout.words.forms, whole, size):
                    has_mention = any(first <= start < last for start, _ in whole)
                    if has_mention or rng.random() < chance(layout.words.forms[first:last]):
                        examples.append(_example(document, layout, first, last))
            return examples

        return draw

    def loss(self, batch: Sequence[JointExample]) -> Tensor:
        lengths = torch.tensor([len(example.forms) for example in batch])
        states = self.encoder.encode([example.forms for example in batch])
        tags = pad(torch.cat([tags_of(example.pieces, len(example.forms)) for example in batch]), lengths)
        muted = _muted(batch, [None] * 5 + [label for label in self.schema.mention_labels for _ in "BIES"], states)
        handicaps = self.spec.network.margin * functional.one_hot(tags, muted.shape[1]).to(states.device)
        losses = [
            crf.loss(emissions + muted[:, None] - handicaps[:, :, layer], tags[..., layer], lengths)
            for layer, (crf, emissions) in enumerate(self.tag_layers(states, lengths))
        ]
        if self.pairs and any(len(example.pieces) > 1 for example in batch):
            losses.append(self._pair_loss(self.pairs, states, batch))
        return torch.stack(losses).sum()

    def _pair_loss(self, scorer: PairScorer, states: Tensor, batch: Sequence[JointExample]) -> Tensor:
        band = band_of(batch, self.schema)
        continues, relations = scorer(states, band)
        wanted_piece = torch.full((len(continues),), -100)
        arcs: dict[tuple[int, int], int] = {}
        for example, offset in zip(batch, accumulate((len(e.pieces) for e in batch), initial=0), strict=False):
            for piece, before in example.previous.items():
                if piece - before <= continues.shape[1]:
                    wanted_piece[offset + piece] = piece - before - 1
            arcs |= {(offset + source, offset + target): label for (source, target), label in example.arcs.items()}
        cells = zip(band.sources.tolist(), band.targets.tolist(), strict=True)
        wanted_label = torch.tensor([arcs.get(cell, 0) for cell in cells])
        owners = torch.arange(len(batch)).repeat_interleave(band.counts)[band.sources].to(states.device)
        muted = _muted(batch, [None, *self.schema.relation_labels], states)[owners]
        return _cross_entropy(continues, wanted_piece) + _cross_entropy(relations + muted, wanted_label)

    def finish(self, documents: Sequence[Document]) -> None:
        if self.coder:
            self.coder.learn(
                (document.text_of(mention), mention.code)
                for document in documents
                for mention in document.mentions
                if mention.code
            )


def _opening_rates(layouts: Sequence[Layout]) -> dict[str, float]:
    """For each word, roughly the share of its uses that begin a mention."""
    uses = Counter(form.lower() for layout in layouts for form in layout.words.forms)
    begun = Counter(layout.words.forms[piece.first].lower() for layout in layouts for piece in layout.pieces)
    return {form: count / (uses[form] + 2) for form, count in begun.items()}


def _muted(batch: Sequence[JointExample], labels: Sequence[str | None], like: Tensor) -> Tensor:
    """(examples, labels) to add to logits, so that an example teaches nothing about a label unchecked in it."""
    rows = [[FORBIDDEN if label in example.unchecked else 0.0 for label in labels] for example in batch]
    return torch.tensor(rows, device=like.device)


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(logits, wanted.to(logits.device), reduction="sum")


def _example(document: Document, layout: Layout, first: int, last: int) -> JointExample:
    low, high = (bisect_left(layout.pieces, place, key=lambda piece: piece.first) for place in (first, last))
    pieces = layout.pieces[low:high]
    return JointExample(
        forms=layout.words.forms[first:last],
        pieces=[piece._replace(first=piece.first - first, last=piece.last - first) for piece in pieces],
        spellings=[document.text[slice(*layout.words.span(piece.first, piece.last))] for piece in pieces],
        previous={b - low: a - low for b, a in layout.previous.items() if low <= a and b < high},
        arcs={
            (a - low, b - low): label for (a, b), label in layout.arcs.items() if low <= a < high and low <= b < high
        },
        unchecked=document.unchecked,
    )
