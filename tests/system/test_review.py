"""The lead's work, in a browser and on the command line, against the real Label Studio."""

import json
import socket
import zipfile
from dataclasses import replace

import pytest

from arcloop.formats.brat.reader import read_standoff
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.connection import connect
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.memory.corrections import correction_of
from arcloop_projects.store import projects
from editor import Editor, expect, local_page
from samples import ARCS, content, procedures
from servers import Stack, wait_for

pytestmark = pytest.mark.studio
CONFIG = write_config(["ENTITY", "TIME"], ARCS)
NOTES = procedures(20)
SECRET = "sesame"


@pytest.fixture(scope="module")
def stack(studio, tmp_path_factory):
    known = {"label_studio_url": studio.url, "label_studio_token": studio.token, "secret": SECRET}
    with Stack(tmp_path_factory.mktemp("lead"), model="none", min_corrections=999, **known) as started:
        yield started


@pytest.fixture(scope="module")
def colleague(studio):
    """A second person. The lead annotates too."""
    with studio.colleague() as http:
        http.patch(f"/api/users/{http.number}/", json={"first_name": "Second", "last_name": "Reader"})
        yield http


class Lead:
    """A connected project of these notes, with its dashboard in a browser and its commands."""

    def __init__(self, studio, stack, page, cli, folder, notes):
        self.studio, self.stack, self.page, self.cli, self.folder = studio, stack, page, cli, folder
        self.number = studio.new_project(CONFIG)
        connect(studio.api, self.number, stack.url, SECRET)
        self.bring(notes)

    def bring(self, notes):
        self.studio.api.import_tasks(self.number, [{"data": {"text": n.text, "name": n.name}} for n in notes])
        self.tasks = [task["id"] for task in self.studio.tasks(self.number)]

    def submit(self, index, document, **fields):
        return self.studio.submit(self.tasks[index], write_result(document, read_config(CONFIG)), **fields)

    def annotations(self, index):
        return sorted(self.studio.tasks(self.number)[index]["annotations"], key=lambda found: found["id"])

    def run(self, *arguments, code=0):
        return self.cli(*arguments, "--project", self.number, code=code)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").out)

    def open(self):
        self.page.goto(f"{self.stack.url}/projects/{self.number}")

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def look(self, name):
        """Nothing may need scrolling sideways. The pictures stay in the test's folder."""
        for width in (1920, 1280):
            self.page.set_viewport_size({"width": width, "height": width * 9 // 16})
            self.page.screenshot(path=self.folder / f"{name}-{width}.png", full_page=True)
            parts = self.page.locator("html, section")
            assert parts.evaluate_all("all => all.every(part => part.scrollWidth <= part.clientWidth)")


@pytest.fixture
def lead(studio, stack, chromium, cli, tmp_path, monkeypatch):
    for name, value in stack.environment.items():
        if name.startswith("ARCLOOP_"):
            monkeypatch.setenv(name, value)
    with local_page(chromium, http_credentials={"username": "arcloop", "password": SECRET}) as page:
        yield lambda notes: Lead(studio, stack, page, cli, tmp_path, notes)


def read(annotation, note):
    return read_result(annotation["result"], note.text, read_config(CONFIG))[0]


def other_reading(note):
    """It leaves "The" out of "The mixture", misses the time, and names one arc otherwise."""
    mixture, time = note.mentions[2:4]
    shorter = replace(mixture, fragments=((mixture.start + 4, mixture.end),))
    changed = note.with_mentions({mixture: shorter, time: None})
    return changed.annotated(changed.mentions, [*changed.relations[:-1], replace(changed.relations[-1], label=ARCS[1])])


def test_a_dispute_is_settled_in_label_studio_and_export_and_training_use_the_verdict(lead, studio, stack, colleague):
    lead = lead(NOTES[:3])
    page = lead.page
    for index, note in enumerate(NOTES[:3]):
        lead.submit(index, note)
        lead.submit(index, other_reading(note), completed_by=colleague.number)
    agreed = lead.json("people")["pairs"]
    lead.open()
    expect(page.locator("#people")).to_contain_text("Second Reader")
    lead.follow("3 open disputes")
    lead.look("disputes")
    page.locator("tr", has_text=NOTES[0].name).get_by_role("link", name="Settle").click()
    page.get_by_label("“mixture” as ENTITY").check()
    page.get_by_label("as TIME").check()
    page.get_by_label("WORK_UP from").check()
    lead.look("dispute")
    lead.press("Settle with these choices")
    expect(page.get_by_role("status")).to_contain_text("is settled")
    expect(page.locator("#tasks")).not_to_contain_text(NOTES[0].name)
    wanted = NOTES[0].with_mentions({NOTES[0].mentions[2]: other_reading(NOTES[0]).mentions[2]})
    own, _, verdict = lead.annotations(0)
    assert verdict["ground_truth"] and content(read(verdict, NOTES[0])) == content(wanted)
    assert not own["ground_truth"] and content(read(own, NOTES[0])) == content(NOTES[0])

    page.locator("tr", has_text=NOTES[1].name).get_by_role("link", name="Settle").click()
    studio.api.call("PATCH", f"/api/annotations/{lead.annotations(1)[1]['id']}/", {"result": []})
    lead.press("Take version A")
    expect(page.get_by_role("alert")).to_contain_text("was changed after you looked at it")
    lead.press("Take version A")
    lead.follow("See it again")
    lead.press("Reopen it")
    expect(page.get_by_role("button", name="Take version A")).to_be_visible()
    assert len(lead.annotations(1)) == 2
    lead.submit(1, other_reading(NOTES[1]), completed_by=colleague.number)
    lead.run("settle", lead.tasks[1], "--take", "a")

    shown = lead.json("disputes", lead.tasks[2])
    assert [difference["kind"] for difference in shown["differences"]] == ["mention", "mention", "arc"]
    assert "Difference 2 needs" in lead.run("settle", lead.tasks[2], "--choose", "1=A", code=1).err
    lead.run("settle", lead.tasks[2], "--take", "second reader", "--choose", "3=none", "--stamp", shown["stamp"])
    last = other_reading(NOTES[2])
    verdicts = [content(document) for document in (wanted, NOTES[1], replace(last, relations=last.relations[:-1]))]
    assert lead.json("disputes")["listed"] == lead.json("agreement")["disputed"] == []
    assert lead.json("people")["pairs"] == agreed

    lead.open()
    lead.press("Check and download")
    expect(page.locator("#ready")).to_be_visible()
    with page.expect_download() as download:
        lead.press("Download gold corpus")
    folder = zipfile.Path(download.value.path(), f"project-{lead.number}-gold/")
    exported = [read_standoff(n.text, (folder / f"{n.name}.ann").read_text("utf-8")).document for n in NOTES[:3]]
    with stack.database.read() as db:
        learnt = [correction_of(task, 0).gold for task in iter_gold_tasks(db, projects.find(db, lead.number))]
    assert [*map(content, exported)] == [*map(content, learnt)] == verdicts

    editor = Editor(page, studio.url, studio.password)
    editor.open(lead.number, lead.tasks[0])
    expect(editor.regions).to_have_count(len(wanted.mentions))
    editor.delete(wanted.text_of(wanted.mentions[3]))
    assert editor.submit()["id"] == verdict["id"]
    assert lead.json("people")["pairs"] == agreed and not lead.json("disputes")["listed"]
    lead.open()
    lead.follow("3 settled")
    lead.look("settled")
    page.locator("tr", has_text=NOTES[0].name).get_by_role("link", name="See it again").click()
    expect(page.locator("#gold")).to_contain_text(f"{len(wanted.mentions) - 1} mentions")
    expect(page.get_by_label("“mixture” as ENTITY")).to_be_checked()
    lead.look("verdict")
    lead.press("Reopen it")
    assert [item["task"] for item in lead.json("disputes")["listed"]] == lead.tasks[:1]


def test_double_share_reaches_two_annotators_and_an_import_does_not_redraw_it(lead, studio, colleague):
    def doubled(count):
        found = {task["id"] for task in studio.tasks(lead.number) if task["overlap"] == 2}
        return len(found) == count and [found]

    def next_for_colleague():
        answer = colleague.get(f"/api/projects/{lead.number}/next/")
        return answer.status_code != 404 and answer.json()["id"]

    lead = lead(NOTES[:8])
    lead.json("people")
    lead.run("set", "double_share=0.25")
    [first] = wait_for(lambda: doubled(2))
    lead.bring(NOTES[8:12])
    [later] = wait_for(lambda: doubled(3))
    assert first < later and (later - first) <= set(lead.tasks[8:])
    for index, note in enumerate(NOTES[:12]):
        lead.submit(index, note)
    lead.run("set", "double_share=0.34")  # only finished tasks are left to choose from
    [later] = wait_for(lambda: doubled(4))
    done = set()
    while task := next_for_colleague():
        colleague.post(f"/api/tasks/{task}/annotations/", json={"result": [], "lead_time": 30}).raise_for_status()
        done.add(task)
    assert done == later


def test_the_lists_and_the_counts_follow_label_studio(lead, studio, colleague):
    lead = lead(NOTES[:14])
    page = lead.page
    for index, note in enumerate(NOTES[:9]):
        mixture = note.mentions[2]
        lead.submit(index, note.with_mentions({mixture: replace(mixture, label="TIME")}) if index < 1 else note)
    lead.submit(9, NOTES[9].with_mentions({NOTES[9].mentions[2]: None}), completed_by=colleague.number)
    lead.submit(10, NOTES[10].annotated(()), lead_time=0.4, completed_by=colleague.number)
    lead.submit(11, NOTES[11], was_cancelled=True)
    unnamed = write_result(NOTES[12], read_config(CONFIG))
    del unnamed[-1]["labels"]
    studio.submit(lead.tasks[12], unnamed)
    lead.submit(1, other_reading(NOTES[1]), completed_by=colleague.number)
    studio.api.call("PATCH", f"/api/tasks/{lead.tasks[2]}/", {"overlap": 2, "is_labeled": False})
    studio.api.call("PATCH", f"/api/tasks/{lead.tasks[3]}/", {"data": {"text": "Edited.", "name": "edited"}})
    lead.run("audit", "--no-models")

    lead.open()
    lead.press("Read it now")
    theirs = studio.api.project(lead.number)
    expect(page.locator("#studio")).to_contain_text(
        "{finished_task_number} of {task_number} tasks finished · {total_annotations_number} annotations · "
        "{skipped_annotations_number} skipped".format_map(theirs)
    )
    link = page.locator("#hasty").get_by_role("link", name=NOTES[10].name)
    expect(link).to_have_attribute("href", f"{studio.url}/projects/{lead.number}/data?task={lead.tasks[10]}")
    expect(page.locator("#unfit")).to_contain_text("edited")
    lead.look("project")
    lead.press("This is right")
    expect(page.get_by_role("status")).to_contain_text("is taken as right")
    lead.press("Undo")
    expect(page.locator("#tasks")).to_contain_text(NOTES[10].name)
    lead.look("hasty")

    lead.follow("Audit")
    lead.look("findings")
    rows = page.locator("#findings tr")
    rows.filter(has_text=NOTES[9].name).get_by_role("button", name="Dismiss").click()
    expect(rows.filter(has_text=NOTES[9].name)).to_have_count(0)
    expect(rows.filter(has_text=NOTES[0].name).locator("mark")).to_have_text("The mixture")
    mended = {"result": write_result(NOTES[0], read_config(CONFIG))}
    studio.api.call("PATCH", f"/api/annotations/{lead.annotations(0)[0]['id']}/", mended)
    lead.json("people")  # in case the event is late
    page.reload()
    expect(rows.filter(has_text=NOTES[0].name)).to_have_count(0)

    lead.follow("Checklist")
    for check, words in {
        "label_studio": "Last read",
        "disputed": NOTES[1].name,
        "unnamed_arcs": NOTES[12].name,
    }.items():
        expect(page.locator(f"#{check}")).to_contain_text(words)
    lead.look("checklist")
    page.get_by_label("Format").select_option("jsonl")
    page.get_by_label("Split into").fill("80,10,10")
    with page.expect_download() as download:
        lead.press("Download gold corpus")
    name = f"project-{lead.number}-gold"
    lines = zipfile.Path(download.value.path(), f"{name}/{name}.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["name"].split("/")[0] for line in lines] == ["train"] * 9  # near copies stay together


def test_a_project_is_archived_and_erased_and_one_deleted_in_label_studio_says_so(lead, studio, stack, monkeypatch):
    kept, deleted = lead(NOTES[:2]), lead(NOTES[:2])
    page = kept.page
    for each in (kept, deleted):
        each.submit(0, NOTES[0])
        each.json("people")
    studio.api.call("DELETE", f"/api/projects/{deleted.number}/")
    deleted.open()
    deleted.press("Read it now")
    expect(page.get_by_role("alert").first).to_contain_text("was deleted in Label Studio")
    deleted.look("deleted")
    deleted.follow("Erase the project…")
    expect(page.locator("main")).to_contain_text("may be their only copy")
    deleted.look("erase")
    deleted.follow("Keep it")
    deleted.press("Archive the project")
    expect(page.locator("#archived")).to_be_visible()
    deleted.follow("Arcloop")
    deleted.look("index")

    with socket.socket() as silent, monkeypatch.context() as changed:
        silent.bind(("127.0.0.1", 0))  # it does not listen, like a Label Studio that is down
        changed.setenv("ARCLOOP_LABEL_STUDIO_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert "does not answer" in kept.json("checklist")["label_studio"]["trouble"]
    kept.open()
    expect(page.get_by_role("alert").first).to_contain_text("The corrections that have come are safe")
    kept.press("Read it now")
    expect(page.get_by_role("alert")).to_have_count(0)

    kept.follow("Erase the project…")
    page.get_by_label("To confirm").fill(str(kept.number))
    kept.press("Erase for good")
    expect(page.get_by_role("heading")).to_have_text(f"Project {kept.number} is erased")
    kept.submit(1, NOTES[1])
    assert studio.api.call("GET", "/api/ml/", project=kept.number) == [] and len(kept.annotations(0)) == 1
    kept.open()
    expect(page.get_by_role("alert")).to_have_text(f"There is no project {kept.number}.")
    kept.look("error")
    kept.follow("All projects")
    assert stack.status(kept.number) is None and page.blocked == []
