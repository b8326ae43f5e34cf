"""Phrases: runs of words, compared without letter case, accents or spacing."""

from collections import defaultdict
from collections.abc import Iterator, KeysView

from arcloop.document import Mention, Span
from arcloop.text.words import fold, split_words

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
        rarest = min(range(len(phrase)), key=lambda index: len(self._places.get(phrase[index], ())))
        for place in self._places.get(phrase[rarest], ()):
            first, last = place - rarest, place - rarest + len(phrase)
            if first >= 0 and tuple(self.forms[first:last]) == phrase:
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
