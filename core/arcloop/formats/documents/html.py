"""Web pages: a saved Google Patents page is a patent, and any other is one document."""

from collections.abc import Iterator

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.documents.blocks import blocks_of, text_of
from arcloop.formats.patents.google import google_patent
from arcloop.formats.patents.patent import patent_documents
from arcloop.formats.sources import limits
from arcloop.formats.sources.markup import parse_html
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.text import decode

# Our own page of mentions, and spaCy's displaCy.
_SHOWS_MENTIONS = '//meta[@name="generator"][@content="Arcloop"] | //mark[@class="entity"]'


def read_html(source: Source) -> Iterator[Document]:
    """The text that a browser would show. Nothing that the page links to is fetched."""
    root = parse_html(decode(source.whole(limits.MAX_MARKUP), source.place), source.place)
    if root.xpath(_SHOWS_MENTIONS):
        raise FormatError(f"{source.place}: the page shows mentions, which are not read back. Use BRAT or JSON Lines.")
    if patent := google_patent(root):
        yield from patent_documents([patent], source)
    elif text := text_of(blocks_of(root, laid_out_by_tables=True)):
        yield source.document(text)
    else:
        raise FormatError(f"{source.place}: the page holds no text. If scripts fill it, save it as a complete page.")
