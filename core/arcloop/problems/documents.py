"""What can be wrong with files that are laid out for people to read, patents among them."""

from arcloop.problems.problem import Kind


class Markup(Kind):
    """XML and web pages."""

    NO_XML = "it is not valid XML, or is cut short (at its line {line})."
    OWN_ENTITIES = "it uses entities of its own, which are never expanded or fetched."
    UNKNOWN_ENTITIES = "unknown entities stay as they are written: {names}."
    NO_PATENT = "it is XML, but no patent (<{root}>), so its text and any annotations are not read."
    NO_DUBLIN_CORE = "it is no patent, and has no Dublin Core title or description."
    EMPTY_PATENT = "{number} holds no text."
    SHOWS_MENTIONS = "the page shows mentions, which are not read back. Use BRAT or JSON Lines."
    EMPTY_PAGE = "the page holds no text. If scripts fill it, save it as a complete page."
    STRUCK_OUT = "words that are struck out are left out."
    UNKNOWN_SIGNS = "{count} sign(s) from a picture font, such as Wingdings, are written as \ufffd."


class Office(Kind):
    """Word and Excel."""

    LOCKED_OR_OLD = "it has a password, or is in Office's old format. Save a plain .docx or .xlsx."
    DAMAGED = "it is not {format}, or is damaged."
    NO_TEXT = "it holds no text. If it holds scans, run them through OCR first."
    COMMENTS = "its {count} comment(s) are left out."
    EMBEDDED = "{count} embedded file(s), such as RTF or an old equation, are left out. Save it from Word as PDF."
    HIDDEN_SHEETS = "the hidden sheet(s) {names} are left out. To have them read, unhide them."
    HIDDEN_CELLS = "it has hidden rows or columns, which are read like the others. To leave them out, delete them."
    STRUCK_CELLS = "it has whole cells that are struck out, which are read. If they do not count, empty them."
    FAILED_FORMULAS = "cells that show an error, such as #REF!, are read as empty."
    CELL_COMMENTS = "its cells' comments are left out."
    UNSAVED_FORMULAS = "formulas that were saved without a value are read as empty. Open it in Excel and save it."


class Pdf(Kind):
    """PDF files."""

    PASSWORD = "it has a password."
    DAMAGED = "it is not a PDF, or is damaged."
    SCAN = "it has no text layer, or only a stamp, so it is a scan. Run it through OCR first."
    SCANNED_PAGES = "{count} page(s) are scans or drawings without a text layer, and are left out: {pages}."
    MOSTLY_PICTURE = (
        "a picture fills page(s) {pages}, and only the few words on top of it are read. "
        "If it is a scan, run it through OCR first."
    )
    MARKS = "its {count} comment(s) or highlight(s) are left out."
