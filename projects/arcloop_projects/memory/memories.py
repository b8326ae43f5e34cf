"""Each project's memory, kept in step with the store. The store is its only source, so a restart loses nothing."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arcloop.document import Document
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.memory.evidence import Correction, Lesson, corrections_from, lesson_of
from arcloop_projects.memory.memory import Learnt, Memory
from arcloop_projects.store import queries
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project

# Memory holds the latest corrected tasks, up to whichever limit comes first. Older ones are the model's to know.
MAX_TASKS, MAX_CHARACTERS = 1000, 2_000_000
_MAX_PROJECTS, _PAGE = 8, 100
Annotate = Callable[[Sequence[Document]], list[Document]]


@dataclass
class _Kept:
    label_config: str
    revision: int = 0
    by_task: dict[int, Correction] = field(default_factory=dict)
    memory: Memory = field(default_factory=Memory)
    lock: threading.Lock = field(default_factory=threading.Lock)


def _changes(database: Database, project: Project, since: int) -> tuple[dict[int, int], list[Lesson]]:
    """The tasks that changed after a revision, and the lessons of as many of the latest as memory can hold."""
    lessons: list[Lesson] = []
    with database.read() as db:
        changed = queries.changed_tasks(db, project.key, since, limit=None if since else 4 * MAX_TASKS)
        ids = list(changed)
        for start in range(0, len(ids), _PAGE):
            if len(lessons) >= MAX_TASKS or sum(len(lesson.gold.text) for lesson in lessons) >= MAX_CHARACTERS:
                break
            for task in iter_gold_tasks(db, project, ids[start : start + _PAGE]):
                if lesson := lesson_of(task, changed[task.id]):
                    lessons.append(lesson)
    return changed, lessons


def within_limits(lessons: Sequence[Correction]) -> list[Correction]:
    """The latest corrections, as many as memory holds."""
    kept, size = [], 0
    for correction in sorted(lessons, key=lambda found: (-found.revision, -found.task))[:MAX_TASKS]:
        if size + len(correction.gold.text) <= MAX_CHARACTERS:
            kept.append(correction)
            size += len(correction.gold.text)
    return kept


class Memories:
    """Threads may share one."""

    def __init__(self) -> None:
        self._kept: OrderedDict[int, _Kept] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, database: Database, project: Project, learnt: Learnt, unaided: Annotate) -> Memory:
        """The project's memory, with every correction up to its revision. It costs only what has changed.

        `unaided` stands in for the suggestion of a task that we have no record of.
        """
        with self._lock:
            kept = self._kept.get(project.key)
            if kept is None or kept.label_config != project.label_config:
                kept = self._kept[project.key] = _Kept(project.label_config)
            self._kept.move_to_end(project.key)
            if len(self._kept) > _MAX_PROJECTS:
                self._kept.popitem(last=False)
        with kept.lock:
            is_behind = kept.revision < project.revision and bool(project.label_config)
            if is_behind:
                changed, lessons = _changes(database, project, kept.revision)
                unchanged = [found for task, found in kept.by_task.items() if task not in changed]
                current = within_limits([*unchanged, *corrections_from(lessons, unaided)])
                kept.by_task, kept.revision = {found.task: found for found in current}, project.revision
            if is_behind or kept.memory.learnt != learnt:
                kept.memory = Memory(kept.by_task.values(), learnt)
            return kept.memory
