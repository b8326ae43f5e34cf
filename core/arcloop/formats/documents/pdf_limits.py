"""Measuring a PDF before PDFium opens it, since PDFium unpacks and draws a page without any limit."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from arcloop.formats.sources import limits

_OPENING = re.compile(rb"(?<!end)stream\r?\n")
_REFERENCE = re.compile(rb"/([^\s/<>\[\]]{1,60})\s+(\d{1,9})\s+\d{1,5}\s+R")
_DRAWN = re.compile(rb"/([^\s/<>\[\]]{1,60})\s+Do\b")
_MAX_FORM_DEPTH = 40  # PDFium follows no deeper


def require_small_pdf(data: bytes, packed_size: int) -> None:
    """Refuse one that unpacks to too much, or whose forms draw one another so often that it comes to the same."""
    numbers_by_name: dict[bytes, set[bytes]] = defaultdict(set)
    streams: dict[bytes, tuple[int, Counter[bytes], dict[bytes, bytes]]] = {}
    total = 0
    for number, about, content in _streams(data):
        total += len(content)
        limits.require_size(total, limits.MAX_UNPACKED, packed_size)
        if b"/ObjStm" in about:
            for name, target in _REFERENCE.findall(content):
                numbers_by_name[name].add(target)
        n_words = sum(map(content.count, (b" ", b"\n", b"\r", b"\t", b"(", b"<")))
        streams[number] = n_words, Counter(_DRAWN.findall(content)), dict(_REFERENCE.findall(about))
    for name, target in _REFERENCE.findall(data):
        numbers_by_name[name].add(target)

    @cache
    def weight(number: bytes, depth: int) -> int:
        """The words of a stream, and of all that it draws. A name that the file gives to several things is unclear."""
        n_words, drawn, own = streams.get(number, (0, Counter(), {}))
        for name, n_times in drawn.items() if depth < _MAX_FORM_DEPTH else ():
            targets = {own[name]} if name in own else numbers_by_name[name]
            if len(targets) == 1 and (target := next(iter(targets))) != number:
                n_words += n_times * (1 + weight(target, depth + 1))
        return n_words

    limits.require_sparse(max((weight(number, 0) for number in streams), default=0), packed_size)


def _streams(data: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Each stream's number, dictionary and unpacked content. Pictures are never unpacked, and do not count."""
    position = 0
    while start := _OPENING.search(data, position):
        end = data.find(b"endstream", start.end())
        end = len(data) if end < 0 else end
        (before, _, about), content = data[position : start.start()].rpartition(b" obj"), data[start.end() : end]
        position = end
        if re.search(rb"/Subtype\s*/Image", about):
            continue
        with suppress(zlib.error):  # packed in another way, or not at all
            for _ in range(about.count(b"/Fl")):
                content = zlib.decompressobj().decompress(content, limits.MAX_MARKUP + 1)
        limits.require_size(len(content), limits.MAX_MARKUP, end - start.end())
        yield b"".join(before[-30:].split()[-2:-1]), about, content
