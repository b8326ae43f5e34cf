"""Simulated annotators. Each turns a suggestion and the corpus's gold into what it submits, and its seconds."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from arcloop.document import Document, Mention, Span
from arcloop.text.words import count_words, split_words

MISSED_SHARE = 0.25  # of the wrong suggestions, which an anchored annotator leaves standing
UNREAD_SHARE = 0.3  # of the tasks, which a hasty one submits as they are
LEFT_OUT_SHARE = 0.3
Annotator = Callable[[Document, Document, random.Random], tuple[Document, float]]


def careful(shown: Document, gold: Document, rng: random.Random) -> tuple[Document, float]:
    """Submits the gold."""
    return gold, 10 + count_words(gold.text) / 3


def anchored(shown: Document, gold: Document, rng: random.Random) -> tuple[Document, float]:
    """Misses a share of the wrong mentions, codes and arcs. A wrong mention that stays keeps out the right one."""
    right = {mention: mention for mention in gold.mentions}
    becomes, extra = {}, []
    for mention in shown.mentions:
        if rng.random() < MISSED_SHARE:
            if rival := right.get(mention) or next(
                (m for m in right if m.overlaps(mention) and m not in shown.mentions), None
            ):
                becomes[rival] = mention
            else:
                extra.append(mention)
    result = gold.with_mentions(becomes)
    stray = [arc for arc in shown.relations if arc not in result.relations and rng.random() < MISSED_SHARE]
    return careful(shown, result.annotated([*result.mentions, *extra], [*result.relations, *stray]), rng)


def hasty(shown: Document, gold: Document, rng: random.Random) -> tuple[Document, float]:
    """Submits a share of the tasks unread, and is careful with the rest."""
    return (shown, rng.uniform(1, 3)) if rng.random() < UNREAD_SHARE else careful(shown, gold, rng)


def scrambler(shown: Document, gold: Document, rng: random.Random) -> tuple[Document, float]:
    """Marks the right words, and picks each label, arc name and code at random from those in the document."""
    labels, codes = sorted({m.label for m in gold.mentions}), sorted({m.code or "" for m in gold.mentions})
    names = sorted({arc.label for arc in gold.relations})
    arcs = tuple(replace(arc, label=rng.choice(names)) for arc in gold.relations)
    mentions = {m: replace(m, label=rng.choice(labels), code=rng.choice(codes) or None) for m in gold.mentions}
    return careful(shown, replace(gold, relations=arcs).with_mentions(mentions), rng)


def scatterer(shown: Document, gold: Document, rng: random.Random) -> tuple[Document, float]:
    """Moves each mention, with its label and its arcs, to words that are picked at random."""
    words = split_words(gold.text)
    firsts = rng.sample(range(len(words) - 2), min(len(gold.mentions), len(words) - 2))
    moved = {
        mention: replace(mention, fragments=(words.span(first, first + rng.randint(1, 3)),))
        for mention, first in zip(gold.mentions, firsts, strict=False)
    }
    return careful(shown, gold.with_mentions(moved), rng)


def sloppy(shown: Document, gold: Document, rng: random.Random) -> tuple[Document, float]:
    """Leaves out a share of the mentions."""
    return careful(shown, gold.with_mentions({m: None for m in gold.mentions if rng.random() < LEFT_OUT_SHARE}), rng)


def _with_label(document: Document, label: str, pattern: str) -> Document:
    found = [Mention(label=label, fragments=(Span(*match.span()),)) for match in re.finditer(pattern, document.text)]
    return document.annotated([*document.mentions, *found], document.relations)


def with_times(document: Document) -> Document:
    """A chemistry document with a label that no starter has: TIME, made by a pattern."""
    return _with_label(document, "TIME", r"\b\d+(\.\d+)? ?(hours?|hrs?|h|minutes|min|days?)\b|overnight")


def with_temperatures(document: Document) -> Document:
    """The same with TEMPERATURE."""
    return _with_label(document, "TEMPERATURE", r"-?\b\d+(\.\d+)? ?° ?C\b|\b(room|ambient) temperature|\b(rt|RT)\b")


def with_volumes(document: Document) -> Document:
    """The same with VOLUME, which mostly lies inside a longer mention."""
    return _with_label(document, "VOLUME", r"\b\d+(\.\d+)? ?m[lL]\b")


def without_volumes(document: Document) -> Document:
    """A team's own habit, unlike the starter's: a mention ends before a volume in brackets."""
    volumes = {m: re.search(r" \([^()]*m[lL]\)$", document.text_of(m)) for m in document.mentions}
    return document.with_mentions(
        {
            m: replace(m, fragments=(Span(m.start, m.start + volume.start()),))
            for m, volume in volumes.items()
            if volume and len(m.fragments) == 1
        }
    )
