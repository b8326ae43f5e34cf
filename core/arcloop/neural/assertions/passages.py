"""What the classifier reads: a mention's sentence or block, with its line breaks, after the headings over it."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from arcloop.document import Mention
from arcloop.packs.assertions import Assertions
from arcloop.text.lines import LineRules
from arcloop.text.words import fold, windows

_BREAK = r"(?>\r\n|[\n\r\v\f\x85\u2028\u2029])"
_SPACE = r"[^\S\n\r\v\f\x85\u2028\u2029]"
_LETTERS = re.compile(r"[^\W\d_]+")
_LINE_END = re.compile(_BREAK)
# Any word, with the white space before it. An empty box is one word, and so are a row of dots and the likes of "r/o".
_WORD = re.compile(
    r"([\s\ufeff\u200b\xad]*+)"
    r"([A-Za-z]/[A-Za-z]\b|[^\W\d_]+(?:[\u0300-\u036f\xad]+[^\W\d_]*)*|\d+|\[ *\]|\( *\)|\.{3,}|_+|.)"
)
_MINUS = re.compile(rf"[-–—](?={_SPACE}*(?:[),;./\]]|{_BREAK}|\Z))")  # a dash that ends a phrase is a result
_EMPTY_LINE = re.compile(rf"{_BREAK}{_SPACE}*{_BREAK}\s*")
# A stop after a short word may be an abbreviation's. The network sees those, and judges them itself.
_SENTENCE_END = re.compile(rf"\.(?:(?<=[^\s.]{{5}}\.){_SPACE}+(?=[^\sa-z])|(?<!\.\.){_SPACE}*{_BREAK}\s*)")
_LEAD_IN = re.compile(rf":{_SPACE}*{_BREAK}")
_OPENING = re.compile(  # a few words at the start of a line or a sentence, up to a mark or the line's end
    rf"(?:\A|{_BREAK}|\.{_SPACE})(?:[^\w\n\r]|\d){{0,6}}+"
    rf"(?=([^\W\d_][^:,\n\r]{{0,50}}?){_SPACE}*(?:(:|\.-| - )|\.?{_SPACE}*{_BREAK}))"
)
_WINDOW, _MARGIN = 160, 40  # words
_LONGEST_LIST = 10  # lines
_LONGEST_HEADING = 60  # characters

# Words that stand for layout. No text has a word with "<" and more.
NEW_LINE, WRAPPED, WRAPPED_EARLY, EMPTY_LINE, GAP = "<line>", "<wrap>", "<early>", "<empty>", "<gap>"
_SHORT_LINE = 30  # characters
# After a heading that lies outside the passage: what parts the two.
_AT_ONCE, _SAME_LINE, _BELOW = "<at once>", "<same line>", "<below>"  # the last two, if its text begins on its own line
_LINES, _PARAGRAPHS = "<lines>", "<paragraphs>"


class Passage(NamedTuple):
    """Words, and for some of the mentions that were asked about: its place among those, and its first and last word."""

    forms: list[str]
    mentions: list[tuple[int, int, int]]


class Wording:
    """A pack's patterns, compiled."""

    def __init__(self, assertions: Assertions) -> None:
        kinds = {**assertions.cues, **assertions.other_words}
        self._kinds = re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in kinds.items()))
        self._cues = frozenset(assertions.cues)
        self.headings = re.compile(assertions.headings)
        self.is_cue = lru_cache(maxsize=1 << 16)(lambda form: self.kind_of(form) in self._cues)

    def kind_of(self, form: str) -> str:
        """The word's kind, or "" if it has none."""
        match = self._kinds.fullmatch(plain(form))
        return (match and match.lastgroup) or ""


wording_of = cache(Wording)


def plain(form: str) -> str:
    """As the pack's patterns spell a word."""
    return fold(unicodedata.normalize("NFKC", form)).replace("\xad", "").replace(" ", "")


class _Layout:
    """One text's lines, headings and sentences."""

    def __init__(self, text: str, wording: Wording, lines: LineRules) -> None:
        self.text, self._wording, self._lines = _MINUS.sub("−", text), wording, lines
        self._original = text
        self._lead_ins = [match.start() for match in _LEAD_IN.finditer(text)]
        self._paragraphs = [match.end() for match in _EMPTY_LINE.finditer(text)]
        self._line_starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
        self._sections = [match.span(1) for match in _OPENING.finditer(text) if self._is_heading(match)]
        cuts = {0, len(text), *self._paragraphs, *(start for start, _ in self._sections)}
        self.cuts = sorted(cuts.union(match.end() for match in _SENTENCE_END.finditer(text)))
        self.cuts = sorted({*self.cuts, *self._late_items()})

    def _late_items(self) -> Iterator[int]:
        """Far down a list the network has forgotten the heading, so there each line is read straight after it."""
        for start, end in pairwise(self.cuts):
            for line in range(self._line_of(start) + _LONGEST_LIST, self._line_of(end - 1) + 1):
                above, own = self._line_starts[line - 1 : line + 1]
                if own in self._meant and not self.text[above:own].rstrip().endswith((":", "?")):
                    yield own

    @cached_property
    def _meant(self) -> frozenset[int]:
        return frozenset(self._lines.line_starts(self._original))

    def _is_heading(self, opening: re.Match[str]) -> bool:
        """Without a colon it must have its line to itself, and not by the chance of wrapping."""
        if not self._wording.headings.fullmatch(" ".join(_LETTERS.findall(fold(opening[1])))):
            return False
        start = self._line_starts[self._line_of(opening.start(1))]
        before = self.text[max(0, start - _LONGEST_HEADING) : opening.start(1)].rstrip()
        opens = not before or before.endswith((".", ":")) or start in self._meant
        return bool(opening[2]) or (opens and not self._lines.leads_on(opening[1][2:]))

    def _line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) - 1

    def _layout_word(self, space: str, end: int) -> str | None:
        """For the white space that ends at that offset."""
        line = self._line_of(end)
        if not (n_breaks := line - self._line_of(end - len(space))):
            return GAP if "\t" in space or len(space) > 2 else None
        if n_breaks > 1:
            return EMPTY_LINE
        if self._line_starts[line] in self._meant:
            return NEW_LINE
        return WRAPPED_EARLY if end - len(space) - self._line_starts[line - 1] < _SHORT_LINE else WRAPPED

    def words(self, start: int, pairs: Sequence[tuple[str, str]]) -> tuple[list[str], list[int]]:
        """From `_WORD`'s matches after `start`, the words with those of layout among them, and where each ends."""
        forms: list[str] = []
        ends: list[int] = []
        edges = accumulate((len(space) + len(form) for space, form in pairs), initial=start)
        for (space, form), edge in zip(pairs, edges, strict=False):
            if space and space != " " and forms and (word := self._layout_word(space, edge + len(space))):
                forms.append(word)
                ends.append(edge)
            forms.append(form)
            ends.append(edge + len(space) + len(form))
        return forms, ends

    def headings(self, start: int) -> list[str]:
        """The section's heading and any later line that ends in a colon, if they lie before `start` and hold a cue."""
        place = bisect_right(self._sections, (start, len(self.text)))
        section = self._sections[place - 1] if place else (0, 0)
        spans = [section] if 0 < section[1] <= start else []
        place = bisect_left(self._lead_ins, start)
        if place and (colon := self._lead_ins[place - 1]) > section[1] + 1:
            opening = max(self._line_starts[self._line_of(colon)], self.cuts[bisect_right(self.cuts, colon) - 1])
            spans.append((max(opening, colon - _LONGEST_HEADING), colon))
        words = [[form for _, form in _WORD.findall(self.text, *span)] for span in spans]
        if not any(self._wording.is_cue(form) for own in words for form in own):
            return []
        return [form for own, (_, end) in zip(words, spans, strict=True) for form in (*own, self._between(end, start))]

    def _between(self, end: int, start: int) -> str:
        word = _LETTERS.search(self.text, end, start)
        if not word:
            return _AT_ONCE
        if bisect_right(self._paragraphs, word.start()) < bisect_right(self._paragraphs, start):
            return _PARAGRAPHS
        is_inline = self._line_of(end) == self._line_of(word.start())
        return _LINES if not is_inline else _SAME_LINE if self._line_of(end) == self._line_of(start) else _BELOW


def passages(
    text: str, mentions: Sequence[Mention], wording: Wording, lines: LineRules, *, every: bool = False
) -> Iterator[Passage]:
    """Those that hold a mention and a cue, or with `every` a mention alone. Each mention is in one at most."""
    layout = _Layout(text, wording, lines)
    placed = sorted((*mention.fragments[0], place) for place, mention in enumerate(mentions))
    for cut, group in groupby(placed, lambda item: bisect_right(layout.cuts, item[0])):
        if cut == len(layout.cuts):
            return
        start = layout.cuts[cut - 1]
        pairs, headings = _WORD.findall(layout.text, start, layout.cuts[cut]), layout.headings(start)
        if not pairs or not (every or headings or any(wording.is_cue(form) for _, form in pairs)):
            continue
        forms, ends = layout.words(start, pairs)
        last = len(forms) - 1
        own = [(min(bisect_right(ends, a), last), min(bisect_left(ends, b), last), place) for a, b, place in group]
        for window in windows(len(forms), _WINDOW, _MARGIN):
            kept = own[bisect_left(own, (window.keep_start,)) : bisect_left(own, (window.keep_end,))]
            above = layout.headings(ends[window.start - 1]) if window.start else headings
            read, shift = [*above, *forms[window.start : window.end]], len(above) - window.start
            if kept and (every or any(map(wording.is_cue, read))):
                yield Passage(read, [(at, a + shift, min(max(a, b), window.end - 1) + shift) for a, b, at in kept])
