"""Mentions as pieces on two tag layers, and BIOES tags for them.

A piece is one fragment. The first piece of a mention carries its label; the later ones are
labelled PART and linked to the piece before. A piece inside another goes on the inner layer.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from arcloop.document import Document, Mention
from arcloop.models.config import Schema
from arcloop.neural.crf import Posterior
from arcloop.text.words import Words

N_LAYERS = 2
PART = 0  # mention labels are numbered from 1
FLOOR = 0.02  # spans less likely than this are never listed
_B, _I, _E, _S = 1, 2, 3, 4
_NEVER = -100.0


class Piece(NamedTuple):
    """One fragment of a mention, as a range of words."""

    first: int
    last: int  # exclusive
    label: int
    layer: int


def piece_order(piece: Piece) -> tuple[int, int, int, int]:
    """Sort key: left to right, and a piece before those inside it."""
    return piece.first, -piece.last, piece.layer, piece.label


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A document's gold annotation in terms of pieces, which are in reading order."""

    words: Words
    pieces: list[Piece]
    heads: dict[Mention, int]  # each mention's first piece
    previous: dict[int, int]  # from a PART piece to the one it continues
    arcs: dict[tuple[int, int], int]  # relation labels are numbered from 1


def lay_out(document: Document, schema: Schema) -> Layout:
    """Mentions that need a third layer or have a label outside the schema are left out."""
    words = schema.words(document.text)
    taken = np.zeros((N_LAYERS, len(words)), dtype=bool)
    placed: dict[Mention, list[Piece]] = {}
    for mention in sorted(set(document.mentions), key=lambda m: (m.start - m.end, m.fragments, m.label)):
        ranges: list[tuple[int, int]] = []
        for first, last in map(words.covering, mention.fragments):
            if ranges and first <= ranges[-1][1]:
                ranges[-1] = (ranges[-1][0], max(last, ranges[-1][1]))
            elif first < last:
                ranges.append((first, last))
        free = [[layer for layer in range(N_LAYERS) if not taken[layer, a:b].any()] for a, b in ranges]
        if ranges and all(free) and mention.label in schema.mention_labels:
            label = schema.mention_labels.index(mention.label) + 1
            placed[mention] = [Piece(a, b, PART if i else label, free[i][0]) for i, (a, b) in enumerate(ranges)]
            for piece in placed[mention]:
                taken[piece.layer, piece.first : piece.last] = True
    pieces = sorted((piece for group in placed.values() for piece in group), key=piece_order)
    place = {piece: index for index, piece in enumerate(pieces)}
    heads = {mention: place[placed[mention][0]] for mention in document.mentions if mention in placed}
    return Layout(
        words=words,
        pieces=pieces,
        heads=heads,
        previous={place[b]: place[a] for group in placed.values() for a, b in pairwise(group)},
        arcs={
            (heads[arc.source], heads[arc.target]): schema.relation_labels.index(arc.label) + 1
            for arc in document.relations
            if arc.source in heads and arc.target in heads and arc.label in schema.relation_labels
        },
    )


def whole_ranges(pieces: Sequence[Piece], previous: Mapping[int, int]) -> list[tuple[int, int]]:
    """For each piece, the words from its start to the end of the last piece that continues it."""
    ends = [piece.last for piece in pieces]
    for later in sorted(previous, reverse=True):
        ends[previous[later]] = max(ends[previous[later]], ends[later])
    return [(piece.first, end) for piece, end in zip(pieces, ends, strict=True)]


def allowed_transitions(n_labels: int) -> Tensor:
    """(tags, tags) for O, then B, I, E and S of each label."""
    tags = torch.arange(1 + 4 * n_labels)
    label, role = (tags - 1).div(4, rounding_mode="floor"), torch.where(tags == 0, 0, (tags - 1) % 4 + 1)
    is_open, continues = (role == _B) | (role == _I), (role == _I) | (role == _E)
    return torch.where(is_open[:, None], continues[None] & (label[:, None] == label[None]), ~continues[None])


def tag_labels(schema: Schema) -> list[str | None]:
    """The mention label of each tag. "Outside" and the four tags of PART have none."""
    labels = [None, *schema.mention_labels]  # PART is label 0
    return [None, *(label for label in labels for _ in (_B, _I, _E, _S))]


def forbid_continuing(emissions: Tensor, places: Tensor) -> None:
    """In (words, tags) emissions, keep any piece from running on into the words at these places."""
    for role in (_I, _E):
        emissions[:, role::4].index_fill_(0, places, _NEVER)


def tags_of(passages: Sequence[Sequence[Piece]], n_words: int) -> Tensor:
    """(N_LAYERS, passages, words), from each passage's pieces."""
    tags = np.zeros((N_LAYERS, len(passages), n_words), dtype=np.int64)
    for row, pieces in enumerate(passages):
        for first, last, label, layer in pieces:
            tags[layer, row, first:last] = 4 * label + _I
            tags[layer, row, first] = 4 * label + _B
            tags[layer, row, last - 1] = 4 * label + (_E if last - first > 1 else _S)
    return torch.from_numpy(tags)


def likely_pieces(posterior: Posterior, layer: int) -> Iterator[tuple[int, Piece, float]]:
    """Each (row, piece, exact probability) of at least FLOOR, by walking the chain from each start."""
    marginals, steps = posterior.marginals, posterior.steps
    for row, first, label in np.argwhere(marginals[..., _S::4] >= FLOOR).tolist():
        yield row, Piece(first, first + 1, label, layer), float(marginals[row, first, 4 * label + _S])
    for row, first, label in np.argwhere(marginals[..., _B::4] >= FLOOR).tolist():
        tag, inside, end = 4 * label + _B, 4 * label + _I, 4 * label + _E
        mass = float(marginals[row, first, tag])
        ahead = posterior.ahead[row]
        for place in range(first + 1, marginals.shape[1]):
            go_on = steps.item(tag, inside) * ahead.item(place, inside)
            stop = steps.item(tag, end) * ahead.item(place, end)
            ending = mass * stop / (go_on + stop) if stop else 0.0
            if ending >= FLOOR and marginals.item(row, place, end) > 0:
                yield row, Piece(first, place + 1, label, layer), ending
            mass, tag = mass - ending, inside
            if mass < FLOOR:
                break
