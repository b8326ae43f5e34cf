"""The real Label Studio, whose database is copied away and back."""

import json
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import pytest

from arcloop.formats.corpus import read_corpus
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.intake.sync import sync
from arcloop_projects.store import projects, queries
from arcloop_projects.suggesting.naming import send_names
from editor import expect, local_page
from samples import GARDEN, content, garden, marked
from servers import Stack, is_in_files, wait_for

pytestmark = pytest.mark.studio
NOTES = garden(9)


def result_of(note):
    return write_result(note, read_config(GARDEN))


def copy_database(source, target):
    """SQLite's own way to copy a file that is in use, which spares Label Studio a restart."""
    with closing(sqlite3.connect(source, timeout=60)) as one, closing(sqlite3.connect(target, timeout=60)) as other:
        one.backup(other)


@pytest.fixture(scope="module")
def stack(studio, tmp_path_factory):
    settings = {"label_studio_url": studio.url, "label_studio_token": studio.token, "secret": "sesame"}
    with Stack(tmp_path_factory.mktemp("restores"), model="none", min_corrections=10**6, **settings) as started:
        started.http.auth = ("arcloop", "sesame")
        yield started
    assert "Traceback" not in started.logs()


class Lead:
    """`connected` projects send events to a backend. The others are only ever read by commands."""

    def __init__(self, studio, stack, cli, monkeypatch, folder, *, connected):
        self.studio, self.stack, self.cli, self.folder, self.connected = studio, stack, cli, folder, connected
        for name, value in stack.environment.items():
            if name.startswith("ARCLOOP_") and (connected or name != "ARCLOOP_HOME"):
                monkeypatch.setenv(name, value)

    def start(self, notes):
        self.number = self.studio.new_project(GARDEN, [note.text for note in notes])
        self.cli("connect" if self.connected else "people", "--project", self.number)
        return [task["id"] for task in self.studio.tasks(self.number)]

    def add(self, note):
        self.studio.api.import_tasks(self.number, [{"data": {"text": note.text}}])
        return self.studio.tasks(self.number)[-1]["id"]

    def submit(self, task, note, **fields):
        return self.studio.submit(task, result_of(note), lead_time=300, **fields)["id"]

    def back_up(self, name):
        copy_database(self.studio.folder / "label_studio.sqlite3", self.folder / name)

    def restore(self, name):
        copy_database(self.folder / name, self.studio.folder / "label_studio.sqlite3")

    def run(self, *arguments, code=0):
        return self.cli(*arguments, "--project", self.number, code=code)

    def json(self, *arguments, code=0):
        return json.loads(self.run(*arguments, "--json", code=code).out)

    def gold(self, project=None):
        out = self.folder / f"gold-{len(list(self.folder.iterdir()))}"
        self.warnings = self.cli("export", "--project", project or self.number, "--out", out).err
        return sorted(map(content, read_corpus(out).documents()), key=repr)


def contents(*notes):
    return sorted(map(content, notes), key=repr)


@pytest.fixture
def lead(request, studio, stack, cli, monkeypatch, tmp_path):
    return Lead(studio, stack, cli, monkeypatch, tmp_path, connected=getattr(request, "param", "events") == "events")


@pytest.mark.parametrize("lead", ["events", "readings"], indirect=True)
def test_work_survives_an_older_backup_and_the_newer_one_put_back(lead, studio):
    a, b, c, d, *_ = NOTES
    rough = a.annotated(a.mentions[:1])
    first, second = lead.start([a, b])
    annotation = lead.submit(first, rough)
    lead.back_up("older")
    studio.api.call("PATCH", f"/api/annotations/{annotation}/", {"result": result_of(a)})
    lead.submit(second, b)
    with studio.colleague() as person:
        studio.api.call("PATCH", f"/api/users/{person.number}/", {"first_name": "Ana"})
        ids = (third := lead.add(c)), lead.submit(third, c, completed_by=person.number), person.number
    assert lead.gold() == contents(a, b, c)
    lead.back_up("newer")

    lead.restore("older")
    with studio.colleague() as person:
        lead.submit(second, b.annotated(()), was_cancelled=True)
        assert ids == (task := lead.add(d), lead.submit(task, d, completed_by=person.number), person.number)
    report = lead.json("checklist")  # which reads only what has changed
    assert (report["lost"], report["ready"]) == (3, False) and "has lost 3 annotation" in lead.run("status").out
    assert lead.gold() == contents(rough, d) and "has lost 3 annotation" in lead.warnings
    lead.run("export", "--strict", "--out", lead.folder / "strict", code=1)
    assert lead.json("recover", "--out", lead.folder / "lost.json")["listed"][-1]["annotator"] == "Ana"
    lead.cli("convert", lead.folder / "lost.json", lead.folder / "lost")
    saved = read_corpus(lead.folder / "lost").documents()
    assert {(d.text, len(d.mentions), len(d.relations)) for d in saved} == {
        (d.text, len(d.mentions), len(d.relations)) for d in (a, b, c)
    }

    lead.restore("newer")
    assert lead.json("checklist")["lost"] == 1 and lead.gold() == contents(a, b, c)
    [held_back] = lead.json("recover", "--send", code=1)["listed"]  # its annotator's number is Ana's again
    assert held_back["obstacle"] == "no_account" and lead.gold() == contents(a, b, c)
    assert lead.json("recover", "--send", "--as-me") == {"lost": 0, "listed": [], "sent": 1}
    assert lead.gold() == contents(a, b, c, d) and lead.json("checklist")["ready"]


def test_the_button_sends_lost_work_back_and_overwrites_none(lead, studio, stack, chromium):
    a, b, c, d, e, *_ = NOTES
    tasks = lead.start([a, b, c, d])
    rough = [lead.submit(task, note.annotated(())) for task, note in zip(tasks[:2], (a, b), strict=True)]
    lead.back_up("older")
    for id_, note in zip(rough, (a, b), strict=True):
        studio.api.call("PATCH", f"/api/annotations/{id_}/", {"result": result_of(note)})
    for task, note in ((tasks[2], c), (tasks[3], d), (lead.add(e), e)):
        lead.submit(task, note)
    lead.restore("older")
    lead.submit(tasks[3], redone := d.annotated(d.mentions[:1]))
    draft = studio.api.call("POST", f"/api/tasks/{tasks[1]}/annotations/{rough[1]}/drafts", {"result": []})
    wait_for(lambda: stack.status(lead.number)["lost"] == 5)  # the one event is enough of a sign
    with local_page(chromium) as page:
        page.goto(lead.cli("dashboard").out.strip())
        page.goto(f"{stack.url}/projects/{lead.number}")
        expect(page.locator("#lost")).to_contain_text("has lost 5 annotations")
        page.get_by_role("button", name="Send them back").click()
        expect(page.locator("#sent")).to_contain_text("3 annotations", timeout=60_000)
        expect(page.locator("#redone, #draft")).to_have_count(2)
        assert lead.gold() == contents(a, b.annotated(()), c, redone, e)
        studio.api.call("DELETE", f"/api/drafts/{draft['id']}/")
        assert lead.json("recover", "--send", code=1)["sent"] == 1
        page.goto(f"{stack.url}/projects/{lead.number}/lost")
        page.get_by_label("To erase them").fill("1")
        page.get_by_role("button", name="Discard for good").click()
        expect(page.locator("#lost")).to_contain_text("There are none")
    assert lead.gold() == contents(a, b, c, redone, e) and "lost" not in lead.warnings


def test_a_number_follows_the_project_that_label_studio_has_and_a_stranger_stays_out(lead, studio, stack):
    a, b = NOTES[0], marked("Nobody has connected this [fern|PLANT].")
    lead.back_up("empty")
    lead.submit(*lead.start([a]), a)
    lead.back_up("original")
    lead.restore("empty")
    time.sleep(2)  # a project is told from another by the second of its making
    assert studio.new_project(GARDEN, [b.text]) == lead.number
    lead.submit(studio.tasks(lead.number)[0]["id"], b)
    assert lead.gold() == contents(a) and "is another one now" in lead.warnings
    assert "another one now" in lead.run("reconfigure", code=1).err and "only copy" in lead.run("status").out
    assert not is_in_files(b.text, stack.home)
    lead.run("connect")
    assert lead.gold() == contents(b)

    lead.restore("original")
    assert lead.gold() == contents(a) and lead.gold(*stack.status(lead.number)["replaced"]) == contents(b)
    lead.run("retrain")
    wait_for(lambda: stack.status(lead.number)["runs"][0]["state"] != "queued")
    lead.run("cancel")


def test_naming_arcs_and_reopening_a_dispute_leave_drafts_alone(lead, studio, stack):
    def drafts():
        return len(studio.api.call("GET", f"/api/tasks/{task}/drafts"))

    [task], drawn = lead.start(NOTES[:1]), result_of(NOTES[0])
    guess = {key: drawn[-1][key] for key in ("from_id", "to_id", "direction")} | {"label": drawn[-1].pop("labels")[0]}
    with studio.colleague() as person:
        lead.submit(task, NOTES[0].annotated(()))
        own = person.post(f"/api/tasks/{task}/annotations/", json={"result": drawn, "lead_time": 300}).json()["id"]
        person.patch(f"/api/annotations/{own}/", json={"ground_truth": True}).raise_for_status()
        draft = person.post(f"/api/tasks/{task}/annotations/{own}/drafts", json={"result": []}).json()["id"]
        lead.run("settle", task, "--undo")
        assert [a["ground_truth"] for a in studio.tasks(lead.number)[0]["annotations"]] == [False, False]
        assert drafts() == 1 and lead.json("checklist")["lost"] == 0
        with stack.database.read() as db:
            stored = queries.annotations_by_task(db, projects.find(db, lead.number).key)[task]
        guessed = replace(next(a for a in stored if a.id == own), guesses=[guess])
        assert not send_names(studio.api, guessed) and drafts() == 1
        person.delete(f"/api/drafts/{draft}/").raise_for_status()
    assert send_names(studio.api, guessed)
    assert studio.api.call("GET", f"/api/annotations/{own}/")["result"][-1]["labels"] == [guess["label"]]


@pytest.mark.parametrize("has_copies", [True, False])
def test_remove_duplicated_tasks_costs_neither_the_draw_nor_an_annotation(lead, studio, stack, has_copies):
    def doubled():
        return {task["id"] for task in studio.tasks(lead.number) if task["overlap"] == 2}

    tasks = lead.start(NOTES[:8])
    lead.run("set", "double_share=0.25")
    drawn = wait_for(lambda: len(found := doubled()) == 2 and found)
    single = next(index for index, task in enumerate(tasks) if task not in drawn)
    for index in (single, *map(tasks.index, drawn)):  # a new draw would take untouched tasks instead
        lead.submit(tasks[index], NOTES[index])
    if has_copies:
        lead.submit(lead.add(NOTES[single]), NOTES[single])
    with stack.database.read() as db:
        key = projects.find(db, lead.number).key
    everything = {"selectedItems": {"all": True, "excluded": []}}
    studio.api.call("POST", "/api/dm/actions", everything, id="remove_duplicates", project=lead.number)
    sync(stack.database, studio.api, lead.number, whole=False)
    wait_for(lambda: doubled() == drawn)
    with stack.database.read() as db:
        assert len(queries.annotations_by_task(db, key)[tasks[single]]) == 1 + has_copies
    assert stack.status(lead.number)["lost"] == 0
