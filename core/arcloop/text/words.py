"""Words, sentences and windows.

The words do not show one kind of white space from another, or space beside a bracket, so
hard-wrapped text from a PDF gives a model the same input as clean text.
"""

import hashlib
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from arcloop.document import Span

_WORD = re.compile(r"[^\W\d_]+(?:[\u0300-\u036f\xad]+[^\W\d_]*)*|\d+|[^\s\ufeff\u200b\xad]")
_PLAIN = str.maketrans("‐‑‒–—−‘’′“”", "------'''\"\"", "\xad")
NAME_MIDDLE = "…name…"


@dataclass(frozen=True, slots=True)
class Words:
    """A text's words in normal form, with their offsets."""

    forms: list[str]
    starts: list[int]
    ends: list[int]

    def __len__(self) -> int:
        return len(self.forms)

    def covering(self, span: Span) -> tuple[int, int]:
        """The half-open range of words that the span touches."""
        return bisect_right(self.ends, span.start), bisect_left(self.starts, span.end)

    def beginning(self, offsets: Iterable[int]) -> list[int]:
        """The first word at or after each offset, where there is one."""
        return [place for offset in offsets if (place := bisect_left(self.starts, offset)) < len(self)]

    def span(self, first: int, last: int) -> Span:
        """The characters of a half-open range of words."""
        return Span(self.starts[first], self.ends[last - 1])


@lru_cache(maxsize=1 << 16)
def _normal_form(word: str) -> str:
    return unicodedata.normalize("NFKC", word).translate(_PLAIN).strip() or word


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """Lower case without accents, which writers in a hurry leave out. Stored models hold hashes of what it gives."""
    if word.isascii():
        return word.lower()
    return "".join(char for char in unicodedata.normalize("NFD", word.lower()) if not unicodedata.combining(char))


def split_words(text: str, word: re.Pattern[str] = _WORD) -> Words:
    """Split into runs of letters, runs of digits and single other characters, unless another pattern is given."""
    matches = list(word.finditer(text))
    forms = [match[0] for match in matches]
    return Words(
        [form if form.isascii() else _normal_form(form) for form in forms],
        [match.start() for match in matches],
        [match.end() for match in matches],
    )


def merge_words(words: Words, ranges: Iterable[tuple[int, int]]) -> Words:
    """Replace each half-open range, given in order, by the one word NAME_MIDDLE."""
    forms: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    done = 0
    for first, last in ranges:
        forms += [*words.forms[done:first], NAME_MIDDLE]
        starts += words.starts[done : first + 1]
        ends += [*words.ends[done:first], words.ends[last - 1]]
        done = last
    return Words(forms + words.forms[done:], starts + words.starts[done:], ends + words.ends[done:])


def sentence_starts(forms: Sequence[str]) -> list[int]:
    """The index of each sentence's first word."""
    return [
        index
        for index, form in enumerate(forms)
        if index == 0 or (forms[index - 1] in ".?!" and (form[0].isupper() or form in "»•¿"))
    ]


class Window(NamedTuple):
    """Read `start:end`, and keep the results for `keep_start:keep_end`."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def windows(length: int, size: int, margin: int) -> list[Window]:
    """Cover a sequence with equally long windows whose kept parts tile it exactly."""
    if length <= size:
        return [Window(0, length, 0, length)] if length else []
    count = -(-(length - 2 * margin) // (size - 2 * margin))
    step = -(-(length - 2 * margin) // count)
    starts = [min(index * step, length - step - 2 * margin) for index in range(count)]
    cuts = [0, *(start + margin for start in starts[1:]), length]
    return [
        Window(start, start + step + 2 * margin, cuts[index], cuts[index + 1]) for index, start in enumerate(starts)
    ]


def batches_by_length(lengths: Sequence[float], budget: int) -> list[list[int]]:
    """Group indices of similar length so that each padded batch stays within the budget."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batches and (len(batches[-1]) + 1) * lengths[index] <= budget:
            batches[-1].append(index)
        else:
            batches.append([index])
    return batches


def count_words(text: str) -> int:
    """Length as a reader would count it."""
    return len(text.split())


def text_digest(text: str) -> str:
    """The same for copies of a text that differ only in case, spacing or the encoding of accents."""
    plain = "".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").casefold().split())
    return hashlib.sha256(plain.encode("utf-8", "surrogatepass")).hexdigest()
