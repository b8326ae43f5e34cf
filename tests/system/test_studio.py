"""The backend, the worker and the commands against the real Label Studio."""

import json
import re
import shutil
import time

import pytest

from arcloop.models.catalogue import starters
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.writer import write_result
from arcloop_trainer.training.recipe import read_recipe
from events import predict_body
from samples import ARCS, CHEMISTRY, CORPORA, GARDEN, files_of, garden, needs_corpora, procedures, scrambled, write_brat
from servers import Stack, crash, free_port, wait_for

pytestmark = pytest.mark.studio


def annotate(studio, tasks, documents, config):
    return [
        studio.submit(task["id"], write_result(d, read_config(config)))
        for task, d in zip(tasks, documents, strict=False)
    ]


def next_task(studio, project):
    return studio.api.call("GET", f"/api/projects/{project}/next/")


def pinned(studio, project):
    return studio.api.project(project)["model_version"]


@pytest.mark.skipif("chemistry" not in starters(), reason="the chemistry starter's folder has been deleted")
def test_a_new_label_is_learnt_and_suggested_and_scrambled_labels_are_not(
    studio, redis_installed, postgres_url, tmp_path
):
    documents, config = procedures(30), write_config(["ENTITY", "TIME"], ARCS)
    project = studio.new_project(CHEMISTRY, [document.text for document in documents])
    tasks = studio.tasks(project)
    (tmp_path / "short.toml").write_text(
        "[retraining]\nepochs = 1\nmin_steps = 70\nbatch_words = 200\nlearning_rate = 2e-3\n"
    )
    settings = {"model": "chemistry", "recipe": tmp_path / "short.toml", "min_corrections": 15}
    with Stack(tmp_path, workers=1, database_url=postgres_url, **settings) as stack:
        stack.connect(studio, project)
        wait_for(lambda: pinned(studio, project).startswith("chemistry-"))
        [opened] = studio.api.call("GET", "/api/predictions/", task=tasks[20]["id"])
        opened_at = time.time()
        studio.api.call("PATCH", f"/api/projects/{project}/", {"label_config": config})
        annotate(studio, tasks[:15], documents, config)
        [version] = stack.settled(project, 1)["versions"]
        # The made-up procedures are near-copies of each other, so none is a fair test.
        assert version["promoted"] and "adds TIME" in version["reason"] and version["held_out"] == 0
        wait_for(lambda: pinned(studio, project) == "arcloop-v1")

        coming = next_task(studio, project)
        [prediction] = coming["predictions"]
        assert ["TIME"] in [item["value"]["labels"] for item in prediction["result"] if item["type"] == "labels"]
        pushed = [
            p
            for p in studio.api.call("GET", "/api/predictions/", project=project)
            if p["model_version"] == "arcloop-v1"
        ]
        assert len(pushed) == 15 and prediction["score"] == min(p["score"] for p in pushed)
        # Someone who opened a task before the promotion can still submit it.
        late = write_result(documents[20], read_config(config))
        studio.submit(tasks[20]["id"], late, parent_prediction=opened["id"], lead_time=time.time() - opened_at)

        studio.api.import_tasks(project, [{"data": {"text": procedures(1, seed=7)[0].text}}])
        newest = studio.tasks(project)[-1]["id"]
        assert (
            wait_for(lambda: studio.api.call("GET", "/api/predictions/", task=newest))[0]["model_version"]
            == "arcloop-v1"
        )

        stack.run("set", "--project", project, "min_corrections=1000")
        (tmp_path / "short.toml").write_text("[retraining]\nepochs = 1\nmin_steps = 12\nmax_steps = 12\n")
        spoilt = scrambled(procedures(40, seed=3))
        studio.api.import_tasks(
            project,
            [
                {"data": {"text": d.text}, "annotations": [{"result": write_result(d, read_config(config))}]}
                for d in spoilt
            ],
        )
        [backend] = studio.api.call("GET", "/api/ml/", project=project)
        studio.api.call("POST", f"/api/ml/{backend['id']}/train", {})  # the Start Training button
        found = stack.settled(project, 3)  # the task that came late is sound, and gets a run without the others
        assert not found["versions"][1]["promoted"] and "looks scrambled" in found["versions"][1]["reason"]
        assert (found["serving"], found["errors"], len(found["scrambled_tasks"])) == (3, [], 40)

        stack.run("export", "--project", project, "--out", tmp_path / "gold")
        listed = json.loads((tmp_path / "gold/manifest.json").read_text())["documents"]
        assert (
            next(d for d in listed if d["task"] == tasks[20]["id"])["sources"][0]["suggested_by"]
            == opened["model_version"]
        )
        stack.run("rollback", 0, "--project", project)
        wait_for(lambda: pinned(studio, project) == opened["model_version"])


@pytest.mark.parametrize("name", ["ensemble", "dutt2021", "rivera2020"])
def test_each_transformer_recipe_is_trained_by_a_worker_and_served(
    studio, redis_installed, tiny_encoder, tmp_path, name
):
    documents = [document for document in garden(27) if all(len(m.fragments) == 1 for m in document.mentions)]
    project = studio.new_project(GARDEN, [document.text for document in documents])
    schedule = "epochs = 1\nmin_steps = 90\nbatch_words = 130\nlearning_rate = 5e-3\nencoder_learning_rate = 5e-4"
    encoders = [tiny_encoder, "light"] if name == "ensemble" else [tiny_encoder]
    (tmp_path / "short.toml").write_text(
        f'architecture = "{read_recipe(name).architecture}"\nencoders = {encoders}\n[training]\n{schedule}\n'
    )
    with Stack(tmp_path, workers=1, recipe=tmp_path / "short.toml", min_corrections=15) as stack:
        stack.connect(studio, project)
        annotate(studio, studio.tasks(project)[:15], documents, GARDEN)
        [version] = stack.settled(project, 1)["versions"]
        assert version["promoted"] and version["scores"]["f1"] > 0.6
        wait_for(lambda: pinned(studio, project) == "arcloop-v1")
        [prediction] = next_task(studio, project)["predictions"]
        kinds = {item["type"] for item in prediction["result"]}
        assert "labels" in kinds and ("relation" in kinds) == (name != "rivera2020")
        [asked] = stack.post("/predict", predict_body([documents[-1].text]) | {"project": str(project)})["results"]
        assert asked["model_version"] == "arcloop-v1" and asked["result"]


def test_changes_made_while_the_backend_was_down_arrive(studio, tmp_path):
    documents = garden(6)
    project = studio.new_project(GARDEN, [document.text for document in documents])
    tasks, personal = studio.tasks(project), studio.api.call("POST", "/api/token/", {})["token"]
    with Stack(tmp_path, min_corrections=1000, label_studio_token=personal) as stack:
        stack.run("connect", "--url", studio.url, "--project", project)
        made = annotate(studio, tasks[:3], documents, GARDEN)
        wait_for(lambda: stack.status(project)["corrected"] == 3)
        crash(stack.parts["backend"])
        studio.api.call("PATCH", f"/api/annotations/{made[0]['id']}/", {"result": made[0]["result"][:1]})
        studio.api.call("DELETE", f"/api/annotations/{made[1]['id']}/")
        studio.api.call("DELETE", f"/api/tasks/{tasks[2]['id']}/")
        annotate(studio, tasks[3:4], documents[3:], GARDEN)
        studio.submit(tasks[4]["id"], made[2]["result"], was_cancelled=True)
        guess = {
            "task": tasks[5]["id"],
            "result": write_result(documents[5], read_config(GARDEN)),
            "score": 0.5,
            "model_version": "x",
        }
        studio.api.import_predictions(project, [guess])
        chosen = {"selectedItems": {"all": False, "included": [tasks[5]["id"]]}, "model_version": "x"}
        studio.api.call("POST", "/api/dm/actions", chosen, id="predictions_to_annotations", project=project)
        assert studio.tasks(project)[-1]["annotations"]
        before = stack.status(project)["synced"]
        stack.start("backend")
        wait_for(lambda: stack.status(project)["synced"] > before)
        stack.environment["ARCLOOP_LABEL_STUDIO_URL"] = f"http://127.0.0.1:{stack.port}/absent"
        assert "Using the store alone" in stack.run("export", "--out", tmp_path / "gold").stderr
    found = files_of(tmp_path / "gold", "*.ann")
    assert {name: ann.count(b"\n") for name, ann in found.items()} == {
        f"task-{tasks[0]['id']}.ann": 1,
        f"task-{tasks[3]['id']}.ann": 6,
    }


def test_connect_and_doctor_name_the_cause(studio, cli, tmp_path):
    project, nowhere = studio.new_project(GARDEN), f"http://127.0.0.1:{free_port()}"

    def failure(**changes):
        options = {"url": studio.url, "token": studio.token, "project": project, "backend-url": nowhere} | changes
        return cli("connect", *(part for name, value in options.items() for part in (f"--{name}", value)), code=1).err

    assert "does not answer" in failure(url=nowhere)
    assert "refused the API token" in failure(token="0" * 40) and "refused the API token" in failure(token="a.b.c")
    assert "has no project 9999" in failure(project=9999)
    assert "cannot reach it" in failure()
    assert "whose host has a dot" in failure(**{"backend-url": "http://backend:9090"})
    with Stack(tmp_path) as stack:
        stack.connect(studio, project)
        stack.connect(studio, project)
        [hook] = studio.api.call("GET", "/api/webhooks/", project=project)
        studio.api.call("PATCH", f"/api/webhooks/{hook['id']}/", {"headers": {}})
        assert re.search(r"lacks the backend's password. Run `\S*arcloop connect", cli("doctor", code=1).out)
    report = cli("doctor", code=1).out
    assert "FAIL  Backend" in report and "FAIL  Worker" in report and "ok    Device" in report


def round_trip(cli, studio, source, tmp_path):
    options = ("--url", studio.url, "--token", studio.token, "--title", tmp_path.name)
    project = cli("import", source, *options).out.split("/")[-2]
    assert "Imported 0 document(s)" in cli("import", source, *options).out
    cli("export", "--project", project, "--out", tmp_path / "out")
    for pattern in ("*.txt", "*.ann"):
        assert files_of(tmp_path / "out", pattern) == files_of(source, pattern)


def test_a_folder_survives_label_studio_byte_for_byte(studio, cli, tmp_path):
    source = write_brat(garden(210), tmp_path / "in/deep/er").parents[1]
    (source / "odd.txt").write_bytes("\ufeff 😀 s3://a/b <b>\r\nrose  \n\n".encode())
    (source / "odd.ann").write_bytes(b"T7\tPLANT 18 22\trose\r\nA1\tWild T7\r\nT8\tPLANT 90 99\tgone\r\n???")
    round_trip(cli, studio, source, tmp_path)


@needs_corpora
@pytest.mark.parametrize("name", ["chemu-ref/valid", "cantemist/dev2", "brat-samples"])
def test_a_real_corpus_survives_label_studio_byte_for_byte(studio, cli, tmp_path, name):
    round_trip(cli, studio, shutil.copytree(CORPORA / name, tmp_path / "in", copy_function=shutil.copyfile), tmp_path)


def test_deleting_tasks_and_importing_again_loses_nothing_although_ids_are_reused(studio, cli, tmp_path):
    source, project = write_brat(garden(3), tmp_path / "in"), studio.new_project(GARDEN)
    with Stack(tmp_path) as stack:
        stack.connect(studio, project)
        cli("import", source, "--project", project)
        before = [task["id"] for task in studio.tasks(project)]
        for id_ in before:
            studio.api.call("DELETE", f"/api/tasks/{id_}/")
        wait_for(lambda: stack.status(project)["corrected"] == 0)
        cli("import", source, "--project", project)
        assert [task["id"] for task in studio.tasks(project)] == before and stack.status(project)["corrected"] == 3


def test_annotations_imported_as_suggestions_are_shown_but_are_not_gold(studio, cli, tmp_path):
    source = write_brat(garden(2), tmp_path / "in")
    options = ("--url", studio.url, "--token", studio.token)
    project = int(cli("import", source, "--as", "suggestions", "--title", "suggested", *options).out.split("/")[-2])
    task = next_task(studio, project)
    studio.submit(task["id"], task["predictions"][0]["result"])
    assert "1 task(s) that nobody has reviewed" in cli("export", "--out", tmp_path / "out").out
    assert files_of(tmp_path / "out", "*.ann") == files_of(source, f"{task['data']['name']}.ann")
    assert "other labels than" in cli("import", source, "--title", "suggested", "--config", "oncology-es", code=1).err
    (table := tmp_path / "notes.csv").write_text("text,site\nThe ivy on the north wall has grown too tall.,wall\n")
    cli("import", table, "--project", project)
    assert "keep all of their columns" in cli("import", table, "--project", project, "--drop-column", "site").err
    assert "lacks CUTS, PLANT, TOOL" in cli("import", source, "--project", studio.new_project(CHEMISTRY), code=1).err
