"""Gathering a patent's paragraphs into procedures, each under its heading."""

import re
from dataclasses import dataclass, field, replace

from arcloop.formats.documents.blocks import Block, BlockKind
from arcloop.formats.patents import wording
from arcloop.formats.patents.headings import example_named, is_background, is_numbered_heading, reads_as_heading

_MAX_HEADING_LINES = 4
_SECTION_TITLE = re.compile(  # of a whole part of the patent, and so of no one procedure
    r"\W*(?:\w{1,4}\. )?(?:(?:\w+ )?examples|experimental(?: \w+)?|.*\b(?:description|embodiments?|invention)\b.*)\W*",
    re.IGNORECASE,
)


@dataclass
class Procedure:
    """`example` is the one that it belongs to, which a step's own heading does not name."""

    example: str
    heading: list[str]
    paragraphs: list[Block] = field(default_factory=list)


def procedures_in(blocks: list[Block]) -> list[Procedure]:
    """A procedure is a run of paragraphs that report work done. It ends at a heading, or after its product."""
    procedures: list[Procedure] = []
    example = ""
    sections = _sections(blocks)
    for place, (heading, paragraphs) in enumerate(sections, 1):
        if any(_is_section_title(line) for line in heading):
            example = ""
        example = next(filter(None, map(example_named, reversed(heading))), example)
        # A patent that has no heading after "Background" still has its examples there.
        if heading and is_background(heading[-1]) and place < len(sections):
            continue
        procedures += _procedures_of_section(example, _own_lines(heading), paragraphs)
    return procedures


def _is_section_title(line: str) -> bool:
    return len(line) < 100 and bool(_SECTION_TITLE.fullmatch(line))


def _sections(blocks: list[Block]) -> list[tuple[list[str], list[Block]]]:
    """Each run of headings, with the paragraphs under it."""
    sections: list[tuple[list[str], list[Block]]] = [([], [])]
    for block in blocks:
        if block.kind not in (BlockKind.HEADING, BlockKind.PARAGRAPH):
            continue
        heading, body = _parted(block)
        if heading:
            if sections[-1][1]:
                sections.append(([], []))
            sections[-1][0].append(" ".join(heading.split()))
        if body:
            sections[-1][1].append(replace(block, text=body))
    return sections


def _parted(block: Block) -> tuple[str, str]:
    """The block's heading and its body. It has both if it runs on, as in "Step 2: To a solution of…"."""
    text = block.text
    if reads_as_heading(text) or (block.kind is BlockKind.HEADING and not wording.opens_procedure(text)):
        return text, ""
    if is_numbered_heading(text):
        first_line, _, rest = text.partition("\n")
        if rest and reads_as_heading(first_line):
            return first_line, rest
        if label := re.match(r".{5,40}?[:.](?=\s+\S)", text):
            return (label[0], text[label.end() :].strip()) if reads_as_heading(label[0]) else ("", text)
    return "", text


def _own_lines(heading: list[str]) -> list[str]:
    """The heading from its example's number on, less the titles of whole parts that stand above it."""
    opening = [place for place, line in enumerate(heading) if example_named(line)]
    if opening:
        return heading[opening[-1] :][:_MAX_HEADING_LINES]
    return [line for line in heading if not _is_section_title(line)][-_MAX_HEADING_LINES:] or heading[-1:]


def _procedures_of_section(example: str, heading: list[str], paragraphs: list[Block]) -> list[Procedure]:
    procedures: list[Procedure] = []
    is_open = has_product = False
    for paragraph in paragraphs:
        if not wording.is_procedure(paragraph.text, follows_one=is_open, in_example=bool(example)):
            is_open = False
            continue
        starts_anew = wording.opens_procedure(paragraph.text) and (has_product or not is_open)
        if starts_anew or not procedures:
            procedures.append(Procedure(example, heading))
            has_product = False
        procedures[-1].paragraphs.append(paragraph)
        is_open, has_product = True, has_product or wording.reports_product(paragraph.text)
    return procedures
