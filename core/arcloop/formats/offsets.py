"""The ways in which tools count offsets, told apart by the words that their spans quote."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

from arcloop.document import Span

_UNCOUNTED = {
    "CRLF as one character": r"\r(?=\n)",
    "no byte-order mark": r"\A\ufeff",
    "an accented letter as one character": r"[\u0300-\u036f]",
}


class Quote(Protocol):
    """A span as a file gives it."""

    @property
    def fragments(self) -> Sequence[Span]:
        """Its offsets, however they are counted."""

    @property
    def value(self) -> str:
        """Its words, or nothing."""


@dataclass(frozen=True)
class Counting:
    """Maps a file's offsets to code points and back. The default is brat's own: they are the same."""

    description: str = ""
    positions: Sequence[int] | None = None  # the code point at each of the file's offsets

    def to_text(self, span: Span) -> Span:
        """From the file's offsets to code points. An offset past the end stays past it."""
        if self.positions is None:
            return span
        last = len(self.positions) - 1
        return Span(*(self.positions[min(offset, last)] + max(0, offset - last) for offset in span))

    def to_file(self, span: Span) -> Span:
        """From code points to the file's offsets."""
        if self.positions is None:
            return span
        return Span(bisect_left(self.positions, span.start), bisect_left(self.positions, span.end))


def _bare(text: str) -> str:
    return "".join(unicodedata.normalize("NFD", text).replace("\ufeff", "").split())


def quotes_text(quote: Quote, text: str, counting: Counting) -> bool:
    """Whether the span's offsets select the words that it quotes, if it quotes any."""
    spans = [counting.to_text(fragment) for fragment in quote.fragments]
    quoted = _bare(quote.value)
    return not quoted or any(
        _bare("".join(text[start:end] for start, end in order)) == quoted for order in (spans, sorted(spans))
    )


def countings(text: str) -> Iterator[Counting]:
    """The other ways of counting that would make a difference in this text."""
    found = {name: {m.start() for m in re.finditer(pattern, text)} for name, pattern in _UNCOUNTED.items()}
    present = [name for name, places in found.items() if places]
    for size in range(1, len(present) + 1):
        for names in combinations(present, size):
            skipped = set().union(*(found[name] for name in names))
            positions = [index for index in range(len(text) + 1) if index not in skipped]
            # A span that ends before a CRLF must not take the CR in.
            positions = [i - 1 if i - 1 in skipped and text[i - 1] == "\r" else i for i in positions]
            yield Counting(" and ".join(names), positions)
    if text and max(text) > "\uffff":
        units = [index for index, char in enumerate(text) for _ in range(1 + (char > "\uffff"))]
        yield Counting("UTF-16 units", [*units, len(text)])


def detect_counting(text: str, quotes: Sequence[Quote]) -> Counting:
    """The counting under which most span texts match; brat's own wins a tie."""

    def n_wrong(counting: Counting) -> int:
        return sum(not quotes_text(quote, text, counting) for quote in quotes)

    return min([Counting(), *countings(text)], key=n_wrong) if n_wrong(Counting()) else Counting()
