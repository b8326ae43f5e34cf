"""The identifiers that people have marked, to be laid on the same texts wherever those come from."""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from arcloop.document import Mention, Span

_VISIBLE = re.compile(r"[^\s\ufeff]")


def _visible(text: str) -> tuple[bytes, list[int]]:
    """A digest of the characters that are not blank, and their offsets."""
    places = [match.start() for match in _VISIBLE.finditer(text)]
    return hashlib.sha256("".join(text[place] for place in places).encode(errors="surrogatepass")).digest(), places


class Review(NamedTuple):
    """What people made of one text."""

    marked: list[Mention]
    deleted: set[Span]  # suggestions that they took away, which must not come back as another mark's repeats


class Checked:
    """It holds no text. Copies that differ in their spacing or line ends are one text, with the marks of all."""

    def __init__(self, project: str, reviews: Iterable[tuple[str, Review]]) -> None:
        self.project = project
        self._marks: dict[bytes, list[tuple[str | None, int, int]]] = defaultdict(list)  # a deleted one has no label
        for text, (marked, deleted) in reviews:
            key, places = _visible(text)
            spans = [*((m.label, span) for m in marked for span in m.fragments), *((None, span) for span in deleted)]
            self._marks[key] += ((label, bisect_left(places, a), bisect_left(places, b)) for label, (a, b) in spans)

    def review_of(self, text: str) -> Review | None:
        """None if nobody has checked this text."""
        key, places = _visible(text)
        if key not in self._marks:
            return None
        spans = [(label, Span(places[a], places[b - 1] + 1)) for label, a, b in self._marks[key] if a < b]
        marked = [Mention(label=label, fragments=(span,)) for label, span in spans if label]
        return Review(marked, {span for label, span in spans if not label})
