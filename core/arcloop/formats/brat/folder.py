"""Writing a folder that brat opens."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from arcloop.document import Document
from arcloop.formats.brat.conf import Inventory
from arcloop.formats.brat.lines import parse_lines
from arcloop.formats.brat.remainder import ann_of
from arcloop.formats.options import WriteOptions
from arcloop.problems.brat import Brat
from arcloop.problems.problem import Problem
from arcloop.system.spool import Names
from arcloop.text.labels import brat_name

METADATA = "metadata.json"  # in each folder whose documents have columns of their own
METADATA_KEY = "arcloop_metadata"
_METADATA_END = "\n }\n}"
_BRAT_TYPE = re.compile(r"[A-Za-z0-9_-]+")
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*\ud800-\udfff]')
_FILE_LIKE = re.compile(r"\.(txt|ann|conf|json)\Z", re.IGNORECASE)


def safe_name(name: str) -> str:
    """A relative path that stays inside its folder and that any file system takes."""
    parts = [_UNSAFE.sub("_", part) for part in re.split(r"[/\\]", name) if part.strip(". ")][-12:]
    parts = [re.sub(r"\A\.", "_", part).encode()[:200].decode(errors="ignore") for part in parts]
    return "/".join([*(_FILE_LIKE.sub(r"_\1", part) for part in parts[:-1]), *parts[-1:]]) or "document"


class BratFolder:
    """Writes into an empty folder. No document replaces another, whatever their names."""

    def __init__(self, root: Path, problems: list[Problem]) -> None:
        self.root, self.problems = root, problems
        self.inventory = Inventory()
        self._names = Names()
        self._metadata_files: set[Path] = set()

    def add(self, document: Document, subfolder: str = "") -> dict[str, str]:
        """Write one document. Returns the SHA-256 of each file written, by its path."""
        ann = ann_of(document) if document.is_labelled else None
        prefix = f"{subfolder}/" if subfolder else ""
        path = self._names.unused(prefix + safe_name(document.name))
        if path != prefix + document.name:
            self.problems.append(Brat.RENAMED.at(repr(document.name), path=path))
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        checksums = {}
        for suffix, content in ((".txt", document.text), (".ann", ann)):
            if content is not None:
                # One character for one, so that offsets hold.
                data = re.sub("[\0\ud800-\udfff]", "\ufffd", content).encode()
                if suffix == ".txt" and data.decode() != content:
                    self.problems.append(Brat.UNWRITABLE.at(path + suffix))
                (self.root / (path + suffix)).write_bytes(data)
                checksums[path + suffix] = hashlib.sha256(data).hexdigest()
        if document.metadata:
            self._add_metadata(self.root / path, document.metadata)
        self.inventory.add(parse_lines(ann or ""))
        return checksums

    def _add_metadata(self, written: Path, metadata: Mapping[str, Any]) -> None:
        """Written as they come, so that a million documents' columns need no memory. `finish` closes the braces."""
        path = written.with_name(METADATA)
        entry = json.dumps({METADATA_KEY: {written.name: metadata}}, ensure_ascii=False, indent=1)
        if path in self._metadata_files:
            entry = ",\n" + entry.split("\n", 2)[2]
        self._metadata_files.add(path)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(entry.removesuffix(_METADATA_END))

    def finish(self, mention_labels: Iterable[str] = (), relation_labels: Iterable[str] = ()) -> None:
        """Write the configuration: the types in use, and these."""
        for path in self._metadata_files:
            with path.open("a") as file:
                file.write(_METADATA_END)
        self._check_types()
        self.inventory.entities.update(map(brat_name, mention_labels))
        for label in set(map(brat_name, relation_labels)) - set(self.inventory.relations):
            self.inventory.relations[label].update(Arg1=set(), Arg2=set())
        (self.root / "annotation.conf").write_bytes(self.inventory.annotation_conf().encode())
        (self.root / "visual.conf").write_bytes(self.inventory.visual_conf().encode())

    def _check_types(self) -> None:
        used = self.inventory
        names = sorted({*used.entities, *used.relations, *used.events, *used.attributes})
        if refused := [name for name in names if not _BRAT_TYPE.fullmatch(name)]:
            self.problems.append(Brat.TYPE_NAMES.at("annotation.conf", names=refused))


def write_folder(documents: Iterable[Document], path: Path, options: WriteOptions) -> None:
    """Fill the empty folder `path` with a .txt for each document, and an .ann for each that is labelled."""
    folder = BratFolder(path, options.problems)
    for document in documents:
        folder.add(document)
    folder.finish(options.mention_labels, options.relation_labels)
