"""Annotators work on while the parts around them fail. Nothing of theirs may be lost."""

import json
import random

import pytest

from arcloop.formats.corpus import read_corpus
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.files.export_file import all_formats
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.store import projects
from events import annotated, predict_body
from samples import GARDEN, content, garden
from servers import POSTGRES, Postgres, Stack, Studio, crash, lacking, stop, wait_for

CONFIG = read_config(GARDEN)
VICTIMS = ("backend", "worker-0", "redis", "Label Studio")
N_STEPS = 15  # between one kill and the next


class Annotators:
    """Random submits, updates and deletions, through Label Studio."""

    def __init__(self, studio, notes, rng):
        self.studio, self.rng, self.project = studio, rng, studio.new_project(GARDEN, [note.text for note in notes])
        self.notes = {task["id"]: note for task, note in zip(studio.tasks(self.project), notes, strict=True)}
        self.annotations = {}  # by task

    def result(self, task):
        note = self.notes[task]
        return write_result(note.with_mentions({m: None for m in note.mentions if self.rng.random() < 0.2}), CONFIG)

    def act(self):
        self.rng.choice([self.submit] * 4 + [self.update, self.update, self.delete, self.delete_task])()

    def submit(self):
        task = self.rng.choice(sorted(self.notes.keys() - self.annotations.keys()))
        self.annotations[task] = self.studio.submit(task, self.result(task))["id"]

    def update(self):
        task = self.rng.choice(sorted(self.annotations))
        self.studio.api.call("PATCH", f"/api/annotations/{self.annotations[task]}/", {"result": self.result(task)})

    def delete(self):
        task = self.rng.choice(sorted(self.annotations))
        self.studio.api.call("DELETE", f"/api/annotations/{self.annotations.pop(task)}/")

    def delete_task(self):
        task = self.rng.choice(sorted(self.annotations))
        self.studio.api.call("DELETE", f"/api/tasks/{task}/")
        del self.notes[task], self.annotations[task]


def by_text(documents):
    return sorted(map(content, documents), key=lambda found: found[0])


@pytest.mark.studio
def test_after_random_work_and_kills_the_export_equals_label_studios_own(
    studio_installed, redis_installed, garden_model, tmp_path, cli, request
):
    rng, studio = random.Random(0), Studio(tmp_path / "studio")
    request.addfinalizer(lambda: stop(studio.part))
    team = Annotators(studio, garden(70), rng)
    recipe = tmp_path / "short.toml"
    recipe.write_text("[retraining]\nepochs = 1\nmin_steps = 60\nbatch_words = 150\n")
    settings = {"model": garden_model, "recipe": recipe, "min_corrections": 1000, "sync_seconds": 3}
    with Stack(tmp_path, workers=1, **settings) as stack:
        stack.connect(studio, team.project)
        for _ in range(12):
            team.submit()
        cli("retrain")
        for victim in rng.sample(VICTIMS, len(VICTIMS)):
            n_before = rng.randrange(N_STEPS // 2)
            for step in range(N_STEPS):
                if step == n_before and victim == "Label Studio":
                    crash(studio.part)
                    wait_for(lambda: stack.status(team.project)["errors"])
                    studio.start_again()
                elif step == n_before:
                    crash(stack.parts[victim])
                team.act()
            if victim != "Label Studio":
                stack.start(victim)
        assert stack.settled(team.project, 1)["runs"][0]["state"] == "done"

        (tmp_path / "theirs.json").write_text(
            json.dumps(studio.api.call("GET", f"/api/projects/{team.project}/export"))
        )
        theirs = by_text(read_corpus(tmp_path / "theirs.json", None, all_formats(GARDEN)).labelled())
        assert len(theirs) == len(team.annotations) > 15

        def in_the_store():
            with stack.database.read() as db:
                return by_text(task.document for task in iter_gold_tasks(db, projects.find(db, team.project)))

        wait_for(lambda: in_the_store() == theirs)  # by the backend's own readings, before the export makes one
        cli("export", "--out", tmp_path / "gold")
        assert by_text(read_corpus(tmp_path / "gold").labelled()) == theirs


def test_a_run_outlasts_a_crash_of_postgresql_and_nothing_is_acknowledged_meanwhile(
    tmp_path, tiny_recipe, redis_installed
):
    if not POSTGRES:
        lacking("PostgreSQL's initdb is not installed")
    notes, recipe = garden(21), tmp_path / "one.toml"
    recipe.write_text(tiny_recipe.read_text().replace('"light", "light"', '"light"'))
    with (
        Postgres() as postgres,
        Stack(tmp_path, workers=1, database_url=postgres.new_database(), recipe=recipe, min_corrections=20) as stack,
    ):
        for number, note in enumerate(notes[:20], 1):
            stack.post("/webhook", annotated(note, number))
        wait_for(lambda: any((job["kind"], job["state"]) == ("member", "running") for job in stack.status(1)["jobs"]))
        postgres.crash()
        assert stack.http.post("/webhook", json=annotated(notes[20], 21)).status_code == 503
        assert stack.http.get("/health").is_success
        wait_for(lambda: "will be tried again" in stack.logs())
        postgres.start()
        stack.post("/webhook", annotated(notes[20], 21))
        found = stack.settled(1, 1)
        assert (found["corrected"], found["serving"]) == (21, 1)
        assert stack.post("/predict", predict_body([notes[0].text]))["model_version"] == "arcloop-v1"
