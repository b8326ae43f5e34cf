"""Acronyms that a text defines itself, as in "magnetic resonance (MR)"."""

import re

from arcloop.codes.scored import Coded, code_of, with_code
from arcloop.document import Document

_DEFINITION = re.compile(r"\s*\(([A-Z]\w?[A-Z]\w{0,5})\)")
_TRUST = 0.95  # that what stands in brackets after a mention is its acronym, and keeps its code


def with_acronyms_coded(document: Document) -> Document:
    """The document in which a mention that is just an acronym has its long form's code, if that is the surer."""
    meanings: dict[str, Coded] = {}
    for mention in document.mentions:
        if (coded := code_of(mention)) and (defined := _DEFINITION.match(document.text, mention.end)):
            meanings.setdefault(defined[1], coded._replace(score=coded.score * _TRUST))
    recoded = {}
    for mention in document.mentions if meanings else ():
        own, meant = code_of(mention), meanings.get(document.text_of(mention))
        if meant and (not own or own.score < meant.score):
            recoded[mention] = with_code(mention, meant)
    return document.with_mentions(recoded) if recoded else document
