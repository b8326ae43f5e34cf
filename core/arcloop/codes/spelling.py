"""A text as stems: its words without the differences that do not matter to a code.

Trained coders hold hashes of these stems, so a change here or in `spanish` makes them forget the phrases it touches.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from arcloop.codes.grades import GRADE_STATEMENT, grade_cue
from arcloop.codes.spanish import ABBREVIATIONS, FILLERS, NEGATIONS, SAME_AS
from arcloop.text.words import fold

_TOKEN = re.compile(rf"{GRADE_STATEMENT}|(?P<word>[^\W_]+(?:[\u0300-\u036f\xad]+[^\W_]*)*)")
_ENDING = re.compile(r"(?<=\w{3})(?:[aeo]s?)$")  # of gender and number
_RESPELLINGS = (("ph", "f"), ("y", "i"), ("pseudo", "seudo"))
_DOUBLED_LETTER = re.compile(r"([b-hj-z])\1")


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


_FOLDED = _FoldedCharacters()


def _stem(word: str) -> str:
    if len(word) <= 3 or not word.isalpha():
        return word
    for old, new in _RESPELLINGS:
        word = word.replace(old, new)
    return _ENDING.sub("", _DOUBLED_LETTER.sub(r"\1", word))


_SAME_STEMS = {_stem(word): tuple(map(_stem, fold(other).split())) for word, other in SAME_AS.items()}
CELLS, METASTASIS = _stem("celulas"), _stem("metastasis")


@lru_cache(maxsize=1 << 16)
def _stems_of_word(word: str) -> tuple[str, ...]:
    plain = fold(word).replace("\xad", "")
    stems = [_stem(part) for part in ABBREVIATIONS.get(plain, plain).split() if part not in FILLERS]
    return tuple(same for stem in stems for same in _SAME_STEMS.get(stem, (stem,)))


def tokens(text: str) -> Iterator[Token]:
    """The text's stems in order. A grade is one stem that begins with "#", and "no Hodgkin" is one too."""
    negation_start = None
    for match in _TOKEN.finditer(text.translate(_FOLDED)):
        if not match["word"]:
            negation_start = None
            yield Token(grade_cue(match), *match.span())
            continue
        for stem in _stems_of_word(match["word"]):
            is_abbreviated = match["word"] in ABBREVIATIONS
            if stem in NEGATIONS:
                negation_start = match.start()
            elif negation_start is None or stem == CELLS:
                yield Token(stem, *match.span(), is_abbreviated)
            else:
                yield Token(f"no {stem}", negation_start, match.end(), is_abbreviated)
                negation_start = None


def stems(phrase: str) -> list[str]:
    """The phrase's stems in order. "Cells" counts only as its first word: "de células escamosas" is "escamoso"."""
    return [token.stem for place, token in enumerate(tokens(phrase)) if token.stem != CELLS or not place]


def is_grade(stem: str) -> bool:
    """Whether the stem stands for a statement of grade."""
    return stem.startswith("#")
