"""A saved page of Google Patents."""

import re

from arcloop.formats.documents.blocks import Block, BlockKind, blocks_of, text_of
from arcloop.formats.patents.patent import Patent
from arcloop.formats.sources.markup import Element
from arcloop.formats.sources.typography import as_typed

_NUMBER = '//meta[@name="citation_patent_number" or @name="citation_patent_publication_number"]/@content'
_SHOWN_NUMBER = '//*[@itemprop="publicationNumber" or @id="pubnum"]'


def _of_class(root: Element, name: str) -> list[Element]:
    """The outermost elements of this class."""
    has_class = f'contains(concat(" ", normalize-space(@class), " "), " {name} ")'
    return list(root.xpath(f"//*[{has_class}][not(ancestor::*[{has_class}])]"))


def google_patent(root: Element) -> Patent | None:
    """The patent on the page, or None if it is another page. Citations and similar patents are not part of it."""
    numbers = [*root.xpath(_NUMBER), *("".join(shown.itertext()) for shown in root.xpath(_SHOWN_NUMBER))]
    description = _of_class(root, "description") or root.xpath('//section[@itemprop="description"]')
    claims = _of_class(root, "claim")
    if not (numbers or root.xpath('//meta[@name="DC.type"][@content="patent"]')) or not (description or claims):
        return None
    front = [
        *map(as_typed, root.xpath('//meta[@name="DC.title"]/@content')),
        *(text_of(blocks_of(abstract)) for abstract in _of_class(root, "abstract")),
    ]
    claims = root.xpath('//*[contains(@class, "claim")][@num]') or claims
    blocks = [
        *(Block(BlockKind.FRONT, text) for text in front),
        *(block for part in description for block in blocks_of(part)),
        *(Block(BlockKind.CLAIM, text_of(blocks_of(claim))) for claim in claims),
    ]
    number, language = (
        re.sub(r"\W", "", numbers[0])[:40] if numbers else "",
        description[0].get("lang") if description else "",
    )
    is_translated = bool(_of_class(root, "google-src-text"))
    return Patent(number, [block for block in blocks if block.text], "" if is_translated else language or "")
