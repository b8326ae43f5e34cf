"""What a run learns from and is judged on. It is fixed when the run begins, and kept in the run's work folder."""

import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection

from arcloop.document import Document
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.gold import GoldTask
from arcloop_labelstudio.shown import pack, unpack
from arcloop_labelstudio.submission import labels_in
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.memory.corrections import Correction, correction_of
from arcloop_projects.store import queries
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.tasks import why_unreadable

CHARACTERS_PER_DOCUMENT = 3000  # with max_training_documents, bounds a run on long documents too
MAX_OPEN_TEXTS, MAX_OPEN_CHARACTERS = 1000, 1_500_000
_MAX_OPEN_LENGTH = 20_000  # characters
_IMPORT_GAP = 0.5  # seconds between two tasks' making, beyond which they did not come in one import
_PAGE, _N_SAMPLED = 100, 60


@dataclass(frozen=True, kw_only=True)
class Material:
    """The corrections of one revision, and a sample of the tasks that were still open."""

    revision: int
    last_trained: int  # the revision of the run before; later corrections are new
    serving: int  # the version that served when the run began
    label_config: str
    train: list[Correction]
    held_out: list[Correction]
    open_texts: Sequence[str] = ()
    starts_from_first: bool = False  # whether the run goes on from the model that the project began with

    @property
    def sample(self) -> Sequence[str]:
        """A few open texts, which show what a model does with text that it has not learnt from."""
        return self.open_texts[:_N_SAMPLED]

    def texts(self) -> list[str]:
        """Every text but the held-out ones, without annotations."""
        return [*(correction.gold.text for correction in self.train), *self.open_texts]

    def to_json(self) -> str:
        """For the run's later jobs, which may be on other hosts."""
        corrections = {
            side: [_to_record(correction) for correction in getattr(self, side)] for side in ("train", "held_out")
        }
        return json.dumps(vars(self) | corrections)

    @classmethod
    def from_json(cls, content: str) -> "Material":
        """The reverse of `to_json`."""
        saved: Any = {name: value for name, value in json.loads(content).items() if name in cls.__annotations__}
        return cls(**saved | {side: [_from_record(record) for record in saved[side]] for side in ("train", "held_out")})


def _to_record(correction: Correction) -> dict[str, Any]:
    documents = {
        name: found and pack(found) for name in ("gold", "shown", "unaided") for found in [getattr(correction, name)]
    }
    return vars(correction) | documents | {"text": correction.gold.text, "unchecked": sorted(correction.gold.unchecked)}


def _from_record(record: dict[str, Any]) -> Correction:
    text, unchecked = record.pop("text"), frozenset(record.pop("unchecked"))
    documents = {name: record[name] and unpack(record[name], text) for name in ("gold", "shown", "unaided")}
    record |= documents | {"gold": replace(documents["gold"], unchecked=unchecked)}
    return Correction(**record)


def restricted(document: Document, labels: frozenset[str]) -> Document:
    """The document with only the mentions, arcs and attributes that have these names."""

    def kept(values: dict[str, str]) -> dict[str, str]:
        return {name: value for name, value in values.items() if name in labels}

    arcs = tuple(arc for arc in document.relations if arc.label in labels)
    return replace(document, relations=arcs).with_mentions(
        {m: replace(m, attributes=kept(dict(m.attributes))) if m.label in labels else None for m in document.mentions}
    )


def _imports(tasks: Iterable[GoldTask]) -> list[list[GoldTask]]:
    """The tasks whose gold was imported, grouped by the import that brought them."""
    imported = sorted(
        (task for task in tasks if task.used[-1].is_imported and not task.verdict), key=lambda task: task.created
    )
    groups = [imported[:1]]
    for before, task in pairwise(imported):
        if task.created - before.created > _IMPORT_GAP:
            groups.append([])
        groups[-1].append(task)
    return groups


def _chosen_tasks(
    db: Connection, project: Project, config: LabelConfig, limit: int, seed: int
) -> list[tuple[GoldTask, int]]:
    """Reviewed tasks with their revisions: all if they are few, else the newest and a sample of the rest in turn."""
    revisions = queries.changed_tasks(db, project.key, 0)
    reviewed = set(queries.gold_task_ids(db, project.key))
    newest_first = [task for task in revisions if task in reviewed]
    shuffled = random.Random(seed).sample(newest_first, len(newest_first))
    ids = list(dict.fromkeys(task for pair in zip(newest_first, shuffled, strict=True) for task in pair))[:limit]
    chosen, size = [], 0
    for start in range(0, len(ids), _PAGE):
        if size > limit * CHARACTERS_PER_DOCUMENT:
            break
        for task in iter_gold_tasks(db, project, ids[start : start + _PAGE], config):
            chosen.append((task, revisions[task.id]))
            size += len(task.document.text)
    return sorted(chosen, key=lambda pair: pair[0].id)


def read_corrections(
    db: Connection, project: Project, config: LabelConfig, *, limit: int, max_length: int, seed: int
) -> tuple[list[Correction], list[str]]:
    """Up to `limit` corrections under the config's labels, and the texts of those that were annotated blind."""
    chosen = _chosen_tasks(db, project, config, limit, seed)
    # Imported gold says nothing about a label that its corpus never uses.
    unused: dict[int, frozenset[str]] = {}
    for group in _imports(task for task, _ in chosen):
        names = config.names.difference(*(labels_in(task.document) for task in group))
        unused |= dict.fromkeys((task.id for task in group), names)
    corrections, blind = [], []
    for task, revision in chosen:
        correction = correction_of(task, revision)
        if correction and not why_unreadable(correction.gold.text, config, max_length):
            unchecked = correction.gold.unchecked | unused.get(task.id, frozenset())
            corrections.append(
                replace(correction, gold=replace(restricted(correction.gold, config.names), unchecked=unchecked))
            )
            if task.used[-1].is_blind:
                blind.append(correction.gold.text)
    return corrections, blind


def read_unlabelled(
    db: Connection, project: Project, config: LabelConfig, taken: Sequence[Correction], seed: int
) -> list[str]:
    """A sample of the texts that have no gold to learn from, in no order. A very long one gives its beginning."""
    ids = sorted(queries.live_task_ids(db, project.key) - {correction.task for correction in taken})
    sample = random.Random(seed).sample(ids, min(len(ids), MAX_OPEN_TEXTS))
    by_id = {task.id: config.text_of(task.data) for task in queries.live_tasks(db, project.key, sample)}
    known, texts, size = {correction.gold.text for correction in taken}, [], 0
    for text in (by_id[id_] for id_ in sample):
        if text and text not in known and size < MAX_OPEN_CHARACTERS:
            text = text[:_MAX_OPEN_LENGTH]
            if not why_unreadable(text, config, len(text)):
                texts.append(text)
                size += len(text)
    return texts
