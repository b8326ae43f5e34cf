"""Candidate pairs: which pairs of pieces are scored, and what is known of each pair without a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from arcloop.models.config import Schema
from arcloop.neural.batches import Ranges, Rows
from arcloop.neural.joint.pieces import N_LAYERS, PART, Piece
from arcloop.text.words import sentence_starts

N_CLUES, N_RANGES = 10, 5
_MAX_BETWEEN = 24  # words


@dataclass(frozen=True, kw_only=True)
class Passage:
    """Words with the pieces to pair. `spellings` holds each piece's text."""

    forms: Sequence[str]
    pieces: Sequence[Piece]
    spellings: Sequence[str]


class CandidatePairs(NamedTuple):
    """The cells to score: each piece as a source, with the targets within reach, so cost is linear.

    Pieces are numbered through all the passages, and cells are in order of source, then of target. The number
    `len(sources)` stands for no cell.
    """

    rows: Rows  # how many pieces each passage has
    ranges: Ranges  # N_RANGES ranges of words for each piece
    kinds: Tensor  # (pieces,): label and layer in one number
    sources: Tensor  # (cells,)
    targets: Tensor  # (cells,)
    clues: Tensor  # (cells, N_CLUES)
    around: Tensor  # (cells, 9): the cell and its neighbours
    earlier: Tensor  # (pieces, reach): the cells whose target is 1, 2, ... pieces back


def paired_places(pieces: Sequence[Piece], schema: Schema) -> list[int]:
    """The places of the pieces that the pair scorer sees."""
    unpaired = {schema.mention_labels.index(label) + 1 for label in schema.unpaired_labels}
    return [place for place, piece in enumerate(pieces) if piece.label not in unpaired]


def candidate_pairs(passages: Sequence[Passage], schema: Schema) -> CandidatePairs | None:
    """None if no two pieces are within reach of each other."""
    counts = [len(passage.pieces) for passage in passages]
    if max(counts) < 2:
        return None
    pieces = np.array([piece for passage in passages for piece in passage.pieces])
    owners = np.repeat(np.arange(len(passages)), counts)
    sentences = np.concatenate(
        [np.searchsorted(sentence_starts(p.forms), [piece.first for piece in p.pieces], side="right") for p in passages]
    )
    # A grid with a row for each source, and a column for each distance to a target.
    back, numbers = schema.reach_back, np.arange(len(pieces))[:, None]
    reached = numbers + np.arange(-back, schema.reach_forward + 1)
    nearest = reached.clip(0, len(pieces) - 1)
    is_cell = (reached == nearest) & (reached != numbers) & (owners[nearest] == owners[:, None])
    if schema.reach_sentences is not None:
        is_cell &= np.abs(sentences[nearest] - sentences[:, None]) <= schema.reach_sentences
    sources, columns = is_cell.nonzero()
    if not len(sources):
        return None
    targets, no_cell = reached[sources, columns], len(sources)
    # The cells' numbers on that grid, with an empty border so that every cell has eight neighbours.
    grid = np.full((len(pieces) + 2, is_cell.shape[1] + 2), no_cell)
    grid[sources + 1, columns + 1] = np.arange(len(sources))
    down, across = np.divmod(np.arange(9), 3)
    around = grid[sources[:, None] + down, columns[:, None] + across]
    # The rows above and below may be another passage's, which must not be seen.
    owners_with_border = np.pad(owners, 1, constant_values=-1)
    around[owners_with_border[sources[:, None] + down] != owners[sources, None]] = no_cell
    return CandidatePairs(
        rows=Rows.of(counts),
        ranges=_ranges(pieces, owners, np.array([len(passage.forms) for passage in passages])),
        kinds=torch.from_numpy(pieces[:, 2] * N_LAYERS + pieces[:, 3]),
        sources=torch.from_numpy(sources.copy()),
        targets=torch.from_numpy(targets),
        clues=torch.from_numpy(_clues(passages, pieces, sentences, sources, targets)),
        around=torch.from_numpy(around),
        earlier=torch.from_numpy(grid[1:-1, back:0:-1].copy()),
    )


def _ranges(pieces: np.ndarray, owners: np.ndarray, lengths: np.ndarray) -> Ranges:
    """Each piece's first word, last word and all its words, and the words between it and its two neighbours."""
    passage_end = lengths.cumsum()[owners]
    passage_start = passage_end - lengths[owners]
    first, last = pieces[:, 0] + passage_start, pieces[:, 1] + passage_start
    previous_last, next_first = np.append(0, last[:-1]), np.append(first[1:], passage_end[-1])
    before = np.maximum.reduce([previous_last, passage_start, first - _MAX_BETWEEN])
    after = np.minimum.reduce([next_first, passage_end, last + _MAX_BETWEEN])
    return Ranges.of(np.stack([first, first + 1, last - 1, last, first, last, before, first, last, after], 1))


@lru_cache(maxsize=1 << 14)
def _outline(spelling: str) -> bytes:
    """A 256-bit set of character trigrams."""
    data = np.frombuffer(spelling.encode("utf-32-le", "surrogatepass"), dtype="<u4").astype(np.int64)
    bits = np.zeros(256, dtype=bool)
    bits[(data[:-2] * 961 + data[1:-1] * 31 + data[2:]) % 251 if len(data) > 2 else data % 251] = True
    return np.packbits(bits).tobytes()


def _clues(
    passages: Sequence[Passage], pieces: np.ndarray, sentence: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    first, last, label, layer = pieces.T
    spellings = ["".join(spelling.lower().split()) for passage in passages for spelling in passage.spellings]
    numbers = {spelling: number for number, spelling in enumerate(spellings)}
    same = np.array([numbers[spelling] for spelling in spellings])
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
    return np.stack(clues, 1, dtype=np.float32)
