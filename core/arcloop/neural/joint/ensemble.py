"""Joint members as one model: their probabilities are averaged at each stage."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from arcloop.assessment import Assessment, doubt
from arcloop.document import Document, Mention, Relation
from arcloop.models.manifest import Decoding
from arcloop.neural.crf import posteriors
from arcloop.neural.joint.member import JointMember
from arcloop.neural.joint.pairs import Passage, band_of
from arcloop.neural.joint.pieces import FLOOR, N_LAYERS, PART, Piece, lay_out, likely_pieces, piece_order
from arcloop.neural.model import Model
from arcloop.words import Words, split_words


@dataclass(kw_only=True)
class _Reading:
    """What is known so far about one text. Pieces are referred to by their place in `pieces`."""

    document: Document
    words: Words
    pieces: list[Piece] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    previous: dict[int, tuple[int, float]] = field(default_factory=dict)
    arcs: dict[tuple[int, int], tuple[int, float]] = field(default_factory=dict)
    uncertainty: float = 0.0
    disagreement: float = 0.0

    def passage(self) -> Passage:
        spellings = [self.document.text[slice(*self.words.span(piece.first, piece.last))] for piece in self.pieces]
        return Passage(forms=self.words.forms, pieces=self.pieces, spellings=spellings)

    def weigh(self, votes: np.ndarray) -> None:
        """Take in (members, decisions) probabilities."""
        self.uncertainty += doubt(votes.mean(0).tolist())
        self.disagreement += float(votes.std(0).sum())


class JointEnsemble(Model):
    members: list[JointMember]  # type: ignore[assignment]

    def _assess(self, documents: Sequence[Document], decoding: Decoding) -> list[Assessment]:
        collapse = self.schema.collapse_names
        readings = [_Reading(document=d, words=split_words(d.text, collapse_names=collapse)) for d in documents]
        if worded := [reading for reading in readings if len(reading.words)]:
            states = self._encode(worded)
            for reading, proposals in zip(worded, self._propose(worded, states), strict=True):
                _choose_pieces(reading, proposals, decoding)
            self._score_pairs(worded, states)
        return [
            Assessment(document=self._assemble(r, decoding), uncertainty=r.uncertainty, disagreement=r.disagreement)
            for r in readings
        ]

    def _relate(self, documents: Sequence[Document]) -> list[Document]:
        layouts = [lay_out(document, self.schema) for document in documents]
        readings = [
            _Reading(document=document, words=layout.words, pieces=layout.pieces)
            for document, layout in zip(documents, layouts, strict=True)
        ]
        if worded := [reading for reading in readings if reading.pieces]:
            self._score_pairs(worded, self._encode(worded))
        return [
            reading.document.annotated(
                reading.document.mentions,
                self._relations(reading, {index: m for m, index in layout.heads.items()}, self.decoding),
            )
            for reading, layout in zip(readings, layouts, strict=True)
        ]

    def _encode(self, readings: Sequence[_Reading]) -> list[Tensor]:
        return [member.encoder.encode([reading.words.forms for reading in readings]) for member in self.members]

    def _propose(self, readings: Sequence[_Reading], states: Sequence[Tensor]) -> list[list[dict[Piece, float]]]:
        """For each text and member, the possible pieces with their probabilities."""
        lengths = torch.tensor([len(reading.words) for reading in readings])
        layers = [layer for m, own in zip(self.members, states, strict=True) for layer in m.tag_layers(own, lengths)]
        found: list[list[dict[Piece, float]]] = [[{} for _ in self.members] for _ in readings]
        for index, posterior in enumerate(posteriors(layers, lengths)):
            for row, piece, probability in likely_pieces(posterior, index % N_LAYERS):
                found[row][index // N_LAYERS][piece] = probability
        return found

    def _score_pairs(self, readings: Sequence[_Reading], states: Sequence[Tensor]) -> None:
        if not self.schema.has_pairs or all(len(reading.pieces) < 2 for reading in readings):
            return
        band = band_of([reading.passage() for reading in readings], self.schema)
        logits = [m.pairs(own, band) for m, own in zip(self.members, states, strict=True) if m.pairs]
        continues = torch.stack([own.softmax(1) for own, _ in logits]).mean(0).cpu().numpy()
        votes = torch.stack([own.softmax(1)[:, 1:] for _, own in logits]).cpu().numpy()
        sources, targets = band.sources.numpy(), band.targets.numpy()
        for reading, offset in zip(readings, accumulate(band.counts.tolist(), initial=0), strict=False):
            for index, piece in enumerate(reading.pieces):
                if piece.label == PART and index:
                    step = int(continues[offset + index].argmax())
                    reading.previous[index] = (index - 1 - step, float(continues[offset + index, step]))
            low, high = np.searchsorted(sources, [offset, offset + len(reading.pieces)])
            mean = votes[:, low:high].mean(0)
            reading.weigh(votes[:, low:high][:, mean >= FLOOR])
            for cell in np.flatnonzero(mean.sum(1) >= FLOOR).tolist():
                label = int(mean[cell].argmax())
                ends = int(sources[low + cell]) - offset, int(targets[low + cell]) - offset
                reading.arcs[ends] = (label, float(mean[cell, label]))

    def _coded(self, document: Document, mentions: dict[int, Mention]) -> dict[int, Mention]:
        coder = next((member.coder for member in self.members if member.coder), None)
        wanted = {head: mention for head, mention in mentions.items() if mention.label in self.schema.coded_labels}
        if not coder or not wanted:
            return mentions
        codes = coder.code([document.text_of(mention) for mention in wanted.values()])
        return mentions | {head: replace(wanted[head], code=code) for head, code in zip(wanted, codes, strict=True)}

    def _assemble(self, reading: _Reading, decoding: Decoding) -> Document:
        head_of: dict[int, int] = {}
        groups: dict[int, list[Piece]] = defaultdict(list)
        scores: dict[int, float] = {}
        for index, piece in enumerate(reading.pieces):
            if piece.label != PART:
                head, scores[index] = index, reading.scores[index]
            elif (link := reading.previous.get(index)) and link[0] in head_of:
                head = head_of[link[0]]
                if piece.first < groups[head][-1].last:
                    continue
                scores[head] = min(scores[head], reading.scores[index]) * link[1]
            else:
                continue
            head_of[index] = head
            groups[head].append(piece)
        mentions = {
            head: Mention(
                label=self.schema.mention_labels[group[0].label - 1],
                fragments=tuple(reading.words.span(piece.first, piece.last) for piece in group),
                score=scores[head],
            )
            for head, group in groups.items()
        }
        distinct = {mention: head for head, mention in reversed(mentions.items())}
        mentions = self._coded(reading.document, {head: mentions[head] for head in distinct.values()})
        return reading.document.annotated(mentions.values(), self._relations(reading, mentions, decoding))

    def _relations(self, reading: _Reading, mentions: dict[int, Mention], decoding: Decoding) -> list[Relation]:
        """An arc is right only if its ends are, so its score is the product of the three."""
        arcs = (
            Relation(
                label=self.schema.relation_labels[label],
                source=mentions[source],
                target=mentions[target],
                score=probability * (mentions[source].score or 1) * (mentions[target].score or 1),
            )
            for (source, target), (label, probability) in reading.arcs.items()
            if probability >= decoding.relation and source in mentions and target in mentions
        )
        return [arc for arc in arcs if (arc.score or 0) >= decoding.whole_relation]


def _choose_pieces(reading: _Reading, proposals: Sequence[dict[Piece, float]], decoding: Decoding) -> None:
    """Take pieces by falling mean probability, each where its layer is still free."""
    candidates = sorted(set().union(*proposals))
    votes = np.array([[proposed.get(piece, 0.0) for piece in candidates] for proposed in proposals])
    reading.weigh(votes)
    taken: set[tuple[int, int]] = set()
    chosen: dict[Piece, float] = {}
    for piece, score in sorted(zip(candidates, votes.mean(0).tolist(), strict=True), key=lambda item: -item[1]):
        if score >= (decoding.inner_mention if piece.layer else decoding.mention):
            places = {(piece.layer, place) for place in range(piece.first, piece.last)}
            if taken.isdisjoint(places):
                taken |= places
                chosen[piece] = score
    reading.pieces = sorted(chosen, key=piece_order)
    reading.scores = [chosen[piece] for piece in reading.pieces]
