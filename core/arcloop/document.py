"""The one document type that gold, predicted and corrected data share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

_BLANK = re.compile(r"[\s\ufeff\u200b]")


class Span(NamedTuple):
    """Half-open code-point offsets into the untouched text."""

    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, kw_only=True, slots=True)
class Mention:
    """A labelled stretch of text in one or more fragments. Equal when label and fragments are."""

    label: str
    fragments: tuple[Span, ...]
    code: str | None = field(default=None, compare=False)
    score: float | None = field(default=None, compare=False)
    id: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        fragments = tuple(sorted({Span(*fragment) for fragment in self.fragments}))
        if not fragments or any(not 0 <= start < end for start, end in fragments):
            raise ValueError(f"a mention needs fragments with 0 <= start < end, not {fragments}")
        object.__setattr__(self, "fragments", fragments)

    @property
    def start(self) -> int:
        return self.fragments[0].start

    @property
    def end(self) -> int:
        return max(fragment.end for fragment in self.fragments)

    def overlaps(self, other: "Mention") -> bool:
        return any(ours.overlaps(theirs) for ours in self.fragments for theirs in other.fragments)


@dataclass(frozen=True, kw_only=True, slots=True)
class Relation:
    """A directed arc. In anaphora the source is the anaphor and the target its antecedent."""

    label: str
    source: Mention
    target: Mention
    score: float | None = field(default=None, compare=False)


@dataclass(frozen=True, kw_only=True, slots=True)
class Document:
    """A text with its mentions, which may nest or cross, and the relations between them."""

    text: str
    name: str = ""
    mentions: tuple[Mention, ...] = ()
    relations: tuple[Relation, ...] = ()
    unchecked: frozenset[str] = frozenset()  # labels that its annotator was not offered: their absence says nothing

    def text_of(self, mention: Mention) -> str:
        return " ".join(self.text[start:end] for start, end in mention.fragments)

    def annotated(self, mentions: Iterable[Mention], relations: Iterable[Relation] = ()) -> "Document":
        """The same text with these annotations, in reading order, less arcs that lack an end."""
        ordered = tuple(sorted(mentions, key=reading_order))
        present = set(ordered)
        arcs = sorted(
            (arc for arc in relations if arc.source in present and arc.target in present),
            key=lambda arc: (reading_order(arc.source), reading_order(arc.target), arc.label),
        )
        return replace(self, mentions=ordered, relations=tuple(arcs))


def reading_order(mention: Mention) -> tuple[int, int, tuple[Span, ...], str]:
    """Sort key: left to right, and a mention before those inside it."""
    return mention.start, -mention.end, mention.fragments, mention.label


def tidy_fragments(text: str, fragments: Iterable[Span]) -> tuple[Span, ...]:
    """Trim blanks off each fragment, and join fragments that overlap or that only a line break parts.

    brat splits a selection at line breaks, so such a gap is not a real one.
    """
    tidy: list[Span] = []
    for start, end in sorted(fragments):
        while start < end and _BLANK.match(text, start):
            start += 1
        while start < end and _BLANK.match(text, end - 1):
            end -= 1
        if start == end:
            continue
        if tidy:
            gap = text[tidy[-1].end : start]
            if start < tidy[-1].end or (not _BLANK.sub("", gap) and gap.splitlines() != [gap]):
                tidy[-1] = Span(min(start, tidy[-1].start), max(end, tidy[-1].end))
                continue
        tidy.append(Span(start, end))
    return tuple(tidy)
