"""The pair scorer: every nearby pair of pieces, scored from one reading of the text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from arcloop.models.config import NetworkConfig, Schema
from arcloop.neural.joint.pieces import N_LAYERS, PART, Piece
from arcloop.neural.layers import BiLstm, Dropout, pad, pool, unpad
from arcloop.words import sentence_starts

_MAX_DISTANCE = 20
_N_CLUES = 10
_WIDTH = 192
_CPU_BLOCK = 1024  # cells at a time, which stay in the cache however long the text is


@dataclass(frozen=True, kw_only=True)
class Passage:
    """Words with the pieces to pair. `spellings` holds each piece's text."""

    forms: Sequence[str]
    pieces: Sequence[Piece]
    spellings: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Band:
    """The cells to score: each piece as a source, with the targets within reach, so cost is linear.

    Pieces are numbered through all the passages, and cells are in order of source, then of target.
    """

    counts: Tensor  # (passages,) pieces in each
    ranges: list[list[tuple[int, int]]]  # five word ranges for each piece
    kinds: Tensor  # (pieces,)
    sources: Tensor  # (cells,)
    targets: Tensor  # (cells,)
    clues: Tensor  # (cells, _N_CLUES)
    around: Tensor  # (cells, 9): the cell and its neighbours; `len(sources)` where there is none
    earlier: Tensor  # (pieces, reach): the cells whose target is 1, 2, ... pieces back, or likewise none


def _outline(spelling: str) -> bytes:
    """A 256-bit set of character trigrams."""
    data = np.frombuffer(spelling.encode("utf-32-le", "surrogatepass"), dtype="<u4").astype(np.int64)
    bits = np.zeros(256, dtype=bool)
    bits[(data[:-2] * 961 + data[1:-1] * 31 + data[2:]) % 251 if len(data) > 2 else data % 251] = True
    return np.packbits(bits).tobytes()


def band_of(passages: Sequence[Passage], schema: Schema) -> Band:
    counts = np.array([len(passage.pieces) for passage in passages])
    back, ends = schema.reach_back, counts.cumsum()
    reached = np.arange(ends[-1])[:, None] + np.arange(-back, schema.reach_forward + 1)
    valid = (reached >= np.repeat(ends - counts, counts)[:, None]) & (reached < np.repeat(ends, counts)[:, None])
    valid[:, back] = False
    sources, columns = valid.nonzero()
    targets = sources + columns - back
    numbers = np.full((len(valid) + 2, valid.shape[1] + 2), len(sources))
    numbers[sources + 1, columns + 1] = np.arange(len(sources))
    down, across = np.divmod(np.arange(9), 3)
    around = numbers[sources[:, None] + down, columns[:, None] + across]
    owners = np.repeat(np.arange(len(passages)), counts)
    around[np.append(owners[sources], -1)[around] != owners[sources, None]] = len(sources)
    return Band(
        counts=torch.from_numpy(counts),
        ranges=_ranges(passages),
        kinds=torch.tensor([piece.label * N_LAYERS + piece.layer for p in passages for piece in p.pieces]),
        sources=torch.from_numpy(sources),
        targets=torch.from_numpy(targets),
        clues=torch.from_numpy(_clues(passages, sources, targets)),
        around=torch.from_numpy(around),
        earlier=torch.from_numpy(numbers[1:-1, back:0:-1].copy()),
    )


def _ranges(passages: Sequence[Passage]) -> list[list[tuple[int, int]]]:
    """Each piece's first word, last word and all its words, and the words between it and its two neighbours."""
    ranges: list[list[tuple[int, int]]] = [[] for _ in range(5)]
    offset = 0
    for passage in passages:
        for index, (first, last, _, _) in enumerate(passage.pieces):
            before = passage.pieces[index - 1].last if index else 0
            after = passage.pieces[index + 1].first if index + 1 < len(passage.pieces) else len(passage.forms)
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
    return ranges


def _clues(passages: Sequence[Passage], sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    first, last, label, layer = np.array([piece for passage in passages for piece in passage.pieces]).T
    sentence = np.concatenate(
        [np.searchsorted(sentence_starts(p.forms), [piece.first for piece in p.pieces], side="right") for p in passages]
    )
    spellings = ["".join(spelling.lower().split()) for passage in passages for spelling in passage.spellings]
    same = np.unique(np.array(spellings, dtype=object), return_inverse=True)[1]
    outlines = np.frombuffer(b"".join(map(_outline, spellings)), dtype=np.uint64).reshape(-1, 4)
    sizes = np.bitwise_count(outlines).sum(1)
    shared = np.bitwise_count(outlines[sources] & outlines[targets]).sum(1)
    gap = np.maximum(first[sources] - last[targets], first[targets] - last[sources])
    sentences = np.abs(sentence[sources] - sentence[targets])
    clues = (
        same[sources] == same[targets],
        shared / sizes[sources],
        shared / sizes[targets],
        sentences == 0,
        sentences == 1,
        np.log1p(sentences) / 2,
        gap < 0,
        np.log1p(gap.clip(0)) / 4,
        layer[sources] == layer[targets],
        label[targets] == PART,
    )
    return np.stack(clues, 1).astype(np.float32)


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
        self.neighbours = nn.ModuleList(nn.Linear(9 * width, width) for _ in range(2))
        self.output = nn.Linear(width, 2 + len(schema.relation_labels))
        self.dropout = Dropout(config.dropout * 0.7, shared=config.shared_dropout)

    def forward(self, states: Tensor, band: Band) -> tuple[Tensor, Tensor]:
        """From (words, width) states, two sets of logits.

        How far back, less one, the piece is that each one continues: (pieces, reach).
        Each cell's relation, 0 being none: (cells, 1 + labels).
        """
        kinds, sources, targets, clues, around, earlier = (
            tensor.to(states.device)
            for tensor in (band.kinds, band.sources, band.targets, band.clues, band.around, band.earlier)
        )
        block = _CPU_BLOCK if states.is_cpu and not self.training else len(sources)
        pooled = pool(states, [span for group in band.ranges for span in group])
        pooled = pooled.view(5, -1, states.shape[1]).transpose(0, 1).flatten(1)
        pieces = self.dropout(pad(functional.gelu(self.describe(pooled) + self.kinds(kinds)), band.counts))
        pieces = torch.cat([pieces, self.dropout(self.context(pieces, band.counts))], 2)
        ends = [half.contiguous() for half in self.ends(unpad(pieces, band.counts)).chunk(2, 1)]
        blocks = zip(*(tensor.split(block) for tensor in (sources, targets, clues)), strict=True)
        cells = torch.cat([self._cells(ends, *each) for each in blocks])
        for layer in self.neighbours:
            seen = functional.pad(functional.gelu(cells), (0, 0, 0, 1))
            gathered = (seen.index_select(0, rows.flatten()).view(len(rows), -1) for rows in around.split(block))
            cells = cells + torch.cat(list(map(layer, gathered)))
        logits = self.output(functional.gelu(cells)).float()
        return functional.pad(logits[:, 0], (0, 1), value=-1e4)[earlier], logits[:, 1:]

    def _cells(self, ends: Sequence[Tensor], sources: Tensor, targets: Tensor, clues: Tensor) -> Tensor:
        source, target = ends[0].index_select(0, sources), ends[1].index_select(0, targets)
        width = self.narrow.in_features
        distances = self.distances((targets - sources).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE)
        clues = self.clues(torch.cat([clues, source[:, width:] * target[:, width:]], 1))
        cells: Tensor = self.narrow(functional.gelu(source[:, :width] + target[:, :width] + distances + clues))
        return cells
