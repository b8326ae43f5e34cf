"""Web pages: a saved Google Patents page is a patent, and any other is one document."""

from collections.abc import Iterator

from arcloop.document import Document
from arcloop.formats.documents.blocks import page_text
from arcloop.formats.patents.google import google_patent
from arcloop.formats.patents.patent import patent_documents
from arcloop.formats.sources import limits
from arcloop.formats.sources.markup import as_declared, parse_html
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.typography import UNKNOWN
from arcloop.problems.documents import Markup

# Our own page of mentions, and spaCy's displaCy.
_SHOWS_MENTIONS = '//meta[@name="generator"][@content="Arcloop"] | //mark[@class="entity"]'


def read_html(source: Source) -> Iterator[Document]:
    """The text that a browser would show. Nothing that the page links to is fetched."""
    root = parse_html(as_declared(source).text(limits.MAX_MARKUP), source.file.packed_size)
    if root.xpath(_SHOWS_MENTIONS):
        raise Markup.SHOWS_MENTIONS.error()
    if patent := google_patent(root):
        yield from patent_documents([patent], source)
        return
    text, has_struck = page_text(root)
    if not text:
        raise Markup.EMPTY_PAGE.error()
    if has_struck:
        source.warn(Markup.STRUCK_OUT.at())
    if n_unknown := text.count(UNKNOWN):
        source.warn(Markup.UNKNOWN_SIGNS.at(count=n_unknown))
    yield source.document(text)
