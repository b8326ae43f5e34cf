"""A Word file as one document: its headers, body, tables, text boxes, notes and footers."""

import io
import re
from collections.abc import Iterator
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.sources import limits
from arcloop.formats.sources.markup import Element, local_name, parse_xml
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.text import decode

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "nobreakhyphen": "-"}
# Deletions under Track Changes, the second copy of a text box, and formatting, where "tab" is a tab stop.
_UNSEEN = ("del", "movefrom", "fallback", "ppr", "rpr")
_NOTES = ("footnotes", "endnotes")
# The Symbol font draws other signs for the same bytes: its "m" is the micro sign, so "5 mg" there means 5 µg.
_SYMBOL_FONT = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIKLMNOPQRSTUWXYZ\xa2\xa3\xab\xac\xad\xae\xaf\xb0\xb1\xb3\xb4\xb7\xb9\xbb\xd7",
        "αβχδεφγηιϕκλµνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙΚΛΜΝΟΠΘΡΣΤΥΩΞΨΖ′≤↔←↑→↓°±≥×•≠≈·",
        strict=True,
    )
) | {same: same for same in " !#%&()+,-./0123456789:;<=>?[]_{|}~\t\n"}
_UNKNOWN = "\ufffd"
_RAISED, _LOWERED = "\x00", "\x01"  # around raised text; XML cannot hold these characters


def read_word(source: Source) -> Iterator[Document]:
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
    text = text.replace(_LOWERED + _RAISED, "").replace(_LOWERED, "")  # Word may cut one number into several runs
    text = re.sub(rf"(?<=\d){_RAISED}(?=[-+−–]?\d)", "^", text).replace(_RAISED, "")  # 10^6, but 1H and cm2
    if n_unknown := text.count(_UNKNOWN):
        source.warn(f"{n_unknown} sign(s) from a picture font, such as Wingdings, are written as {_UNKNOWN}.")
    if not text:
        raise FormatError(f"{source.place}: it holds no text. If it holds scans, run them through OCR first.")
    if n_comments := sum(len(root) for root in parts.get("comments", ())):
        source.warn(f"its {n_comments} comment(s) are left out.")
    yield source.document(text)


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


def _setting(element: Element, name: str) -> str:
    return next((str(value) for key, value in element.items() if str(key).endswith(f"}}{name}")), "")


def _in_symbol_font(text: str) -> str:
    """Word may store such a byte as it is, or with 0xF000 added."""
    plain = (chr(ord(sign) - 0xF000) if "\uf000" <= sign <= "\uf0ff" else sign for sign in text)
    return "".join(_SYMBOL_FONT.get(sign, sign if ord(sign) > 0xFF else _UNKNOWN) for sign in plain)


def _symbol(element: Element) -> str:
    """What Insert > Symbol makes: a font and a character's number in it."""
    number = _setting(element, "char")
    is_known = _setting(element, "font") == "Symbol" and re.fullmatch(r"([fF0]0)?[0-9a-fA-F]{2}", number)
    return _in_symbol_font(chr(int(number, 16))) if is_known else _UNKNOWN


def _run(run: Element) -> str:
    """A stretch in one formatting, of which the font and being raised can change what it says."""
    formats = {local_name(item): item for child in run if local_name(child) == "rpr" for item in child}
    is_symbol = "rfonts" in formats and _setting(formats["rfonts"], "ascii") == "Symbol"
    parts = ((_text(child), is_symbol and local_name(child) == "t") for child in run)
    text = "".join(_in_symbol_font(part) if is_drawn_otherwise else part for part, is_drawn_otherwise in parts)
    is_raised = "vertalign" in formats and _setting(formats["vertalign"], "val") == "superscript"
    return f"{_RAISED}{text}{_LOWERED}" if is_raised and text else text


def _text(element: Element) -> str:
    tag = local_name(element)
    if tag in _UNSEEN:
        return ""
    if tag == "t":
        return element.text or ""
    if tag in ("r", "sym"):
        return _run(element) if tag == "r" else _symbol(element)
    inner = "".join([_text(child) for child in element])
    if tag == "tc":
        return inner.strip() + "\t"
    if tag in ("p", "tr"):
        return inner.rstrip("\t") + "\n"
    return "\n" + inner if tag == "txbxcontent" else _CHARACTERS.get(tag, inner)
