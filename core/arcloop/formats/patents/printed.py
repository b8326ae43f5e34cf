"""A patent's headings, paragraphs and claims, recovered from the lines of its printed pages."""

import re
import statistics
from collections.abc import Iterator

from arcloop.formats.documents.blocks import Block, BlockKind
from arcloop.formats.patents.headings import opens_heading, reads_as_heading
from arcloop.formats.patents.patent import Patent

_TITLE = re.compile(
    r"^\W*(?:\d\d\W*)?(?:United\s?States\s?Patent|(?:United States\s+)?Patent\s?Application\s?Publication"
    r"|European\s?Patent\s?(?:Application|Specification)|International\s?Application\s?Published)",
    re.IGNORECASE | re.MULTILINE,
)
_FIELD_CODE = re.compile(r"\(\s?(?:1[0-29]|2[12]|4[35]|5[147]|7[1-5])\s?\)")  # WIPO's codes for a front page's fields
_NUMBER = re.compile(
    r"\b(?:US\s?(?:\d{4}\s?/\s?\d{7}|\d{1,2}\s?,\s?\d{3}\s?,\s?\d{3}|\d{7,11})|EP\s?\d\s?\d{3}\s?\d{3}|WO\s?\d{2,4}\s?/?\s?\d{5,6})"
    r"(?:\s?[ABC]\d?\b)?"
)
_FURNITURE = re.compile(  # the numbers of lines, columns and pages, and running heads
    rf"\d{{1,3}}\.?|(?:\d{{1,3}} )?{_NUMBER.pattern}(?: \w{{3}}\.? \d\d?\s?, \d{{4}}| PCT/\S+| \d{{1,3}})?|PCT/\S+"
    r"|\w{3}\.? \d\d?\s?, \d{4}|(?:U\.\s?S\. Patent|Patent Application Publication) .*Sheet.*"
)
_PARAGRAPH_NUMBER = re.compile(r"\[\s?(\d{3,6})\s?\]\s*|(0\d{3})[.)\]]?\s+(?=[A-Z(\d])")  # OCR loses the brackets
_CLAIMS_START = re.compile(
    r"^(?:(?:what is claimed|(?:we|i) claim|(?:the invention|it is) claimed).*(?:\n.*:)?|claims(?: \(\d+\))?:?)"
    r"\n(?=(?:1\s?[.)] ?|An? )\w)",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.:][)”\"]?\Z")
_BODY_START = re.compile(r"(?:The|To|An?|In|After|Under) |[\d.]+ ?(?:m?g|m[lL]|m?mol)\b")
_MAX_HEADING_LINES = 4
_FULL_LINE = 0.85  # of the usual length; a line that ends a sentence and is shorter ends its paragraph


def printed_patent(pages: list[str]) -> Patent | None:
    """The patent on these pages, or None if the first is no patent's front page."""
    front = next((page for page in pages if page), "")
    number = _NUMBER.search(front)
    signs = [number, _TITLE.search(front[:1500]), len(set(_FIELD_CODE.findall(front))) >= 4]
    if sum(map(bool, signs)) < 2 and not (number and "Google Patents" in front):
        return None
    lines = [line for page in pages for line in page.splitlines() if not _FURNITURE.fullmatch(line)]
    description, *after = _CLAIMS_START.split("\n".join(lines), 1)
    claims = re.split(r"\n(?=\d{1,3}\s?\. ?[A-Z])", "".join(after))
    blocks = [
        *_description(description.splitlines()),
        *(Block(BlockKind.CLAIM, _unwrapped(c.splitlines())) for c in claims if c),
    ]
    return Patent(re.sub(r"\W", "", number[0]) if number else "", blocks)


def _description(lines: list[str]) -> Iterator[Block]:
    usual = statistics.quantiles(map(len, lines), n=4)[2] if len(lines) > 1 else 0
    is_numbered = sum(bool(_PARAGRAPH_NUMBER.match(line)) for line in lines) >= 3
    held: list[str] = []
    for place, line in enumerate(lines):
        held.append(line)
        following = lines[place + 1] if place + 1 < len(lines) else ""
        if not following or _ends_block(held, following, len(line) < _FULL_LINE * usual, is_numbered):
            text = _unwrapped(held)
            number = _PARAGRAPH_NUMBER.match(text)
            if body := text[number.end() :] if number else text:
                yield Block(BlockKind.PARAGRAPH, body, number[1] or number[2] if number else "")
            held = []


def _ends_block(held: list[str], following: str, is_short: bool, is_numbered: bool) -> bool:
    line = held[-1]
    ends_sentence = bool(_SENTENCE_END.search(line))
    if _PARAGRAPH_NUMBER.match(following):
        return True
    if opens_heading(following) and (ends_sentence or is_short):
        return True
    if len(held) <= _MAX_HEADING_LINES and _is_whole_heading(_unwrapped(held)) and _BODY_START.match(following):
        return True
    if not is_short or following[0].islower() or line.endswith(("-", ",")):
        return False
    if len(held) <= _MAX_HEADING_LINES and not _PARAGRAPH_NUMBER.match(held[0]) and reads_as_heading(_unwrapped(held)):
        return True
    return ends_sentence and (not is_numbered or not _SENTENCE_END.search(following))


def _is_whole_heading(text: str) -> bool:
    """For a heading whose last line happens to be full."""
    is_cut_short = text.count("(") > text.count(")") or re.search(r"(?:[-,]|\b(?:of|and|from|with))\Z", text)
    return opens_heading(text) and reads_as_heading(text) and not is_cut_short


def _unwrapped(lines: list[str]) -> str:
    """A chemical name that was broken after a hyphen is joined without a space."""
    return re.sub(r"(?<=\S-)\n", "", "\n".join(lines)).replace("\n", " ")
