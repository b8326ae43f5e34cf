"""A terminology's terms, indexed by their stems: to find them in a text, and to find the one nearest to a phrase."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from arcloop.codes.spelling import CELLS, METASTASIS, Token, is_grade, stems, tokens
from arcloop.document import Span
from arcloop.text.phrases import PhraseIndex
from arcloop.text.words import fold

_MAX_TOKENS = 30  # of a term that can be found in a text
_SHORT_STEM = 5  # letters; a term of one stem that short is found only as it is spelt
_ASIDE = re.compile(r"\s[(\[][^()\[\]]*[)\]]")
_OPENS = re.compile(r"(?:\A|[\n.:])[\s-]*\Z")
_CLOSES = re.compile(r"\.?[ \r]*(?:\n|\Z)")
_OTHER_FINDING = re.compile(r"\b(?:con|y|e|sin|sobre|asociad[oa])\b", re.IGNORECASE)
_STOP = re.compile(r"[.;:!?]\s|\t|\n\s*\n")


class Term(NamedTuple):
    """One wording of a code."""

    code: str
    text: str
    stems: tuple[str, ...]


class Match(NamedTuple):
    """How a term fits a phrase. The shares weigh rare stems most; grades and "metastasis" need no explaining."""

    term: Term
    covered: float  # the share of the term's stems that the phrase has
    explained: float  # the share of the phrase's stems that the term has
    n_rivals: int = 0  # other codes with a term that fits just as well

    @property
    def is_exact(self) -> bool:
        """Whether the phrase is the term, but for its spelling, the order of its words, and any grade or metastasis."""
        return self.covered == self.explained == 1


class TermIndex:
    """Capitals, accents, gender, number, small words and the order of the words do not matter to it."""

    def __init__(self, terms: Mapping[str, Sequence[str]]) -> None:
        self._terms = [
            Term(code, wording, own)
            for code, names in terms.items()
            for wording in dict.fromkeys(wording for name in names for wording in _wordings(name))
            if (own := tuple(map(sys.intern, dict.fromkeys(stems(wording)))))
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
        own = list(dict.fromkeys(stems(phrase)))[:_MAX_TOKENS]
        for wanted in _without_qualifiers(own):
            if terms := self._phrases.get(wanted):
                return _closest_in_spelling(terms, phrase)
        known = [stem for stem in own if stem in self._holders]
        if all(map(_is_qualifier, known)):
            return None
        candidates, places = np.unique(np.concatenate([self._holders[stem] for stem in known]), return_inverse=True)
        sizes = [len(self._holders[stem]) for stem in known]
        shared = np.bincount(places, np.repeat([self._rarity(stem) for stem in known], sizes))
        needs = {stem: 0.0 if _is_qualifier(stem) else self._rarity(stem) for stem in own}
        explained = np.bincount(places, np.repeat([needs[stem] for stem in known], sizes)) / sum(needs.values())
        covered = (shared / self._weights[candidates]).round(6)
        best = int(np.argmax(covered**3 * explained + 1e-6 * shared))
        return Match(self._terms[candidates[best]], float(covered[best]), min(float(explained[best]), 0.999))

    def spans(self, text: str) -> Iterator[Span]:
        """Where terms stand in the text, with any grade beside them: the longest first, and never two in one place."""
        found = list(tokens(text))
        first = 0
        while first < len(found):
            last = self._end_of_term(text, found, first)
            if last == first and found[first].stem.startswith("no "):  # in "sin fiebre", the term is "fiebre"
                found[first] = _without_negation(text, found[first])
                last = self._end_of_term(text, found, first)
            if last > first:
                yield _balanced(text, Span(found[first].start, found[last - 1].end))
            first = max(last, first + 1)

    def _end_of_term(self, text: str, found: Sequence[Token], first: int) -> int:
        """The end of the longest run of tokens from `first` that is a term, or `first`."""
        head, end = found[first], first
        if head.stem not in self._holders or (first and found[first - 1].start == head.start):
            return first
        run: list[str] = []
        for place in range(first, min(first + _MAX_TOKENS, len(found))):
            token = found[place]
            is_known = token.stem in self._holders or token.stem == CELLS or _is_qualifier(token.stem)
            is_restated = token.is_abbreviated and token.stem in run and token.stem != CELLS  # "hepatocarcinoma (CHC)"
            if not is_known or is_restated or (run and _are_parted(text, found[place - 1], token)):
                break
            if head.stem == METASTASIS and "," in text[head.end : token.start] and not is_grade(token.stem):
                break
            if token.stem == CELLS and run:
                continue
            run.append(token.stem)
            if place + 1 < len(found) and found[place + 1].start == token.start:
                continue  # in the middle of an abbreviation
            terms = [term for own in _without_qualifiers(run, metastasis=False) for term in self._phrases.get(own)]
            if token.start == head.start:
                terms = [term for term in terms if _is_sure_alone(text, token, term)]
            # Read backwards, "fiebre y dolor abdominal" would hold "dolor ... fiebre", so the first word must be first.
            if any(term.stems[0] == head.stem or head.stem == METASTASIS for term in terms):
                end = place + 1
        return end


def grade_ahead(text: str) -> Token | None:
    """The first statement of a grade in the sentence that the text begins in, unless it is another finding's."""
    before = Token("", 0, 0)
    for token in tokens(text):
        if _are_parted(text, before, token) or _OTHER_FINDING.search(text, 0, token.start):
            break
        if is_grade(token.stem):
            return token
        before = token
    return None


def _without_negation(text: str, token: Token) -> Token:
    word = re.split(r"[\s-]", text[token.start : token.end])[-1]
    return token._replace(stem=token.stem.removeprefix("no "), start=token.end - len(word))


def _wordings(name: str) -> list[str]:
    """The name, each side of "A / B", and the name without an aside in brackets."""
    return [name, *(name.split(" / ") if " / " in name else ()), _ASIDE.sub("", name)]


def _is_qualifier(stem: str) -> bool:
    return is_grade(stem) or stem == METASTASIS


def _without_qualifiers(own: list[str], *, metastasis: bool = True) -> Iterator[list[str]]:
    """The stems, then without their grades, then without "metastasis" too."""
    yield own
    for is_left_out in (is_grade, _is_qualifier) if metastasis else (is_grade,):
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


def _is_sure_alone(text: str, token: Token, term: Term) -> bool:
    """Whether one word is enough: "CA" is also a tumour marker, "mol" is no "mola", and "se" is no "SE"."""
    word = text[token.start : token.end]
    if term.text.isupper() and len(term.text) <= _SHORT_STEM:
        return word in (term.text, term.text + "s")
    if fold(word) in (fold(term.text) + ending for ending in ("", "s", "es")):
        return True
    if token.is_abbreviated:  # only as the whole of a line or of a sentence
        return bool(_OPENS.search(text, max(0, token.start - 8), token.start) and _CLOSES.match(text, token.end))
    return len(token.stem) > _SHORT_STEM or fold(word) in fold(term.text).replace(",", " ").split()


def _balanced(text: str, span: Span) -> Span:
    """The span with the bracket that closes it."""
    inside = text[span.start : span.end]
    is_open = inside.count("(") > inside.count(")") and text.startswith(")", span.end)
    return Span(span.start, span.end + is_open)
