"""Joint members as one model: their probabilities are averaged at each stage."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from arcloop.assessment import Assessment, doubt
from arcloop.document import Document, Mention, Relation
from arcloop.neural.joint import JointMember
from arcloop.neural.manifest import Decoding
from arcloop.neural.model import Model
from arcloop.neural.pairs import Passage, band_of
from arcloop.neural.pieces import FLOOR, PART, Piece, lay_out, piece_order, whole_ranges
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
    codes: dict[int, str] = field(default_factory=dict)
    uncertainty: float = 0.0
    disagreement: float = 0.0

    def passage(self) -> Passage:
        spellings = [self.document.text[slice(*self.words.span(piece.first, piece.last))] for piece in self.pieces]
        return Passage(forms=self.words.forms, pieces=self.pieces, spellings=spellings)

    def whole_ranges(self) -> list[tuple[int, int]]:
        return whole_ranges(self.pieces, {later: earlier for later, (earlier, _) in self.previous.items()})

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
            lengths = torch.tensor([len(reading.words) for reading in worded])
            proposals = [member.propose(own, lengths) for member, own in zip(self.members, states, strict=True)]
            for row, reading in enumerate(worded):
                _choose_pieces(reading, [proposed[row] for proposed in proposals], decoding)
            self._score_pairs(worded, states)
            if self.schema.has_codes:
                self._choose_codes(worded, states)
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

    def _score_pairs(self, readings: Sequence[_Reading], states: Sequence[Tensor]) -> None:
        if not self.schema.has_pairs or all(len(reading.pieces) < 2 for reading in readings):
            return
        band = band_of([reading.passage() for reading in readings], self.schema)
        logits = [m.pairs(own, band) for m, own in zip(self.members, states, strict=True) if m.pairs]
        continues = torch.stack([own.softmax(2) for own, _ in logits]).mean(0).cpu().numpy()
        votes = torch.stack([own.softmax(3)[..., 1:] for _, own in logits]).cpu().numpy()
        votes *= band.valid.numpy()[..., None]
        for row, reading in enumerate(readings):
            for index, piece in enumerate(reading.pieces):
                if piece.label == PART and index:
                    cell = int(continues[row, index].argmax())
                    reading.previous[index] = (index + cell - band.back, float(continues[row, index, cell]))
            mean = votes[:, row].mean(0)
            reading.weigh(votes[:, row][:, mean >= FLOOR])
            for source, cell in np.argwhere(mean.sum(2) >= FLOOR).tolist():
                label = int(mean[source, cell].argmax())
                reading.arcs[source, source + cell - band.back] = (label, float(mean[source, cell, label]))

    def _choose_codes(self, readings: Sequence[_Reading], states: Sequence[Tensor]) -> None:
        offsets = accumulate((len(reading.words) for reading in readings), initial=0)
        coded = {self.schema.mention_labels.index(label) + 1 for label in self.schema.coded_labels}
        wanted = [
            (reading, index, (offset + first, offset + last))
            for reading, offset in zip(readings, offsets, strict=False)
            for index, (first, last) in enumerate(reading.whole_ranges())
            if reading.pieces[index].label in coded
        ]
        if not wanted:
            return
        forms = [form for reading in readings for form in reading.words.forms]
        ranges = [span for _, _, span in wanted]
        logits = [m.coder(own, forms, ranges) for m, own in zip(self.members, states, strict=True) if m.coder]
        chosen = [
            [values[best] for best in torch.stack([own[part] for own in logits]).softmax(2).mean(0).argmax(1).tolist()]
            for part, values in enumerate(self.schema.code_parts)
        ]
        for (reading, index, _), parts in zip(wanted, zip(*chosen, strict=True), strict=True):
            reading.codes[index] = "".join(parts) if parts[0].isdigit() else parts[0]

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
                code=reading.codes.get(head),
                score=scores[head],
            )
            for head, group in groups.items()
        }
        distinct = {mention: head for head, mention in reversed(mentions.items())}
        mentions = {head: mentions[head] for head in distinct.values()}
        return reading.document.annotated(mentions.values(), self._relations(reading, mentions, decoding))

    def _relations(self, reading: _Reading, mentions: dict[int, Mention], decoding: Decoding) -> list[Relation]:
        """An arc is right only if its ends are, so its score is the product of the three."""
        return [
            Relation(
                label=self.schema.relation_labels[label],
                source=mentions[source],
                target=mentions[target],
                score=probability * (mentions[source].score or 1) * (mentions[target].score or 1),
            )
            for (source, target), (label, probability) in reading.arcs.items()
            if probability >= decoding.relation and source in mentions and target in mentions
        ]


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
