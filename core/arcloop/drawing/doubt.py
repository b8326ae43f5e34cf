"""Which suggested mentions and arcs a reader should look at first, and why. Gold has no scores, and so no doubt."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from arcloop.document import CODE, Document, Mention, Relation

Item = TypeVar("Item", Mention, Relation)
_GUESS = 0.5  # a code with a lower score says so


class _Limits(NamedTuple):
    """On the chance of being wholly right. `benchmarks/doubt.py` measures what they mark."""

    unsure: float  # below this an item is always marked
    sure: float  # from this on it never is
    share: float  # between the two, the least likely are marked, up to this share of the document's


_OF_MENTIONS, _OF_ARCS = _Limits(0.65, 0.9, 0.27), _Limits(0.3, 0.8, 0.2)


def _marked(chances: Mapping[Item, float], limits: _Limits) -> Iterator[Item]:
    allowance = round(limits.share * len(chances))
    for rank, item in enumerate(sorted(chances, key=chances.__getitem__)):
        if chances[item] >= (limits.sure if rank < allowance else limits.unsure):
            break
        yield item


def _concerns(mention: Mention) -> list[tuple[float, str]]:
    found = [] if mention.score is None else [(mention.score, "its words or its label")]
    for name, value in mention.all_attributes.items():
        if (score := mention.attribute_scores.get(name)) is not None:
            found.append((score, "its code" if name == CODE else f"{name} = {value}"))
    return sorted(found)


def doubtful(document: Document) -> dict[Mention, str]:
    """From each doubtful mention to what is in doubt, the most doubtful first."""
    concerns = {mention: _concerns(mention) for mention in document.mentions}
    chances = {mention: math.prod(chance for chance, _ in own) for mention, own in concerns.items()}
    marked = {}
    for mention in _marked(chances, _OF_MENTIONS):
        weakest, *others = concerns[mention]
        named = [weakest, *(concern for concern in others if concern[0] < _OF_MENTIONS.sure)]
        marked[mention] = "; ".join(f"{words} ({chance:.0%} sure)" for chance, words in named) + "."
    return marked


def doubtful_arcs(document: Document) -> dict[Relation, str]:
    """The same for arcs."""
    chances = {arc: 1.0 if arc.score is None else arc.score for arc in document.relations}
    return {arc: f"this arc ({chances[arc]:.0%} sure)." for arc in _marked(chances, _OF_ARCS)}


def is_code_a_guess(mention: Mention) -> bool:
    """Whether its code is more likely wrong than right."""
    return mention.attribute_scores.get(CODE, 1) < _GUESS
