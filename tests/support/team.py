"""A project on the real backend and the real jobs, all in this process, with requests in Label Studio's shape."""

import itertools

from arcloop_backend.service import Service
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.reader import read_result
from arcloop_projects.status import project_status
from arcloop_projects.store import jobs, projects, runs
from arcloop_trainer.dispatch import scheduler
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.steps import work_of
from events import annotated, event, moment, predict_body
from samples import GARDEN


class Team:
    """Nothing runs in the background: a run happens when `retrain` or `work` is called."""

    def __init__(self, home, config=GARDEN, project=1, **settings):
        self.config, self.number, self.tasks, self._fields = config, project, {}, {}
        settings = {"min_corrections": 10**6, "device": "cpu", **settings}
        self.service = Service(home, {f"ARCLOOP_{name.upper()}": str(value) for name, value in settings.items()})
        self.database = self.service.database
        self._clock, self._configured = itertools.count(1000, 1000), 0
        self.send("PROJECT_UPDATED")

    def _stamped(self, body):
        body["project"]["updated_at"] = moment(self._configured)
        return body

    def send(self, action, **rest):
        return self.service.take(self._stamped(event(action, project=self.number, config=self.config, **rest)))

    def configure(self, config):
        self.config, self._configured = config, next(self._clock)
        self.send("PROJECT_UPDATED")

    def add(self, texts, **fields):
        """Import texts, and return their tasks' ids."""
        new = {len(self.tasks) + number: text for number, text in enumerate(texts, 1)}
        self.tasks |= new
        self._fields |= dict.fromkeys(new, fields)
        tasks = [{"id": id_, "data": {"text": text}, **fields} for id_, text in new.items()]
        self.send("TASKS_CREATED", tasks=tasks)
        return list(new)

    def ask(self, texts, ids=None):
        """What /predict suggests. Without `ids`, for texts that are no tasks."""
        tasks = [{"id": id_, "data": {"text": t}} for id_, t in zip(ids or [None] * len(texts), texts, strict=True)]
        results = self.service.predict(predict_body([], self.config, self.number) | {"tasks": tasks})["results"]
        config = read_config(self.config)
        return [read_result(found["result"], text, config)[0] for found, text in zip(results, texts, strict=True)]

    def open(self, task):
        return self.ask([self.tasks[task]], [task])[0]

    def submit(self, task, document, *, seconds=300.0, action="ANNOTATION_CREATED", **fields):
        fields = {"lead_time": seconds, "parent_prediction": task, "at": next(self._clock), **fields}
        body = annotated(
            document, task, project=self.number, config=self.config, data={"text": self.tasks[task]}, **fields
        )
        body["task"] |= self._fields[task]
        self.service.take(self._stamped(body) | {"action": action})

    def correct(self, documents, **fields):
        """Import the documents' texts, open each, and submit the document."""
        ids = self.add([document.text for document in documents])
        for id_, document in zip(ids, documents, strict=True):
            self.open(id_)
            self.submit(id_, document, **fields)
        return ids

    @property
    def project(self):
        with self.database.read() as db:
            return projects.find(db, self.number)

    def status(self):
        with self.database.read() as db:
            return project_status(db, self.service.settings, projects.find(db, self.number))

    def request_run(self):
        with self.database.write() as db:
            return runs.request_run(db, self.project.key, "the team")

    def work(self, until=None):
        """Do the waiting jobs as a worker would, up to the first of the kind `until`."""
        while True:
            with self.database.write() as db:
                scheduler.schedule(db, self.service.settings, {})  # a run that is due is queued, and begins next time
                waiting = scheduler.schedule(db, self.service.settings, {})
            if not waiting or waiting[0].kind == until:
                return
            self.do(waiting[0])

    def do(self, waiting):
        with self.database.write() as db:
            job = jobs.claim(db, waiting.id, lease=10**6)
        work_of(job.kind)(JobContext(self.service.settings, self.database, job))

    def retrain(self):
        """Run to the end, and return the versions that were made."""
        before = len(self.status()["versions"])
        self.request_run()
        self.work()
        return self.status()["versions"][before:]
