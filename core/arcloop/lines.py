"""Where a text's author ended a line or began a new example, as opposed to where a page's width wrapped it."""

import re
from itertools import accumulate

_FULL = 0.75  # of the page's width: in proportional type, wrapped lines differ this much in characters
_NARROW = 50  # characters: shorter lines are a list, unless one of them goes on in lower case
_RUNS_ON = tuple("-‐‑–,([{/\xad")  # no heading ends in one of these
_LOCANT = re.compile(r"(?:[a-z]|tert|sec|iso|cis|trans|rac)-")  # as in n-Butyllithium, which may open a sentence
_EXAMPLE = re.compile(
    r"[ \t\[(]*(?:[A-Z][A-Za-z]+[ \t]+){0,2}(?i:example|intermediate|preparation)[ \t]+(?:(?i:no)\.?[ \t]*)?"
    r"(?:[A-Z]{0,2}-?\d+[A-Za-z]?(?:[-.]\d+)*|[IVX]+|[A-Z])\b(?P<closed>[ \t]*(?:[:.)\]—–]|\r?$))?",
    re.MULTILINE,
)


def line_starts(text: str) -> list[int]:
    """The offset of each line that its author began on purpose, the first aside.

    Wrapping moves a word down only when it does not fit. So a break was meant if an empty line follows it, or if
    the next word would have fitted. A line that goes on in lower case is never taken as new.
    """
    lines = text.splitlines(keepends=True)
    bare = [line.strip() for line in lines]
    # A long name may overrun the page, so a line shows the page's width only up to its last space.
    widths = [line.rfind(" ") for line in bare]
    starts = []
    for number, offset in enumerate(accumulate(map(len, lines[:-1])), 1):
        before, line = bare[number - 1], bare[number]
        if not line or (line[0].islower() and not _LOCANT.match(line)) or before.endswith(_RUNS_ON):
            continue
        near = slice(max(0, number - 3), number + 3)
        width = max(widths[near]) if any(other[:1].islower() for other in bare[near]) else max(_NARROW, *widths[near])
        if not before or len(before) + 1 + len(line.split(maxsplit=1)[0]) < _FULL * width:
            starts.append(offset)
    return starts


def example_starts(text: str) -> list[int]:
    """The offset of each line, the first aside, that is a heading such as "Example 2:" or "Reference Example 1-3"."""
    headings = [match for line in re.finditer("\n", text) if (match := _EXAMPLE.match(text, line.end()))]
    if not headings:
        return []
    meant = set(line_starts(text))
    starts = []
    for match in headings:
        start = match.start()
        # Neither "as in\nExample 3." nor "Example 3 (1 g) was dissolved in ..." is a heading.
        follows_an_end = start in meant or text[max(0, start - 8) : start].rstrip().endswith(".")
        stands_alone = match["closed"] is not None or text.find("\n", start) + 1 in meant
        if follows_an_end and stands_alone:
            starts.append(start)
    return starts
