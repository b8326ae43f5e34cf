"""Where regions really lie, told by the words that they quote."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from arcloop.document import Span
from arcloop.formats.offsets import Counting, countings
from arcloop.problems.annotations import Fault
from arcloop.problems.problem import Problem

_MAX_SEARCHES = 1000  # each reads the whole text


class Drawn(NamedTuple):
    """A region as its result gives it. `quote` is "" if it has none."""

    span: Span
    quote: str


def _bare(words: str) -> str:
    """Label Studio quotes a line break as a backslash and an n."""
    return "".join(unicodedata.normalize("NFD", words).replace("\\n", "").replace("\ufeff", "").split())


def _fits(text: str, span: Span, quote: str) -> bool:
    if not 0 <= span.start < span.end <= len(text):
        return False
    words = text[span.start : span.end]
    return words == quote or _bare(quote) in ("", _bare(words))


def _counting(text: str, regions: Sequence[Drawn]) -> Counting:
    """Other tools count an emoji as two, or a CRLF as one. Code points win a tie."""

    def n_wrong(counting: Counting) -> int:
        return sum(not _fits(text, counting.to_text(span), quote) for span, quote in regions if quote)

    return min([Counting(), *countings(text)], key=n_wrong) if n_wrong(Counting()) else Counting()


def _only_place(text: str, quote: str) -> Span | None:
    start = text.find(quote)
    return Span(start, start + len(quote)) if start >= 0 and text.find(quote, start + 1) < 0 else None


def place(text: str, regions: Sequence[Drawn], start: int = 0) -> tuple[list[Span | None], list[Problem]]:
    """Each region's span in the document, where the text begins at `start`, or None if it is left out; and the faults.

    A region that has lost its words follows them, if they moved as far as the region before it, or stand only once.
    """
    counting = _counting(text, regions)
    spans: list[Span | None] = [None] * len(regions)
    faults = []
    shift = 0
    for index in sorted(range(len(regions)), key=lambda index: regions[index].span):
        span, quote = counting.to_text(regions[index].span), regions[index].quote
        if _fits(text, span, quote):
            spans[index] = shifted(span, start)
        elif not _bare(quote):
            faults.append(Fault.OUTSIDE_TEXT.at(length=len(text)))
        else:
            found: Span | None = shifted(span, shift)
            if found and not _fits(text, found, quote):
                found = _only_place(text, quote) if len(faults) < _MAX_SEARCHES else None
            if found:
                spans[index], shift = shifted(found, start), found.start - span.start
            faults.append((Fault.MOVED if found else Fault.WORDS_GONE).at(at=shifted(span, start), found=spans[index]))
    return spans, faults


def shifted(span: Span, distance: int) -> Span:
    """The span moved so many characters to the right."""
    return Span(span.start + distance, span.end + distance)
