"""Several annotators' versions of one text, as when doccano exports a file for each. Only one of them can be gold."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from arcloop.document import Document
from arcloop.formats.jsonl import pack, unpack
from arcloop.formats.options import Report
from arcloop.formats.sources.files import File
from arcloop.problems.files import Files
from arcloop.problems.problem import Problem
from arcloop.system.spool import Spool

ANNOTATOR = "annotator"
_N_LISTED = 10
_ANNOTATOR_COLUMNS = (ANNOTATOR, "annotator_id", "_annotator_id", "_session_id")


class Version(NamedTuple):
    """A document and who annotated it: whom a column names, or else the folder in its name, or else its file."""

    document: Document
    annotator: str
    key: bytes  # the same for all versions of one document
    may_be_rival: bool  # for its name: another version could have the same

    @classmethod
    def of(cls, document: Document, file: File, *, is_alone: bool) -> "Version":
        """`is_alone` means that no other file is read."""
        named = next(filter(None, map(document.metadata.get, _ANNOTATOR_COLUMNS)), None)
        place = document.name.removeprefix(file.stem)
        if re.fullmatch(r"-\d{5,}", place):  # each annotator's records may come in an order of their own
            folder, name = "", "" if named else place
        else:
            folder, _, name = document.name.rpartition("/")
        key = _digest(name, document.text)
        may_be_rival = document.is_labelled and not folder and not document.remainder and bool(named or not is_alone)
        return cls(document, str(named or folder or file.place), key, may_be_rival)


def _digest(*values: object) -> bytes:
    return hashlib.blake2b(ascii(values).encode(), digest_size=12).digest()


def _content(document: Document) -> bytes:
    """Empty for a document without mentions."""
    mentions = sorted((m.fragments, m.label, sorted(m.all_attributes.items())) for m in document.mentions)
    arcs = sorted((arc.source.fragments, arc.target.fragments, arc.label) for arc in document.relations)
    return _digest(mentions, arcs) if mentions else b""


class _Rival(NamedTuple):
    place: int
    name: str
    annotator: str
    content: bytes


def settled(versions: Iterable[Version], report: Report) -> Iterator[Document]:
    """One version of each document. Those that could have rivals wait on disk, and come last.

    Versions whose names tell them apart, such as ana/1 and luis/1, are all kept, and reported if they differ.
    """
    rivals: dict[bytes, list[_Rival]] = defaultdict(list)
    seen: dict[bytes, tuple[str, bytes]] = {}
    conflicts: list[Problem] = []
    with Spool() as spool:
        for document, annotator, key, may_be_rival in versions:
            if may_be_rival:
                rivals[key].append(_Rival(len(spool), document.name, annotator, _content(document)))
                spool.append(pack(document))
                continue
            if document.is_labelled:
                other, content = seen.setdefault(key, (document.name, own := _content(document)))
                if content != own:
                    conflicts.append(Files.GOLD_TWICE.at(document.name, other=other))
            yield document
        outvoted = {place for own in rivals.values() for place in _outvoted(own, conflicts)}
        report.problems += conflicts[:_N_LISTED]
        if conflicts[_N_LISTED:]:
            report.problems.append(Files.MORE_VERSIONS.at(count=len(conflicts) - _N_LISTED))
        if outvoted:
            report.notes.append(f"{len(outvoted)} further version(s), by other annotators, are not read.")
        yield from (unpack(packed) for place, packed in enumerate(spool) if place not in outvoted)


def _outvoted(rivals: list[_Rival], conflicts: list[Problem]) -> list[int]:
    """All but the version that most annotators gave. One without mentions may be a text that its annotator left."""
    if len(annotators := list(dict.fromkeys(rival.annotator for rival in rivals))) == 1:
        if len({rival.content for rival in rivals}) > 1:
            conflicts.append(Files.GOLD_TWICE.at(rivals[-1].name, other=rivals[0].name))
        return []
    votes = Counter(rival.content for rival in rivals)
    kept = max(rivals, key=lambda rival: (bool(rival.content), votes[rival.content]))
    if 2 * votes[kept.content] <= len(rivals):
        conflicts.append(Files.VERSIONS_DIFFER.at(kept.name, annotators=annotators, kept=kept.annotator))
    return [rival.place for rival in rivals if rival is not kept]
