"""The files that a path stands for: those of a folder or a zip, or the one file with its companions."""

import os
import shutil
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from arcloop.errors import FormatError
from arcloop.formats.sources import limits
from arcloop.problems.files import Files
from arcloop.system.files import WORK_FOLDER

UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError)
STANDOFF_SUFFIXES = (".txt", ".ann", ".a1", ".a2")  # files that belong together if they share a name
_CLUTTER = ("thumbs.db", "desktop.ini")


@dataclass
class Archive:
    """A zip or gzip on disk, with all that has been unpacked from it and from the archives inside it."""

    size: int
    n_bytes: int = 0
    n_members: int = 0

    def count(self, n_bytes: int, n_members: int = 0) -> None:
        """Add to what has been unpacked, and refuse it past the limits."""
        self.n_bytes += n_bytes
        self.n_members += n_members
        limits.require_size(self.n_bytes, limits.MAX_ARCHIVE, self.size)
        limits.require_count(self.n_members, limits.MAX_MEMBERS, "files")


@dataclass(frozen=True, kw_only=True)
class File:
    """A file on disk or in a zip. `stem` has its sub-folders; `suffix` is in lower case, and never `.gz`."""

    stem: str
    suffix: str
    is_gzipped: bool
    place: str  # for messages
    size: int
    packed_size: int  # what it takes on disk, at most
    open: Callable[[], IO[bytes]]
    archive: Archive | None = None  # the one that it lies in

    @property
    def base_name(self) -> str:
        """The name without its folders or `.gz`, in lower case."""
        return (self.stem.rpartition("/")[2] + self.suffix).lower()


def _file(name: str, place: str, size: int, opener: Callable[[], IO[bytes]]) -> File:
    is_gzipped = name.lower().endswith(".gz")
    plain = name[:-3] if is_gzipped else name
    suffix = PurePosixPath(plain).suffix
    stem = unicodedata.normalize("NFC", plain.removesuffix(suffix))
    return File(
        stem=stem, suffix=suffix.lower(), is_gzipped=is_gzipped, place=place, size=size, packed_size=size, open=opener
    )


def _on_disk(path: str, name: str) -> File:
    def opener() -> IO[bytes]:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device would be read for ever
            raise Files.NOT_PLAIN.error()
        return open(path, "rb")

    return _file(name, path, os.path.getsize(path) if os.path.isfile(path) else 0, opener)


class Listing:
    """Files. Each is made from its entry when it is asked for, since a folder may hold a million."""

    def __init__(self, entries: Iterable[Any], file_of: Callable[[Any], File], *, with_clutter: bool = False) -> None:
        self._entries, self._file_of, self.size = [], file_of, 0
        for entry in entries:
            file = file_of(entry)
            if with_clutter or not _is_clutter(file):
                self._entries.append(entry)
                self.size += file.size

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[File]:
        return map(self._file_of, self._entries)


def _is_clutter(file: File) -> bool:
    """Hidden files, and what macOS, Windows, Office or we leave. A text may be called like Office's lock files."""
    parts = file.stem.split("/")
    if file.base_name in _CLUTTER or any(part.startswith(".") and part.strip(".") for part in parts):
        return True
    if any(map(WORK_FOLDER.fullmatch, parts[:-1])):
        return True
    if file.base_name.startswith("~$") and file.suffix in STANDOFF_SUFFIXES:
        with suppress(FormatError, *UNREADABLE), file.open() as stream:
            return b"\0" in stream.read(200)
    return file.base_name.startswith("~$")


def files_at(path: Path) -> Listing:
    """A folder's files at any depth, by name. A `.txt` brings its annotations along, and they bring it."""
    if not path.exists():
        raise Files.ABSENT.error(str(path))
    root, names = path.parent, [path.name]
    if path.is_dir():
        root, names = path, sorted(entry.relative_to(path).as_posix() for entry in _walk(path))
    elif path.suffix.lower() in STANDOFF_SUFFIXES:
        beside = (other for other in sorted(root.iterdir()) if other.stem == path.stem)
        names = [other.name for other in beside if other.suffix.lower() in STANDOFF_SUFFIXES]
    return Listing(names, lambda name: _on_disk(str(root / name), name), with_clutter=root != path)


def _walk(root: Path) -> Iterator[Path]:
    """Folders that cannot be entered are given like files, so that the failure to read them is reported."""
    refused: list[OSError] = []
    for folder, folders, names in os.walk(root, onerror=refused.append):
        yield from (Path(folder, name) for name in names)
        yield from (Path(folder, name) for name in folders if Path(folder, name).is_symlink())
    yield from (Path(error.filename) for error in refused)


@contextmanager
def files_in_zip(file: File, prefix: str) -> Iterator[Listing]:
    """The zip's files, by name, with `prefix` before each name. They can be opened until the block ends."""
    archive = file.archive or Archive(file.size)
    with _seekable(file) as stream:
        try:
            opened = zipfile.ZipFile(stream)
        except (*UNREADABLE, ValueError) as error:
            raise Files.NO_ZIP.error() from error
        members = [info for info in opened.infolist() if not info.is_dir()]
        archive.count(sum(info.file_size for info in members), len(members))

        def member(info: zipfile.ZipInfo) -> File:
            name = _name_of(info)
            own = _file(prefix + name, f"{file.place}/{name}", info.file_size, partial(_open_member, opened, info))
            return replace(own, packed_size=min(info.compress_size, file.packed_size), archive=archive)

        yield Listing(sorted(members, key=_name_of), member)


def _name_of(info: zipfile.ZipInfo) -> str:
    return info.filename.replace("\\", "/")


def _open_member(opened: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & 1:
        raise Files.ZIP_PASSWORD.error()
    return opened.open(info)


@contextmanager
def _seekable(file: File) -> Iterator[IO[bytes]]:
    """A zip inside a zip is copied to disk, since each step back in it would unpack it again from its start."""
    with file.open() as stream:
        if file.archive is None:
            yield stream
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(stream, copy)
                yield copy
