"""Joint members as one model: their probabilities are averaged at each stage."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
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
from arcloop.neural.joint.attribute_head import MentionRange, MentionRanges, with_likeliest_values
from arcloop.neural.joint.candidates import Passage, candidate_pairs, paired_places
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
from arcloop.neural.model import Model
from arcloop.predicting.predictor import ScoredDocument, entropy
from arcloop.text.words import Words


class _Guess(NamedTuple):
    """A pair's likeliest relation."""

    label: int
    chance: float
    of_any: float  # the chance of all relations together


@dataclass(kw_only=True)
class _TextState:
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
        texts = [self._begin(document) for document in documents]
        if worded := [text for text in texts if len(text.words)]:
            states = self._encode(worded)
            for text, proposals in zip(worded, self._propose(worded, states), strict=True):
                _choose_pieces(text, proposals, decoding)
            self._score_pairs(worded, states, FLOOR)
            for text in worded:
                text.mentions = self._mentions(text)
            self._set_attributes(worded, states)
        return [
            ScoredDocument(
                document=t.document.annotated(t.mentions.values(), self._relations(t, decoding)),
                uncertainty=t.uncertainty,
                disagreement=t.disagreement,
            )
            for t in texts
        ]

    def _predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        texts = [replace(self._begin(d), mentions=dict(enumerate(d.mentions))) for d in documents]
        if wanted := [text for text in texts if text.mentions and len(text.words)]:
            self._set_attributes(wanted, self._encode(wanted))
        return [text.document.annotated(text.mentions.values()) for text in texts]

    def _relate(self, documents: Sequence[Document]) -> list[Document]:
        return [
            t.document.annotated(t.document.mentions, self._relations(t, self.decoding))
            for t in self._pair_own_mentions(documents, FLOOR)
        ]

    def _name_arcs(self, documents: Sequence[Document]) -> list[Document]:
        named = []
        for text in self._pair_own_mentions(documents, 0.0):
            heads, arcs = {mention: head for head, mention in text.mentions.items()}, []
            for arc in text.document.relations:
                guess = text.arcs.get((heads.get(arc.source, -1), heads.get(arc.target, -1)))
                if guess and not arc.label:
                    arc = replace(
                        arc, label=self.schema.relation_labels[guess.label], score=guess.chance / guess.of_any
                    )
                arcs.append(arc)
            named.append(replace(text.document, relations=tuple(arcs)))
        return named

    def _pair_own_mentions(self, documents: Sequence[Document], floor: float) -> list[_TextState]:
        texts = []
        for document in documents:
            layout = lay_out(document, self.schema)
            mentions = {head: mention for mention, head in layout.heads.items()}
            texts.append(_TextState(document=document, words=layout.words, pieces=layout.pieces, mentions=mentions))
        if worded := [text for text in texts if text.pieces]:
            self._score_pairs(worded, self._encode(worded), floor)
        return texts

    def _begin(self, document: Document) -> _TextState:
        words = self.schema.words(document.text)
        new_lines = (
            [] if self.schema.joins_lines else words.beginning(self.schema.packs.lines.line_starts(document.text))
        )
        return _TextState(document=document, words=words, new_lines=new_lines)

    def _encode(self, texts: Sequence[_TextState]) -> list[Tensor]:
        """A member may be listed several times, to give it more of the vote. It reads the texts once."""
        forms = [text.words.forms for text in texts]
        states = {member: member.encoder.encode(forms) for member in dict.fromkeys(self.members)}
        return [states[member] for member in self.members]

    def _propose(self, texts: Sequence[_TextState], states: Sequence[Tensor]) -> list[list[dict[Piece, float]]]:
        """For each text and member, the possible pieces with their probabilities."""
        lengths = [len(text.words) for text in texts]
        offsets = accumulate(lengths, initial=0)
        stops = [offset + place for t, offset in zip(texts, offsets, strict=False) for place in t.new_lines]
        rows, new_lines = upload((Rows.of(lengths), torch.tensor(stops, dtype=torch.long)), self.device)
        layers = [layer for member, own in zip(self.members, states, strict=True) for layer in member.tag_layers(own)]
        for _, emissions in layers if stops else ():
            forbid_continuing(emissions, new_lines)
        chains = [(crf, rows.pad(emissions)) for crf, emissions in layers]
        found: list[list[dict[Piece, float]]] = [[{} for _ in self.members] for _ in texts]
        for index, posterior in enumerate(posteriors(chains, rows)):
            for row, piece, probability in likely_pieces(posterior, index % N_LAYERS):
                found[row][index // N_LAYERS][piece] = probability
        return found

    def _score_pairs(self, texts: Sequence[_TextState], states: Sequence[Tensor], floor: float) -> None:
        """Note each PART piece's likeliest forerunner, and each pair whose chance of an arc is above `floor`."""
        if not self.schema.has_pairs:
            return
        paired = [paired_places(text.pieces, self.schema) for text in texts]
        if not (candidates := candidate_pairs(list(map(_TextState.passage, texts, paired)), self.schema)):
            return
        on_device = upload(candidates, self.device)
        logits = [m.pairs(own, on_device) for m, own in zip(self.members, states, strict=True) if m.pairs]
        continues = torch.stack([own.softmax(1) for own, _ in logits]).mean(0).cpu().numpy()
        votes = torch.stack([own.softmax(1)[:, 1:] for _, own in logits]).cpu().numpy()
        sources, targets = candidates.sources.numpy(), candidates.targets.numpy()
        for text, places, offset in zip(texts, paired, accumulate(map(len, paired), initial=0), strict=False):
            for index, place in enumerate(places):
                if text.pieces[place].label == PART and index:
                    step = int(continues[offset + index].argmax())
                    if candidates.earlier[offset + index, step] < len(sources):
                        text.previous[place] = (places[index - 1 - step], float(continues[offset + index, step]))
            low, high = np.searchsorted(sources, [offset, offset + len(places)])
            mean = votes[:, low:high].mean(0)
            text.weigh(votes[:, low:high][:, mean >= FLOOR])
            of_any = mean.sum(1)
            if len(cells := np.flatnonzero(of_any > floor)):
                ends = np.array(places)[np.stack([sources[low + cells], targets[low + cells]], 1) - offset].tolist()
                columns = mean[cells].argmax(1), mean[cells].max(1), of_any[cells]
                guesses = map(_Guess, *(column.tolist() for column in columns))
                text.arcs = dict(zip(map(tuple, ends), guesses, strict=True))

    def _set_attributes(self, texts: Sequence[_TextState], states: Sequence[Tensor]) -> None:
        """Members without an attribute head have no say."""
        labels = {label for attribute in self.schema.attributes for label in attribute.labels}
        mentions: list[dict[int, MentionRange]] = [{} for _ in texts]
        for text, own in zip(texts, mentions, strict=True):
            for key, mention in text.mentions.items():
                if mention.label in labels:
                    first, last = text.words.covering(mention.fragments[0])
                    if first < last:
                        own[key] = MentionRange(first, last, self.schema.mention_labels.index(mention.label))
        if not any(mentions):
            return
        lengths = [len(text.words) for text in texts]
        batch = upload(MentionRanges.of([list(own.values()) for own in mentions], lengths), self.device)
        votes = [m.attribute_head(own, batch) for m, own in zip(self.members, states, strict=True) if m.attribute_head]
        by_attribute = [torch.stack(logits).softmax(2).mean(0).tolist() for logits in zip(*votes, strict=True)]
        places = ((text, key) for text, own in zip(texts, mentions, strict=True) for key in own)
        for (text, key), chances in zip(places, zip(*by_attribute, strict=True), strict=True):
            text.mentions[key] = with_likeliest_values(
                text.mentions[key], chances, self.schema, self.decoding.attribute
            )

    def _mentions(self, text: _TextState) -> dict[int, Mention]:
        """Join each PART piece to the mention that it continues."""
        head_of: dict[int, int] = {}
        groups: dict[int, list[Piece]] = defaultdict(list)
        scores: dict[int, float] = {}
        for index, piece in enumerate(text.pieces):
            if piece.label != PART:
                head, scores[index] = index, text.scores[index]
            elif (link := text.previous.get(index)) and link[0] in head_of:
                head = head_of[link[0]]
                end = groups[head][-1].last
                if piece.first < end or any(end <= place <= piece.first for place in text.new_lines):
                    continue
                scores[head] = min(scores[head], text.scores[index]) * link[1]
            else:
                continue
            head_of[index] = head
            groups[head].append(piece)
        mentions = {
            head: Mention(
                label=self.schema.mention_labels[group[0].label - 1],
                fragments=tuple(text.words.span(piece.first, piece.last) for piece in group),
                score=scores[head],
            )
            for head, group in groups.items()
        }
        distinct = {mention: head for head, mention in reversed(mentions.items())}
        return {head: mentions[head] for head in distinct.values()}

    def _relations(self, text: _TextState, decoding: Decoding) -> list[Relation]:
        """An arc is right only if its ends are, so its score is the product of the three."""
        mentions = text.mentions
        arcs = (
            Relation(
                label=self.schema.relation_labels[label],
                source=mentions[source],
                target=mentions[target],
                score=probability * (mentions[source].score or 1) * (mentions[target].score or 1),
            )
            for (source, target), (label, probability, _) in text.arcs.items()
            if probability >= decoding.relation and source in mentions and target in mentions
        )
        return [arc for arc in arcs if (arc.score or 0) >= decoding.whole_relation]


def _choose_pieces(text: _TextState, proposals: Sequence[dict[Piece, float]], decoding: Decoding) -> None:
    """Take pieces by falling mean probability, each where its layer is still free."""
    candidates = sorted(set().union(*proposals))
    votes = np.array([[proposed.get(piece, 0.0) for piece in candidates] for proposed in proposals])
    text.weigh(votes)
    taken: set[tuple[int, int]] = set()
    chosen: dict[Piece, float] = {}
    ranked = sorted(zip(candidates, votes.mean(0).tolist(), strict=True), key=lambda item: -item[1])
    for piece, score in ranked:
        if score >= (decoding.inner_mention if piece.layer else decoding.mention):
            places = {(piece.layer, place) for place in range(piece.first, piece.last)}
            if taken.isdisjoint(places):
                taken |= places
                chosen[piece] = score
    if decoding.word is not None:
        chosen |= _covering(ranked, chosen, decoding.word)
    text.pieces = sorted(chosen, key=piece_order)
    text.scores = [chosen[piece] for piece in text.pieces]


def _covering(ranked: Sequence[tuple[Piece, float]], chosen: Iterable[Piece], least: float) -> dict[Piece, float]:
    """The likeliest pieces that take in the other words with at least this chance of lying in any piece.

    A word may be all but sure to be marked, while each guess at its piece's label and edges is unlikely.
    """
    chances: dict[int, float] = defaultdict(float)
    for piece, score in ranked:
        for place in range(piece.first, piece.last):
            chances[place] += score
    left = {place for place, chance in chances.items() if chance >= least}
    left.difference_update(*(range(piece.first, piece.last) for piece in chosen))
    added = {}
    for piece, score in ranked:
        if not left.isdisjoint(places := range(piece.first, piece.last)):
            left.difference_update(places)
            added[piece] = score
    return added
