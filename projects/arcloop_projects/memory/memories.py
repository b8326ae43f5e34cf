"""Each project's memory, kept in step with the store.

It follows from the store and from what is served. What is kept here only spares work, so a restart changes nothing.
"""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from sqlalchemy import Connection

from arcloop.document import Document
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.memory.corrections import Annotate, Correction, correction_of, with_suggestions
from arcloop_projects.memory.memory import Learnt, Memory
from arcloop_projects.memory.occurrences import CorrectedText
from arcloop_projects.store import queries
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project

# Memory holds the latest corrected tasks, up to whichever limit comes first. Older ones are the model's to know.
MAX_TASKS, MAX_CHARACTERS = 1000, 2_000_000
_MAX_PROJECTS, _PAGE = 8, 100


def within_limits(corrections: Iterable[Correction]) -> Iterator[Correction]:
    """The first corrections, as many as memory holds."""
    size = 0
    for correction in islice(corrections, MAX_TASKS):
        if (size := size + len(correction.gold.text)) > MAX_CHARACTERS:
            return
        yield correction


@dataclass
class _Kept:
    """One project's memory, and the steps towards it."""

    basis: Hashable  # all that decides how its annotations are read
    lock: threading.Lock = field(default_factory=threading.Lock)
    revision: int = 0
    revisions: dict[int, int] = field(default_factory=dict)  # of the tasks that were ever annotated, the latest first
    read: dict[int, Correction | None] = field(default_factory=dict)
    version: str | None = None
    suggested: dict[str, Document] = field(default_factory=dict)  # by that version, for texts that lack a record of it
    texts: dict[int, CorrectedText] = field(default_factory=dict)
    memory: Memory = field(default_factory=Memory)

    def corrections(self, db: Connection, project: Project, config: LabelConfig) -> list[Correction]:
        """Those that memory is to hold. It reads only the tasks that have changed, or have come back within reach."""
        changed = queries.changed_tasks(db, project.key, self.revision)
        self.revisions = changed | {task: at for task, at in self.revisions.items() if task not in changed}
        known, self.read = {task: found for task, found in self.read.items() if task not in changed}, {}

        def latest() -> Iterator[Correction]:
            tasks = iter(self.revisions)
            while page := list(islice(tasks, _PAGE)):
                unread = iter_gold_tasks(db, project, [task for task in page if task not in known], config)
                known.update((task.id, correction_of(task, self.revisions[task.id])) for task in unread)
                self.read |= {task: known.get(task) for task in page}
                yield from filter(None, map(known.get, page))

        return list(within_limits(latest()))

    def indexed(self, corrections: Sequence[Correction], unaided: Annotate) -> Iterable[CorrectedText]:
        """The corrections as memory takes them."""

        def annotate(documents: Sequence[Document]) -> list[Document]:
            new = [document for document in documents if document.text not in self.suggested]
            known = self.suggested | {document.text: document for document in unaided(new)}
            self.suggested = {document.text: known[document.text] for document in documents}
            return [known[document.text] for document in documents]

        def text_of(correction: Correction) -> CorrectedText:
            old = self.texts.get(correction.task)
            is_same = old and old.correction.gold is correction.gold and old.correction.unaided is correction.unaided
            return old if old and is_same else CorrectedText(correction)

        self.texts = {correction.task: text_of(correction) for correction in with_suggestions(corrections, annotate)}
        return self.texts.values()


class Memories:
    """Threads may share one."""

    def __init__(self) -> None:
        self._kept: OrderedDict[int, _Kept] = OrderedDict()
        self._lock = threading.Lock()

    def of(
        self, database: Database, project: Project, config: LabelConfig, version: str, learnt: Learnt, unaided: Annotate
    ) -> Memory:
        """The project's memory, with every correction up to its revision.

        `unaided` is the suggester of that `version`, without memory. It stands in for unrecorded suggestions.
        """
        basis = project.label_config, config.codebook
        with self._lock:
            kept = self._kept.get(project.key)
            if kept is None or kept.basis != basis:
                kept = self._kept[project.key] = _Kept(basis)
            self._kept.move_to_end(project.key)
            if len(self._kept) > _MAX_PROJECTS:
                self._kept.popitem(last=False)
        with kept.lock:
            if kept.revision < project.revision or kept.version != version:
                kept.suggested = kept.suggested if kept.version == version else {}
                kept.version = None  # until it is whole again
                with database.read() as db:
                    corrections = kept.corrections(db, project, config)
                kept.memory = Memory(kept.indexed(corrections, unaided), learnt)
                kept.revision, kept.version = max(kept.revision, project.revision), version
            return kept.memory
