"""Where regions really lie, told by the words that they quote."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from arcloop.document import Span
from arcloop.formats.brat.offsets import Counting, countings
from arcloop_labelstudio.results.faults import unfit

_ADDRESS = re.compile(r"(?:/data/|upload/|[a-z][a-z0-9+-]*://)\S+")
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
    return not _bare(quote) or _bare(text[span.start : span.end]) == _bare(quote)


def _counting(text: str, regions: Sequence[Drawn]) -> Counting:
    """Other tools count an emoji as two, or a CRLF as one. Code points win a tie."""

    def n_wrong(counting: Counting) -> int:
        return sum(not _fits(text, counting.to_text(span), quote) for span, quote in regions if quote)

    return min([Counting(), *countings(text)], key=n_wrong) if n_wrong(Counting()) else Counting()


def _only_place(text: str, quote: str) -> Span | None:
    start = text.find(quote)
    return Span(start, start + len(quote)) if start >= 0 and text.find(quote, start + 1) < 0 else None


def place(text: str, regions: Sequence[Drawn]) -> tuple[list[Span | None], list[str]]:
    """Each region's span, or None if it has to be left out, and the faults.

    A region that has lost its words follows them, if they moved as far as the region before it, or stand only once.
    """
    if regions and _ADDRESS.fullmatch(text) and not any(quote for _, quote in regions):
        cause = 'the task holds the path of its text (valueType="url"), not the text; its regions are left out.'
        return [None] * len(regions), [unfit(cause)]
    counting = _counting(text, regions)
    spans: list[Span | None] = [None] * len(regions)
    faults = []
    shift = 0
    for index in sorted(range(len(regions)), key=lambda index: regions[index].span):
        span, quote = counting.to_text(regions[index].span), regions[index].quote
        if _fits(text, span, quote):
            spans[index] = span
            continue
        if not _bare(quote):
            faults.append(unfit(f"a region does not lie inside the text's {len(text)} characters; it is left out."))
            continue
        found: Span | None = Span(span.start + shift, span.end + shift)
        if found and not _fits(text, found, quote):
            found = _only_place(text, quote) if len(faults) < _MAX_SEARCHES else None
        if found:
            spans[index], shift = found, found.start - span.start
        outcome = f"It is moved to them, at {found.start}-{found.end}." if found else "It is left out."
        faults.append(
            unfit(
                f"the region at {span.start}-{span.end} no longer covers the words it was drawn on. "
                f"Was the text edited? {outcome}"
            )
        )
    return spans, faults
