"""A document as files hold it. Every format converts to and from this, so none loses BRAT's lines."""

import codecs
from dataclasses import dataclass

from arcloop.errors import FormatError, Problem
from arcloop.formats.brat.reader import Standoff, read_standoff


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str  # with sub-folders, without an extension
    text: str
    ann: str | None = None  # None is an unlabelled document; "" is one with no mentions
    place: str = ""  # where the annotations came from, for messages

    def standoff(self) -> Standoff:
        return read_standoff(self.text, self.ann or "", name=self.name, place=self.place)


def decode(data: bytes, place: str, problems: list[Problem]) -> str:
    """A UTF-8 byte-order mark stays in the text, because brat counts it in offsets."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not utf16 and b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise FormatError(
            f"{place}:{line}: a NUL byte: this is binary, or UTF-16 without a byte-order mark. Save it as UTF-8."
        )
    try:
        text = data.decode("utf-16" if utf16 else "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        try:
            if utf16:
                raise
            text = data.decode("cp1252")
        except UnicodeDecodeError:
            raise FormatError(f"{place}:{line}: not UTF-8, UTF-16 or Windows-1252. Save the file as UTF-8.") from None
        problems.append(
            Problem(f"{place}:{line}", "not UTF-8; read as Windows-1252, and written as UTF-8 from here on.")
        )
    else:
        if utf16:
            problems.append(Problem(f"{place}:1", "UTF-16, which brat cannot open; written as UTF-8 from here on."))
    return text
