"""The one document type that gold, predicted and corrected data share."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any, NamedTuple

CODE = "code"  # the name under which a mention's code stands among its attributes
FLAG = "true"  # the value of an attribute that is only ever present or absent

_BLANK = re.compile(r"[\s\ufeff\u200b]")


class Span(NamedTuple):
    """Half-open code-point offsets into the untouched text."""

    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        """Whether the two share a character."""
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, kw_only=True, slots=True)
class Mention:
    """A labelled stretch of text in one or more fragments. Equal when label and fragments are.

    `attributes` go from a name to a value, such as "Assertion" to "Negated". The code has a field of its own, but
    `all_attributes` and `with_attributes` handle it as one more attribute, and so does `attribute_scores`.
    """

    label: str
    fragments: tuple[Span, ...]
    code: str | None = field(default=None, compare=False)
    score: float | None = field(default=None, compare=False)
    id: str | None = field(default=None, compare=False)
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    attribute_scores: Mapping[str, float] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        match self.fragments:
            case (Span(start, end),) if isinstance(self.fragments, tuple) and 0 <= start < end:
                return  # as most are, and a prediction makes thousands
        fragments = tuple(sorted({Span(*fragment) for fragment in self.fragments}))
        if not fragments or any(not 0 <= start < end for start, end in fragments):
            raise ValueError(f"a mention needs fragments with 0 <= start < end, not {fragments}")
        object.__setattr__(self, "fragments", fragments)

    @property
    def start(self) -> int:
        """Where the first fragment starts."""
        return self.fragments[0].start

    @property
    def end(self) -> int:
        """Where the last fragment ends."""
        return self.fragments[0].end if len(self.fragments) == 1 else max(fragment.end for fragment in self.fragments)

    @property
    def all_attributes(self) -> dict[str, str]:
        """The attributes, with any code among them under the name CODE."""
        return {**self.attributes, CODE: self.code} if self.code else dict(self.attributes)

    def with_attributes(self, values: Mapping[str, str], scores: Mapping[str, float] | None = None) -> "Mention":
        """The mention with exactly these as `all_attributes`. A value that stays keeps its score."""
        before = self.all_attributes
        kept = {name: score for name, score in self.attribute_scores.items() if before.get(name) == values.get(name)}
        others = {name: value for name, value in values.items() if name != CODE}
        return replace(self, code=values.get(CODE), attributes=others, attribute_scores={**kept, **(scores or {})})

    def overlaps(self, other: "Mention") -> bool:
        """Whether any fragments of the two share a character."""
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
    # The labels and attributes that its annotator was not offered, so that their absence says nothing.
    unchecked: frozenset[str] = frozenset()
    # The user's own columns, or a patent's number and heading. They travel from import to export untouched.
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    is_labelled: bool = field(default=True, compare=False)  # if not, having no mentions says nothing
    # Whether the name comes from a place in a file, or from an id that rows may share. Such a name may be numbered.
    is_name_derived: bool = field(default=False, compare=False)
    # The BRAT lines that it came from, with what it cannot show, such as events. Only formats/brat/ looks inside.
    remainder: object = field(default=None, compare=False, repr=False)

    def bare(self) -> "Document":
        """The text, name and columns alone, for a model to annotate."""
        return replace(self, mentions=(), relations=(), unchecked=frozenset(), is_labelled=False, remainder=None)

    def text_of(self, mention: Mention) -> str:
        """The mention's words, with a space between its fragments."""
        return " ".join(self.text[start:end] for start, end in mention.fragments)

    def with_mentions(self, becomes: Mapping[Mention, Mention | None]) -> "Document":
        """The document with some mentions exchanged for others, or removed by None. Arcs follow their ends."""
        mentions = [after for before in self.mentions if (after := becomes.get(before, before))]
        relations = []
        for arc in self.relations:
            source, target = becomes.get(arc.source, arc.source), becomes.get(arc.target, arc.target)
            if source and target and source != target:
                relations.append(replace(arc, source=source, target=target))
        return self.annotated(dict.fromkeys(mentions), dict.fromkeys(relations))

    def annotated(self, mentions: Iterable[Mention], relations: Iterable[Relation] = ()) -> "Document":
        """The same text with these annotations, in reading order, less arcs that lack an end."""
        ordered = tuple(sorted(mentions, key=reading_order))
        places = {mention: place for place, mention in enumerate(ordered)}
        placed = [((places.get(arc.source), places.get(arc.target), arc.label), arc) for arc in relations]
        arcs = sorted((pair for pair in placed if None not in pair[0]), key=itemgetter(0))
        return replace(self, mentions=ordered, relations=tuple(arc for _, arc in arcs), is_labelled=True)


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
