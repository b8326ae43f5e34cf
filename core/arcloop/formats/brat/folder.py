"""Writing a folder that brat opens."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from arcloop.errors import Problem
from arcloop.formats.brat.conf import Inventory
from arcloop.formats.brat.lines import parse_lines
from arcloop.formats.brat.writer import brat_name
from arcloop.formats.entry import Entry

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
        self._n_uses: dict[str, int] = {}

    def add(self, entry: Entry, subfolder: str = "") -> dict[str, str]:
        """Returns the SHA-256 of each file written, by its path."""
        prefix = f"{subfolder}/" if subfolder else ""
        path = wanted = prefix + safe_name(entry.name)
        while path.casefold() in self._n_uses:
            self._n_uses[wanted.casefold()] += 1
            path = f"{wanted}-{self._n_uses[wanted.casefold()]}"
        self._n_uses[path.casefold()] = 1
        if path != prefix + entry.name:
            self.problems.append(Problem(repr(entry.name), f"the name is taken or unsafe, so it is written as {path}."))
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        checksums = {}
        for suffix, content in ((".txt", entry.text), (".ann", entry.ann)):
            if content is not None:
                # One character for one, so that offsets hold.
                data = re.sub("[\ud800-\udfff]", "\ufffd", content).encode()
                if suffix == ".txt" and data.decode() != content:
                    self.problems.append(Problem(path + suffix, "half of a surrogate pair is written as U+FFFD."))
                (self.root / (path + suffix)).write_bytes(data)
                checksums[path + suffix] = hashlib.sha256(data).hexdigest()
        self.inventory.add(parse_lines(entry.ann or ""))
        return checksums

    def finish(self, mention_labels: Iterable[str] = (), relation_labels: Iterable[str] = ()) -> None:
        """Write the configuration: the types in use, and these."""
        self.inventory.entities.update(map(brat_name, mention_labels))
        for label in set(map(brat_name, relation_labels)) - set(self.inventory.relations):
            self.inventory.relations[label].update(Arg1=set(), Arg2=set())
        (self.root / "annotation.conf").write_bytes(self.inventory.annotation_conf().encode())
        (self.root / "visual.conf").write_bytes(self.inventory.visual_conf().encode())
