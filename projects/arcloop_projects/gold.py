"""The gold of a stored project."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from sqlalchemy import Connection

from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.gold import GoldTask, gold_of
from arcloop_projects.config import config_of
from arcloop_projects.store import queries
from arcloop_projects.store.database import in_chunks
from arcloop_projects.store.records import Project


def iter_gold_tasks(
    db: Connection, project: Project, ids: Iterable[int] | None = None, config: LabelConfig | None = None
) -> Iterator[GoldTask]:
    """The reviewed tasks by id, or the reviewed ones among `ids`. Only a few hundred are in memory at a time."""
    config = config or config_of(project)
    for chunk in in_chunks(queries.gold_task_ids(db, project.key) if ids is None else sorted(ids)):
        annotations = queries.annotations_by_task(db, project.key, chunk)
        for task in queries.live_tasks(db, project.key, annotations):
            if found := gold_of(task.id, task.data, annotations[task.id], config):
                yield replace(found, created=task.created)
