"""Where a text's author ended a line or began a new section, as opposed to where a page's width wrapped it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, takewhile

_FULL = 0.75  # of the page's width: in proportional type, wrapped lines differ this much in characters
_NARROW = 50  # characters: shorter lines are a list, unless one of them goes on in lower case
_ITEM = 60  # characters: a page is seldom narrower, and an item of a list seldom longer
_PUNCTUATED = re.compile(r"[^\d\s][.,;](?:\s|$)")
_RUNS_ON = tuple("-‐‑–,([{/\xad")  # no heading ends in one of these
_LONG_WORD = re.compile(r"[^\W\d_]{5,}\b")


@dataclass(frozen=True, kw_only=True)
class LineRules:
    """The rules that hold for any text, with the patterns that domain packs add to them."""

    leading_words: tuple[str, ...] = ()  # words that call for more, so that no item of a list ends in one
    lower_case_openings: tuple[str, ...] = ()  # what may open a sentence although it is in lower case
    # The start of a line that heads a section. The group "closed" matches if a mark or the line's end follows.
    headings: tuple[re.Pattern[str], ...] = ()

    def __or__(self, other: "LineRules") -> "LineRules":
        return LineRules(
            leading_words=self.leading_words + other.leading_words,
            lower_case_openings=self.lower_case_openings + other.lower_case_openings,
            headings=self.headings + other.headings,
        )

    @cached_property
    def _leading(self) -> re.Pattern[str]:
        return re.compile(rf"(?:\b(?:{'|'.join(('[a-z]{1,2}', *self.leading_words))})|[,:])\Z", re.IGNORECASE)

    def leads_on(self, line: str) -> bool:
        """Whether a line ends in a very short word, a leading word, or a mark that calls for more."""
        return bool(self._leading.search(line.rstrip()[-20:]))

    def _goes_on(self, line: str) -> bool:
        return line[0].islower() and not any(re.match(opening, line) for opening in self.lower_case_openings)

    def line_starts(self, text: str) -> list[int]:
        """The offset of each line that its author began on purpose, the first aside.

        Wrapping moves a word down only when it does not fit. So a break was meant if an empty line follows it, or if
        the next word would have fitted. A line that goes on in lower case is new only in a list. Where no line near by
        is in lower case, a word with a capital begins an item too.
        """
        lines = text.splitlines(keepends=True)
        bare = [line.strip() for line in lines]
        # A long name may overrun the page, so a line shows the page's width only up to its last space.
        widths = [line.rfind(" ") for line in bare]
        starts = []
        for number, offset in enumerate(accumulate(map(len, lines[:-1])), 1):
            before, line = bare[number - 1], bare[number]
            if not line or before.endswith(_RUNS_ON):
                continue
            near = slice(max(0, number - 3), number + 3)
            is_prose = any(other[:1].islower() for other in bare[near])
            width = max(widths[near]) if is_prose else max(_NARROW, *widths[near])
            is_plain = not self._goes_on(line) and (
                not before
                or _had_room(before, line, width)
                or (not is_prose and _is_capitalised(line) and not self.leads_on(before))
            )
            if is_plain or (len(before) < _ITEM and not self.leads_on(before) and self._is_listed(bare, number)):
                starts.append(offset)
        return starts

    def _is_listed(self, lines: Sequence[str], number: int) -> bool:
        """Whether a line and the one above stand among short ones, which seldom lead on, and are ragged or bare."""

        def is_item(line: str) -> bool:
            return 0 < len(line) < _ITEM and not line.endswith(":")

        above = list(takewhile(is_item, reversed(lines[max(0, number - 3) : number])))
        below = list(takewhile(is_item, lines[number : number + 3]))
        items = [*reversed(above), *below]
        n_leading = sum(self.leads_on(item) or item.endswith(_RUNS_ON) for item in items[:-1])
        is_cut = any(item.count("(") > item.count(")") for item in items)
        if not above or not below or is_cut or 3 * n_leading >= len(items):
            return False
        width = max(map(len, items))
        is_ragged = any(_had_room(one, other, width) and not one.endswith(".") for one, other in pairwise(items))
        return is_ragged or not any(map(_PUNCTUATED.search, items))

    def section_starts(self, text: str) -> list[int]:
        """The offset of each line, the first aside, that heads a section."""
        lines = (line.end() for line in re.finditer("\n", text)) if self.headings else ()
        headings = [match for start in lines for heading in self.headings if (match := heading.match(text, start))]
        if not headings:
            return []
        meant = set(self.line_starts(text))
        starts = set()
        for match in headings:
            start = match.start()
            # A sentence may name a section too, at the start of a wrapped line or as its own first words.
            follows_an_end = start in meant or text[max(0, start - 8) : start].rstrip().endswith(".")
            stands_alone = match["closed"] is not None or text.find("\n", start) + 1 in meant
            if follows_an_end and stands_alone:
                starts.add(start)
        return sorted(starts)


def _had_room(before: str, line: str, width: int) -> bool:
    return len(before) + 1 + len(line.split(maxsplit=1)[0]) < _FULL * width


def _is_capitalised(line: str) -> bool:
    return bool((word := _LONG_WORD.match(line)) and word[0].istitle())
