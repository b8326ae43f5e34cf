"""Joint members as one model: their probabilities are averaged at each stage."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from arcloop.document import Document, Mention, Relation
from arcloop.models.manifest import Decoding
from arcloop.neural.batches import Rows, upload
from arcloop.neural.crf import posteriors
from arcloop.neural.joint.band import Passage, band_of, paired_places
from arcloop.neural.joint.member import JointMember
from arcloop.neural.joint.pieces import (
    FLOOR,
    N_LAYERS,
    PART,
    Piece,
    forbid_continuing,
    lay_out,
    likely_pieces,
    piece_order,
)
from arcloop.neural.joint.qualifier import Subject, Subjects, qualified
from arcloop.neural.model import Model
from arcloop.predicting.predictor import ScoredDocument, entropy
from arcloop.text.lines import line_starts
from arcloop.text.words import Words, split_words


class _Guess(NamedTuple):
    """A pair's likeliest relation."""

    label: int
    chance: float
    of_any: float  # the chance of all relations together


@dataclass(kw_only=True)
class _Reading:
    """What is known so far about one text. Pieces are referred to by their place in `pieces`."""

    document: Document
    words: Words
    new_lines: list[int] = field(default_factory=list)  # words that no mention may run on into
    pieces: list[Piece] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    previous: dict[int, tuple[int, float]] = field(default_factory=dict)
    arcs: dict[tuple[int, ...], _Guess] = field(default_factory=dict)
    mentions: dict[int, Mention] = field(default_factory=dict)  # by first piece
    uncertainty: float = 0.0
    disagreement: float = 0.0

    def passage(self, places: Sequence[int]) -> Passage:
        pieces = [self.pieces[place] for place in places]
        spellings = [self.document.text[slice(*self.words.span(piece.first, piece.last))] for piece in pieces]
        return Passage(forms=self.words.forms, pieces=pieces, spellings=spellings)

    def weigh(self, votes: np.ndarray) -> None:
        """Take in (members, decisions) probabilities."""
        self.uncertainty += entropy(votes.mean(0).tolist())
        self.disagreement += float(votes.std(0).sum())


class JointEnsemble(Model):
    """Finds pieces, links them into mentions and arcs, and then gives each mention its code and attributes."""

    members: list[JointMember]  # type: ignore[assignment]

    def _predict(self, documents: Sequence[Document], decoding: Decoding) -> list[ScoredDocument]:
        readings = [self._begin(document) for document in documents]
        if worded := [reading for reading in readings if len(reading.words)]:
            states = self._encode(worded)
            for reading, proposals in zip(worded, self._propose(worded, states), strict=True):
                _choose_pieces(reading, proposals, decoding)
            self._score_pairs(worded, states, FLOOR)
            for reading in worded:
                reading.mentions = self._mentions(reading)
            self._set_attributes(worded, states)
        return [
            ScoredDocument(
                document=r.document.annotated(r.mentions.values(), self._relations(r, decoding)),
                uncertainty=r.uncertainty,
                disagreement=r.disagreement,
            )
            for r in readings
        ]

    def _predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        readings = [replace(self._begin(d), mentions=dict(enumerate(d.mentions))) for d in documents]
        if wanted := [reading for reading in readings if reading.mentions and len(reading.words)]:
            self._set_attributes(wanted, self._encode(wanted))
        return [reading.document.annotated(reading.mentions.values()) for reading in readings]

    def _relate(self, documents: Sequence[Document]) -> list[Document]:
        return [
            r.document.annotated(r.document.mentions, self._relations(r, self.decoding))
            for r in self._pair_own_mentions(documents, FLOOR)
        ]

    def _name_arcs(self, documents: Sequence[Document]) -> list[Document]:
        named = []
        for reading in self._pair_own_mentions(documents, 0.0):
            heads, arcs = {mention: head for head, mention in reading.mentions.items()}, []
            for arc in reading.document.relations:
                guess = reading.arcs.get((heads.get(arc.source, -1), heads.get(arc.target, -1)))
                if guess and not arc.label:
                    arc = replace(
                        arc, label=self.schema.relation_labels[guess.label], score=guess.chance / guess.of_any
                    )
                arcs.append(arc)
            named.append(replace(reading.document, relations=tuple(arcs)))
        return named

    def _pair_own_mentions(self, documents: Sequence[Document], floor: float) -> list[_Reading]:
        readings = []
        for document in documents:
            layout = lay_out(document, self.schema)
            mentions = {head: mention for mention, head in layout.heads.items()}
            readings.append(_Reading(document=document, words=layout.words, pieces=layout.pieces, mentions=mentions))
        if worded := [reading for reading in readings if reading.pieces]:
            self._score_pairs(worded, self._encode(worded), floor)
        return readings

    def _begin(self, document: Document) -> _Reading:
        words = split_words(document.text, collapse_names=self.schema.collapse_names)
        new_lines = [] if self.schema.joins_lines else words.beginning(line_starts(document.text))
        return _Reading(document=document, words=words, new_lines=new_lines)

    def _encode(self, readings: Sequence[_Reading]) -> list[Tensor]:
        return [member.encoder.encode([reading.words.forms for reading in readings]) for member in self.members]

    def _propose(self, readings: Sequence[_Reading], states: Sequence[Tensor]) -> list[list[dict[Piece, float]]]:
        """For each text and member, the possible pieces with their probabilities."""
        lengths = [len(reading.words) for reading in readings]
        offsets = accumulate(lengths, initial=0)
        stops = [offset + place for r, offset in zip(readings, offsets, strict=False) for place in r.new_lines]
        rows, new_lines = upload((Rows.of(lengths), torch.tensor(stops, dtype=torch.long)), self.device)
        layers = [layer for member, own in zip(self.members, states, strict=True) for layer in member.tag_layers(own)]
        for _, emissions in layers if stops else ():
            forbid_continuing(emissions, new_lines)
        chains = [(crf, rows.pad(emissions)) for crf, emissions in layers]
        found: list[list[dict[Piece, float]]] = [[{} for _ in self.members] for _ in readings]
        for index, posterior in enumerate(posteriors(chains, rows)):
            for row, piece, probability in likely_pieces(posterior, index % N_LAYERS):
                found[row][index // N_LAYERS][piece] = probability
        return found

    def _score_pairs(self, readings: Sequence[_Reading], states: Sequence[Tensor], floor: float) -> None:
        """Note each PART piece's likeliest forerunner, and each pair whose chance of an arc is above `floor`."""
        if not self.schema.has_pairs:
            return
        paired = [paired_places(reading.pieces, self.schema) for reading in readings]
        if not (band := band_of(list(map(_Reading.passage, readings, paired)), self.schema)):
            return
        on_device = upload(band, self.device)
        logits = [m.pairs(own, on_device) for m, own in zip(self.members, states, strict=True) if m.pairs]
        continues = torch.stack([own.softmax(1) for own, _ in logits]).mean(0).cpu().numpy()
        votes = torch.stack([own.softmax(1)[:, 1:] for _, own in logits]).cpu().numpy()
        sources, targets = band.sources.numpy(), band.targets.numpy()
        for reading, places, offset in zip(readings, paired, accumulate(map(len, paired), initial=0), strict=False):
            for index, place in enumerate(places):
                if reading.pieces[place].label == PART and index:
                    step = int(continues[offset + index].argmax())
                    if band.earlier[offset + index, step] < len(sources):
                        reading.previous[place] = (places[index - 1 - step], float(continues[offset + index, step]))
            low, high = np.searchsorted(sources, [offset, offset + len(places)])
            mean = votes[:, low:high].mean(0)
            reading.weigh(votes[:, low:high][:, mean >= FLOOR])
            of_any = mean.sum(1)
            if len(cells := np.flatnonzero(of_any > floor)):
                ends = np.array(places)[np.stack([sources[low + cells], targets[low + cells]], 1) - offset].tolist()
                columns = mean[cells].argmax(1), mean[cells].max(1), of_any[cells]
                guesses = map(_Guess, *(column.tolist() for column in columns))
                reading.arcs = dict(zip(map(tuple, ends), guesses, strict=True))

    def _set_attributes(self, readings: Sequence[_Reading], states: Sequence[Tensor]) -> None:
        """Members without a qualifier have no say."""
        labels = {label for attribute in self.schema.attributes for label in attribute.labels}
        subjects: list[dict[int, Subject]] = [{} for _ in readings]
        for reading, own in zip(readings, subjects, strict=True):
            for key, mention in reading.mentions.items():
                if mention.label in labels:
                    first, last = reading.words.covering(mention.fragments[0])
                    if first < last:
                        own[key] = Subject(first, last, self.schema.mention_labels.index(mention.label))
        if not any(subjects):
            return
        lengths = [len(reading.words) for reading in readings]
        batch = upload(Subjects.of([list(own.values()) for own in subjects], lengths), self.device)
        votes = [m.qualifier(own, batch) for m, own in zip(self.members, states, strict=True) if m.qualifier]
        by_attribute = [torch.stack(logits).softmax(2).mean(0).tolist() for logits in zip(*votes, strict=True)]
        places = ((reading, key) for reading, own in zip(readings, subjects, strict=True) for key in own)
        for (reading, key), chances in zip(places, zip(*by_attribute, strict=True), strict=True):
            reading.mentions[key] = qualified(reading.mentions[key], chances, self.schema, self.decoding.attribute)

    def _code(self, document: Document) -> Document:
        coder = next((member.coder for member in self.members if member.coder), None)
        return coder.coded(document, self.schema.coded_labels) if coder else document

    def _mentions(self, reading: _Reading) -> dict[int, Mention]:
        """Join each PART piece to the mention that it continues."""
        head_of: dict[int, int] = {}
        groups: dict[int, list[Piece]] = defaultdict(list)
        scores: dict[int, float] = {}
        for index, piece in enumerate(reading.pieces):
            if piece.label != PART:
                head, scores[index] = index, reading.scores[index]
            elif (link := reading.previous.get(index)) and link[0] in head_of:
                head = head_of[link[0]]
                end = groups[head][-1].last
                if piece.first < end or any(end <= place <= piece.first for place in reading.new_lines):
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
        return {head: mentions[head] for head in distinct.values()}

    def _relations(self, reading: _Reading, decoding: Decoding) -> list[Relation]:
        """An arc is right only if its ends are, so its score is the product of the three."""
        mentions = reading.mentions
        arcs = (
            Relation(
                label=self.schema.relation_labels[label],
                source=mentions[source],
                target=mentions[target],
                score=probability * (mentions[source].score or 1) * (mentions[target].score or 1),
            )
            for (source, target), (label, probability, _) in reading.arcs.items()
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
