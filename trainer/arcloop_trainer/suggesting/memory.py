"""Memory: corrected phrases take effect in the next task, before any model has learnt them.

Matching strings on top of a model makes it worse, so a correction is only a vote. Every place where the phrase stands
in the latest corrected tasks votes too, and memory changes a suggestion only where the change wins.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

from arcloop.document import CODE, Document, Mention, Span
from arcloop_trainer.suggesting.evidence import Correction, Sighting, enclosing_phrase
from arcloop_trainer.suggesting.phrases import MentionIndex, Phrase, PhrasedText

LEFT_STANDING = 0.4  # the weight of a suggestion that was left as it was, against 1 for a change
FADING = 0.85  # each task with the phrase counts for this much of the next, so a team can change its mind
MAX_VOTERS = 20  # tasks; earlier ones would have faded to nothing


def phrase_key(phrase: Phrase) -> str:
    """A name for the phrase that can be stored without the text."""
    return hashlib.sha256(" ".join(phrase).encode("utf-8", "surrogatepass")).hexdigest()[:12]


@dataclass(frozen=True)
class Learnt:
    """The phrases that the serving model has learnt from the corrections up to a revision."""

    revision: int = 0
    keys: Collection[str] = frozenset()


@dataclass(frozen=True)
class _Vote:
    sighting: Sighting
    weight: float


@dataclass(frozen=True)
class _Winner:
    sighting: Sighting  # the latest in which an annotator made this choice
    chance: float


def _label(mention: Mention | None) -> str | None:
    return mention.label if mention else None


def _code(mention: Mention | None) -> str | None:
    return mention.code if mention else None


def _elect(votes: Iterable[_Vote], choice: Callable[[Mention | None], Hashable]) -> _Winner | None:
    """The choice with most of the weight, if it has one and an annotator made it with their own hand."""
    weights: dict[Hashable, float] = defaultdict(float)
    made: dict[Hashable, Sighting] = {}
    for vote in votes:
        chosen = choice(vote.sighting.gold)
        if chosen == choice(vote.sighting.shown):
            weights[chosen] += vote.weight * LEFT_STANDING
        else:
            weights[chosen] += vote.weight
            made.setdefault(chosen, vote.sighting)
    total = sum(weights.values())
    for chosen, sighting in made.items():
        if weights[chosen] > total / 2:
            return _Winner(sighting, chance=(weights[chosen] + 1) / (total + 2))  # Laplace's rule of succession
    return None


class Memory:
    """One project's corrections. It never changes, so threads may share it."""

    def __init__(self, corrections: Iterable[Correction] = (), learnt: Learnt | None = None) -> None:
        self.learnt = learnt = learnt or Learnt()
        self.corrections = sorted(corrections, key=lambda correction: -correction.revision)
        self._texts = {correction.task: correction.gold.text for correction in self.corrections}
        self._by_first_word: dict[str, set[Phrase]] = defaultdict(set)
        self._sightings: dict[Phrase, list[tuple[int, list[Sighting]]]] = {}
        for correction in self.corrections:
            for phrase in correction.corrected_phrases:
                if correction.revision > learnt.revision or phrase_key(phrase) not in learnt.keys:
                    self._by_first_word[phrase[0]].add(phrase)

    def _places(self, text: PhrasedText) -> Iterator[tuple[Phrase, Span]]:
        """Each corrected phrase in the text, the longest first."""
        phrases = [phrase for form in text.vocabulary for phrase in self._by_first_word.get(form, ())]
        for phrase in sorted(phrases, key=lambda phrase: (-len(phrase), phrase)):
            for span in text.spans_of(phrase):
                yield phrase, span

    def _votes(self, phrase: Phrase, own_task: int | None) -> list[_Vote]:
        """The latest first. A task's places share one vote, and the task that is asked about has none."""
        if phrase not in self._sightings:
            found = []
            words = set(phrase)
            for correction in self.corrections:
                if words <= correction.text.vocabulary and (sightings := list(correction.sightings(phrase))):
                    found.append((correction.task, sightings))
                    if len(found) > MAX_VOTERS:
                        break
            self._sightings[phrase] = found
        voters = [sightings for task, sightings in self._sightings[phrase] if task != own_task][:MAX_VOTERS]
        return [
            _Vote(sighting, FADING**age / len(sightings))
            for age, sightings in enumerate(voters)
            for sighting in sightings
        ]

    def applied(self, document: Document, task: int | None = None) -> Document:
        """The suggestions with the corrections of other tasks made in them."""
        if not self._by_first_word:
            return document
        if task is None or self._texts.get(task) != document.text:
            task = None  # an id alone does not make it that task: Label Studio reuses ids
        text, suggested = PhrasedText(document.text), MentionIndex(document)
        settled = MentionIndex(Document(text=document.text))  # what longer phrases have put in
        becomes: dict[Mention, Mention | None] = {}
        added: list[Mention] = []
        votes: dict[Phrase, list[_Vote]] = {}
        for phrase, span in self._places(text):
            if phrase not in votes:
                votes[phrase] = self._votes(phrase, task)
            if mention := suggested.at(span):
                becomes.setdefault(mention, _reviewed(mention, votes[phrase]))
            elif not settled.touching(span) and (
                winner := _missed(votes[phrase], enclosing_phrase(span, suggested, text))
            ):
                new = _recoded(_copied(winner, span), votes[phrase])
                added.append(new)
                settled.add(new)
                for rival in suggested.touching(span):
                    if _gives_way(rival, new, text.phrase_of(rival) in winner.sighting.neighbours):
                        becomes[rival] = new  # and so hands over its arcs
        return replace(document, mentions=(*document.mentions, *added)).with_mentions(becomes)

    def learnt_by(self, predictions: Iterable[Document]) -> set[str]:
        """The keys of the phrases about which a model agrees with memory in most places of these texts."""
        margin: Counter[Phrase] = Counter()
        for document in predictions:
            before, after = MentionIndex(document), MentionIndex(self.applied(document))
            for phrase, span in self._places(PhrasedText(document.text)):
                own, mended = before.at(span), after.at(span)
                margin[phrase] += 1 if (_label(own), _code(own)) == (_label(mended), _code(mended)) else -1
        return {phrase_key(phrase) for phrase, lead in margin.items() if lead > 0}


def _reviewed(mention: Mention, votes: list[_Vote]) -> Mention | None:
    """A suggested mention as annotators would leave it, or None if they would delete it."""
    # A mention that was only resized has not been deleted.
    offered = [v for v in votes if v.sighting.gold or (v.sighting.unaided and not v.sighting.neighbours)]
    winner = _elect(offered, _label)
    if winner and not winner.sighting.gold:
        return None
    if winner and winner.sighting.gold and winner.sighting.gold.label != mention.label:
        mention = replace(_copied(winner, mention.fragments[0]), id=mention.id)
    return _recoded(mention, votes)


def _missed(votes: list[_Vote], within: Phrase | None) -> _Winner | None:
    """What annotators marked where, as here, the phrase was not suggested."""
    alike = [v for v in votes if not v.sighting.unaided and v.sighting.within == within]
    winner = _elect((v for v in alike if v.sighting.gold or within is not None or not v.sighting.neighbours), _label)
    return winner if winner and winner.sighting.gold else None


def _copied(winner: _Winner, span: Span) -> Mention:
    """Attributes such as negation depend on the sentence, so they are not copied."""
    return Mention(label=_label(winner.sighting.gold) or "", fragments=(span,), score=winner.chance)


def _recoded(mention: Mention, votes: list[_Vote]) -> Mention:
    alike = [vote for vote in votes if _label(vote.sighting.gold) == mention.label]
    winner = _elect((vote for vote in alike if _code(vote.sighting.gold) or _code(vote.sighting.shown)), _code)
    if not winner or (code := _code(winner.sighting.gold)) == mention.code:
        return mention
    if code is None:
        return mention.with_attributes(mention.attributes)
    return mention.with_attributes({**mention.attributes, CODE: code}, {CODE: winner.chance})


def _gives_way(rival: Mention, new: Mention, was_kept_beside: bool) -> bool:
    """Whether a suggested mention that touches a remembered one is replaced by it."""
    is_inside = new.start <= rival.start and rival.end <= new.end
    return not was_kept_beside and (rival.label == new.label or not is_inside)
