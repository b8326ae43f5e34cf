"""The parts of a Word or Excel file, which is a zip of XML. Names are matched without their namespaces, so that
Strict Open XML is read like the usual kind.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from arcloop.formats.sources import limits
from arcloop.formats.sources.files import UNREADABLE
from arcloop.formats.sources.markup import Element, count_parts, parse_xml
from arcloop.problems.documents import Office
from arcloop.text.decoding import decode

OFFICE_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of a zip, and of Office's older format
_MAX_TAGS_IN_ITEM = 1_000_000  # of a part that is read as a stream, such as in one row


class Link(NamedTuple):
    """`kind` is the last word of a relationship's type, such as "styles"."""

    kind: str
    part: str


def setting(element: Element | None, name: str = "val") -> str:
    """An attribute in any namespace, or nothing."""
    pairs = () if element is None else element.items()
    return next((str(value) for key, value in pairs if str(key).rpartition("}")[2] == name), "")


def is_on(element: Element | None) -> bool:
    """Whether a switch such as <w:vanish/> is there, and not turned off."""
    return element is not None and setting(element) not in ("0", "false", "off")


class Package:
    """Whatever is read counts against the limits, each time that it is read. So does a package `inside` another.

    `size` is what the file takes on disk, which is less than its `data` if it lies in an archive.
    """

    def __init__(self, data: bytes, size: int, format_name: str, limit: int, inside: "Package | None" = None) -> None:
        self._format_name, self._limit = format_name, limit
        self._outermost: Package = inside._outermost if inside else self
        self.size = size
        self._n_bytes = self._n_parts = self._n_tags = 0
        if data.startswith(OFFICE_STARTS[1]):
            raise Office.LOCKED_OR_OLD.error()
        with self.refusing_damage():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
            self._members = {info.filename.lower(): info for info in self._zip.infolist()}
            limits.require_size(sum(info.file_size for info in self._zip.infolist()), limits.MAX_UNPACKED, size)
            self.main = self.linked("", "officeDocument")[0]

    @contextmanager
    def refusing_damage(self) -> Iterator[None]:
        """For a block that relies on the file's being what it should be."""
        try:
            yield
        except (*UNREADABLE, ValueError, LookupError, etree.XMLSyntaxError) as error:
            raise Office.DAMAGED.error(format=self._format_name) from error

    def links(self, part: str) -> dict[str, Link]:
        """From each of a part's relationship ids to the part that it leads to. Nothing outside the file is followed."""
        folder, name = posixpath.split(part)
        if (listing := posixpath.join(folder, "_rels", f"{name}.rels").lower()) not in self._members:
            return {}
        links = {}
        for link in self.xml(listing):
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip("/")
            if link.get("TargetMode") != "External" and target.lower() in self._members:
                links[link.get("Id", "")] = Link(link.get("Type", "").rpartition("/")[2], target)
        return links

    def linked(self, part: str, kind: str) -> list[str]:
        """The parts of one kind that a part leads to."""
        return list(dict.fromkeys(link.part for link in self.links(part).values() if link.kind == kind))

    def _unpacked(self, part: str) -> Iterator[bytes]:
        with self._zip.open(self._members[part.lower()]) as stream:
            yield from iter(lambda: stream.read(limits.MB), b"")

    def chunks(self, part: str) -> Iterator[bytes]:
        """A part's bytes, a megabyte at a time."""
        whole = self._outermost
        for chunk in self._unpacked(part):
            whole._n_bytes += len(chunk)
            whole._n_parts += count_parts(chunk.decode("latin-1"))
            limits.require_size(whole._n_bytes, self._limit, whole.size)
            limits.require_sparse(whole._n_parts, whole.size)
            yield chunk

    def read(self, part: str) -> bytes:
        """All of a part's bytes."""
        return b"".join(self.chunks(part))

    def xml(self, part: str) -> Element:
        """A part's root."""
        content = decode(self.read(part))
        self._outermost._n_tags += content.count("<")
        limits.require_count(self._outermost._n_tags, limits.MAX_ELEMENTS, "tags")
        return parse_xml(content)[0]

    def stream(self, part: str, tag: str) -> Iterator[Element]:
        """A large part's elements of one name, each held until the next. The caller has counted its `chunks`."""
        parser = etree.XMLPullParser(["end"], tag=f"{{*}}{tag}", resolve_entities=False, no_network=True)
        n_held = 0
        for chunk in self._unpacked(part):
            n_held += chunk.count(b"<")
            limits.require_count(n_held, _MAX_TAGS_IN_ITEM, "tags in one row or text")
            parser.feed(chunk)
            for _, element in parser.read_events():
                yield element
                n_held = 0
                element.clear()
                while (parent := element.getparent()) is not None and element.getprevious() is not None:
                    del parent[0]
        parser.close()
