"""Memory: corrected phrases take effect in the next task, before any model has learnt them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from arcloop.document import CODE, Document, Mention, Span
from arcloop.text.mention_index import MentionIndex
from arcloop_projects.memory.evidence import Correction, Place, Sighting, place_of
from arcloop_projects.memory.phrases import Phrase, PhrasedText
from arcloop_projects.memory.votes import Voters, Winner, change_at, code_of, label_of, recoding, relabelling

MAX_VOTERS = 20  # tasks; earlier ones would have faded to nothing
_TRACKED_PHRASES = 300  # the latest corrected, on which hunches are tried out
_FAILED_HUNCHES = 2  # when this many more have failed than have come true, that kind is no longer followed


def phrase_key(phrase: Phrase) -> str:
    """A name for the phrase that can be stored without the text."""
    return hashlib.sha256(" ".join(phrase).encode("utf-8", "surrogatepass")).hexdigest()[:12]


@dataclass(frozen=True)
class Learnt:
    """The phrases that the serving model has learnt from the corrections up to a revision."""

    revision: int = 0
    keys: Collection[str] = frozenset()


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

    def _voters(self, phrase: Phrase, own_task: int | None = None) -> Voters:
        """The task that is asked about has no vote."""
        if phrase not in self._sightings:
            words = set(phrase)
            holders = (correction for correction in self.corrections if words <= correction.text.vocabulary)
            found = ((c.task, sightings) for c in holders if (sightings := list(c.sightings(phrase))))
            self._sightings[phrase] = list(islice(found, MAX_VOTERS + 1))
        return [sightings for task, sightings in self._sightings[phrase] if task != own_task][:MAX_VOTERS]

    @cached_property
    def _hunch_record(self) -> Counter[tuple[bool, bool]]:
        """For each kind of hunch, how much more often they would have been right than wrong.

        Where a model is good, most of its corrections are one-offs, and repeating them would only make more work.
        """
        phrases = dict.fromkeys(phrase for found in self.corrections for phrase in sorted(found.corrected_phrases))
        record: Counter[tuple[bool, bool]] = Counter()
        for phrase in islice(phrases, _TRACKED_PHRASES):
            voters = self._voters(phrase)
            for age, (sighting, *_) in enumerate(voters[:-1]):
                change = change_at(sighting.place, voters[age + 1 :])
                if change and not change.is_firm:
                    record[change.kind] += 1 if bool(sighting.gold) == bool(change.winner.sighting.gold) else -1
        return record

    def _winner_at(self, place: Place, voters: Voters) -> Winner | None:
        change = change_at(place, voters)
        if not change or change.is_firm:
            return change.winner if change else None
        # A hunch that some task contradicts must first have proved itself; any other is followed until it fails.
        least = 1 if change.winner.n_against else 1 - _FAILED_HUNCHES
        return change.winner if self._hunch_record[change.kind] >= least else None

    def applied(self, document: Document, task: int | None = None) -> Document:
        """The suggestions with the corrections of other tasks made in them."""
        if not self._by_first_word:
            return document
        if task is None or self._texts.get(task) != document.text:
            task = None  # an id alone does not make it that task: Label Studio reuses ids
        text, suggested = PhrasedText(document.text), MentionIndex(document.mentions)
        settled = MentionIndex()  # what longer phrases have put in
        becomes: dict[Mention, Mention | None] = {}
        added: list[Mention] = []
        for phrase, span in self._places(text):
            place, voters = place_of(span, suggested, text), self._voters(phrase, task)
            if place.unaided:
                becomes.setdefault(
                    place.unaided, None if self._winner_at(place, voters) else _mended(place.unaided, voters)
                )
            elif not settled.touching(span) and (winner := self._winner_at(place, voters)):
                new = _recoded(_copied(winner, span), voters)
                added.append(new)
                settled.add(new)
                for rival in suggested.touching(span):
                    if _gives_way(rival, new, winner.sighting, text):
                        becomes[rival] = new  # and so hands over its arcs
        return replace(document, mentions=(*document.mentions, *added)).with_mentions(becomes)

    def learnt_by(self, predictions: Iterable[Document]) -> set[str]:
        """The keys of the phrases about which a model agrees with the votes in most places of these texts."""
        margin: Counter[Phrase] = Counter()
        for document in predictions:
            text, suggested = PhrasedText(document.text), MentionIndex(document.mentions)
            for phrase, span in self._places(text):
                place, voters = place_of(span, suggested, text), self._voters(phrase)
                mended = place.unaided and _mended(place.unaided, voters)
                is_same = (label_of(mended), code_of(mended)) == (label_of(place.unaided), code_of(place.unaided))
                margin[phrase] += 1 if is_same and not change_at(place, voters) else -1
        return {phrase_key(phrase) for phrase, lead in margin.items() if lead > 0}


def _mended(mention: Mention, voters: Voters) -> Mention:
    """A suggested mention with the label and the code that annotators give its phrase."""
    if (winner := relabelling(voters)) and label_of(winner.sighting.gold) != mention.label:
        mention = replace(_copied(winner, mention.fragments[0]), id=mention.id)
    return _recoded(mention, voters)


def _copied(winner: Winner, span: Span) -> Mention:
    """Attributes such as negation depend on the sentence, so they are not copied."""
    return Mention(label=label_of(winner.sighting.gold) or "", fragments=(span,), score=winner.chance)


def _recoded(mention: Mention, voters: Voters) -> Mention:
    winner = recoding(voters, mention.label)
    if not winner or (code := code_of(winner.sighting.gold)) == mention.code:
        return mention
    if code is None:
        return mention.with_attributes(mention.attributes)
    return mention.with_attributes({**mention.attributes, CODE: code}, {CODE: winner.chance})


def _gives_way(rival: Mention, new: Mention, precedent: Sighting, text: PhrasedText) -> bool:
    """Whether a suggested mention that touches a remembered one is replaced by it."""
    holds_it = rival.start <= new.start and new.end <= rival.end
    was_kept_beside = text.phrase_of(rival) in precedent.neighbours or (holds_it and precedent.is_nested)
    is_inside = new.start <= rival.start and rival.end <= new.end
    return not was_kept_beside and (rival.label == new.label or not is_inside)
