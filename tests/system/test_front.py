"""The front of the queue in the real Label Studio: memory and versions change its predictions in place."""

import time

import pytest

from arcloop.document import Document, Mention, Span
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.intake.sync import sync
from arcloop_projects.store import projects, queries, versions
from arcloop_trainer.jobs.refresh import FRONT
from arcloop_trainer.jobs.rota import NEXT
from editor import Editor, expect, local_page
from samples import GARDEN, garden
from servers import Stack, wait_for

pytestmark = pytest.mark.studio


def predictions(studio, project):
    found = studio.api.call("GET", "/api/predictions/", project=project)
    return {item["task"]: [other for other in found if other["task"] == item["task"]] for item in found}


def promote(stack, project, model):
    with stack.database.write() as db:
        report = {"scores": {"f1": None}, "reason": "for the test"}
        return versions.add_version(db, projects.find(db, project).key, model.name, report, promoted=True)


@pytest.mark.parametrize("has_model", [True, False])
def test_a_correction_made_in_the_browser_is_suggested_in_the_next_task(
    studio, chromium, garden_model, tmp_path, has_model
):
    texts = [f"{note.text} Then came {words}." for note, words in zip(garden(2), ("Óld Ned", "OLD NED"), strict=True)]
    project = studio.new_project(GARDEN, texts)
    first, second = (task["id"] for task in studio.tasks(project))
    with Stack(tmp_path, model=garden_model if has_model else "none") as stack, local_page(chromium) as page:
        stack.connect(studio, project)
        if has_model:
            wait_for(lambda: len(predictions(studio, project)) == 2)
        editor = Editor(page, studio.url, studio.password)
        editor.open(project, first, is_bare=True)
        expect(page.locator(".lsf-htx-richtext")).to_contain_text("Then came")
        editor.mark("Óld Ned", "2")
        editor.submit()
        if has_model:
            wait_for(lambda: "OLD NED" in str(predictions(studio, project)[second]))
        editor.open(project)
        regions = [item["value"] for item in editor.result() if item["type"] == "labels"]
        assert [region["labels"] for region in regions if region["text"] == "OLD NED"] == [["TOOL"]]
        assert stack.status(project)["versions"] == []


def test_versions_reuse_each_prediction_and_we_know_what_an_open_task_was_shown(studio, garden_model, tmp_path):
    notes = garden(6)
    project = studio.new_project(GARDEN, [note.text for note in notes])
    tasks = [task["id"] for task in studio.tasks(project)]
    theirs = {"task": tasks[1], "result": [], "score": 0.5, "model_version": "the team's own"}
    studio.api.import_predictions(project, [theirs])
    with Stack(tmp_path, model=garden_model, models_dir=garden_model.parent, sync_seconds=2) as stack:
        stack.connect(studio, project)
        wait_for(lambda: studio.api.project(project)["model_version"].startswith("garden-"))
        before = predictions(studio, project)
        [opened], opened_at = before[tasks[0]], time.time()
        for _ in range(2):
            name = f"arcloop-v{promote(stack, project, garden_model)}"
            wait_for(lambda name=name: studio.api.project(project)["model_version"] == name)
        after = predictions(studio, project)
        assert {task: {p["id"] for p in own} for task, own in after.items()} == {
            task: {p["id"] for p in own} for task, own in before.items()
        }
        assert {p["model_version"] for p in after[tasks[1]]} == {"arcloop-v2", "the team's own"}

        studio.submit(tasks[0], opened["result"], parent_prediction=opened["id"], lead_time=time.time() - opened_at)
        studio.api.call("DELETE", f"/api/predictions/{after[tasks[2]][0]['id']}/")
        wait_for(lambda: tasks[2] in predictions(studio, project))
        with stack.database.read() as db:
            [annotation] = queries.annotations_by_task(db, projects.find(db, project).key)[tasks[0]]
        assert annotation.suggestion["model_version"] == opened["model_version"]


def test_a_large_project_gets_a_front_that_is_topped_up_and_the_rest_on_demand(studio, garden_model, tmp_path):
    notes = garden(FRONT + 30)
    project = studio.new_project(GARDEN, [note.text for note in notes])
    with Stack(tmp_path, model=garden_model) as stack:
        stack.connect(studio, project)
        wait_for(lambda: len(pushed(stack, project)) == FRONT)
        stack.settled(project, 0)
        front, ids = pushed(stack, project), [task["id"] for task in studio.tasks(project)]
        beyond = next(id_ for id_ in ids if id_ not in front)
        chosen = {"selectedItems": {"all": False, "included": [beyond]}}
        served = studio.api.call("POST", "/api/dm/actions", chosen, id="next_task", project=project)
        assert served["id"] == beyond and served["predictions"][0]["result"]
        front = pushed(stack, project)  # which that task has joined
        for id_ in list(front)[:7]:  # the 29 that wait are ranked once a fifth of them can join
            assert pushed(stack, project).keys() <= front.keys()
            studio.submit(id_, write_result(notes[ids.index(id_)], read_config(GARDEN)))
            wait_for(lambda id_=id_: id_ not in pushed(stack, project))
            stack.settled(project, 0)
        wait_for(lambda: len(pushed(stack, project).keys() - front.keys()) == 6)
        stack.connect(studio, project)  # it still knows its backend, which now bears the version's name
        assert len(studio.api.call("GET", "/api/ml/", project=project)) == 1


def test_a_correction_reaches_the_next_tasks_first_and_then_the_whole_front(studio, garden_model, tmp_path):
    notes = garden(NEXT + 12)
    texts = [f"{note.text} Then came Old Ned." for note in notes]
    project = studio.new_project(GARDEN, texts)
    ids = [task["id"] for task in studio.tasks(project)]

    def submit(index, *added):
        document = Document(text=texts[index], mentions=(*notes[index].mentions, *added))
        studio.submit(ids[index], write_result(document, read_config(GARDEN)), lead_time=300.0)

    def knowing():
        found = predictions(studio, project)
        regions = {id_: [item["value"] for item in found[id_][0]["result"] if "value" in item] for id_ in ids[2:]}
        return [id_ for id_, own in regions.items() if any(region.get("text") == "Old Ned" for region in own)]

    with Stack(tmp_path, model=garden_model, order="sequential", min_corrections=100) as stack:
        stack.connect(studio, project)
        wait_for(lambda: len(pushed(stack, project)) == len(ids))
        submit(0)
        wait_for(lambda: ids[0] not in pushed(stack, project))
        stack.settled(project, 0)
        submit(1, Mention(label="TOOL", fragments=(Span(len(texts[1]) - 8, len(texts[1]) - 1),)))
        wait_for(lambda: knowing()[:NEXT] == ids[2 : 2 + NEXT])
        wait_for(lambda: knowing() == ids[2:])


def pushed(stack, project):
    with stack.database.read() as db:
        return queries.places(db, projects.find(db, project).key)


def test_a_routine_sync_reads_what_changed_and_still_notices_a_deletion(studio, database, monkeypatch):
    monkeypatch.setattr("arcloop_projects.intake.sync._COMMIT_SLACK", -1.0)
    notes = garden(5)
    number = studio.new_project(GARDEN, [note.text for note in notes])
    ids, counts = [task["id"] for task in studio.tasks(number)], []
    project = sync(database, studio.api, number)
    wait_for(lambda: studio.api.totals(number) and studio.api.clock >= project.read_until)
    studio.submit(ids[0], write_result(notes[0], read_config(GARDEN)))
    assert [task["id"] for page, _ in studio.api.task_pages(number, since=project.read_until) for task in page] == ids[
        :1
    ]
    sync(database, studio.api, number, lambda done, total: counts.append(done), whole=False)
    assert not counts  # it did not fall back on reading everything
    studio.api.call("DELETE", f"/api/tasks/{ids[1]}/")
    sync(database, studio.api, number, whole=False)
    with database.read() as db:
        assert (queries.count_gold_tasks(db, project.key), queries.count_tasks(db, project.key)) == (1, 4)
