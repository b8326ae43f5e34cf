"""From a language model's reply to mentions. Nothing of a reply is kept but places in the text and known labels."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from arcloop.document import Document, Mention, Span
from arcloop.text.labels import Spellings
from arcloop.text.phrases import PhrasedText, PhraseIndex, phrase_of

SCORE = 0.7  # nominal: a reply does not say how sure it is
_FLAT_OBJECT = re.compile(r'\{(?:[^{}"]|"(?:[^"\\]|\\.)*+")*+\}')
_EMPTY = re.compile(r"\[\s*\]")


class Quote(NamedTuple):
    """As the reply has it."""

    words: str
    label: str


def read_quotes(reply: str) -> list[Quote] | None:
    """Each whole one, once, even if the reply was cut off or has words round its JSON. None if it is no list at all."""
    reply, quotes = reply.rpartition("</think>")[2], []
    for match in _FLAT_OBJECT.finditer(reply):
        with suppress(ValueError, RecursionError):
            found = json.loads(match[0], strict=False)
            if isinstance(words := found.get("quote"), str) and isinstance(label := found.get("label"), str):
                quotes.append(Quote(words.strip(), label))
    return list(dict.fromkeys(quotes)) if quotes or _EMPTY.search(reply) else None


def aligned(text: str, quotes: Sequence[Quote], labels: Collection[str]) -> tuple[Document, int]:
    """The text with each quote marked wherever it stands, and how many were dropped, as not in it or of no known label.

    Quotes are whole words, in any spacing. One is marked inside a longer one only if it stands nowhere else.
    """
    phrased, spellings = PhrasedText(text), Spellings(labels)
    known = [quote for quote in quotes if spellings.get(quote.label) and any(map(str.isalnum, quote.words))]
    places: dict[Quote, list[Span]] = {}
    for found in PhraseIndex((phrase_of(quote.words), quote) for quote in known).every(phrased.forms):
        for quote in found.values:
            places.setdefault(quote, []).append(phrased.words.span(found.first, found.last))
    marked: dict[Span, str] = {}
    for quote in sorted(filter(places.__contains__, known), key=lambda quote: -len(quote.words)):
        # "AS" is not "as", though capitals and accents are forgiven where the quote stands nowhere as it is.
        spans = [s for s in places[quote] if text[s.start + 1 : s.end] == quote.words[1:]] or places[quote]
        for span in [span for span in spans if not any(map(span.overlaps, marked))] or spans[:1]:
            marked.setdefault(span, spellings.respelled(quote.label))
    mentions = (Mention(label=label, fragments=(span,), score=SCORE) for span, label in marked.items())
    return Document(text=text).annotated(mentions), len(quotes) - len(places)
