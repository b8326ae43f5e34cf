"""The one place where bytes become text. Nothing is guessed: a wrong guess turns RIÑÓN into RI¥àN without a word."""

import codecs
from collections.abc import Callable, Iterable
from itertools import chain

from arcloop.problems.files import Files, reading
from arcloop.problems.problem import Place, Refusal

BOM = "\ufeff"
UTF8 = "utf-8"
_MARKS = {
    codecs.BOM_UTF8: UTF8,
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def checked_encoding(name: str) -> str:
    """The name, if Python has a text encoding called so."""
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise Files.NO_SUCH_ENCODING.error(encoding=name) from None
    return name


def stated_codec(start: bytes, encoding: str | None) -> str | None:
    """What a file's byte-order mark says. Without one, UTF-16 would pass for UTF-8 but for its NUL bytes."""
    marked = next((codec for mark, codec in _MARKS.items() if start.startswith(mark)), None)
    return marked or (encoding if b"\0" in start[:4] else None)


def codec_of(chunks: Callable[[], Iterable[bytes]], encoding: str | None) -> str:
    """The codec that reads all of a file: the one that it states, or else UTF-8, or else the user's `encoding`."""
    start = next(iter(chunks()), b"")
    stated = stated_codec(start, encoding)
    for codec in [stated] if stated else dict.fromkeys([UTF8, encoding or UTF8]):
        if not (line := _undecodable_line(chunks(), codec)):
            return codec
    if not stated and b"\0" in start:
        raise _binary(start.decode("latin-1"))
    raise (Files.NOT_IN_ENCODING if stated or encoding else Files.NOT_UTF8).error(Place(line=line), encoding=codec)


def _undecodable_line(chunks: Iterable[bytes], codec: str) -> int | None:
    decoder, line = codecs.getincrementaldecoder(codec)(), 1
    try:
        for chunk in chain(chunks, [b""]):
            line += decoder.decode(chunk, final=not chunk).count("\n")
    except UnicodeError as error:
        return line + (error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0)
    return None


def _binary(text: str) -> Refusal:
    return Files.BINARY.error(Place(line=text.count("\n", 0, text.index("\0")) + 1))


def decode(data: bytes, place: str = "", encoding: str | None = UTF8, *, keep_bom: bool = False) -> str:
    """A whole file's text. `keep_bom` is for BRAT, which counts the mark in offsets.

    `encoding` is the user's for files that are not UTF-8, and None if they could have named one but did not.
    """
    with reading(place):
        text = data.decode(codec_of(lambda: [data], encoding))
        if "\0" in text:
            raise _binary(text)
    return text if keep_bom else text.removeprefix(BOM)
