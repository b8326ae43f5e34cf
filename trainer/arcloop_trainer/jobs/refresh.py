"""Keeping the front of the annotators' queue fresh in Label Studio. The backend does this job, as it has the model.

The front is a few hundred open tasks, whatever the project's size. Their predictions are changed in place whenever the
version or the memory changes them, and tasks join as annotators advance. Any other task is left to /predict.
"""

import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.records import TaskRecord
from arcloop_projects.store import corrections, projects, queries, shown
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import TRAINED, UNTRAINED
from arcloop_projects.suggesting.predictions import Pusher, digest_of, show_version
from arcloop_projects.suggesting.ranking import Ranking
from arcloop_projects.suggesting.tasks import TaskSuggester, TaskSuggestion
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.rota import Rota

FRONT = 500  # tasks
TOP_UP, POOL, POOL_CHARACTERS = 100, 500, 1_000_000  # the most useful hundred of a pool join at a time
_BATCH = 25
_SLICE_SECONDS = 4.0  # then the job ends and asks for another, which starts from the latest corrections again
_N_SEEN = 300  # finished texts that lower the priority of texts like them


def commonest_version_first(tasks: Sequence[TaskRecord], front: dict[int, queries.Place]) -> list[TaskRecord]:
    """Label Studio hands out only tasks of the version that it shows, and says that none is left if those are taken.

    When two versions follow closely, few tasks have the shown one. They must keep it until the next is shown.
    """
    versions = {task.id: tuple(front[task.id].versions[-1:]) for task in tasks}
    counts = Counter(versions.values())
    return sorted(tasks, key=lambda task: -counts[versions[task.id]])


class Refresh:
    """One slice of work on one project's front."""

    def __init__(
        self, context: JobContext, studio: LabelStudio, project: Project, suggester: TaskSuggester, rota: Rota
    ) -> None:
        self.context, self.database, self.studio, self.rota = context, context.database, studio, rota
        self.project, self.suggester, self.serving = project, suggester, suggester.serving
        self.pusher = Pusher(self.database, studio, project, suggester.config, ours=(TRAINED, UNTRAINED))
        self._ranking: Ranking | None = None
        self._deadline: float | None = None  # counted from the first push, as finding nothing to do is quick

    def run(self, *, verify: bool) -> None:
        """Push what is due. With `verify`, also look for predictions that were changed or deleted."""
        front = self._front()
        if verify and self.pusher.is_same_project:
            front |= {id_: replace(front[id_], pushed="") for id_ in self.pusher.outdated(front)}
        is_done, is_new_version = True, not self._has_version(front)
        for batch in self._batches(front):
            self._deadline = self._deadline or time.monotonic() + _SLICE_SECONDS
            if not self.pusher.is_same_project:
                break
            self.pusher.push([(item.record(), item.prediction(self.suggester.config)) for item in batch])
            if is_new_version:  # the first batch holds the next tasks, so annotators need not wait for the rest
                self._show()
                is_new_version = False
            if time.monotonic() > self._deadline:
                is_done = False
                break
        if self._deadline or verify:
            self._show()
            self._report_dropped()
        with self.context.finishing() as db:
            if not is_done:
                projects.update(db, self.project.key, refresh_wanted=True)

    def _front(self) -> dict[int, queries.Place]:
        """The open tasks whose predictions are kept up to date. Finished ones leave."""
        with self.database.read() as db:
            places = queries.places(db, self.project.key)
        if finished := [id_ for id_, place in places.items() if not place.is_open]:
            with self.database.write() as db:
                corrections.mark_unpushed(db, self.project.key, finished)
        return {id_: place for id_, place in places.items() if place.is_open}

    def _suggest(self, tasks: Sequence[TaskRecord]) -> list[TaskSuggestion]:
        if self._ranking is None:
            finished = self.suggester.memory.texts[:_N_SEEN]
            self._ranking = Ranking(self.serving.settings.order, (each.correction.gold.text for each in finished))
        return self.suggester.suggest([(task.id, task.data) for task in tasks], self._ranking)

    def _batches(self, front: dict[int, queries.Place]) -> Iterator[list[TaskSuggestion]]:
        """What must be pushed, the most urgent first: memory's changes, a new version's suggestions, more tasks."""
        with self.database.read() as db:
            tasks = queries.live_tasks(db, self.project.key, front)
        stamps = {task.id: self.suggester.stamp((task.id, task.data)) for task in tasks}
        # A task's state holds its prediction's digest too, so that one whose push has failed is due again.
        due = self.rota.due({id_: (stamp, front[id_].pushed) for id_, stamp in stamps.items()}, self.project.revision)
        with self.database.read() as db:
            earlier = shown.latest(db, self.project.key, due)
        is_sequential = self.serving.settings.order == "sequential"
        ranks = {id_: id_ if is_sequential or id_ not in earlier else earlier[id_].score for id_ in due}
        changed, outdated = [], []
        for task in sorted((task for task in tasks if task.id in due), key=lambda task: ranks[task.id]):
            item = self.suggester.updated((task.id, task.data), earlier[task.id]) if task.id in earlier else None
            if item is None:
                outdated.append(task)
                continue
            digest = digest_of(item.prediction(self.suggester.config))
            self.rota.compared(task.id, (stamps[task.id], digest), ranks[task.id], self.project.revision)
            if digest != front[task.id].pushed:
                changed.append(item)
            if len(changed) == _BATCH:
                yield changed
                changed = []
        if changed:
            yield changed
        outdated = commonest_version_first(outdated, front)
        for start in range(0, len(outdated), _BATCH):
            self.context.progress = start / len(outdated)
            yield self._suggest(outdated[start : start + _BATCH])
        if self.serving.works_ahead:  # with no model there is nothing to rank by, and Label Studio asks /predict
            # A task that was skipped may never be done, so it takes no room.
            yield from self._newcomers(room=FRONT - sum(not place.is_skipped for place in front.values()))

    def _newcomers(self, room: int) -> Iterator[list[TaskSuggestion]]:
        while room > 0:
            with self.database.read() as db:
                if room < TOP_UP and queries.count_tasks(db, self.project.key) > 2 * FRONT:
                    return  # without listing a large project's waiting tasks
                waiting = queries.waiting_task_ids(db, self.project.key)
                waiting = [id_ for id_ in waiting if id_ not in self.pusher.dropped]
                takes_all = len(waiting) <= room or self.serving.settings.order in ("sequential", "random")
                if not takes_all and room * POOL < TOP_UP * min(len(waiting), POOL):
                    return  # ranking the whole pool for so few would keep the model busy after every Submit
                if self.serving.settings.order != "sequential":
                    random.Random(self.project.revision).shuffle(waiting)
                pool = queries.live_tasks(db, self.project.key, waiting[: min(room, TOP_UP) if takes_all else POOL])
            if not pool:
                return
            ranked = sorted(self._suggest(self._within_budget(pool)), key=lambda item: item.score)
            chosen = ranked[: min(room, TOP_UP)]
            room -= len(chosen)
            yield chosen

    def _within_budget(self, pool: Sequence[TaskRecord]) -> list[TaskRecord]:
        kept, size = [], 0
        for task in pool:
            if size < POOL_CHARACTERS:
                kept.append(task)
                size += len(self.suggester.config.text_of(task.data) or "")
        return kept

    def _has_version(self, places: dict[int, queries.Place]) -> bool:
        return any(place.versions[-1:] == [self.serving.version] for place in places.values())

    def _show(self) -> None:
        """Have Label Studio show this version."""
        with self.database.read() as db:
            is_pushed = self._has_version(queries.places(db, self.project.key))
            has_more = queries.count_tasks(db, self.project.key) > FRONT
        if self.pusher.is_same_project and (is_pushed or (not self.serving.works_ahead and self.project.rolled_back)):
            version = self.serving.version if self.serving.works_ahead else None
            is_ranked = self.serving.settings.order != "sequential"
            show_version(
                self.studio, self.context.settings, self.project.number, version, ranked=is_ranked, on_demand=has_more
            )

    def _report_dropped(self) -> None:
        """Name the tasks that Label Studio would take no suggestion for."""
        if dropped := sorted(self.pusher.dropped):
            listed = ", ".join(map(str, dropped[:20])) + (f" and {len(dropped) - 20} more" if len(dropped) > 20 else "")
            raise LabelStudioError(
                f"Label Studio would not store the suggestions for task {listed}. They are sent again shortly. "
                "Was the labelling config changed meanwhile?"
            )
