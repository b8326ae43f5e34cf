"""Finding annotations that follow no pattern, as when labels are picked at random.

Held-out documents cannot show this, since they are spoilt in the same way. But real annotation predicts itself: a word
that is marked in one text tends to be marked, and labelled alike, in the next.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from arcloop.document import Document, Mention
from arcloop.text.words import fold, split_words
from arcloop_projects.memory.evidence import Correction
from arcloop_projects.store import corrections as stored
from arcloop_projects.store import queries, runs
from arcloop_projects.store.records import Project

MIN_DOCUMENTS, MIN_DECISIONS = 6, 20  # in fewer documents, real annotation too can look patternless
MIN_WITNESSED = 3  # documents, where a model's suggestions can be compared
# Agreement beyond chance, from 0 to 1 (Cohen's kappa). Random choices give about 0. Real corpora give 0.3 or more for
# which words are marked, and 0.5 or more for their labels.
LEAST_MARKING, LEAST_PATTERN, LEAST_AGREEMENT = 0.13, 0.2, 0.25


@dataclass(frozen=True)
class _Decision:
    """One choice of an annotator, with the clues that might explain it."""

    document: int
    choice: Hashable
    clues: tuple[Hashable, ...]


def _last_word(document: Document, mention: Mention) -> str:
    return fold(document.text_of(mention).split()[-1])


def _word_before(document: Document, mention: Mention) -> str:
    return "".join(fold(document.text[max(0, mention.start - 30) : mention.start]).split()[-1:])


def _markings(number: int, document: Document) -> Iterator[_Decision]:
    words = split_words(document.text)
    marked = {at for m in document.mentions for fragment in m.fragments for at in range(*words.covering(fragment))}
    for at, form in enumerate(words.forms):
        if form.isalnum():
            shape = form[0].isupper(), form.isdigit(), min(len(form) // 3, 4)
            yield _Decision(number, at in marked, (fold(form), fold(words.forms[at - 1]), shape))


def _labels(number: int, document: Document) -> Iterator[_Decision]:
    for mention in document.mentions:
        yield _Decision(number, mention.label, (_last_word(document, mention), _word_before(document, mention)))


def _arc_names(number: int, document: Document) -> Iterator[_Decision]:
    for arc in document.relations:
        source, target = _last_word(document, arc.source), _last_word(document, arc.target)
        ends = arc.source.label, arc.target.label, arc.source.start < arc.target.start
        yield _Decision(number, arc.label, (ends, source, target, (source, target), _word_before(document, arc.target)))


def _codes(number: int, document: Document) -> Iterator[_Decision]:
    for mention in document.mentions:
        if mention.code:
            yield _Decision(number, mention.code, (fold(document.text_of(mention)),))


def _predictability(decisions: Sequence[_Decision], clue: int, only: Hashable | None) -> tuple[float, int]:
    """How far a choice agrees, beyond chance, with those in other documents that share a clue; and on how many."""
    overall: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    in_document: dict[tuple[Hashable, int], Counter[Hashable]] = defaultdict(Counter)
    for decision in decisions:
        overall[decision.clues[clue]][decision.choice] += 1
        in_document[decision.clues[clue], decision.document][decision.choice] += 1
    shares = Counter(decision.choice for decision in decisions)
    totals = {key: counts.total() for key, counts in overall.items()}
    observed = by_chance = 0.0
    count = 0
    for decision in decisions:
        key = decision.clues[clue]
        own = in_document[key, decision.document]
        if only in (None, decision.choice) and (n_others := totals[key] - own.total()):
            observed += (overall[key][decision.choice] - own[decision.choice]) / n_others
            by_chance += shares[decision.choice] / len(decisions)
            count += 1
    has_room = count - by_chance > 0.15 * count  # if one choice is nearly always made, nothing can beat chance
    return ((observed - by_chance) / (count - by_chance), count) if has_room else (1.0, count)


def _is_patternless(decisions: Sequence[_Decision], least: float, only: Hashable | None = None) -> bool:
    """Whether no clue predicts the choices, although there are enough of them to tell."""
    clues = range(len(decisions[0].clues)) if decisions else ()
    measures = [_predictability(decisions, clue, only) for clue in clues]
    if any(count >= MIN_DECISIONS // 2 and kappa > 0.5 for kappa, count in measures):
        return False
    # A margin for chance, which shrinks as the choices grow.
    telling = [kappa + 0.3 / math.sqrt(count) for kappa, count in measures if count >= MIN_DECISIONS]
    return bool(telling) and max(telling) < least


def _contradicts(pairs: Iterable[tuple[str, str]]) -> bool:
    """Whether (suggested, chosen) labels of the same things agree little more than by chance."""
    listed = list(pairs)
    if len(listed) < MIN_DECISIONS:
        return False
    suggested, chosen = Counter(label for label, _ in listed), Counter(label for _, label in listed)
    by_chance = sum(suggested[label] * chosen[label] for label in suggested) / len(listed) ** 2
    observed = sum(one == other for one, other in listed) / len(listed)
    return observed < 0.7 and (observed - by_chance) / (1 - by_chance) < LEAST_AGREEMENT


def _relabellings(corrections: Sequence[Correction], known: frozenset[str]) -> Iterator[list[tuple[str, str]]]:
    """For mentions, arcs and codes in turn: (suggested, chosen) where the model and the annotator both have one."""
    mentions, arcs, codes = [], [], []
    for correction in (found for found in corrections if found.is_witnessed):
        spans = {mention.fragments: mention.label for mention in correction.unaided.mentions}
        mentions += [(spans[m.fragments], m.label) for m in correction.gold.mentions if m.fragments in spans]
        coded = {mention: mention.code for mention in correction.unaided.mentions}
        codes += [(code, m.code) for m in correction.gold.mentions if m.code and (code := coded.get(m))]
        ends = {(arc.source.fragments, arc.target.fragments): arc.label for arc in correction.unaided.relations}
        drawn = (((arc.source.fragments, arc.target.fragments), arc.label) for arc in correction.gold.relations)
        arcs += [(ends[key], label) for key, label in drawn if key in ends]
    for pairs in (mentions, arcs):
        yield [(suggested, chosen) for suggested, chosen in pairs if chosen in known]
    # A team may use another system of codes altogether, so only those count that the model gives too.
    given = {suggested for suggested, _ in codes} if known else set()
    yield [(suggested, chosen) for suggested, chosen in codes if chosen in given]


def scrambled(corrections: Sequence[Correction], known: frozenset[str] = frozenset()) -> str | None:
    """What is wrong with one annotator's batch of tasks, if it is scrambled.

    `known` are the labels of a model that has learnt from enough documents to be a witness.
    """
    if len(corrections) >= MIN_WITNESSED and any(_contradicts(pairs) for pairs in _relabellings(corrections, known)):
        return "the labels or codes agree with the serving model's no more than by chance"
    if len(corrections) < MIN_DOCUMENTS:
        return None
    documents = [correction.gold for correction in corrections]

    def decisions(of: Callable[[int, Document], Iterator[_Decision]]) -> list[_Decision]:
        return [decision for number, document in enumerate(documents) for decision in of(number, document)]

    if _is_patternless(decisions(_markings), LEAST_MARKING, only=True):
        return "the marked words follow no pattern"
    for name, kind in (("labels", _labels), ("arcs' names", _arc_names), ("codes", _codes)):
        if _is_patternless(decisions(kind), LEAST_PATTERN):
            return f"the {name} follow no pattern"
    return None


def vouch(db: Connection, project: Project) -> int:
    """Let the annotations that were taken for scrambled back in for good, ask for a run, and say how many they are."""
    if doubted := queries.doubted_annotations(db, project.key):
        stored.mark_doubted(db, project.key, doubted, doubted=False)
        runs.request_run(db, project.key, "annotations that the lead vouched for")
    return len(doubted)
