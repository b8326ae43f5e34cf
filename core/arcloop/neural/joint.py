"""The joint member: one reading of a text gives its pieces, their arcs and their codes."""

import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from arcloop.augment import Swapper
from arcloop.document import Document
from arcloop.neural.codes import Coder
from arcloop.neural.config import MemberSpec, Schema, code_parts
from arcloop.neural.crf import FORBIDDEN, Crf
from arcloop.neural.encoder import Encoder
from arcloop.neural.layers import pad
from arcloop.neural.member import Epochs, Member, cut_passages
from arcloop.neural.pairs import PairScorer, Passage, band_of
from arcloop.neural.pieces import (
    N_LAYERS,
    Layout,
    Piece,
    allowed_transitions,
    lay_out,
    likely_pieces,
    tags_of,
    whole_ranges,
)

_LINKED_PASSAGE, _LONE_PASSAGE = 1200, 40  # words, in data with and without relations


@dataclass(frozen=True, kw_only=True)
class JointExample(Passage):
    previous: dict[int, int]
    arcs: dict[tuple[int, int], int]
    codes: dict[int, str]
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
        self.coder = Coder(encoder.width, schema) if schema.has_codes else None

    def _layers(self, states: Tensor, lengths: Tensor) -> Iterator[tuple[Crf, Tensor]]:
        for emit, crf in zip(self.emit, self.crfs, strict=True):
            assert isinstance(crf, Crf)
            yield crf, pad(emit(states), lengths)

    def propose(self, states: Tensor, lengths: Tensor) -> list[dict[Piece, float]]:
        """For each text, its possible pieces with their probabilities."""
        found: list[dict[Piece, float]] = [{} for _ in lengths]
        for layer, (crf, emissions) in enumerate(self._layers(states, lengths)):
            for row, piece, probability in likely_pieces(crf.posterior(emissions, lengths), layer):
                found[row][piece] = probability
        return found

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        swapper = Swapper(documents, self.spec.network.swap_share)
        layouts = [lay_out(document, self.schema) for document in documents]

        def draw(rng: random.Random) -> list[JointExample]:
            def size() -> int:
                return _LINKED_PASSAGE if self.schema.relation_labels else rng.randint(1, _LONE_PASSAGE)

            examples = []
            for original, laid_out in zip(documents, layouts, strict=True):
                document = swapper.varied(original, rng)
                layout = laid_out if document is original else lay_out(document, self.schema)
                whole = whole_ranges(layout.pieces, layout.previous)
                for first, last in cut_passages(layout.words.forms, whole, size):
                    if any(first <= a < last for a, _ in whole) or rng.random() < self.spec.network.empty_share:
                        examples.append(_example(document, layout, first, last))
            return examples

        return draw

    def loss(self, batch: Sequence[JointExample]) -> Tensor:
        lengths = torch.tensor([len(example.forms) for example in batch])
        states = self.encoder.encode([example.forms for example in batch])
        tags = pad(torch.cat([tags_of(example.pieces, len(example.forms)) for example in batch]), lengths)
        muted = _muted(batch, [None] * 5 + [label for label in self.schema.mention_labels for _ in "BIES"], states)
        losses = [
            crf.loss(emissions + muted[:, None], tags[..., layer], lengths)
            for layer, (crf, emissions) in enumerate(self._layers(states, lengths))
        ]
        if self.pairs and any(len(example.pieces) > 1 for example in batch):
            losses.append(self._pair_loss(self.pairs, states, batch))
        if self.coder and any(example.codes for example in batch):
            losses.append(self._code_loss(self.coder, states, batch))
        return torch.stack(losses).sum()

    def _pair_loss(self, scorer: PairScorer, states: Tensor, batch: Sequence[JointExample]) -> Tensor:
        band = band_of(batch, self.schema)
        continues, relations = scorer(states, band)
        wanted_piece = torch.full(band.valid.shape[:2], -100)
        wanted_label = torch.where(band.valid, 0, -100)
        for row, example in enumerate(batch):
            for piece, before in example.previous.items():
                if piece - before <= band.back:
                    wanted_piece[row, piece] = before - piece + band.back
            for (source, target), label in example.arcs.items():
                if source != target and 0 <= target - source + band.back < band.valid.shape[2]:
                    wanted_label[row, source, target - source + band.back] = label
        muted = _muted(batch, [None, *self.schema.relation_labels], states)[:, None, None]
        return _cross_entropy(continues, wanted_piece) + _cross_entropy(relations + muted, wanted_label)

    def _code_loss(self, coder: Coder, states: Tensor, batch: Sequence[JointExample]) -> Tensor:
        ranges, wanted = [], []
        for example, offset in zip(batch, accumulate((len(e.forms) for e in batch), initial=0), strict=False):
            whole = whole_ranges(example.pieces, example.previous)
            for index, code in example.codes.items():
                ranges.append((offset + whole[index][0], offset + whole[index][1]))
                parts = zip(self.schema.code_parts, code_parts(code), strict=True)
                wanted.append([values.index(part) for values, part in parts])
        logits = coder(states, [form for example in batch for form in example.forms], ranges)
        return torch.stack(list(map(_cross_entropy, logits, torch.tensor(wanted).T))).sum() / 2


def _muted(batch: Sequence[JointExample], labels: Sequence[str | None], like: Tensor) -> Tensor:
    """(examples, labels) to add to logits, so that an example teaches nothing about a label unchecked in it."""
    rows = [[FORBIDDEN if label in example.unchecked else 0.0 for label in labels] for example in batch]
    return torch.tensor(rows, device=like.device)


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, -2), wanted.flatten().to(logits.device), reduction="sum")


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
        codes={index - low: m.code for m, index in layout.heads.items() if m.code and low <= index < high},
    )
