"""Random histories of a Label Studio that is restored back and forth, and whose events are often lost."""

import random
from copy import deepcopy
from datetime import datetime

import pytest

from arcloop_labelstudio.payloads import Event, checked
from arcloop_projects.intake.events import take_event
from arcloop_projects.intake.sync import sync
from arcloop_projects.store import lost, projects, queries
from arcloop_projects.store.database import Database
from events import event, moment


def seconds(stamp):
    return datetime.fromisoformat(stamp).timestamp()


class StandIn:
    """It has the client's methods. Like Label Studio on SQLite, it gives out the highest id plus one."""

    def __init__(self, database, seed):
        self.database, self.random, self.now = database, random.Random(seed), 100
        self.tasks, self.backups, self.n_whole = {}, [{}], 0
        self.is_heard = lambda: self.random.random() < 0.7

    @property
    def clock(self):
        return seconds(moment(self.now))

    def project(self, *_):
        return event("")["project"]

    def call(self, *_):
        return []

    def task_pages(self, _, since=None):
        self.n_whole += since is None
        yield [deepcopy(task) for task in self.tasks.values() if seconds(task["updated_at"]) >= (since or 0)], 0

    def tasks_by_id(self, _, ids):
        return [deepcopy(self.tasks[id_]) for id_ in ids if id_ in self.tasks]

    def totals(self, _):
        return len(self.tasks), sum(len(task["annotations"]) for task in self.tasks.values()), 0

    def tell(self, action, **rest):
        if self.is_heard():
            take_event(self.database, checked(Event, event(action, **rest)))

    def new(self, among, **rest):
        id_ = max((item["id"] for item in among), default=0) + 1
        return {"id": id_, "created_at": moment(self.now), "updated_at": moment(self.now), **rest}

    def add(self):
        task = self.new(self.tasks.values(), data={"text": f"text {self.now}"}, annotations=[])
        self.tasks[task["id"]] = task
        self.tell("TASKS_CREATED", tasks=[task])

    def annotate(self, *, anew=True):
        if not self.tasks:
            return
        task = self.random.choice(list(self.tasks.values()))
        if anew or not task["annotations"]:
            task["annotations"].append(self.new(a for each in self.tasks.values() for a in each["annotations"]))
        own = task["annotations"][-1]
        own |= {"result": [self.now], "updated_at": moment(self.now), "task": task["id"]}
        task["updated_at"] = moment(self.now)
        self.tell("ANNOTATION_UPDATED", annotation=own, task=task)

    def update(self):
        self.annotate(anew=False)

    def back_up(self):
        self.backups.append(deepcopy(self.tasks))

    def restore(self):
        self.back_up()
        self.tasks = deepcopy(self.random.choice(self.backups))

    def work(self):
        return {(t["data"]["text"], a["result"][0]) for t in self.tasks.values() for a in t["annotations"]}


def held(database):
    """The live work and the lost, each from (text, result) to its annotation; and the tasks' texts."""
    with database.read() as db:
        key = projects.find(db, 1).key
        texts = {task.id: task.data["text"] for task in queries.live_tasks(db, key)}
        assert len(texts) == queries.count_tasks(db, key)
        own = [a for found in queries.annotations_by_task(db, key).values() for a in found]
        gone = {(i.task.data["text"], *i.annotation.result): i.annotation for i in lost.of(db, key)}
    return {(texts[a.task], *a.result): a for a in own}, gone, texts


@pytest.mark.parametrize("seed", range(6))
def test_a_reading_of_the_changes_mirrors_label_studio_and_no_work_is_ever_dropped(tmp_path, seed):
    database = Database(f"sqlite:///{tmp_path}/store.db")
    studio, known = StandIn(database, seed), {}
    sync(database, studio, 1)
    steps = [studio.add, studio.annotate, studio.annotate, studio.update, studio.back_up, studio.restore, None, None]
    for _ in range(60):
        studio.now += studio.random.choice([1, 100])
        if step := studio.random.choice(steps):
            step()
        else:
            sync(database, studio, 1, whole=False)
        live, gone, texts = held(database)
        saved = {(a.id, a.created): a.updated for a in live.values()}
        for work, own in known.items():  # only a later version of the very same annotation may take its place
            assert work in live or work in gone or saved.get((own.id, own.created), 0) > own.updated
        known = live | gone
        if not step:
            assert texts == {id_: task["data"]["text"] for id_, task in studio.tasks.items()}
            assert live.keys() == studio.work() and live.keys().isdisjoint(gone)
    database.close()


def test_ordinary_work_costs_no_whole_reading_and_loses_nothing(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/store.db")
    studio = StandIn(database, 0)
    sync(database, studio, 1)
    for step in [studio.add, studio.annotate, studio.update] * 10:
        studio.now += 20
        step()
        sync(database, studio, 1, whole=False)
    assert (studio.n_whole, held(database)[1]) == (1, {})


def test_an_event_that_overtakes_a_page_is_not_undone_by_it(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/store.db")
    studio = StandIn(database, 0)
    studio.is_heard = lambda: True
    studio.add()
    studio.annotate()
    pages = studio.task_pages

    def overtaken(*given, **named):
        for page in pages(*given, **named):
            studio.now += 1
            studio.update()
            studio.annotate()
            yield page

    studio.task_pages = overtaken
    sync(database, studio, 1)
    live, gone, _ = held(database)
    assert live.keys() == studio.work() and not gone
