"""Phrases: runs of words, compared without letter case, accents or spacing."""

from collections import defaultdict
from collections.abc import Iterator, KeysView

from arcloop.codes.spelling import fold
from arcloop.document import Document, Mention, Span
from arcloop.words import split_words

Phrase = tuple[str, ...]


class PhrasedText:
    """A text in which phrases can be looked up."""

    def __init__(self, text: str) -> None:
        self._words = split_words(text)
        self.forms = [fold(form) for form in self._words.forms]
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, form in enumerate(self.forms):
            self._places[form].append(place)

    @property
    def vocabulary(self) -> KeysView[str]:
        """Its distinct words."""
        return self._places.keys()

    def spans_of(self, phrase: Phrase) -> Iterator[Span]:
        """Each place where the phrase stands."""
        for first in self._places.get(phrase[0], ()):
            last = first + len(phrase)
            if tuple(self.forms[first:last]) == phrase:
                yield self._words.span(first, last)

    def words_around(self, span: Span) -> tuple[str | None, str | None]:
        """The word before the span and the word after it, where there are any."""
        first, last = self._words.covering(span)
        return self.forms[first - 1] if first else None, self.forms[last] if last < len(self.forms) else None

    def phrase_of(self, mention: Mention) -> Phrase | None:
        """The mention's phrase. None if it has several fragments, or begins or ends inside a word."""
        first, last = self._words.covering(mention.fragments[0])
        if len(mention.fragments) > 1 or first >= last or self._words.span(first, last) != mention.fragments[0]:
            return None
        return tuple(self.forms[first:last])


class MentionIndex:
    """A document's mentions, found by place in a time that does not grow with their number."""

    _STRETCH = 64  # characters

    def __init__(self, document: Document) -> None:
        self._by_stretch: dict[int, list[Mention]] = defaultdict(list)
        for mention in document.mentions:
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

    def at(self, span: Span) -> Mention | None:
        """A mention that covers exactly the span."""
        return next((mention for mention in self.touching(span) if mention.fragments == (span,)), None)
