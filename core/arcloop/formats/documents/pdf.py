"""A PDF with a text layer: a patent gives its procedures, and any other is one document."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from arcloop.document import Document
from arcloop.formats.documents.pdf_limits import require_small_pdf
from arcloop.formats.patents.patent import patent_documents
from arcloop.formats.patents.printed import printed_patent
from arcloop.formats.sources import limits
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.typography import as_typed
from arcloop.problems.documents import Pdf

_BROKEN_WORD = re.compile(r"(\w{0,40})[\ufffe\x02]\s*(\w{0,40})")  # PDFium's mark for a hyphen that ends a line
_KEEPS_HYPHEN = re.compile(r"\w|tert|sec|cis|trans|[Nn]on|ice|off|oven|three|two|round")
_N_LISTED_PAGES = 20


@dataclass
class _Pages:
    """A scan's text is empty. Scans, and pages that may be scans, are listed by their numbers."""

    texts: list[str] = field(default_factory=list)
    scans: list[int] = field(default_factory=list)
    doubtful: list[int] = field(default_factory=list)
    n_marks: int = 0


def read_pdf(source: Source) -> Iterator[Document]:
    """Pages that are only pictures are reported, and so are comments and highlights."""
    pages = _read_pages(source)
    texts = _rejoined(pages.texts)
    if not any(texts):
        raise Pdf.SCAN.error()
    patent = printed_patent(texts)
    scans = Pdf.SCANNED_PAGES.at(count=len(pages.scans), pages=_listed(pages.scans))
    if pages.scans and patent:  # its drawings
        source.note(scans.cause)
    elif pages.scans:
        source.warn(scans)
    if pages.doubtful and not patent:
        source.warn(Pdf.MOSTLY_PICTURE.at(pages=_listed(pages.doubtful)))
    if pages.n_marks:
        source.warn(Pdf.MARKS.at(count=pages.n_marks))
    yield from patent_documents([patent], source) if patent else [source.document("\n".join(filter(None, texts)))]


def _listed(numbers: list[int]) -> list[object]:
    return [*numbers[:_N_LISTED_PAGES], "…"] if len(numbers) > _N_LISTED_PAGES else [*numbers]


def _read_pages(source: Source) -> _Pages:
    import pypdfium2 as pdfium

    from arcloop.formats.documents.pdf_page import Page, Scan

    data = source.whole()
    require_small_pdf(data, source.file.packed_size)
    pages, n_characters = _Pages(), 0
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            limits.require_count(len(document), limits.MAX_PAGES, "pages")
            document.init_forms()
            for number in range(1, len(document) + 1):
                source.progress(number / len(document))
                with closing(document[number - 1]) as opened:
                    page = Page(opened)
                    if (scan := page.scan()) is not Scan.NO:
                        (pages.scans if scan is Scan.YES else pages.doubtful).append(number)
                    pages.texts.append("" if scan is Scan.YES else page.text())
                pages.n_marks += page.n_marks
                n_characters += len(pages.texts[-1])
                limits.require_size(n_characters, limits.MAX_MARKUP, source.file.packed_size)
    except pdfium.PdfiumError as error:
        raise (Pdf.PASSWORD if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD else Pdf.DAMAGED).error() from error
    return pages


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
