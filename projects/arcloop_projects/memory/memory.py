"""Memory: corrected phrases take effect in the next task, before any model has learnt them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import dataclass, replace

from arcloop.document import CODE, Document, Mention, Span
from arcloop.text.mention_index import MentionIndex
from arcloop.text.phrases import Phrase, PhrasedText, PhraseIndex
from arcloop_projects.memory.occurrences import CorrectedText, Occurrence, is_too_deep, place_of
from arcloop_projects.memory.track_record import TrackRecord
from arcloop_projects.memory.votes import Voters, Winner, addition, code_of, deletes, label_of, recoding, relabelling

MAX_VOTERS = 20  # tasks that are looked up for a phrase; not all of them have a say in each question
MAX_OCCURRENCES = 50  # of one phrase in one task, which all share that task's vote


def phrase_key(phrase: Phrase) -> str:
    """A name for the phrase that can be stored without the text."""
    return hashlib.sha256(" ".join(phrase).encode("utf-8", "surrogatepass")).hexdigest()[:12]


def _spans_of(phrases: PhraseIndex[Phrase], text: PhrasedText) -> dict[Phrase, list[Span]]:
    """Where each phrase stands. It never overlaps itself, or a word said over and over would hold it at every step."""
    spans: dict[Phrase, list[Span]] = defaultdict(list)
    ends: dict[Phrase, int] = {}
    for first, last, (phrase,) in phrases.every(text.forms):
        if first >= ends.get(phrase, 0):
            ends[phrase] = last
            spans[phrase].append(text.words.span(first, last))
    return spans


@dataclass(frozen=True)
class Learnt:
    """The phrases that the serving model has learnt from the corrections up to a revision."""

    revision: int = 0
    keys: Collection[str] = frozenset()


class Memory:
    """One project's corrections, the latest first. Its answers never change, so threads may share it."""

    def __init__(self, texts: Iterable[CorrectedText] = (), learnt: Learnt | None = None) -> None:
        self.learnt = learnt = learnt or Learnt()
        self.texts = [text for text in texts if text.is_usable]
        self._by_task = {text.correction.task: text.correction.gold.text for text in self.texts}
        self._record = TrackRecord(self.texts)
        phrases = {
            phrase
            for text in self.texts
            for phrase in text.corrected_phrases
            if text.correction.revision > learnt.revision or phrase_key(phrase) not in learnt.keys
        }
        self._phrases = PhraseIndex((phrase, phrase) for phrase in phrases)
        self._occurrences: dict[Phrase, list[tuple[int, list[Occurrence]]]] = {}  # filled as phrases are met

    def _look_up(self, phrases: Collection[Phrase]) -> None:
        """Find the latest tasks that hold each phrase: one more than may vote, as the task in hand may not."""
        found: dict[Phrase, list[tuple[int, list[Occurrence]]]] = {phrase: [] for phrase in phrases}
        wanted = {phrase: frozenset(phrase) for phrase in phrases}
        index = PhraseIndex((phrase, phrase) for phrase in phrases)
        for each in self.texts:
            if not any(map(each.vocabulary.issuperset, wanted.values())):
                continue
            for phrase, own in _spans_of(index, each.text).items():
                if phrase not in wanted:
                    continue
                sample = own[:: 1 + len(own) // MAX_OCCURRENCES]
                found[phrase].append((each.correction.task, list(map(each.occurrence, sample))))
                if len(found[phrase]) > MAX_VOTERS:
                    del wanted[phrase]
        self._occurrences.update(found)

    def _places(self, text: PhrasedText, task: int | None = None) -> Iterator[tuple[Phrase, Span, Voters]]:
        """Each corrected phrase in the text, the longest first, with the votes of all tasks but this one."""
        places = _spans_of(self._phrases, text)
        if new := [phrase for phrase in places if phrase not in self._occurrences]:
            self._look_up(new)
        for phrase in sorted(places, key=lambda phrase: (-len(phrase), phrase)):
            voters = [own for voter, own in self._occurrences[phrase] if voter != task][:MAX_VOTERS]
            yield from ((phrase, span, voters) for span in places[phrase])

    def applied(self, document: Document, task: int | None = None) -> Document:
        """The suggestions with the corrections of other tasks made in them."""
        if not self._phrases or is_too_deep(document):
            return document
        if task is None or self._by_task.get(task) != document.text:
            task = None  # an id alone does not make it that task: Label Studio reuses ids
        text, suggested = PhrasedText(document.text), MentionIndex(document.mentions)
        doubted = self._record.doubted_labels(task)
        settled = MentionIndex()  # what longer phrases have put in
        becomes: dict[Mention, Mention | None] = {}
        added: list[Mention] = []
        for _, span, voters in self._places(text, task):
            if own := suggested.at(span):
                becomes.setdefault(own, _mended(own, voters, doubted))
            elif not settled.touching(span) and (winner := addition(voters, place_of(span, suggested, text), doubted)):
                new = _recoded(_copied(winner, span), voters)
                added.append(new)
                settled.add(new)
                for rival in suggested.touching(span):
                    if _gives_way(rival, new, winner.precedent, text):
                        becomes[rival] = new  # and so hands over its arcs
        return replace(document, mentions=(*document.mentions, *added)).with_mentions(becomes)

    def learnt_by(self, predictions: Iterable[Document]) -> set[str]:
        """The keys of the phrases about which a model agrees with the votes in most places of these texts."""
        margin: Counter[Phrase] = Counter()
        for document in predictions:
            text, suggested = PhrasedText(document.text), MentionIndex(document.mentions)
            for phrase, span, voters in self._places(text):
                if own := suggested.at(span):
                    mended = _mended(own, voters, ())
                    agrees = (label_of(mended), code_of(mended)) == (own.label, own.code)
                else:
                    agrees = not addition(voters, place_of(span, suggested, text), ())
                margin[phrase] += 1 if agrees else -1
        return {phrase_key(phrase) for phrase, lead in margin.items() if lead > 0}


def _mended(mention: Mention, voters: Voters, doubted: Container[str]) -> Mention | None:
    """A suggested mention as annotators leave its phrase: deleted, or with their label and code."""
    if deletes(voters, mention, doubted):
        return None
    if (winner := relabelling(voters, doubted)) and label_of(winner.precedent.gold) != mention.label:
        mention = replace(_copied(winner, mention.fragments[0]), id=mention.id)
    return _recoded(mention, voters)


def _copied(winner: Winner, span: Span) -> Mention:
    """Attributes such as negation depend on the sentence, so they are not copied."""
    return Mention(label=label_of(winner.precedent.gold) or "", fragments=(span,), score=winner.chance)


def _recoded(mention: Mention, voters: Voters) -> Mention:
    winner = recoding(voters, mention.label)
    if not winner or (code := code_of(winner.precedent.gold)) == mention.code:
        return mention
    if code:
        return mention.with_attributes({**mention.attributes, CODE: code}, {CODE: winner.chance})
    is_removed = winner.may_delete(mention.attribute_scores.get(CODE))
    return mention.with_attributes(mention.attributes) if is_removed else mention


def _gives_way(rival: Mention, new: Mention, precedent: Occurrence, text: PhrasedText) -> bool:
    """Whether a suggested mention that touches a remembered one is replaced by it."""
    holds_it = rival.start <= new.start and new.end <= rival.end
    was_kept_beside = text.phrase_of(rival) in precedent.neighbours or (holds_it and precedent.is_nested)
    is_inside = new.start <= rival.start and rival.end <= new.end
    return not was_kept_beside and (rival.label == new.label or not is_inside)
