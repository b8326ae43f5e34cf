"""The identifiers that people have marked, to be laid on the same texts wherever those come from."""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from arcloop.document import Document, Mention, Span

_VISIBLE = re.compile(r"[^\s\ufeff]")


def _visible(text: str) -> tuple[bytes, list[int]]:
    """A digest of the characters that are not blank, and their offsets."""
    places = [match.start() for match in _VISIBLE.finditer(text)]
    return hashlib.sha256("".join(text[place] for place in places).encode(errors="surrogatepass")).digest(), places


class Checked:
    """It holds no text. Copies that differ in their spacing or line ends are one text, with the marks of all."""

    def __init__(self, project: str, documents: Iterable[Document]) -> None:
        self.project = project
        self._marks: dict[bytes, list[tuple[str, int, int]]] = defaultdict(list)
        for document in documents:
            key, places = _visible(document.text)
            spans = ((mention.label, *span) for mention in document.mentions for span in mention.fragments)
            self._marks[key] += ((label, bisect_left(places, a), bisect_left(places, b)) for label, a, b in spans)

    def identifiers_in(self, text: str) -> list[Mention] | None:
        """None if nobody has checked this text."""
        key, places = _visible(text)
        if key not in self._marks:
            return None
        marks = (mark for mark in self._marks[key] if mark[1] < mark[2])
        return [Mention(label=label, fragments=(Span(places[a], places[b - 1] + 1),)) for label, a, b in marks]
