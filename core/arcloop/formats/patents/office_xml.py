"""The XML of the USPTO, the EPO and WIPO: one patent, or a weekly bulk file of many in a row."""

import re
from collections.abc import Iterable, Iterator

from arcloop.document import Document
from arcloop.formats.documents.blocks import Block, BlockKind, blocks_of, text_of
from arcloop.formats.patents.patent import Patent, patent_documents
from arcloop.formats.sources import limits
from arcloop.formats.sources.markup import Element, as_declared, local_name, parse_xml
from arcloop.formats.sources.source import Source
from arcloop.problems.documents import Markup

_ROOTS = (
    "us-patent-grant",
    "us-patent-application",
    "patent-application-publication",  # the USPTO's applications until 2004
    "PATDOC",  # and its grants
    "ep-patent-document",
    "wo-patent-document",
    "patent-document",
)
_FRONT = ("invention-title", "title-of-invention", "B542", "abstract", "subdoc-abstract", "SDOAB")
_DESCRIPTIONS = ("description", "subdoc-description", "SDODE")
_CLAIMS = ("claim", "CLM")
_SEQUENCE_LISTING = "sequence-cwu"  # follows its patent in a bulk file, as a document of its own
_START = "<?xml "


def is_patent_xml(head: str) -> bool:
    """Whether a text starts like a patent's XML."""
    return head.lstrip().startswith("<") and any(f"<{root}" in head for root in _ROOTS)


def read_patent_xml(source: Source) -> Iterator[Document]:
    """Holds one patent in memory at a time. One that is damaged or too large does not stop the others."""
    return patent_documents(_patents(source), source)


def _patents(source: Source) -> Iterator[Patent]:
    n_listings = 0
    for line, content in _documents(as_declared(source)):
        with source.skipping(line):
            limits.require_size(len(content), limits.MAX_MARKUP)
            root, unknown = parse_xml(content, source.file.packed_size)
            found = list(root.iter(*_ROOTS))
            if local_name(root) == _SEQUENCE_LISTING:
                n_listings += 1
            elif not found:
                raise Markup.NO_PATENT.error(root=local_name(root)[:40])
            elif unknown:
                source.warn(Markup.UNKNOWN_ENTITIES.at(names=sorted(unknown)[:10]), line)
            yield from map(_patent, found)
    if n_listings:
        source.note(f"{n_listings} sequence listing(s) are left out.")


def _documents(source: Source) -> Iterator[tuple[int, str]]:
    """Each XML document with the line that it starts on. Of one that is too large, only enough to refuse it."""
    parts: list[str] = []
    size, first_line, line = 0, 1, 1
    for block in source.texts():
        for place, part in enumerate(block.split(_START)):
            if place:
                if (data := "".join(parts)).strip("\ufeff \t\r\n"):
                    yield first_line, data
                parts, size, first_line = [_START], 0, line
            if size <= limits.MAX_MARKUP:
                parts.append(part)
                size += len(part)
            line += part.count("\n")
    yield first_line, "".join(parts)


def _patent(root: Element) -> Patent:
    def whole(elements: Iterable[Element], kind: BlockKind) -> list[Block]:
        return [Block(kind, text) for element in elements if (text := text_of(blocks_of(element)))]

    description = [block for element in root.iterchildren(*_DESCRIPTIONS) for block in blocks_of(element)]
    blocks = [*whole(root.iter(*_FRONT), BlockKind.FRONT), *description, *whole(root.iter(*_CLAIMS), BlockKind.CLAIM)]
    languages = [element.get("lang") for element in (*root.iterchildren(*_DESCRIPTIONS), root)]
    return Patent(_number(root), blocks, next(filter(None, languages), ""))


def _number(root: Element) -> str:
    """Country, number and kind, without the zeros that the USPTO pads with."""

    def first(*tags: str) -> str:
        element = next(root.iter(*tags), None)
        return "" if element is None else "".join(map(str, element.itertext()))

    number = re.sub(r"\W", "", root.get("doc-number") or first("doc-number", "B110"))
    kind = re.sub(r"\W", "", root.get("kind") or first("kind", "kind-code", "B130"))
    country = re.sub(r"\W", "", root.get("country") or "US")
    if country == "US":
        number = re.sub(r"\A([A-Z]*)0+", r"\1", number)
    return f"{country}{number}{kind}"[:40] if number else ""
