"""A PDF with a text layer: a patent gives its procedures, and any other is one document."""

import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.patents.patent import patent_documents
from arcloop.formats.patents.printed import printed_patent
from arcloop.formats.sources import limits
from arcloop.formats.sources.markup import as_typed
from arcloop.formats.sources.source import Source

_BROKEN_WORD = re.compile(r"(\w{0,40})[\ufffe\x02]\s*(\w{0,40})")  # PDFium's mark for a hyphen that ends a line
_KEEPS_HYPHEN = re.compile(r"\w|tert|sec|cis|trans|[Nn]on|ice|off|oven|three|two|round")
_LEAST_CHARACTERS = 20  # on a page that holds a picture; a scanner may stamp a date or a number on it


def read_pdf(source: Source) -> Iterator[Document]:
    """Pages that are only pictures are reported, and so are comments and highlights."""
    pages, scanned, n_marks = _read_pages(source)
    if len(scanned) == len(pages) or not any(page.strip() for page in pages):
        raise FormatError(f"{source.place}: it has no text layer, so it is a scan. Run it through OCR first.")
    pages = _rejoined(pages)
    patent = printed_patent(pages)
    if scanned:
        listed = ", ".join(map(str, scanned[:20])) + (", …" if len(scanned) > 20 else "")
        message = f"{len(scanned)} page(s) are scans or drawings without a text layer, and are left out: {listed}."
        (source.note if patent else source.warn)(message)  # a patent's drawings are such pages
    if n_marks:
        source.warn(f"its {n_marks} comment(s), highlight(s) or form field(s) are left out.")
    if patent:
        yield from patent_documents([patent], source)
    else:
        yield source.document("\n".join(filter(None, pages)))


def _read_pages(source: Source) -> tuple[list[str], list[int], int]:
    """Each page's text, the numbers of the scanned pages, and how many marks readers have made."""
    import pypdfium2 as pdfium

    data = source.whole()
    _require_small_streams(data, source.place)
    pages: list[str] = []
    scanned, n_marks, n_characters = [], 0, 0
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > limits.MAX_PAGES:
                raise FormatError(f"{source.place}: it has more than {limits.MAX_PAGES:,} pages, which is the limit.")
            for number in range(len(document)):
                source.progress(number / len(document))
                with closing(document[number]) as page:
                    text = page.get_textpage().get_text_range()
                    if len(text.strip()) < _LEAST_CHARACTERS and _has_picture(page):
                        scanned.append(number + 1)
                    n_marks += _count_marks(page)
                pages.append(text)
                n_characters += len(text)
                limits.require_size(source.place, n_characters, limits.MAX_MARKUP, len(data))
    except pdfium.PdfiumError as error:
        cause = "it has a password" if "password" in str(error).lower() else "it is not a PDF, or is damaged"
        raise FormatError(f"{source.place}: {cause}.") from error
    return pages, scanned, n_marks


def _has_picture(page: Any) -> bool:
    from pypdfium2 import raw

    return next(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]), None) is not None


def _count_marks(page: Any) -> int:
    from pypdfium2 import raw

    marks = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE)
    n_marks = 0
    for place in range(raw.FPDFPage_GetAnnotCount(page)):
        mark = raw.FPDFPage_GetAnnot(page, place)
        kind = raw.FPDFAnnot_GetSubtype(mark)
        is_filled = kind == raw.FPDF_ANNOT_WIDGET and raw.FPDFAnnot_GetStringValue(mark, b"V", None, 0) > 2
        n_marks += kind in marks or is_filled
        raw.FPDFPage_CloseAnnot(mark)
    return n_marks


def _require_small_streams(data: bytes, place: str) -> None:
    """PDFium unpacks a page without any limit, so measure first. Pictures are never unpacked, and do not count."""
    total, position = 0, 0
    opening = re.compile(rb"(?<!end)stream\r?\n")
    while start := opening.search(data, position):
        end = data.find(b"endstream", start.end())
        end = len(data) if end < 0 else end
        about, content = data[position : start.start()].rpartition(b" obj")[2], data[start.end() : end]
        position = end
        if re.search(rb"/Subtype\s*/Image", about):
            continue
        with suppress(zlib.error):  # packed in another way, or not at all
            for _ in range(about.count(b"/Fl")):
                content = zlib.decompressobj().decompress(content, limits.MAX_MARKUP + 1)
        limits.require_size(place, len(content), limits.MAX_MARKUP, end - start.end())
        total += len(content)
        limits.require_size(place, total, limits.MAX_UNPACKED, len(data))


def _rejoined(pages: list[str]) -> list[str]:
    """Join the words that a line's end has broken. The hyphen stays if the word has it elsewhere, or by custom."""
    hyphenated = {word for page in pages for word in re.findall(r"\b(?=(\w+-\w+))", page.lower())}

    def joined(match: re.Match[str]) -> str:
        before, after = match[1], match[2]
        is_one_word = before[-1:].isalpha() and after[:1].islower() and not _KEEPS_HYPHEN.fullmatch(before)
        return before + after if is_one_word and f"{before}-{after}".lower() not in hyphenated else f"{before}-{after}"

    def tidy(page: str) -> str:
        if "\ufffe" in page or "\x02" in page:
            page = _BROKEN_WORD.sub(joined, page)
        lines = (as_typed(re.sub(r"[\x00-\x08\x0e-\x1f]", "", line)) for line in page.splitlines())
        return "\n".join(filter(None, lines))

    return [tidy(page) for page in pages]
