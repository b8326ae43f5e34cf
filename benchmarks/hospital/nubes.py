"""NUBes's sentences, which mark cues and their scopes, as sentences with labelled mentions."""

import random
import re
from collections.abc import Iterator, Sequence

from grammar import CERTAINTIES, marked

from arcloop.attributes import ASSERTION
from arcloop.document import Document, Mention, Span
from arcloop.domains.spanish.assertions.wording import ASSERTIONS
from arcloop.neural.assertions.passages import wording_of

WORDING = wording_of(ASSERTIONS)
EVENTS = ("DISO", "PROC", "SUBS", "OTHER")
_SMALL = (
    r"(?:el|la|los|las|una?|sus?|otr[oa]s?|ning[uú]n\w*|m[aá]s|tod[oa]s?|de|del|en|con|por|para|a|al|y|o|ni|que|se)\b"
)
# An event up to its first preposition. What follows that may be a site or a cause, which the cue does not touch.
_HEAD = re.compile(rf"(?i)(?:{_SMALL} )*([^\W\d]{{2,}}(?: (?!{_SMALL})[^\W\d]+){{0,2}})")
_CONTENT = re.compile(rf"(?i)\b(?!{_SMALL})[^\W\d]{{4,}}\b|(?-i:\b[A-Z]{{3}}\b)")
# NUBes does not mark whose a finding is. Nearly all its relatives are informants, and these may not be.
_FAMILY_HISTORY = re.compile(
    r"(?i)(?:antecedentes?|historia) familiar|\bAF\b|\b(?:[mp]adre|herman[oa])s? (?:con|fallec|mayor)"
)
_CONDITION = re.compile(r"(?i)\b(?:si|en caso|descartar)\b")  # nor does it mark these scopes
_SHORT = 14  # words


def scopes(document: Document) -> list[tuple[Mention, Mention]]:
    """Each marker with a scope of its own."""
    arcs = (arc for arc in document.relations if arc.label in ("Scope", "DiscScope"))
    return [(arc.source, arc.target) for arc in arcs if arc.source.label.endswith("Marker")]


def markers_over(offset: int, pairs: Sequence[tuple[Mention, Mention]]) -> list[Mention]:
    """Those whose scopes hold the offset, from the smallest scope to the widest."""
    own = [(scope.end - scope.start, marker) for marker, scope in pairs if scope.start <= offset < scope.end]
    return [marker for _, marker in sorted(own, key=lambda pair: pair[0])]


def _state(document: Document, markers: Sequence[Mention]) -> str | None:
    """None where NUBes's convention is not Arcloop's: it counts "para descartar" as a negation."""
    if not markers:
        return "A"
    if document.text_of(markers[0]).lower() in ("descartar", "evitar"):
        return None
    return "N" if markers[0].label.startswith("Neg") else "S"


def _part(head: Span, words: Sequence[Span], rng: random.Random) -> Span:
    later = [word for word in words if head.start < word.start < head.end]
    return rng.choice(later) if later and rng.random() < 0.3 else head


def labelled_lines(document: Document, rng: random.Random) -> Iterator[tuple[Span, dict[Span, str]]]:
    """Each sentence, with the states of its events and of some words outside any scope.

    NUBes marks nothing outside a scope, so without those words every example would be flagged.
    """
    text, pairs = document.text, scopes(document)
    for line in re.finditer(r".+", text):
        own = [mention for mention in document.mentions if line.start() <= mention.start < line.end()]
        heads = (_HEAD.match(text, m.start, m.end) for m in reversed(own) if m.label in EVENTS)
        words = [Span(*match.span()) for match in _CONTENT.finditer(text, *line.span())]
        outside = [span for span in words if not any(m.start <= span.start < m.end for m in own)]
        if condition := _CONDITION.search(text, *line.span()):
            outside = [span for span in outside if span.start < condition.start()]
        inside = [_part(Span(*head.span(1)), words, rng) for head in heads if head]
        doubted = [s for s in words if any(m.start <= s.start < m.end and m.label == "DISO" for m in own)]
        inside += [s for s in doubted if _state(document, markers_over(s.start, pairs)) == "S" and rng.random() < 0.5]
        states: dict[Span, str] = {}
        for span in (*inside, *rng.sample(outside, min(6, len(outside)))):
            state = _state(document, markers_over(span.start, pairs))
            if (
                state
                and not any(map(span.overlaps, states))
                and not any(map(WORDING.is_cue, text[slice(*span)].split()))
            ):
                states[span] = state
        yield Span(*line.span()), states


def labelled(document: Document, rng: random.Random) -> Document:
    """With those words as its mentions, but for the sentences that may be about a relative."""
    lines = (
        states for line, states in labelled_lines(document, rng) if not _FAMILY_HISTORY.search(document.text, *line)
    )
    return Document(text=document.text).annotated(
        Mention(label="REAL", fragments=(span,), attributes={ASSERTION: value} if (value := CERTAINTIES[state]) else {})
        for states in lines
        for span, state in states.items()
    )


def _as_template(text: str, line: Span, states: dict[Span, str], terms: Sequence[str], rng: random.Random) -> str:
    parts, done = [], line.start
    for span, state in sorted(states.items()):
        # Some become a disease's name, in and out of scopes, so that the name alone tells nothing.
        may_swap = state != "A" or re.search(
            r"(?i)\b(?:de|con|por|una?|y|presenta|refiere) \Z", text[done : span.start]
        )
        words = rng.choice(terms) if terms and may_swap and rng.random() < 0.25 else text[slice(*span)]
        parts += [text[done : span.start], marked(words, "REAL", state)]
        done = span.end
    sentence = ("".join(parts) + text[done : line.end]).rstrip(" .")
    return re.sub(r"^(\W?)(\w)(?=[a-záéíóú ])", lambda match: match[1] + match[2].lower(), sentence)


def sentences(documents: Sequence[Document], terms: Sequence[str], rng: random.Random) -> tuple[list[str], list[str]]:
    """For `Grammar.mix_in`: the sentences that may hold a cue, and the short ones that hold none."""
    cued, plain = [], []
    for document in documents:
        for line, states in labelled_lines(document, rng):
            words = document.text[slice(*line)].split()
            if states and not _FAMILY_HISTORY.search(document.text, *line):
                if any(map(WORDING.is_cue, words)):
                    cued.append(_as_template(document.text, line, states, terms, rng))
                elif len(words) <= _SHORT and set(states.values()) == {"A"}:
                    plain.append(_as_template(document.text, line, states, terms, rng))
    return cued, plain


def cueless_sentences(cases: Sequence[Document], rng: random.Random) -> list[str]:
    """Those of another corpus that have no cue, with its mentions and some other words as affirmed."""
    found = []
    for case in cases:
        for sentence in re.finditer(r"(?:^|(?<=\. ))[A-ZÁÉÍÓÚ][^\n.:]{20,200}(?=\.(?:\s|$))", case.text, re.MULTILINE):
            if not any(map(WORDING.is_cue, re.findall(r"\w+|\S", sentence[0]))):
                words = [Span(*match.span()) for match in _CONTENT.finditer(case.text, *sentence.span())]
                own = [m.fragments[0] for m in case.mentions if sentence.start() <= m.start and m.end <= sentence.end()]
                states: dict[Span, str] = {}
                for span in (*own, *rng.sample(words, min(3, len(words)))):
                    if not any(map(span.overlaps, states)):
                        states[span] = "A"
                found.append(_as_template(case.text, Span(*sentence.span()), states, [], rng))
    return found
