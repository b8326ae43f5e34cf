"""The one place where bytes become text."""

import codecs

from arcloop.errors import FormatError
from arcloop.problems.problem import Problem
from arcloop.problems.untyped import untyped

BOM = "\ufeff"


def decode(
    data: bytes, place: str, problems: list[Problem] | None = None, *, keep_bom: bool = False, first_line: int = 1
) -> str:
    """Read UTF-8, UTF-16 with a byte-order mark, or Windows-1252. Free guessing would turn RIÑÓN into RIŃÓN.

    Given `problems`, text that is not UTF-8 adds one. `keep_bom` is for BRAT, which counts the mark in offsets.
    `first_line` is for messages about a part of a file.
    """
    from bs4 import UnicodeDammit  # not at the top, since every command imports this module

    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # an empty file, as editors save it
        return BOM if keep_bom and data == codecs.BOM_UTF8 else ""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
    marked = decoded.detector.sniffed_encoding
    is_known = encoding.startswith(("utf-8", "utf-16", "windows-1252")) and marked in (None, encoding)
    if decoded.contains_replacement_characters or not is_known:
        raise FormatError(f"{place}: not UTF-8, UTF-16 or Windows-1252. Save the file as UTF-8.")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + first_line
        raise FormatError(
            f"{place}:{line}: a NUL byte: this is binary, or UTF-16 without a byte-order mark. Save it as UTF-8."
        )
    if problems is not None and encoding.startswith("utf-16"):
        problems.append(untyped(f"{place}:1", "UTF-16, which brat cannot open; written as UTF-8 from here on."))
    elif problems is not None and encoding == "windows-1252":
        line = next(number for number, line in enumerate(text.split("\n"), first_line) if not line.isascii())
        problems.append(
            untyped(f"{place}:{line}", "not UTF-8; read as Windows-1252, and written as UTF-8 from here on.")
        )
    return BOM + text if keep_bom and data.startswith(codecs.BOM_UTF8) else text
