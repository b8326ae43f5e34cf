"""Where a text's author ended a line or began a new example, as opposed to where a page's width wrapped it."""

import re
from itertools import accumulate

_FULL = 0.75  # of the page's width: in proportional type, wrapped lines differ this much in characters
_NARROW = 50  # characters: shorter lines are a list, unless one of them goes on in lower case
_RUNS_ON = tuple("-‐‑–,([{/\xad")  # no heading ends in one of these
_CAPITALISED = re.compile(r"[A-ZÁÉÍÓÚ][a-záéíóúñ]{4,}\b")
_LEADING_WORD = re.compile(
    r"(?:\b(?:[a-z]{1,2}|del|las?|los|una|con|sin|por|para|the|and|with|from|into|using|over|through|"
    r"(?:observa|identifica|aprecia|evidencia|descarta)[nr]?|probables?|posibles?)|[,:])\Z",
    re.IGNORECASE,
)
_LOCANT = re.compile(r"(?:[a-z]|tert|sec|iso|cis|trans|rac)-")  # as in n-Butyllithium, which may open a sentence
_EXAMPLE = re.compile(
    r"[ \t\[(]*(?:[A-Z][A-Za-z]+[ \t]+){0,2}(?i:example|intermediate|preparation)[ \t]+(?:(?i:no)\.?[ \t]*)?"
    r"(?:[A-Z]{0,2}-?\d+[A-Za-z]?(?:[-.]\d+)*|[IVX]+|[A-Z])\b(?P<closed>[ \t]*(?:[:.)\]—–]|\r?$))?",
    re.MULTILINE,
)


def leads_on(line: str) -> bool:
    """Whether a line ends in a word, such as "de", "sin" or "with", or in a mark that calls for more."""
    return bool(_LEADING_WORD.search(line.rstrip()[-20:]))


def line_starts(text: str) -> list[int]:
    """The offset of each line that its author began on purpose, the first aside.

    Wrapping moves a word down only when it does not fit. So a break was meant if an empty line follows it, or if
    the next word would have fitted. A line that goes on in lower case is never taken as new. Where no line near by
    does, the text is a list, and a word with a capital begins an item.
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
        is_prose = any(other[:1].islower() for other in bare[near])
        width = max(widths[near]) if is_prose else max(_NARROW, *widths[near])
        had_room = len(before) + 1 + len(line.split(maxsplit=1)[0]) < _FULL * width
        if not before or had_room or (not is_prose and _CAPITALISED.match(line) and not leads_on(before)):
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
