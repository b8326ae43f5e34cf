import csv
import io
import json
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from html import unescape
from unittest.mock import Mock

import pytest
import sqlalchemy as sa

from arcloop_backend import request_limits
from arcloop_backend.dashboard import context, downloads, page_jobs
from arcloop_backend.protocol import Busy
from arcloop_labelstudio.config.writer import write_config
from arcloop_projects.corpora.packing import FORMATS
from arcloop_projects.store import people, projects, runs, tables, versions
from arcloop_trainer.dispatch import scheduler
from events import annotated, event, predict_body
from office import BROWSER, LINKS, Office
from samples import GARDEN, garden, marked
from servers import wait_for

NOTES = garden(12)
MARKUP = "<img src=x onerror=alert(1)>\ud800"


@pytest.fixture
def office(cli, monkeypatch):
    return Office(cli, monkeypatch)


def unzipped(response):
    assert response.status_code == 200, response.text
    with response, zipfile.ZipFile(io.BytesIO(response.data)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def test_the_checklist_finds_each_kind_of_trouble(office):
    office.submit(NOTES[1], 1)
    office.submit(NOTES[1].annotated(NOTES[1].mentions), 1, id=11, by=2)
    unnamed, orphan = annotated(NOTES[2], 2), annotated(NOTES[3], 3)
    del unnamed["annotation"]["result"][-1]["labels"]
    orphan["annotation"]["result"] = [i for i in orphan["annotation"]["result"] if i.get("labels") != ["+part"]]
    office.send(unnamed)
    office.send(orphan)
    office.submit(marked("A [rose|PLANT|p|85] grew."), 4)
    twice = annotated(marked("A [rose|PLANT|p|8500/3] grew."), 7)
    twice["annotation"]["result"][1]["value"]["text"].append("8140/3")
    office.send(twice)
    office.submit(NOTES[5], 5, shown=NOTES[5], lead_time=0.5)
    office.submit(NOTES[6], 6, was_cancelled=True)
    office.send(
        event(
            "PROJECT_UPDATED", config=write_config(["PLANT", "TOOL"], ["CUTS", "NEAR"], codes=True, code_system="ICD-O")
        )
    )
    report = office.json("checklist")
    found = {check["concern"]: [item["task"] for item in check["listed"]] for check in report["checks"]}
    assert {4, 7} <= set(found.pop("bad_codes"))
    assert {concern: tasks for concern, tasks in found.items() if tasks} == {
        "disputed": [1],
        "unnamed_arcs": [2],
        "orphan_fragments": [3],
        "hasty": [5],
    }
    assert (report["documents"], report["unsettled"], report["left_out"]) == (4, 2, 1)
    assert "Unnamed arcs: 1 task(s)" in office.cli("checklist", "--strict", code=1).out
    assert "No Label Studio is set up" in office.page("/checklist")
    assert f"{LINKS}/projects/1/data?task=4" in office.page("/tasks?concern=bad_codes")
    with zipfile.ZipFile(io.BytesIO(office.press("gold.zip").data)) as archive:
        assert f"project-1-gold-from-store-alone-unsettled/hasty/{NOTES[5].name}.ann" in archive.namelist()
    assert f"{NOTES[5].name}.ann" in unzipped(office.press("gold.zip", include_unsettled="on"))


def test_a_download_has_the_chosen_format_split_and_columns_and_names_only_if_asked(office, tmp_path):
    for number, note in enumerate(NOTES[:10], 1):
        office.submit(note, number, data={"text": note.text, "name": note.name, "ward": "W7", "patient": "P-1"})
    with office.database.write() as db:
        people.put(db, office.project.key, {1: people.Person("Ana Ruiz")})
    assert 'name="drop_column" value="patient"' in office.page("/checklist")
    files = unzipped(office.press("gold.zip", split="80/20"))
    assert sum(name.startswith("test/") and name.endswith(".ann") for name in files) == 2 and "datasheet.md" in files
    assert not any(b"Ana" in content for content in files.values())
    files = unzipped(office.press("gold.zip", format="csv", names="on", drop_column="patient"))
    name = "project-1-gold-from-store-alone.csv"
    header = next(csv.reader(io.StringIO(files[name].decode("utf-8-sig"))))
    assert "ward" in header and "patient" not in header and b"Ana Ruiz" in files[f"{name}.datasheet.md"]
    assert json.loads(files[f"{name}.manifest.json"])["annotators"] == {"1": "Ana Ruiz"}
    assert all(len(unzipped(office.press("gold.zip", format=format_))) >= 3 for format_ in FORMATS)
    assert "two or three shares" in office.press("gold.zip", split="80").text
    assert office.json("export", "--names", "--out", tmp_path / "gold")["documents"] == 10
    assert "Ana Ruiz" in (tmp_path / "gold/datasheet.md").read_text()


def test_a_slow_download_is_packed_once_beside_the_request_and_fetched_later(office, monkeypatch):
    office.submit(NOTES[1], 1)
    may_finish, pack = threading.Event(), page_jobs.pack
    monkeypatch.setattr(page_jobs, "pack", lambda *given: (may_finish.wait(60), pack(*given))[1])
    monkeypatch.setattr(downloads, "BROWSER_SECONDS", 0)
    [waiting] = {office.press("gold.zip").location.removeprefix("/projects/1") for _ in range(2)}
    assert "being packed" in office.page(waiting)
    may_finish.set()
    link = wait_for(lambda: re.search(r'href="([^"]*fetch=1)"', office.page(waiting)))[1]
    response = office.client.get(unescape(link))
    assert response.is_streamed and f"{NOTES[1].name}.ann" in unzipped(response)


def test_pages_beyond_the_limit_are_refused_at_once_and_label_studio_is_still_answered(office, monkeypatch):
    office.submit(NOTES[1], 1)
    may_finish, working = threading.Event(), []
    monkeypatch.setattr(context, "glance", lambda *_: (working.append(1), may_finish.wait(60)))
    with ThreadPoolExecutor(request_limits.MAX_PAGES + 3) as pool:
        loads = [pool.submit(office.client.get, "/projects/1") for _ in range(request_limits.MAX_PAGES + 3)]
        wait_for(lambda: sum(load.done() for load in loads) == 3)
        office.submit(NOTES[2], 2)
        assert office.client.post("/setup", json={"project": "1.0", "schema": GARDEN}).status_code == 200
        assert office.client.get("/health").status_code == 200 and len(working) <= 2
        may_finish.set()
        assert sorted(load.result().status_code for load in loads) == [200] * request_limits.MAX_PAGES + [503] * 3
    office.page()


@pytest.mark.parametrize("endpoint", ["dashboard.gold", "dashboard.model"])
def test_only_a_few_downloads_may_be_waited_for(endpoint):
    limits, request = request_limits.RequestLimits(), Mock(endpoint=endpoint, method="POST")
    held = [limits.admit(request) for _ in range(request_limits.MAX_DOWNLOADS)]
    with pytest.raises(Busy):
        limits.admit(request)
    held.pop().close()
    limits.admit(request).close()


def test_errors_are_pages_with_a_way_back_for_browsers_and_json_for_programs(office):
    office.submit(NOTES[1], 1)
    for path in ("/projects/9", "/nowhere", "/projects/1/dispute?task=1", "/projects/1/tasks?concern=x"):
        page = office.client.get(path, headers=BROWSER)
        assert page.status_code == 404 and page.mimetype == "text/html" and 'href="/' in page.text
        assert office.client.get(path, headers={"Accept": "*/*"}).json["error"]
    assert "keeps no version 7" in (page := office.press("rollback", version=7).text) and 'href="/projects/1"' in page
    for rule in office.client.application.url_map.iter_rules():
        if rule.endpoint.startswith("dashboard.") and "POST" in rule.methods:
            path = rule.build({"number": 1, "action": "archive"}, append_unknown=False)[1]
            assert office.client.post(path, data={"confirm": 1}).status_code == 403


def test_a_command_on_a_page_names_that_pages_project(office):
    for number in (1, 2):
        office.submit(NOTES[1], 1, project=number)
        assert f"set blind_share=0.1 --project {number} " in office.client.get(f"/projects/{number}").text


def test_users_text_stays_text_on_every_page(office):
    config = write_config(["PLANT", "TOOL"], ["CUTS"], codes=True)
    for number in range(1, 7):
        note = marked(f"{number} {MARKUP} and [{MARKUP}|{'TOOL' if number == 1 else 'PLANT'}|p|{MARKUP}].", name=MARKUP)
        office.submit(note, number, config=config, data={"text": note.text, "name": MARKUP, MARKUP: 1})
        office.submit(
            note.annotated(()),
            number,
            id=10 + number,
            by=2,
            at=0,
            lead_time=0.1,
            data={"text": note.text, "name": MARKUP, MARKUP: 1},
        )
    with office.database.write() as db:
        people.put(db, office.project.key, {1: people.Person(MARKUP)})
        projects.update(db, office.project.key, title=MARKUP)
    office.cli("audit", "--no-models")
    for path in (
        "",
        "/tasks?concern=disputed",
        "/tasks?concern=hasty",
        "/dispute?task=1",
        "/findings",
        "/checklist",
        "/erase",
    ):
        assert "&lt;img" in (page := office.page(path)) and "<img" not in page


def test_a_finding_that_was_fixed_or_dismissed_is_not_listed_again(office):
    def note(number, rose="PLANT", ivy="PLANT"):
        return marked(f"On day {number} the [rose|{rose}] grew past the [ivy|{ivy}] by the wall.", name=f"day-{number}")

    def listed():
        return {(item["task"], item["start"]): item for item in office.json("findings")["listed"]}

    for number in range(1, 11):
        office.submit(note(number, *["TOOL"] * {1: 2, 2: 1}.get(number, 0)), number)
    assert "not been audited" in office.cli("findings").out
    office.cli("audit", "--no-models")
    found = listed()
    assert found.keys() == {(1, 13), (1, 32), (2, 13)} and found[2, 13]["link"].endswith("task=2")
    assert "On day 2 the ⟦rose⟧ grew" in office.cli("findings").out
    office.submit(note(1, "PLANT", "TOOL"), 1, at=2)  # one of its two findings
    assert office.press("dismiss", finding=found[2, 13]["id"]).status_code == 303
    assert listed().keys() == {(1, 32)} and office.page("/findings").count("<mark") == 1
    assert [item["task"] for item in office.json("audit", "--no-models")] == [1]
    office.cli("findings", "--restore", found[2, 13]["id"])
    assert len(office.json("audit", "--no-models")) == 2
    assert "has no finding nope" in office.cli("findings", "--dismiss", "nope", code=1).err


def test_an_archived_project_keeps_its_corrections_and_starts_no_run(office):
    def runs_after_a_round():
        settings = office.service.settings.model_copy(update={"min_corrections": 1, "quiet_seconds": 0})
        with office.database.write() as db:
            scheduler.schedule(db, settings, {})
            return len(runs.active_runs(db, office.project.key))

    office.submit(NOTES[1], 1)
    assert runs_after_a_round() == 1
    assert office.json("archive") == {"project": 1, "archived": True}
    office.submit(NOTES[2], 2)
    assert runs_after_a_round() == 0 and office.status()["corrected"] == 2 and 'id="archived"' in office.page()
    office.press("unarchive")
    assert runs_after_a_round() == 1


def test_erasing_needs_a_confirmation_and_leaves_nothing_of_that_project_alone(
    cli, monkeypatch, database_url, tmp_path
):
    office = Office(cli, monkeypatch, database_url=database_url)
    office.submit(NOTES[2], 2, project=2)
    office.submit(replace(NOTES[1], name="Quercetin"), 1)
    key, model = office.project.key, tmp_path / f"home/models/project-{office.project.key}/v1"
    model.mkdir(parents=True)
    with office.database.write() as db:
        versions.add_version(db, key, f"project-{key}/v1", {"scores": {"f1": None}}, promoted=False)
        runs.request_run(db, key, "a test")
    unzipped(office.press("gold.zip"))
    office.cli("audit", "--no-models", "--project", 1)
    office.cli("status", "--json")
    assert "add --confirm 1" in office.cli("erase", "--project", 1, code=1).err
    assert office.press("erase", confirm="2").status_code == 400 and model.exists()
    assert office.json("erase", "--project", 1, "--confirm", 1)["models"] == 1
    with office.database.read() as db:
        for table in (table for table in tables.metadata.sorted_tables if "project" in table.c):
            assert not db.execute(sa.select(table).filter_by(project=key)).first(), table.name
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not model.parent.exists() and not any(b"Quercetin" in path.read_bytes() for path in files)
    assert [(found["id"], found["corrected"]) for found in office.json("status")["projects"]] == [(2, 1)]
    identity = predict_body([])["project"]
    for route, body in (
        ("/webhook", annotated(NOTES[1], 1)),
        ("/webhook", event("START_TRAINING")),
        ("/train", {"project": identity}),
        ("/setup", {"project": identity, "schema": GARDEN}),
        ("/predict", predict_body([NOTES[1].text])),
    ):
        assert office.client.post(route, json=body).status_code == 200 and office.project is None, route
    for command in ("people", "checklist", "status"):
        assert "was erased" in office.cli(command, "--project", 1, code=1).err
    office.send(event("PROJECT_UPDATED", born=500))  # another project, in a Label Studio that was made anew
    assert office.project.key != key  # so it inherits no cached memory or model
    office.database.close()
