"""A text as stems: its words without the differences that do not matter to a code. The words come from packs."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from arcloop.packs.lexicon import NEGATION_PREFIX, Lexicon
from arcloop.text.words import fold

_WORD = r"(?P<word>[^\W_]+(?:[\u0300-\u036f\xad]+[^\W_]*)*)"
_SIGN = re.compile(r" ?\((?:[-−]|\++)\)|\++(?![\w+])|(?<=[\dA-Z])[-−](?![\w-])")  # as in Rh(-), HER2+ and CD20-


class Token(NamedTuple):
    """A stem, and the characters it comes from. An abbreviation gives several tokens with one span."""

    stem: str
    start: int
    end: int
    is_abbreviated: bool = False


class _FoldedCharacters(dict[int, str]):
    """A table for `str.translate` that folds a text and keeps its offsets."""

    def __missing__(self, point: int) -> str:
        folded = fold(chr(point))
        self[point] = folded if len(folded) == 1 else chr(point)
        return self[point]


FOLDED = _FoldedCharacters()


def is_statement(stem: str) -> bool:
    """Whether the stem stands for one of a lexicon's `Statements`."""
    return stem.startswith("#")


class Stemmer:
    """Several lexicons as one. Of their stemming rules, and of their kinds of statement, the first holds.

    With `keeps_letters`, the small things that tell terms apart count: a filler of one letter where it is that letter,
    a plus or minus sign, and the accent of some words. `own_words` are never abbreviations.
    """

    def __init__(
        self, lexicons: Sequence[Lexicon], *, keeps_letters: bool = False, own_words: Collection[str] = ()
    ) -> None:
        self._stem_long_word = next((own.stem for own in lexicons if own.stem), str)
        self._fillers = {word for own in lexicons for word in own.fillers}
        self._letter_rules = [own.is_letter for own in lexicons if own.is_letter and keeps_letters]
        self._keeps_signs = keeps_letters
        self._accented = {word for own in lexicons for word in own.accented_words if keeps_letters}
        self._prepositions = {word: plain for own in lexicons for word, plain in own.prepositions.items()}
        self._negations = {word for own in lexicons for word in own.negations}
        self._abbreviations = {a: b for own in lexicons for a, b in own.abbreviations.items() if a not in own_words}
        self._synonyms = {
            self._stem(word): tuple(map(self._stem, fold(other).split()))
            for own in lexicons
            for word, other in own.synonyms.items()
        }
        self.plural_endings = {"", *(ending for own in lexicons for ending in own.plural_endings)}
        self.short_words = {word for own in lexicons for word in own.short_words}
        self.idle = {self._stem(word) for own in lexicons for word in own.idle_words}
        self.modifiers = {self._stem(word): word for own in lexicons for word in own.modifiers}
        self.statements = next((own.statements for own in lexicons if own.statements), None)
        self._token = re.compile(f"{self.statements.pattern}|{_WORD}" if self.statements else _WORD)
        self._stems_of_word = lru_cache(maxsize=1 << 16)(self._split_word)

    def _stem(self, word: str) -> str:
        return self._stem_long_word(word) if len(word) > 3 and word.isalpha() else word

    def _split_word(self, word: str) -> tuple[str, ...]:
        plain = fold(word).replace("\xad", "")
        stems = [
            self._stem(part) for part in self._abbreviations.get(plain, plain).split() if part not in self._fillers
        ]
        return tuple(same for stem in stems for same in self._synonyms.get(stem, (stem,)))

    def tokens(self, text: str) -> Iterator[Token]:
        """The text's stems in order. A statement is one stem, and so is a negation with the word after it."""
        negation_start = None
        for match in self._token.finditer(text.translate(FOLDED)):
            if self.statements and not match["word"]:
                negation_start = None
                yield Token(self.statements.cue(match), *match.span())
                continue
            word = match["word"]
            spelt = text[match.start() : match.end()].lower()
            stems = (spelt,) if spelt in self._accented else self._stems_of_word(word)
            if not stems and len(word) == 1 and any(is_letter(text, match.start()) for is_letter in self._letter_rules):
                stems = (word,)
            for stem in stems:
                if stem in self._negations:
                    negation_start = match.start()
                elif negation_start is None or stem in self.idle:
                    yield Token(stem, *match.span(), word in self._abbreviations)
                else:
                    yield Token(NEGATION_PREFIX + stem, negation_start, match.end(), word in self._abbreviations)
                    negation_start = None
            if self._keeps_signs and (sign := _SIGN.match(text, match.end())):
                yield Token("+" if "+" in sign[0] else "-", *sign.span())

    def roles(self, phrase: str) -> dict[str, str]:
        """From each stem that comes after a preposition to the last of those before it."""
        words = re.finditer(_WORD, phrase.translate(FOLDED))
        found = [(word.start(), self._prepositions[word[0]]) for word in words if word[0] in self._prepositions]
        return {
            token.stem: before[-1]
            for token in (self.tokens(phrase) if found else ())
            if (before := [plain for start, plain in found if start < token.start])
        }

    def stems(self, phrase: str) -> list[str]:
        """The phrase's stems in order."""
        return [
            token.stem for place, token in enumerate(self.tokens(phrase)) if token.stem not in self.idle or not place
        ]

    def is_addition(self, stem: str) -> bool:
        """Whether the stem is a statement or a modifier, which a phrase may add to a term."""
        return is_statement(stem) or stem in self.modifiers

    def cues(self, stems: Iterable[str]) -> set[str]:
        """The statements among the stems, and the modifiers as their lexicon spells them."""
        return {self.modifiers.get(stem, stem) for stem in stems if self.is_addition(stem)}
