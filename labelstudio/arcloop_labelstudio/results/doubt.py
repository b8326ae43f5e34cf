"""Which suggested mentions an annotator should look at first, and why."""

import math
from typing import NamedTuple

from arcloop.document import CODE, Document, Mention

_OPENING = "Doubtful: "

# `benchmarks/doubt.py` measures what these mark on each starter's validation split.
_SURE = 0.9  # a mention that is at least this likely to be wholly right is never marked
_UNSURE = 0.65  # one that is less likely than this always is
_SHARE = 0.27  # between the two, the least likely are marked, up to this share of a document's mentions
_WEAK_ARC = 0.5


class _Concern(NamedTuple):
    chance: float  # that this is right
    words: str


def is_reason(note: str) -> bool:
    """Whether a region's note was written by `doubtful`, and not by a person."""
    return note.startswith(_OPENING)


def _concerns(document: Document) -> dict[Mention, list[_Concern]]:
    found: dict[Mention, list[_Concern]] = {mention: [] for mention in document.mentions}
    for mention in document.mentions:
        if mention.score is not None:
            found[mention].append(_Concern(mention.score, "its words or its label"))
        for name, value in mention.all_attributes.items():
            if (score := mention.attribute_scores.get(name)) is not None:
                found[mention].append(_Concern(score, "its code" if name == CODE else f"{name} = {value}"))
    for arc in document.relations:
        if arc.score is not None and arc.score < _WEAK_ARC:
            target = " ".join(document.text_of(arc.target).split())
            words = f"its arc {arc.label} to “{target if len(target) <= 30 else target[:29] + '…'}”"
            found[arc.source].append(_Concern(arc.score, words))
    return found


def doubtful(document: Document) -> dict[Mention, str]:
    """From each doubtful mention to the reason, the most doubtful first. Gold has no scores, and so no doubt."""
    concerns = _concerns(document)
    chances = {mention: math.prod(concern.chance for concern in own) for mention, own in concerns.items()}
    allowance = round(_SHARE * len(chances))
    marked = {}
    for rank, mention in enumerate(sorted(chances, key=chances.__getitem__)):
        if chances[mention] >= (_SURE if rank < allowance else _UNSURE):
            break
        weakest, *others = sorted(concerns[mention])
        named = [weakest, *(concern for concern in others if concern.chance < _SURE)]
        marked[mention] = _OPENING + "; ".join(f"{words} ({chance:.0%} sure)" for chance, words in named) + "."
    return marked
