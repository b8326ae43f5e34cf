"""Finding the mentions at a place in a text, without looking at all the others."""

from collections import defaultdict
from collections.abc import Iterable

from arcloop.document import Mention, Span, reading_order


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
