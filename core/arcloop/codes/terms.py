"""A terminology's terms, indexed by their stems: to find them in a text, and to find the one nearest to a phrase."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from arcloop.codes.stems import FOLDED, Stemmer, Token, is_statement
from arcloop.document import Span
from arcloop.packs.lexicon import NEGATION_PREFIX
from arcloop.text.phrases import PhraseIndex
from arcloop.text.words import fold

MAX_TERM_LENGTH = 500  # characters
_MAX_TOKENS = 30  # of a term that can be found in a text
_SHORT_STEM = 5  # letters; a term of one stem that short is found only as it is spelt
_ASIDE = re.compile(r"\s[(\[][^()\[\]]*[)\]]")
_OPENS = re.compile(r"(?:\A|[\n.:])[\s-]*\Z")
_CLOSES = re.compile(r"\.?[ \r]*(?:\n|\Z)")
_DESIGNATOR = re.compile(r"[^\W\d_]|\d\d?|[ivx]{2,4}|[-+]")  # as in "vitamin E", "type 2", "factor VIII", "HER2+"
_N_NEAREST = 20  # terms, among which one without another designator is sought
_WORD_FOLLOWS = re.compile(r" +[^\W_]")
_STOP = re.compile(r"[.;:!?]\s|\t|\n\s*\n")


class Term(NamedTuple):
    """One wording of a code."""

    code: str
    text: str
    stems: tuple[str, ...]


class Match(NamedTuple):
    """How a term fits a phrase. The shares weigh rare stems most; statements and modifiers need no explaining."""

    term: Term
    covered: float  # the share of the term's stems that the phrase has
    explained: float  # the share of the phrase's stems that the term has
    n_rivals: int = 0  # other codes with a term that fits just as well

    @property
    def is_exact(self) -> bool:
        """Whether the phrase is the term, but for its spelling, the order of its words, and what it adds."""
        return self.covered == self.explained == 1


class TermIndex:
    """Capitals, accents, gender, number, small words and, mostly, the order of the words do not matter to it."""

    def __init__(self, terms: Mapping[str, Sequence[str]], stemmer: Stemmer) -> None:
        self._stemmer, self._roles_in_term = stemmer, lru_cache(maxsize=1 << 12)(stemmer.roles)
        self._terms = [
            Term(code, wording, own)
            for code, names in terms.items()
            for wording in dict.fromkeys(wording for name in names for wording in _wordings(name))
            if (own := tuple(map(sys.intern, dict.fromkeys(stemmer.stems(wording)))))
        ]
        self._phrases = PhraseIndex(((term.stems, term) for term in self._terms), any_order=True)
        holders: dict[str, list[int]] = defaultdict(list)
        for place, term in enumerate(self._terms):
            for stem in term.stems:
                holders[stem].append(place)
        self._holders = {stem: np.array(places, dtype=np.int32) for stem, places in holders.items()}
        self._weights = np.zeros(len(self._terms))
        for stem, places in self._holders.items():
            self._weights[places] += self._rarity(stem)

    def _rarity(self, stem: str) -> float:
        return math.log((len(self._terms) + 100) / (len(self._holders.get(stem, ())) + 1))

    def nearest(self, phrase: str) -> Match | None:
        """The term that fits the phrase best, if any shares a stem with it."""
        own = list(dict.fromkeys(self._stemmer.stems(phrase)))[:_MAX_TOKENS]
        for wanted in _without(own, is_statement, self._stemmer.is_addition):
            if terms := [term for term in self._phrases.get(wanted) if not self._swaps_roles(term, phrase)]:
                return _closest_in_spelling(terms, phrase)
        known = [stem for stem in own if stem in self._holders]
        if all(map(self._stemmer.is_addition, known)):
            return None
        candidates, places = np.unique(np.concatenate([self._holders[stem] for stem in known]), return_inverse=True)
        sizes = [len(self._holders[stem]) for stem in known]
        shared = np.bincount(places, np.repeat([self._rarity(stem) for stem in known], sizes))
        needs = {stem: 0.0 if self._stemmer.is_addition(stem) else self._rarity(stem) for stem in own}
        explained = np.bincount(places, np.repeat([needs[stem] for stem in known], sizes)) / sum(needs.values())
        covered = (shared / self._weights[candidates]).round(6)
        fits = covered**3 * explained + 1e-6 * shared
        for _ in range(min(len(fits), _N_NEAREST)):
            term = self._terms[candidates[best := int(fits.argmax())]]
            if not self._names_another(term, own) and not self._swaps_roles(term, phrase):
                return Match(term, float(covered[best]), min(float(explained[best]), 0.999))
            fits[best] = -1
        return None

    def _swaps_roles(self, term: Term, phrase: str) -> bool:
        """Whether two words have each other's preposition, as in "cancer of the liver with spread to the colon"."""
        theirs = self._roles_in_term(term.text)
        ours = self._stemmer.roles(phrase[:MAX_TERM_LENGTH]) if len(set(theirs.values())) > 1 else {}
        changes = {(ours[stem], role) for stem, role in theirs.items() if ours.get(stem, role) != role}
        return any((new, old) in changes for old, new in changes)

    def _names_another(self, term: Term, stems: Sequence[str]) -> bool:
        """Whether the phrase lacks the term's letter or number, and has another or would need it to end the term."""
        short = self._stemmer.short_words
        ours, theirs = (
            {stem for stem in own if _DESIGNATOR.fullmatch(stem) and (stem == own[-1] or stem not in short)}
            for own in (stems, term.stems)
        )
        lacking = theirs.difference(stems)
        return bool(lacking) and (term.stems[-1] in lacking or bool(ours.difference(term.stems)))

    def spans(self, text: str) -> Iterator[Span]:
        """Where terms stand in the text, with any statement beside them: the longest, and never two in one place."""
        found = list(self._stemmer.tokens(text))
        first = 0
        while first < len(found):
            last = self._end_of_term(text, found, first)
            if last == first and found[first].stem.startswith(NEGATION_PREFIX):  # in "no fever", the term is "fever"
                found[first] = _without_negation(text, found[first])
                last = self._end_of_term(text, found, first)
            if last > first:
                yield _balanced(text, Span(found[first].start, found[last - 1].end))
            first = max(last, first + 1)

    def _end_of_term(self, text: str, found: Sequence[Token], first: int) -> int:
        """The end of the longest run of tokens from `first` that is a term, or `first`."""
        stemmer, head, end = self._stemmer, found[first], first
        may_begin = head.stem in self._holders or head.stem in stemmer.modifiers
        if not may_begin or (first and found[first - 1].start == head.start):
            return first
        run: list[str] = []
        for place in range(first, min(first + _MAX_TOKENS, len(found))):
            token = found[place]
            is_known = token.stem in self._holders or token.stem in stemmer.idle or stemmer.is_addition(token.stem)
            is_restated = token.is_abbreviated and token.stem in run and token.stem not in stemmer.idle
            if not is_known or is_restated or (run and _are_parted(text, found[place - 1], token)):
                break
            if head.stem in stemmer.modifiers and "," in text[head.end : token.start] and not is_statement(token.stem):
                break
            if token.stem in stemmer.idle and run:
                continue
            run.append(token.stem)
            if place + 1 < len(found) and found[place + 1].start == token.start:
                continue  # in the middle of an abbreviation
            if text[token.start : token.end] in stemmer.short_words and _WORD_FOLLOWS.match(text, token.end):
                continue  # as in "hepatitis a year ago"
            additions = (is_statement, stemmer.is_addition) if head.stem in stemmer.modifiers else (is_statement,)
            terms = [term for own in _without(run, *additions) for term in self._phrases.get(own)]
            terms = [term for term in terms if not self._swaps_roles(term, text[head.start : token.end])]
            if token.start == head.start:
                terms = [term for term in terms if _is_sure_alone(text, token, term, stemmer)]
            # Read backwards, "fever and chest pain" would hold "pain with fever", so the first word must be first.
            if any(term.stems[0] == head.stem or head.stem in stemmer.modifiers for term in terms):
                end = place + 1
        return end

    def statements_ahead(self, text: str, *, follows_one: bool) -> list[Token]:
        """The statements about the term that the text follows, in its sentence. `follows_one`: the term ends in one."""
        statements, folded = self._stemmer.statements, text.translate(FOLDED)
        found: list[Token] = []
        before = Token("", 0, 0)
        for token in self._stemmer.tokens(text):
            if not statements or _are_parted(text, before, token):
                break
            if is_statement(token.stem):
                if found or follows_one:
                    is_own = bool(statements.same_finding.fullmatch(folded, found[-1].end if found else 0, token.start))
                else:
                    is_own = not statements.other_finding.search(folded, 0, token.start)
                if not is_own:
                    break
                found.append(token)
            before = token
        return found


def _without_negation(text: str, token: Token) -> Token:
    word = re.split(r"[\s-]", text[token.start : token.end])[-1]
    return token._replace(stem=token.stem.removeprefix(NEGATION_PREFIX), start=token.end - len(word))


def _wordings(name: str) -> list[str]:
    """The name, each side of "A / B", and the name without an aside in brackets."""
    return [name, *(name.split(" / ") if " / " in name else ()), _ASIDE.sub("", name)]


def _without(own: list[str], *kinds: Callable[[str], bool]) -> Iterator[list[str]]:
    """The stems, then without those of each kind in turn."""
    yield own
    for is_left_out in kinds:
        if len(fewer := [stem for stem in own if not is_left_out(stem)]) < len(own):
            yield fewer


def _closest_in_spelling(terms: Sequence[Term], phrase: str) -> Match:
    if len({term.code for term in terms}) == 1:
        return Match(terms[0], 1.0, 1.0)
    likeness = [SequenceMatcher(None, fold(phrase), fold(term.text)).ratio() for term in terms[:50]]
    closest = [term for term, own in zip(terms, likeness, strict=False) if own == max(likeness)]
    return Match(closest[0], 1.0, 1.0, len({term.code for term in closest}) - 1)


def _are_parted(text: str, before: Token, after: Token) -> bool:
    """Whether a sentence or a line ends between them. A line that goes on in lower case was only wrapped."""
    gap = text[before.end : after.start]
    if before.is_abbreviated or before.end - before.start == 1:
        gap = gap.removeprefix(".")
    return bool(_STOP.search(gap)) or ("\n" in gap and not text[after.start].islower())


def _is_sure_alone(text: str, token: Token, term: Term, stemmer: Stemmer) -> bool:
    """Whether one word is enough: a short one may be another word, or an abbreviation of something else."""
    word = text[token.start : token.end]
    if term.text.isupper() and len(term.text) <= _SHORT_STEM:
        return word in (term.text, term.text + "s")
    if fold(word) in (fold(term.text) + ending for ending in stemmer.plural_endings):
        return True
    if token.is_abbreviated:  # only as the whole of a line or of a sentence
        return bool(_OPENS.search(text, max(0, token.start - 8), token.start) and _CLOSES.match(text, token.end))
    return len(token.stem) > _SHORT_STEM or fold(word) in fold(term.text).replace(",", " ").split()


def _balanced(text: str, span: Span) -> Span:
    """The span with the bracket that closes it."""
    inside = text[span.start : span.end]
    is_open = inside.count("(") > inside.count(")") and text.startswith(")", span.end)
    return Span(span.start, span.end + is_open)
