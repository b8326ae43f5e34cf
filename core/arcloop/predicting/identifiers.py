"""The stage that completes a model's identifiers: by a pack's patterns, and wherever a found one stands again."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from arcloop.document import Document, Mention, Span, tidy_fragments
from arcloop.packs.identifiers import Identifiers
from arcloop.predicting.predictor import Predictor
from arcloop.text.phrases import PhrasedText, PhraseIndex, phrase_of
from arcloop.text.words import fold, split_words

_PATTERN_SCORE = 0.9
_LEAST_LETTERS, _LEAST_CHARACTERS = 3, 4  # of a name's word, and of any other identifier, that is looked for again
_PLACEHOLDER = re.compile(r"\[([A-Z]{2,30})(?:_\d{1,6})?\]")


def name_words(rules: Identifiers, label: str, text: str) -> list[str]:
    """The words of an identifier that name a person, as they are written. There are none in "her two sons"."""
    forms = split_words(text).forms if label in rules.name_labels else []
    return [form for form in forms if form.isalpha() and fold(form) not in rules.no_names]


class Repeats:
    """Finds known identifiers, given as their text and a mention, in any text. A name is also found word by word."""

    def __init__(self, rules: Identifiers, known: Iterable[tuple[str, Mention]]) -> None:
        self._rules = rules
        entries: dict[tuple[str, ...], tuple[str, Mention]] = {}
        for text, mention in known:
            names = [word for word in name_words(rules, mention.label, text) if len(word) >= _LEAST_LETTERS]
            plain = "".join(filter(str.isalnum, text))
            is_own = mention.label not in rules.common_labels and len(plain) >= _LEAST_CHARACTERS
            spellings = [text, *names] if names or is_own else []
            if is_own and len(plain) > 2 * _LEAST_CHARACTERS - 2 and not plain.isalpha():
                spellings.append(plain)  # a number may come again without its spaces or points
            for spelling in spellings:
                entries.setdefault(phrase_of(spelling), (spelling, mention))
        self._index = PhraseIndex(entries.items())

    def within(self, text: str) -> Iterator[Mention]:
        """From left to right. Words of a name that only a space parts are one mention."""
        phrased, last = PhrasedText(text if self._index else ""), None
        has_capitals = not text.islower()
        for found in self._index.longest(phrased.forms):
            span, (spelling, source) = phrased.words.span(found.first, found.last), found.values[0]
            here = text[span.start : span.end]
            is_uncapitalised = has_capitals and here.islower() and not spelling.islower()
            is_ordinary = is_uncapitalised and fold(here) in self._rules.ordinary_words
            if is_ordinary or self._rules.is_eponym(text, span) or (here.isdigit() and _is_amount(text, span)):
                continue
            if last and last.label == source.label in self._rules.name_labels and text[last.end : span.start] == " ":
                span = Span(last.start, span.end)
            elif last:
                yield last
            last = Mention(label=source.label, fragments=(span,), score=source.score)
        if last:
            yield last


def _is_amount(text: str, span: Span) -> bool:
    """Whether a number as short as a year is only a part of what is written there, as in 2000mg or 0.2015."""
    before, after = text[max(0, span.start - 2) : span.start], text[span.end : span.end + 1]
    return span.end - span.start <= _LEAST_CHARACTERS and (after.isalpha() or bool(re.fullmatch(r"\d[.,]", before)))


class _Marks:
    """Mentions that do not overlap. One that reaches beyond those it touches takes their place, and their extent."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._owners: list[Mention | None] = [None] * len(text)

    def add(self, mention: Mention) -> None:
        start, end = mention.start, mention.end
        owners = self._owners[start:end]
        if all(owner or not char.isalnum() for owner, char in zip(owners, self._text[start:end], strict=True)):
            return
        if touched := [owner for owner in dict.fromkeys(owners) if owner]:
            start, end = min(start, touched[0].start), max(end, touched[-1].end)
            longest = max(touched, key=lambda owner: owner.end - owner.start)
            mention = replace(longest, fragments=(Span(start, end),))
        self._owners[start:end] = [mention] * (end - start)

    def mentions(self) -> list[Mention]:
        return [owner for place, owner in enumerate(self._owners) if owner and owner.start == place]


def with_repeats(
    rules: Identifiers, text: str, found: Iterable[Mention], spared: Container[Span] = ()
) -> list[Mention]:
    """These identifiers and their repeats but the `spared`, in reading order, in one piece and without overlaps."""
    marks = _Marks(text)
    for mention in found:
        for fragment in tidy_fragments(text, mention.fragments):
            marks.add(replace(mention, fragments=(fragment,)))
    for mention in Repeats(rules, [(text[m.start : m.end], m) for m in marks.mentions()]).within(text):
        if mention.fragments[0] not in spared:
            marks.add(mention)
    return marks.mentions()


def outside_placeholders(rules: Identifiers, text: str, found: Iterable[Mention]) -> list[Mention]:
    """A text that has been masked holds words such as [NAME], which are no identifiers."""
    words = set(rules.placeholders.values())
    rest = _PLACEHOLDER.sub(lambda match: " " * len(match[0]) if match[1] in words else match[0], text)
    return [mention for mention in found if any(map(str.isalnum, rest[mention.start : mention.end]))]


@dataclass(frozen=True)
class IdentifierStage:
    """It gives only labels that the predictor has, and leaves mentions of any other label as they are."""

    rules: Identifiers

    def apply(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """An eponym is taken away, and an identifier that was found in part is made whole."""
        labels = self.rules.placeholders.keys() & earlier.schema.mention_labels
        return [self._completed(document, labels) for document in documents]

    def _completed(self, document: Document, labels: set[str]) -> Document:
        rules, text = self.rules, document.text
        others = [mention for mention in document.mentions if mention.label not in labels]
        found = [m for m in document.mentions if m.label in labels and not rules.is_eponym(text, Span(m.start, m.end))]
        found += (replace(match, score=_PATTERN_SCORE) for match in rules.matches(text) if match.label in labels)
        found = with_repeats(rules, text, outside_placeholders(rules, text, found))
        return document.annotated([*others, *found], document.relations)

    def apply_to_attributes(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """It decides no attribute."""
        return list(documents)


def identifier_stages(predictor: Predictor) -> list[IdentifierStage]:
    """One for each of the predictor's packs whose labels for names it has."""
    schema = predictor.schema
    known = (pack.identifiers for pack in schema.packs.members if pack.identifiers)
    return [IdentifierStage(rules) for rules in known if not rules.name_labels.isdisjoint(schema.mention_labels)]
