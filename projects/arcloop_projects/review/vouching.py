"""The lead's word that a task is right as it stands, although it looks hasty, ambiguous or scrambled.

It is kept in the store alone, since any write to an annotation in Label Studio deletes its open drafts. It holds until
the annotation is saved again.
"""

from collections.abc import Sequence

from sqlalchemy import Connection

from arcloop.errors import ArcloopError
from arcloop_labelstudio.submission import Unsettled
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.store import corrections, queries, runs
from arcloop_projects.store.records import Project


class NothingToVouchFor(ArcloopError):
    """The task is gone, or is not held back for anything that the lead's word could settle."""


def vouch_for(db: Connection, project: Project, ids: Sequence[int], *, undo: bool = False) -> None:
    """Let these tasks into the gold and into training, or take that back. It changes all of them or none."""
    tasks = {task.id: task for task in iter_gold_tasks(db, project, (id_ for id_ in ids if 0 <= id_ < 2**63))}
    annotations = []
    for id_ in ids:
        if not (task := tasks.get(id_)):
            raise NothingToVouchFor(f"Project {project.number} has no task {id_} that someone has submitted.")
        if undo:
            chosen = [own for own in (*task.submissions, *task.used) if own.annotation.doubted is False]
        elif task.unsettled == Unsettled.UNFIT:
            raise NothingToVouchFor(f"Task {id_} has regions that cannot be read. Mend it in Label Studio.")
        elif task.unsettled == Unsettled.DISPUTED:
            raise NothingToVouchFor(f"Task {id_} is disputed. To settle it, see `arcloop disputes {id_}`.")
        else:
            chosen = task.flawed
        annotations += [submission.annotation.id for submission in chosen]
    corrections.mark_doubted(db, project.key, set(annotations), doubted=None if undo else False)


def vouch_for_scrambled(db: Connection, project: Project) -> int:
    """Let the annotations that were taken for scrambled back in for good, ask for a run, and say how many they are."""
    if doubted := queries.doubted_annotations(db, project.key):
        corrections.mark_doubted(db, project.key, doubted, doubted=False)
        runs.request_run(db, project.key, "annotations that the lead vouched for")
    return len(doubted)
