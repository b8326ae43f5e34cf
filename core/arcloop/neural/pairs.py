"""The pair scorer: every nearby pair of pieces, scored from one reading of the text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from arcloop.neural.config import NetworkConfig, Schema
from arcloop.neural.layers import BiLstm, Dropout, pad, pool
from arcloop.neural.pieces import N_LAYERS, PART, Piece
from arcloop.words import sentence_starts

_MAX_DISTANCE = 20
_N_CLUES = 10
_WIDTH = 192


@dataclass(frozen=True, kw_only=True)
class Passage:
    """Words with the pieces to pair. `spellings` holds each piece's text."""

    forms: Sequence[str]
    pieces: Sequence[Piece]
    spellings: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Band:
    """Cell (row, i, k) pairs source piece i with target piece i + k - back, so cost is linear."""

    back: int
    counts: Tensor  # (rows,) pieces per passage
    valid: Tensor  # (rows, pieces, band)
    clues: Tensor  # (rows, pieces, band, _N_CLUES)
    ranges: list[list[tuple[int, int]]]  # five word ranges for each piece
    kinds: Tensor  # (all pieces,)


def _outline(spelling: str) -> bytes:
    """A 256-bit set of character trigrams."""
    data = np.frombuffer(spelling.encode("utf-32-le", "surrogatepass"), dtype="<u4").astype(np.int64)
    bits = np.zeros(256, dtype=bool)
    bits[(data[:-2] * 961 + data[1:-1] * 31 + data[2:]) % 251 if len(data) > 2 else data % 251] = True
    return np.packbits(bits).tobytes()


def band_of(passages: Sequence[Passage], schema: Schema) -> Band:
    longest = max(1, *(len(passage.pieces) for passage in passages))
    back, forward = min(schema.reach_back, longest - 1), min(schema.reach_forward, longest - 1)
    valid = np.zeros((len(passages), longest, back + forward + 1), dtype=bool)
    clues = np.zeros((*valid.shape, _N_CLUES), dtype=np.float32)
    ranges: list[list[tuple[int, int]]] = [[] for _ in range(5)]
    offset = 0
    for row, passage in enumerate(passages):
        n = len(passage.pieces)
        if n:
            targets = np.arange(n)[:, None] + np.arange(-back, forward + 1)
            valid[row, :n] = (targets >= 0) & (targets < n) & (targets != np.arange(n)[:, None])
            clues[row, :n] = _clues(passage, targets.clip(0, n - 1))
        for index, (first, last, _, _) in enumerate(passage.pieces):
            before = passage.pieces[index - 1].last if index else 0
            after = passage.pieces[index + 1].first if index + 1 < n else len(passage.forms)
            spans = (
                (first, first + 1),
                (last - 1, last),
                (first, last),
                (max(before, first - 24), first),
                (last, min(after, last + 24)),
            )
            for collected, (start, end) in zip(ranges, spans, strict=True):
                collected.append((offset + start, offset + end))
        offset += len(passage.forms)
    return Band(
        back=back,
        counts=torch.tensor([len(passage.pieces) for passage in passages]),
        valid=torch.from_numpy(valid),
        clues=torch.from_numpy(clues),
        ranges=ranges,
        kinds=torch.tensor([piece.label * N_LAYERS + piece.layer for p in passages for piece in p.pieces]),
    )


def _clues(passage: Passage, targets: np.ndarray) -> np.ndarray:
    first, last, label, layer = np.array(passage.pieces).T
    sentence = np.asarray(np.searchsorted(sentence_starts(passage.forms), first, side="right"))
    spellings = ["".join(spelling.lower().split()) for spelling in passage.spellings]
    same = np.unique(np.array(spellings, dtype=object), return_inverse=True)[1]
    outlines = np.frombuffer(b"".join(map(_outline, spellings)), dtype=np.uint64).reshape(-1, 4)
    sizes = np.bitwise_count(outlines).sum(1)
    shared = np.bitwise_count(outlines[:, None] & outlines[targets]).sum(2)
    gap = np.maximum(first[:, None] - last[targets], first[targets] - last[:, None])
    sentences = np.abs(sentence[:, None] - sentence[targets])
    clues = (
        same[:, None] == same[targets],
        shared / sizes[:, None],
        shared / sizes[targets],
        sentences == 0,
        sentences == 1,
        np.log1p(sentences) / 2,
        gap < 0,
        np.log1p(gap.clip(0)) / 4,
        layer[:, None] == layer[targets],
        (label[targets] == PART),
    )
    return np.stack(clues, 2)


class PairScorer(nn.Module):
    def __init__(self, input_width: int, schema: Schema, config: NetworkConfig) -> None:
        super().__init__()
        width = config.pair_width
        self.describe = nn.Linear(5 * input_width, _WIDTH)
        self.kinds = nn.Embedding((len(schema.mention_labels) + 1) * N_LAYERS, _WIDTH)
        nn.init.normal_(self.kinds.weight, std=0.1)
        self.context = BiLstm(_WIDTH, _WIDTH // 2)
        self.ends = nn.Linear(2 * _WIDTH, 6 * width)
        self.distances = nn.Embedding(2 * _MAX_DISTANCE + 1, 2 * width)
        nn.init.normal_(self.distances.weight, std=0.1)
        self.clues = nn.Linear(_N_CLUES + width, 2 * width)
        self.narrow = nn.Linear(2 * width, width)
        # An anaphor tends to take a run of neighbouring antecedents, and those that the anaphor
        # before it left, so each cell looks at the cells around it.
        self.neighbours = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.output = nn.Linear(width, 2 + len(schema.relation_labels))
        self.dropout = Dropout(config.dropout * 0.7, shared=config.shared_dropout)

    def forward(self, states: Tensor, band: Band) -> tuple[Tensor, Tensor]:
        """From (words, width) states, two sets of logits.

        Which piece each one continues: (rows, pieces, band).
        Each cell's relation, 0 being none: (rows, pieces, band, 1 + labels).
        """
        device, size = states.device, band.valid.shape[2]
        pooled = pool(states, [span for group in band.ranges for span in group])
        pooled = pooled.view(5, -1, states.shape[1]).transpose(0, 1).flatten(1)
        pieces = pad(functional.gelu(self.describe(pooled) + self.kinds(band.kinds.to(device))), band.counts)
        pieces = self.dropout(pieces)
        pieces = torch.cat([pieces, self.dropout(self.context(pieces, band.counts))], 2)
        source, target = self.ends(pieces).chunk(2, 2)
        target = functional.pad(target, (0, 0, band.back, size - 1 - band.back)).unfold(1, size, 1).transpose(2, 3)
        source, width = source[:, :, None], self.narrow.in_features
        distances = (torch.arange(size, device=device) - band.back).clamp(-_MAX_DISTANCE, _MAX_DISTANCE)
        clues = torch.cat([band.clues.to(device), source[..., width:] * target[..., width:]], 3)
        cells = (
            source[..., :width] + target[..., :width] + self.distances(distances + _MAX_DISTANCE) + self.clues(clues)
        )
        cells = self.narrow(functional.gelu(cells)).permute(0, 3, 1, 2)
        valid = band.valid.to(device)
        for convolution in self.neighbours:
            cells = cells + convolution(functional.gelu(cells) * valid[:, None])
        logits = self.output(functional.gelu(cells).permute(0, 2, 3, 1)).float()
        earlier = valid & (torch.arange(size, device=device) < band.back)
        return logits[..., 0].masked_fill(~earlier, -1e4), logits[..., 1:]
