"""Checks on suggested assertions, where a slip would turn a report's meaning round.

No encoder sees line breaks, so "SIN ATIPIA" would negate the "CARCINOMA" that is listed below it. And corpora hold too
few double negatives for a network to learn that "no descarta" is a doubt, and too few "márgenes libres de tumor".
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence

from arcloop.attributes import ASSERTION, NEGATED, SPECULATED, Attribute
from arcloop.document import Document, Mention, Span
from arcloop.domains.spanish.language import LINES
from arcloop.packs.pack import PredictAttributes

_CONTEXT = 200  # characters, beyond which no cue reaches
_STOPS = tuple(".;:?!")  # the network sees these itself, and a colon leads on to the next line
_NOT_RULED_OUT = re.compile(
    r"\b(?:no|sin|tampoco)\s+(?:(?:se|es|ha|han|pued\w+|pod\w+|pudo|posible|permit\w+)\s+){0,3}(?:descart|exclu[iy])\w*"
    r"(?:\s+(?!no\b|sin\b|pero\b)\w+){0,6}\s+\Z",
    re.IGNORECASE,
)
_CLEAR_OF = re.compile(
    r"\b(?:m[aá]rgen|borde|gangli|l[ií]mite)\w*(?:\s+(?!no\b)\w+){0,3}\s+libres?\s+de\s+\Z", re.IGNORECASE
)
_SET_PHRASE = 0.9  # the score of an assertion that such wording gives


def with_assertions(
    documents: Sequence[Document], attributes: Sequence[Attribute], predict_attributes: PredictAttributes
) -> list[Document]:
    """The pack's assertion stage. `attributes` are those that the predictor gives."""
    checked = kept_to_their_lines(documents, predict_attributes)
    for attribute in attributes:
        if attribute.name == ASSERTION and {NEGATED, SPECULATED} <= set(attribute.values):
            checked = [with_clear_margins(with_double_negatives(document), attribute.labels) for document in checked]
    return checked


def _open_line_ends(text: str) -> list[int]:
    """Where a line follows one without a stop. A break that may be mere wrapping counts, as that is the safer slip."""
    meant, ends = set(LINES.line_starts(text)), []
    for start in re.finditer(r"\n(?=[ \t]*(\S))", text):
        before = text[max(0, start.end() - _CONTEXT) : start.end()].rstrip()
        is_open = not before.endswith(_STOPS) and not LINES.leads_on(before)
        if is_open and (start.end() in meant or not start[1].islower()):
            ends.append(start.end())
    return ends


def _alone(text: str, mention: Mention, cuts: Sequence[int]) -> Document | None:
    """The mention, without attributes, in its own line. None if no open line ends near it."""
    place = bisect_right(cuts, mention.start)
    widest = Span(max(0, mention.start - _CONTEXT), min(len(text), mention.end + _CONTEXT))
    start, end = max([widest.start, *cuts[max(0, place - 1) : place]]), min([widest.end, *cuts[place : place + 1]])
    if (start, end) == widest or end < mention.end:
        return None
    fragments = tuple(Span(first - start, last - start) for first, last in mention.fragments)
    return Document(text=text[start:end], mentions=(Mention(label=mention.label, fragments=fragments),))


def _lines_to_check(document: Document) -> dict[Mention, Document]:
    flagged = [mention for mention in document.mentions if ASSERTION in mention.attribute_scores]
    cuts = _open_line_ends(document.text) if flagged else []
    return {mention: line for mention in flagged if (line := _alone(document.text, mention, cuts))}


def kept_to_their_lines(documents: Sequence[Document], predict_attributes: PredictAttributes) -> list[Document]:
    """The documents in which each suggested assertion near an open line is what its own line gives, if anything."""
    lines = list(map(_lines_to_check, documents))
    asked = [line for own in lines for line in own.values()]
    answers = iter(predict_attributes(asked) if asked else ())
    return [_confirmed(d, {mention: next(answers) for mention in own}) for d, own in zip(documents, lines, strict=True)]


def _confirmed(document: Document, lines: Mapping[Mention, Document]) -> Document:
    confirmed = {}
    for mention, line in lines.items():
        (again,) = line.mentions
        values = {name: value for name, value in mention.all_attributes.items() if name != ASSERTION}
        scores = {}
        if value := again.attributes.get(ASSERTION):
            values[ASSERTION], scores[ASSERTION] = value, again.attribute_scores[ASSERTION]
        confirmed[mention] = mention.with_attributes(values, scores)
    return document.with_mentions(confirmed) if confirmed else document


def with_double_negatives(document: Document) -> Document:
    """The document in which a mention that was suggested as negated is speculated, if it is "not ruled out"."""
    doubted = {
        mention: mention.with_attributes(mention.all_attributes | {ASSERTION: SPECULATED}, {ASSERTION: score})
        for mention in document.mentions
        if (score := mention.attribute_scores.get(ASSERTION))
        and mention.attributes[ASSERTION] == NEGATED
        and _NOT_RULED_OUT.search(document.text, max(0, mention.start - _CONTEXT), mention.start)
    }
    return document.with_mentions(doubted) if doubted else document


def with_clear_margins(document: Document, labels: Collection[str]) -> Document:
    """The document in which a mention with one of these labels is negated, if margins or nodes are "free of" it."""
    cleared = {
        mention: mention.with_attributes(mention.all_attributes | {ASSERTION: NEGATED}, {ASSERTION: _SET_PHRASE})
        for mention in document.mentions
        if mention.label in labels
        and ASSERTION not in mention.attributes
        and _CLEAR_OF.search(document.text, max(0, mention.start - _CONTEXT // 2), mention.start)
    }
    return document.with_mentions(cleared) if cleared else document
