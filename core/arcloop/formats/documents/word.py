"""A Word file as one document: its headers, body, tables, text boxes, notes and footers."""

import io
from collections.abc import Iterator
from typing import Any

from arcloop.errors import FormatError
from arcloop.formats.entry import Entry
from arcloop.formats.sources import limits
from arcloop.formats.sources.markup import Element, local_name, parse_xml
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.text import decode

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "nobreakhyphen": "-"}
# Deletions under Track Changes, the second copy of a text box, and formatting, where "tab" is a tab stop.
_UNSEEN = ("del", "movefrom", "fallback", "ppr", "rpr")
_NOTES = ("footnotes", "endnotes")


def read_word(source: Source) -> Iterator[Entry]:
    """A line per paragraph and per row of a table. Tracked changes are read as if they had been accepted."""
    data = source.whole()
    limits.require_small_office_file(data, source.place, limits.MAX_MARKUP)
    try:
        parts = _parts(data, source.place)
    except FormatError:
        raise
    except Exception as error:  # python-docx has no error class for a damaged file
        raise FormatError(f"{source.place}: it is not a Word file, or is damaged ({type(error).__name__}).") from error
    texts = (_text(root) for kind in ("header", "body", *_NOTES, "footer") for root in parts.get(kind, ()))
    text = "\n".join(dict.fromkeys(part.strip() for part in texts if part.strip()))
    if not text:
        raise FormatError(f"{source.place}: it holds no text. If it holds scans, run them through OCR first.")
    if n_comments := sum(len(root) for root in parts.get("comments", ())):
        source.warn(f"its {n_comments} comment(s) are left out.")
    yield Entry(name=source.file.stem, text=text, is_name_derived=True)


def _parts(data: bytes, place: str) -> dict[str, list[Element]]:
    """From each kind of part that holds text to its roots."""
    import docx

    document: Any = docx.Document(io.BytesIO(data))
    parts: dict[str, list[Element]] = {"body": [document.element.body]}
    for link in document.part.rels.values():
        kind = link.reltype.rpartition("/")[2]
        if kind in ("header", "footer", "comments", *_NOTES) and not link.is_external:
            parts.setdefault(kind, []).append(parse_xml(decode(link.target_part.blob, place), place)[0])
    return parts


def _text(element: Element) -> str:
    tag = local_name(element)
    if tag in _UNSEEN:
        return ""
    if tag == "t":
        return element.text or ""
    inner = "".join([_text(child) for child in element])
    if tag == "tc":
        return inner.strip() + "\t"
    if tag in ("p", "tr"):
        return inner.rstrip("\t") + "\n"
    return "\n" + inner if tag == "txbxcontent" else _CHARACTERS.get(tag, inner)
