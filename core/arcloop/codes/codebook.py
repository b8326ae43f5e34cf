"""Codes as an annotator meets them: shown with a name, searched by name, and checked when typed."""

import heapq
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from arcloop.codes.icdo import broader_codes, parse_morphology, typed_morphology
from arcloop.codes.terminology import Terminology
from arcloop.models.config import Schema
from arcloop.text.words import fold

SHORT_NAMES = Path(__file__).with_name("short-names.tsv")
_BEFORE_NAME = " – "
_MAX_CODE_LENGTH = 64
_WORD = re.compile(r"[^\W_]+(?:[./][^\W_]+)*/?")


class Codebook:
    """The codes of one project. Make one with `codebook_for`."""

    def __init__(self, terms: Mapping[str, Sequence[str]], *, is_icdo: bool, is_closed: bool) -> None:
        self._terms = terms
        self._is_icdo = is_icdo
        self._is_closed = is_closed  # whether a code must be among `terms`

    def name(self, code: str) -> str | None:
        """The code's name. One that has none of its own borrows that of the same code without "/H" or grade."""
        return next((self._terms[wider][0] for wider in broader_codes(code) if self._terms.get(wider)), None)

    def shown(self, code: str, *, is_guess: bool = False) -> str:
        """The code, a dash and its name. `bare` undoes it."""
        name = self.name(code)
        name = f"a guess: {name or 'check it'}" if is_guess else name
        return f"{code}{_BEFORE_NAME}{name}" if name else code

    def was_typed(self, text: str) -> bool:
        """Whether a person wrote what is in a code box. `shown` would have added the code's name."""
        return _BEFORE_NAME not in text and bool(self.name(self.bare(text)))

    def entries(self) -> list[tuple[str, str]]:
        """(code, name) of every code that has a name of its own."""
        return [(code, terms[0]) for code, terms in self._terms.items() if terms]

    def search(self, query: str, limit: int = 20) -> list[tuple[str, str]]:
        """(code, name) where each word of the query begins a word of the code or of one term, the shortest first.

        Letter case, accents and the order of the words do not matter.
        """
        wanted = _searchable(query).split()
        lengths: dict[str, int] = {}
        for code, words in self._searchable_terms if wanted else ():
            if all(f" {word}" in words for word in wanted):
                lengths[code] = min(len(words), lengths.get(code, len(words)))
        return [(code, self.name(code) or "") for code in heapq.nsmallest(limit, lengths, key=lengths.__getitem__)]

    def bare(self, typed: str) -> str:
        """The code in what an annotator left in the code box, or the trimmed text itself where it holds none.

        It may be followed by a name, be spelt another usual way (M-85003), or be the exact name of one code.
        """
        text = " ".join(typed.split())
        if text in self._terms:
            return text
        code = text.partition(_BEFORE_NAME)[0]
        for candidate in (code, code.partition(" ")[0]):
            if candidate in self._terms:
                return candidate
            if self._is_icdo and (parts := typed_morphology(candidate)):
                return str(parts)
        return self._by_spelling.get(fold(code)) or code

    def fault(self, code: str) -> str | None:
        """What is wrong with a bare code, as words that follow "The code ...". It does not quote the code."""
        if code in self._terms:
            return None
        if self._is_icdo and not ((parts := parse_morphology(code)) and parts.is_possible):
            return "is not an ICD-O code such as 8500/3 or 8500/32"
        if self._is_closed:
            return "is not in the terminology"
        if len(code) > _MAX_CODE_LENGTH or not code.isprintable() or not any(map(str.isalnum, code)):
            return f"is not a code: it needs a letter or a digit, and at most {_MAX_CODE_LENGTH} characters"
        return None

    @cached_property
    def _searchable_terms(self) -> list[tuple[str, str]]:
        return [(code, _searchable(f"{code} {term}")) for code, own in self._terms.items() for term in own or [""]]

    @cached_property
    def _by_spelling(self) -> dict[str, str | None]:
        """From a folded code or term to its code, or to None where several share it."""
        found: dict[str, str | None] = {}
        for code, terms in self._terms.items():
            for spelling in map(fold, (code, *terms)):
                found[spelling] = code if found.get(spelling, code) == code else None
        return found


def codebook_for(schema: Schema | None, terminology: Terminology | None = None) -> Codebook:
    """The terminology's codes, else the short names that Arcloop ships if the model gives ICD-O codes."""
    if terminology:
        return Codebook(terminology.terms, is_icdo=_mostly(map(parse_morphology, terminology.terms)), is_closed=True)
    if schema and _mostly(re.fullmatch(r"[89]\d{3}", first_part) for first_part in schema.code_parts[0]):
        return Codebook(_short_names(), is_icdo=True, is_closed=False)
    return Codebook({}, is_icdo=False, is_closed=False)


@cache
def _short_names() -> dict[str, list[str]]:
    lines = SHORT_NAMES.read_text(encoding="utf-8").splitlines()
    return {code: terms for code, *terms in (line.split("\t") for line in lines if not line.startswith("#"))}


def _searchable(text: str) -> str:
    return "".join(f" {word}" for word in _WORD.findall(fold(text)))


def _mostly(answers: Iterable[object]) -> bool:
    listed = list(answers)
    return 2 * sum(map(bool, listed)) > len(listed)
