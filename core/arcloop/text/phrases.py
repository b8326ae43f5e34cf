"""Phrases, and the one index that finds them in a text.

A phrase has at most MAX_WORDS words. So a search takes that many steps for a word of the text at worst, and about one
as a rule, however many phrases there are and however they nest.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from arcloop.document import Mention
from arcloop.text.words import fold, split_words

MAX_WORDS = 100  # each mark counts as one, so this is room for a long systematic name; anything longer is a passage
Phrase = tuple[str, ...]
Value = TypeVar("Value")
_ROOT = 0


def phrase_of(text: str) -> Phrase:
    """The text's words without letter case, accents or spacing."""
    return tuple(map(fold, split_words(text).forms))


class PhrasedText:
    """A text's words, in the form that phrases have."""

    def __init__(self, text: str) -> None:
        self.words = split_words(text)
        self.forms = list(map(fold, self.words.forms))

    def phrase_of(self, mention: Mention) -> Phrase | None:
        """None if the mention has several fragments, begins or ends inside a word, or is too long for a phrase."""
        first, last = self.words.covering(mention.fragments[0])
        if not 0 < last - first <= MAX_WORDS or mention.fragments != (self.words.span(first, last),):
            return None
        return tuple(self.forms[first:last])

    def without(self, mentions: Iterable[Mention]) -> list[str]:
        """Its words, with "" for each that a mention touches, so that no phrase is found there."""
        forms, done = list(self.forms), 0
        for first, last in sorted(self.words.covering(span) for mention in mentions for span in mention.fragments):
            if last > (first := max(first, done)):
                forms[first:last], done = [""] * (last - first), last
        return forms


class Found(NamedTuple, Generic[Value]):
    """A half-open range of words that is a phrase, with what the index holds for it. `Words.span` gives its offsets."""

    first: int
    last: int
    values: Sequence[Value]


class PhraseIndex(Generic[Value]):
    """From phrases to values. With `any_order`, neither the order of a phrase's words counts, nor their repeats."""

    def __init__(self, entries: Iterable[tuple[Sequence[str], Value]] = (), *, any_order: bool = False) -> None:
        self._any_order = any_order
        self._words: set[str] = set()
        self._trie: dict[tuple[object, str], int] = {}  # from a node and the next word to a node
        self._values: dict[object, list[Value]] = {}  # by node; or, in any order, by the sorted words
        for phrase, value in entries:
            self.add(phrase, value)

    def __bool__(self) -> bool:
        return bool(self._values)

    def add(self, phrase: Sequence[str], value: Value) -> None:
        """One that is empty or too long is passed over."""
        if not 0 < len(phrase) <= MAX_WORDS:
            return
        self._words.update(phrase)
        node: object = _sorted(phrase) if self._any_order else _ROOT
        for word in () if self._any_order else phrase:
            node = self._trie.setdefault((node, word), len(self._trie) + 1)
        self._values.setdefault(node, []).append(value)

    def get(self, phrase: Sequence[str]) -> Sequence[Value]:
        """The values of exactly this phrase."""
        if self._any_order:
            return self._values.get(_sorted(phrase), ())
        return next((found.values for found in self.starting_at(phrase, 0) if found.last == len(phrase)), ())

    def starting_at(self, words: Sequence[str], first: int) -> Iterator[Found[Value]]:
        """The phrases that begin with that word, the shortest first."""
        node: object = _ROOT
        for last in islice(range(first + 1, len(words) + 1), MAX_WORDS):
            if (word := words[last - 1]) not in self._words:
                return
            if (node := _sorted(words[first:last]) if self._any_order else self._trie.get((node, word))) is None:
                return
            if values := self._values.get(node):
                yield Found(first, last, values)

    def every(self, words: Sequence[str]) -> Iterator[Found[Value]]:
        """Each place where a phrase stands, nested and crossing ones too, from left to right."""
        for first, word in enumerate(words):
            if word in self._words:
                yield from self.starting_at(words, first)

    def longest(self, words: Sequence[str]) -> Iterator[Found[Value]]:
        """From left to right, the longest phrase that begins after the end of the one before."""
        end = 0
        for first, word in enumerate(words):
            if first >= end and word in self._words and (found := list(self.starting_at(words, first))):
                end = found[-1].last
                yield found[-1]


def _sorted(words: Iterable[str]) -> Phrase:
    return tuple(sorted(set(words)))
