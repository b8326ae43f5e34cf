"""Finding the mentions at a place in a text, without looking at all the others."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice

from arcloop.document import Mention, Span, reading_order

_MAX_PASSED_OVER = 64  # only a mention with a gap can stand in the way of one that overlaps


class MentionIndex:
    """Mentions, found by place in a time that does not grow with their number."""

    _STRETCH = 64  # characters

    def __init__(self, mentions: Iterable[Mention] = ()) -> None:
        self._by_stretch: dict[int, list[Mention]] = defaultdict(list)
        for mention in mentions:
            self.add(mention)

    def _stretches(self, span: Span) -> range:
        return range(span.start // self._STRETCH, (span.end - 1) // self._STRETCH + 1)

    def add(self, mention: Mention) -> None:
        """Take in one more mention."""
        for fragment in mention.fragments:
            for stretch in self._stretches(fragment):
                self._by_stretch[stretch].append(mention)

    def touching(self, span: Span) -> list[Mention]:
        """The mentions that share a character with the span."""
        near = dict.fromkeys(m for stretch in self._stretches(span) for m in self._by_stretch.get(stretch, ()))
        return [mention for mention in near if any(fragment.overlaps(span) for fragment in mention.fragments)]

    def overlapping(self, mention: Mention) -> list[Mention]:
        """The mentions that share a character with this one, in reading order."""
        return sorted({other for span in mention.fragments for other in self.touching(span)}, key=reading_order)

    def at(self, span: Span) -> Mention | None:
        """A mention that covers exactly the span."""
        return next((mention for mention in self.touching(span) if mention.fragments == (span,)), None)


class LeftmostOverlap:
    """Finds one mention at a place, in a time that does not grow however deeply the mentions are nested."""

    def __init__(self, mentions: Iterable[Mention]) -> None:
        fragments = ((span, mention) for mention in mentions for span in mention.fragments)
        self._fragments = sorted(fragments, key=lambda pair: (pair[0].start, reading_order(pair[1])))
        self._reaches = list(accumulate((span.end for span, _ in self._fragments), max))

    def of(self, mention: Mention) -> Mention | None:
        """Of those that share a character with this one, the one whose piece starts first."""
        for start, end in mention.fragments:
            place = bisect_right(self._reaches, start)
            if place < len(self._fragments) and self._fragments[place][0].start < end:
                return self._fragments[place][1]
        return None


def paired(mentions: Iterable[Mention], others: Iterable[Mention]) -> Iterator[tuple[Mention, Mention]]:
    """In reading order, each mention with the first of the others that overlaps it and is still free."""
    free = deque(sorted(others, key=reading_order))
    for mention in sorted(mentions, key=reading_order):
        while free and free[0].end <= mention.start:
            free.popleft()
        for place, other in enumerate(islice(free, _MAX_PASSED_OVER)):
            if other.overlaps(mention):
                del free[place]
                yield mention, other
            if other.start >= mention.end or other.overlaps(mention):
                break
