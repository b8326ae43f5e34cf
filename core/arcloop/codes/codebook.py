"""Codes as an annotator meets them: shown with a name, searched by name, and checked when typed."""

import heapq
import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from arcloop.codes.terminology import MAX_CODE_LENGTH, Terminology
from arcloop.packs.code_system import ANY_CODES, CodeSystem
from arcloop.packs.known import all_packs
from arcloop.text.words import fold

_BEFORE_NAME = " – "
_WORD = re.compile(r"[^\W_]+(?:[./][^\W_]+)*/?")


class _Searchable(NamedTuple):
    code: str
    term: str
    words: str  # of both, folded, each between spaces


class Codebook:
    """The codes of one project. With a terminology, they are that list's, in its spelling."""

    def __init__(self, system: CodeSystem = ANY_CODES, terminology: Terminology | None = None) -> None:
        self.system, self._terminology = system, terminology
        self._terms: Mapping[str, Sequence[str]] = terminology.terms if terminology else system.names()

    def name(self, code: str) -> str | None:
        """The code's name. One that has none of its own borrows that of a broader code."""
        broader = map(self._spelling, self.system.broader(self.system.standard(code) or code))
        return next((self._terms[wider][0] for wider in broader if self._terms.get(wider)), None)

    def _spelling(self, code: str) -> str:
        return (self._terminology and self._terminology.spelling(code)) or code

    def shown(self, code: str, *, is_guess: bool = False) -> str:
        """The code, a dash and its name. `bare` undoes it."""
        name = self.name(code)
        name = f"a guess: {name or 'check it'}" if is_guess else name
        return f"{code}{_BEFORE_NAME}{name}" if name else code

    def entries(self) -> list[tuple[str, str]]:
        """(code, name) of every code that has a name of its own."""
        return [(code, terms[0]) for code, terms in self._terms.items() if terms]

    def search(self, query: str, limit: int = 20) -> list[tuple[str, str]]:
        """(code, term) where each word of the query begins a word of the code or of that term.

        Letter case, accents and the order of the words do not matter. Terms that have more of the words whole come
        first, and then the shorter. A term that denies one of them comes last, unless the query does too.
        """
        wanted = _searchable(query).split()
        found = self._searchable_terms if wanted else []
        for word in sorted(wanted, key=len, reverse=True):
            found = [each for each in found if f" {word}" in each.words]
        negations = {word for pack in all_packs() for own in pack.lexicons for word in own.negations}.difference(wanted)
        best: dict[str, tuple[bool, int, int, str]] = {}
        for code, term, words in found:
            denies = any(f" {negation} {word}" in words for negation in negations for word in wanted)
            rank = denies, -sum(f" {word} " in words for word in wanted), len(words), term
            best[code] = min(rank, best.get(code, rank))
        return [(code, best[code][-1]) for code in heapq.nsmallest(limit, best, key=lambda code: best[code][:-1])]

    def bare(self, typed: str) -> str:
        """The code in what an annotator left in the code box, or the trimmed text itself where it holds none.

        It may be followed by a name, be spelt another usual way, or be the exact name of one code.
        """
        text = " ".join(typed.split())
        if text in self._terms:
            return text
        code = text.partition(_BEFORE_NAME)[0]
        for candidate in (code, code.partition(" ")[0]):
            if candidate in self._terms:
                return candidate
            if standard := self.system.standard(candidate):
                return self._spelling(standard)
        return self._by_spelling.get(fold(code)) or self._spelling(code)

    def fault(self, code: str) -> str | None:
        """What is wrong with a bare code, as words that follow "The code ...". It does not quote the code."""
        if code in self._terms:
            return None
        if not self.system.is_possible(code):
            return f"is not an {self.system.name} code such as {self.system.examples}"
        if self._terminology:
            return "is not in the terminology"
        if len(code) > MAX_CODE_LENGTH or not code.isprintable() or not any(map(str.isalnum, code)):
            return f"is not a code: it needs a letter or a digit, and at most {MAX_CODE_LENGTH} characters"
        return None

    @cached_property
    def _searchable_terms(self) -> list[_Searchable]:
        pairs = ((code, term) for code, own in self._terms.items() for term in own or [""])
        return [_Searchable(code, term, _searchable(f"{code} {term}")) for code, term in pairs]

    @cached_property
    def _by_spelling(self) -> dict[str, str | None]:
        """From a folded code or term to its code, or to None where several share it."""
        found: dict[str, str | None] = {}
        for code, terms in self._terms.items():
            for spelling in map(fold, (code, *terms)):
                found[spelling] = code if found.get(spelling, code) == code else None
        return found


@cache
def system_codebook(system: CodeSystem) -> Codebook:
    """A code system's form, with the names that its pack ships."""
    return Codebook(system)


def _searchable(text: str) -> str:
    return f" {' '.join(_WORD.findall(fold(text)))} "
