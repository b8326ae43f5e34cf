"""The four rules that repair mention boundaries in Dutt et al. 2021, section 5.2."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from arcloop.document import Mention, Span, reading_order

Sieve = Callable[[str, Sequence[Mention]], list[Mention]]

_DANGLING = re.compile(r"(?:\s+(?:and|under|or|over))+\Z")
_ARTICLE = re.compile(r"(?<![\w-])(?:an?|the)\s+\Z", re.IGNORECASE)
_OPEN_END = re.compile(r"\s(?:with|of|in)\Z")
_IDENTIFIED = re.compile(r"([0-9]+[a-z]+)\s*(?=\()")


def _between(mention: Mention, start: int, end: int) -> Mention:
    return replace(mention, fragments=(Span(start, end),))


def drop_dangling_word(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    """[Alcohol and] becomes [Alcohol] and."""
    found = ((mention, _DANGLING.search(text, mention.start, mention.end)) for mention in mentions)
    return [_between(mention, mention.start, match.start()) if match else mention for mention, match in found]


def take_article(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    """the [residue] becomes [the residue]."""
    ends = {mention.end for mention in mentions}
    repaired = []
    for mention in mentions:
        match = _ARTICLE.search(text, max(0, mention.start - 12), mention.start)
        free = match and match.start() + len(match[0].rstrip()) not in ends  # "compound A" keeps its A
        repaired.append(_between(mention, match.start(), mention.end) if match and free else mention)
    return repaired


def join_open_ended(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    """[ethanol in] [the reaction mixture] becomes one mention."""
    joined: list[Mention] = []
    for mention in mentions:
        last = joined[-1] if joined else None
        if last and _OPEN_END.search(text, last.start, last.end) and text[last.end : mention.start].isspace():
            joined[-1] = _between(last, last.start, mention.end)
        else:
            joined.append(mention)
    return joined


def split_identifier(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    """[name] [84c (340 mg)] becomes [84c] and the discontinuous [name ... (340 mg)]."""
    split: list[Mention] = []
    for mention in mentions:
        match = _IDENTIFIED.match(text, mention.start, mention.end)
        if match and split and text[split[-1].end : mention.start].isspace():
            split[-1] = replace(split[-1], fragments=(*split[-1].fragments, Span(match.end(), mention.end)))
            split.append(_between(mention, *match.span(1)))
        else:
            split.append(mention)
    return split


SIEVES: tuple[Sieve, ...] = (drop_dangling_word, take_article, join_open_ended, split_identifier)


def sift(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    """Pass continuous mentions through the sieves in order."""
    sifted = sorted(mentions, key=reading_order)
    for sieve in SIEVES:
        sifted = sieve(text, sifted)
    return list(dict.fromkeys(sifted))
