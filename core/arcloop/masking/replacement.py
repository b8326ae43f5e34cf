"""A text with some stretches replaced, and where the rest of it has gone."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise

from arcloop.document import Span, tidy_fragments

_LINE = re.compile(r"\S(?:[^\r\n\u2029]*\S)?")


class Replacement:
    """The stretches are in order, and do not overlap. Each line of one is replaced, so the text keeps its lines."""

    def __init__(self, original: str, stretches: Iterable[tuple[Span, str]]) -> None:
        self._original = original
        self._old: list[Span] = []
        self._new: list[Span] = []
        parts, done, length = [], 0, 0
        for stretch, words in stretches:
            for line in _LINE.finditer(original, *stretch):
                parts += [original[done : line.start()], words]
                length += line.start() - done + len(words)
                self._old.append(Span(*line.span()))
                self._new.append(Span(length - len(words), length))
                done = line.end()
        self.text = "".join(parts) + original[done:]

    def moved(self, fragments: Iterable[Span]) -> tuple[Span, ...]:
        """A mention's fragments in the new text, or none if it has no word outside the stretches.

        An edge that lies within a stretch moves out to the edge of what replaces that.
        """
        moved, is_outside = [], False
        for start, end in fragments:
            first = bisect_right(self._old, start, key=lambda span: span.end)
            last = bisect_left(self._old, end, key=lambda span: span.start)
            touched = self._old[first:last]
            gaps = zip([start, *(span.end for span in touched)], [*(span.start for span in touched), end], strict=True)
            is_outside |= not touched or any(char.isalnum() for a, b in gaps for char in self._original[a:b])
            new_start = self._new[first].start if touched and touched[0].start <= start else start + self._shift(first)
            new_end = self._new[last - 1].end if touched and end <= touched[-1].end else end + self._shift(last)
            moved.append(Span(new_start, new_end))
        if not is_outside:
            return ()
        overlap = any(one.end > other.start for one, other in pairwise(moved))
        return tidy_fragments(self.text, moved) if overlap else tuple(moved)

    def _shift(self, n_before: int) -> int:
        return self._new[n_before - 1].end - self._old[n_before - 1].end if n_before else 0
