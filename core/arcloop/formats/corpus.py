"""Finding and reading the documents in a folder, a zip or a single file."""

import gzip
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from arcloop.document import Document
from arcloop.errors import FormatError, Problem
from arcloop.formats.conll import read_conll
from arcloop.formats.entry import Entry, decode
from arcloop.formats.jsonl import read_jsonl

_MANY = {".jsonl": read_jsonl, ".jsonlines": read_jsonl, ".ndjson": read_jsonl, ".conll": read_conll}
_UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError)
Files = dict[str, Callable[[], bytes]]


@dataclass
class Corpus:
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    annotation_confs: list[str] = field(default_factory=list)

    def documents(self) -> list[Document]:
        """Parse the annotations, adding what is wrong with them to `problems`."""
        documents = []
        for entry in self.entries:
            standoff = entry.standoff()
            self.problems += standoff.problems
            documents.append(standoff.document)
        return documents


def _is_clutter(name: str) -> bool:
    return any(part == "__MACOSX" or (part.startswith(".") and part not in (".", "..")) for part in name.split("/"))


@contextmanager
def files_in(path: Path) -> Iterator[tuple[Files, Path]]:
    """The files by relative name, and the folder or zip that the names are relative to."""
    if not path.exists():
        raise FormatError(f"{path} does not exist.")
    if path.is_dir():
        found = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
        files: Files = {file.relative_to(path).as_posix(): file.read_bytes for file in found}
        yield {name: read for name, read in sorted(files.items()) if not _is_clutter(name)}, path
    elif path.suffix.lower() == ".zip":
        try:
            archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile as error:
            raise FormatError(f"{path} is not a zip file, or is cut short.") from error
        with archive:
            files = {
                i.filename.replace("\\", "/"): partial(archive.read, i) for i in archive.infolist() if not i.is_dir()
            }
            yield {name: read for name, read in sorted(files.items()) if not _is_clutter(name)}, path
    else:
        pair = (".txt", ".ann") if path.suffix.lower() in (".txt", ".ann") else ()
        siblings = (
            [f for f in path.parent.iterdir() if f.stem == path.stem and f.suffix.lower() in pair] if pair else [path]
        )
        yield {file.name: file.read_bytes for file in siblings}, path.parent


def split_name(name: str) -> tuple[str, str]:
    """The name without its extension, and the extension in lower case. A final .gz is passed over."""
    plain = name[:-3] if name.lower().endswith(".gz") else name
    suffix = PurePosixPath(plain).suffix
    return unicodedata.normalize("NFC", plain.removesuffix(suffix)), suffix.lower()


def read_bytes(files: Files, name: str, root: Path) -> bytes:
    try:
        data = files[name]()
        return gzip.decompress(data) if name.lower().endswith(".gz") else data
    except _UNREADABLE as error:
        raise FormatError(f"{root / name}: cannot be read ({getattr(error, 'strerror', None) or error}).") from error


def read_corpus(path: Path, track: Callable[[list[str]], Iterable[str]] = iter) -> Corpus:
    """One bad document becomes a problem and never stops the others."""
    corpus = Corpus()
    with files_in(path) as (files, root):
        by_kind = {split_name(name): name for name in files}

        def content(name: str) -> str:
            return decode(read_bytes(files, name, root), str(root / name), corpus.problems)

        for name in track(list(files)):
            stem, suffix = split_name(name)
            try:
                if suffix in (".txt", ".ann") and by_kind[stem, suffix] != name:
                    raise FormatError(f"{root / name}: {by_kind[stem, suffix]} has the same name. Rename one.")
                if suffix == ".txt":
                    ann = by_kind.get((stem, ".ann"))
                    entry = Entry(
                        name=stem, text=content(name), ann=ann and content(ann), place=str(root / (ann or name))
                    )
                    corpus.entries.append(entry)
                elif suffix == ".ann" and (stem, ".txt") not in by_kind:
                    raise FormatError(f"{root / name}: there is no .txt file of this name beside it.")
                elif suffix in _MANY:
                    corpus.entries += _MANY[suffix](content(name), str(root / name), stem, corpus.problems)
                elif PurePosixPath(name).name.lower() == "annotation.conf":
                    corpus.annotation_confs.append(content(name))
            except FormatError as error:
                place, _, cause = str(error).partition(": ")
                corpus.problems.append(Problem(place, cause, skipped=True))
    corpus.entries[:] = _storable(corpus)
    if not corpus.entries:
        reason = (
            f" {corpus.problems[0]}" if corpus.problems else f" Expected .txt, .ann, .zip or {', '.join(_MANY)} files."
        )
        raise FormatError(f"{path} holds no document that can be read.{reason}")
    return corpus


def _storable(corpus: Corpus) -> Iterator[Entry]:
    for entry in corpus.entries:
        try:
            (entry.name + entry.text + (entry.ann or "")).encode()
        except UnicodeEncodeError:
            cause = "its name or text holds half of a surrogate pair, which UTF-8 cannot store."
            corpus.problems.append(Problem(ascii(entry.place or entry.name), cause, skipped=True))
        else:
            yield entry
