"""Finding annotations that follow no pattern, as when labels are picked at random.

Held-out documents cannot show this, since they are spoilt in the same way. But real annotation predicts itself: a word
that is marked in one text tends to be marked, and labelled alike, in the next.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arcloop.document import Document, Mention
from arcloop.text.words import fold, split_words
from arcloop_labelstudio.submission import labels_in
from arcloop_projects.memory.corrections import Correction, latest_first

# In fewer documents, real annotation too can look patternless. A witness needs half.
MIN_DOCUMENTS, MIN_DECISIONS = 6, 20
MIN_WITNESS_DOCUMENTS = 25  # a model that has learnt from fewer cannot say that an annotator's labels are wrong
# Agreement beyond chance, from 0 to 1 (Cohen's kappa). Random choices give about 0. In six documents, real corpora give
# at least 0.17 for which words are marked, and 0.2 for what they are called.
LEAST_MARKING, LEAST_AGREEMENT = 0.11, 0.17
_MOSTLY = 0.85  # if chance alone agrees this often, nearly all choices are the same, and nothing can be told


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


def _is_by_chance(n_agreeing: float, n_by_chance: float, count: int, least: float = LEAST_AGREEMENT) -> bool:
    return n_by_chance < _MOSTLY * count and n_agreeing - n_by_chance < least * (count - n_by_chance)


def _agreement(decisions: Sequence[_Decision], clue: int, only: Hashable | None) -> tuple[float, float, int]:
    """How many choices agree with those in other documents that share a clue, how many by chance, and of how many."""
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
    return observed, by_chance, count


def _is_patternless(
    decisions: Sequence[_Decision], least: float = LEAST_AGREEMENT, only: Hashable | None = None
) -> bool:
    """Whether no clue predicts the choices, although there are enough of them to tell."""
    clues = range(len(decisions[0].clues)) if decisions else ()
    measures = [found for clue in clues if (found := _agreement(decisions, clue, only))[-1]]
    is_telling = any(count >= MIN_DECISIONS for *_, count in measures)
    return is_telling and all(_is_by_chance(*found, least) for found in measures if found[-1] >= MIN_DECISIONS // 2)


def _contradicts(pairs: Iterable[tuple[str, str]]) -> bool:
    """Whether (suggested, chosen) labels of the same things agree little more than by chance."""
    listed = list(pairs)
    if len(listed) < MIN_DECISIONS:
        return False
    suggested, chosen = Counter(label for label, _ in listed), Counter(label for _, label in listed)
    by_chance = sum(suggested[label] * chosen[label] for label in suggested) / len(listed)
    return _is_by_chance(sum(one == other for one, other in listed), by_chance, len(listed))


def _relabellings(corrections: Sequence[Correction], known: frozenset[str]) -> Iterator[list[tuple[str, str]]]:
    """For mentions, arcs and codes in turn: (suggested, chosen) where the model and the annotator both have one."""
    mentions, arcs, codes = [], [], []
    for gold, suggested in ((each.gold, each.unaided) for each in corrections if each.unaided):
        spans = {mention.fragments: mention.label for mention in suggested.mentions}
        mentions += [(spans[m.fragments], m.label) for m in gold.mentions if m.fragments in spans]
        coded = {mention: mention.code for mention in suggested.mentions}
        codes += [(code, m.code) for m in gold.mentions if m.code and (code := coded.get(m))]
        ends = {(arc.source.fragments, arc.target.fragments): arc.label for arc in suggested.relations}
        drawn = (((arc.source.fragments, arc.target.fragments), arc.label) for arc in gold.relations)
        arcs += [(ends[key], label) for key, label in drawn if key in ends]
    for pairs in (mentions, arcs):
        yield [pair for pair in pairs if pair[1] in known]
    # A team may use another system of codes altogether, so only those count that the model gives too.
    given = {pair[0] for pair in codes} if known else set()
    yield [pair for pair in codes if pair[1] in given]


def scrambled(corrections: Sequence[Correction], known: frozenset[str] = frozenset()) -> str | None:
    """What is wrong with one annotator's batch of tasks, if it is scrambled.

    `known` are the labels of a model that has learnt from enough documents to be a witness.
    """
    if 2 * len(corrections) >= MIN_DOCUMENTS and any(
        _contradicts(pairs) for pairs in _relabellings(corrections, known)
    ):
        return "the labels or codes agree with the serving model's no more than by chance"
    if len(corrections) < MIN_DOCUMENTS:
        return None
    documents = [correction.gold for correction in corrections]

    def decisions(of: Callable[[int, Document], Iterator[_Decision]]) -> list[_Decision]:
        return [decision for number, document in enumerate(documents) for decision in of(number, document)]

    if _is_patternless(decisions(_markings), LEAST_MARKING, only=True):
        return "the marked words follow no pattern"
    for name, kind in (("labels", _labels), ("arcs' names", _arc_names), ("codes", _codes)):
        if _is_patternless(decisions(kind)):
            return f"the {name} follow no pattern"
    return None


def _is_borne_out(correction: Correction, known: frozenset[str]) -> bool:
    """Whether the witness has most of the task's mentions of its labels, and calls nothing by another name."""
    if not correction.unaided:
        return False
    marked = {mention for mention in correction.gold.mentions if mention.label in known}
    pairs = (pair for kind in _relabellings([correction], known | labels_in(correction.gold)) for pair in kind)
    return 2 * len(marked.intersection(correction.unaided.mentions)) > len(marked) and all(a == b for a, b in pairs)


class Scrambled(NamedTuple):
    """One annotator's tasks, and what is wrong with them."""

    batch: list[Correction]
    cause: str


def scrambled_batches(corrections: Iterable[Correction], since: int, known: frozenset[str]) -> list[Scrambled]:
    """Each annotator's tasks after a revision, if they are scrambled. A few are judged with earlier ones too."""
    by_annotator: dict[int, list[Correction]] = defaultdict(list)
    for correction in latest_first(each for each in corrections if not each.is_vouched_for):
        by_annotator[correction.annotator].append(correction)
    found = []
    for own in by_annotator.values():
        n_new = sum(correction.revision > since for correction in own)
        for size in sorted({min(len(own), n_new * times) for times in (1, 2, 4)}):
            if cause := scrambled(own[:size], known):
                found.append(Scrambled([each for each in own[:size] if not _is_borne_out(each, known)], cause))
                break
    return [each for each in found if each.batch]
