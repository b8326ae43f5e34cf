"""Writes 0.1.0.tar.xz. It runs against that release (commit ac4e832), not against today's code.

Put the five packages and the tests/ of that checkout on PYTHONPATH. Never write the archive again: for a
later release, add another beside it.
"""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from arcloop.api import load, to_brat
from arcloop.store import corrections, projects, runs
from arcloop.store.tables import jobs
from events import annotated, event
from samples import CHEMISTRY, garden, procedures, scrambled, write_brat
from servers import Stack, crash, wait_for

RECIPE = """
architecture = "{architecture}"
{encoders}
[network]
n_rows = 256
feature_width = 8
hidden_width = 16
n_layers = 1
pair_width = 16
char_width = 4
dropout = 0.1
empty_share = 1.0
[training]
epochs = 1
min_steps = 150
batch_words = 150
learning_rate = 2e-2
encoder_learning_rate = 3e-3
"""
UNSEEN = [document.text for document in garden(4, seed=9)]


def without_pairs(documents):
    """No arcs and no fragments, since the layers that learn those take a megabyte."""
    return [document.annotated(m for m in document.mentions if len(m.fragments) == 1) for document in documents]


def recipe(folder, architecture, encoders):
    path = folder / f"{architecture}.toml"
    lists = f"encoders = {json.dumps(encoders)}\n"
    if architecture == "dutt2021":
        lists += f"pair_encoders = {json.dumps(encoders)}\n"
    path.write_text(RECIPE.format(architecture=architecture, encoders=lists))
    return path


def write_models(stack, scratch, out):
    """One model of each architecture, one on a transformer, and what each makes of unseen texts."""
    full, plain = write_brat(garden(30), scratch / "full"), write_brat(without_pairs(garden(30)), scratch / "plain")
    stack.run("pretrain", full, "--out", "tiny-encoder", "--layers", 1, "--width", 64, "--vocabulary-size", 120)
    expected = {}
    for name, architecture, encoders, corpus in (
        ("joint", "joint", ["light"], full),
        ("transformer", "joint", ["tiny-encoder"], plain),
        ("dutt2021", "dutt2021", ["light"], full),
        ("rivera2020", "rivera2020", ["light"], full),
    ):
        folder, compact = out / "models" / name, ["--compact"] if architecture == "joint" else []
        stack.run("train", corpus, "--out", folder, "--recipe", recipe(scratch, architecture, encoders), *compact)
        expected[name] = {text: to_brat(load(folder).annotate(text)) for text in UNSEEN}
    (out / "annotations.json").write_text(json.dumps(expected, indent=1) + "\n")


def correct_garden(stack):
    """Project 1 gets a promoted version, a rejected one, an audit, and every kind of annotation."""
    for number, note in enumerate(without_pairs(garden(20)), 1):
        data = {"text": note.text, "name": note.name, "bed": f"Añil {number % 3}"}
        stack.post("/webhook", annotated(note, number, data=data, parent_prediction=100 + number))
    stack.post("/train", {"project": "1.0"})
    stack.settled(1, 1)
    for number, note in enumerate(scrambled(without_pairs(garden(30, seed=2))), 101):
        stack.post("/webhook", annotated(note, number))
    stack.post("/train", {"project": "1.0"})
    stack.settled(1, 2)
    stack.post("/webhook", event("TASKS_DELETED", tasks=[{"id": number} for number in range(101, 131)]))
    second = without_pairs(garden(1))[0]
    second = second.annotated(second.mentions[1:])
    data = {"text": second.text, "name": second.name, "bed": "Añil 1"}
    stack.post("/webhook", annotated(second, 1, id=51, by=2, at=5, data=data))
    skipped, in_bulk, withdrawn, gone, waiting = garden(5, seed=3)
    stack.post("/webhook", annotated(skipped, 21, was_cancelled=True))
    stack.post("/webhook", annotated(in_bulk, 22) | {"action": "ANNOTATIONS_CREATED"})
    stack.post("/webhook", annotated(withdrawn, 23))
    stack.post("/webhook", event("ANNOTATIONS_DELETED", annotations=[{"id": 23}]))
    stack.post("/webhook", annotated(gone, 24))
    stack.post("/webhook", event("TASKS_CREATED", tasks=[annotated(waiting, 25)["task"]]))
    with stack.database.write() as db:  # what a sync and a refresh would record
        shown = {"model_version": "arcloop-v1", "result": annotated(second, 1)["annotation"]["result"]}
        corrections.put_suggestion(db, 1, 1, shown)
        corrections.mark_suggested(db, 1, [1, 25], "arcloop-v1")
        corrections.mark_tasks_missing(db, 1, [24])
    stack.run("set", "--project", 1, "order=random", "relation_threshold=0.3")
    stack.run("audit", "--project", 1, "--no-models")


def correct_chemistry(stack):
    """Project 2 was made twice, as after a reinstalled Label Studio. Its only run failed."""
    for born, documents in ((0, procedures(2)), (1000, procedures(3, seed=1))):
        for number, document in enumerate(documents, 201):
            kept = document.annotated([m for m in document.mentions if m.label == "ENTITY"], document.relations)
            stack.post("/webhook", annotated(kept, number, project=2, config=CHEMISTRY, born=born))
    for number, note in enumerate(garden(3, seed=5), 301):  # project 3 has arcs, codes and fragments together
        stack.post("/webhook", annotated(note, number, project=3))


def stop_in_mid_run(stack):
    """The backend dies while project 1's second member trains, with a run queued and another failed."""
    stack.post("/train", {"project": "1.0"})
    wait_for(lambda: list(stack.settings.models.glob("*/work-*/member-0")))
    wait_for(lambda: [job["name"] for job in stack.status(1)["jobs"]] == ["Training member 2"])
    wait_for(lambda: stack.status(1)["jobs"][0]["state"] == "running")
    crash(stack.parts.pop("backend"))
    with stack.database.write() as db:
        key = projects.find(db, 2).key
        runs.end_run(db, runs.request_run(db, key, "Start Training"), "failed", "No space left on device")
        runs.request_run(db, key, "Start Training", attempt=2)
        runs.add_job(db, key, "refresh", state="failed", error="Label Studio answered 502.")
        runs.request_job(db, 1, "audit")
        for worker in runs.live_workers(db):
            runs.remove_worker(db, worker.name)
        runs.report_worker(db, "bench-1", ["local"], cuda=False)
        assert {job.state for job in runs.find_jobs(db, jobs.c.id.is_not(None))} == {
            "done",
            "running",
            "waiting",
            "failed",
        }


def main(scratch, archive):
    os.chdir(scratch)
    (out := scratch / "out").mkdir()
    shutil.copy(recipe(scratch, "joint", ["light", "light"]), out / "recipe.toml")
    with Stack(scratch, recipe=shutil.copy(out / "recipe.toml", scratch), min_corrections=1000) as stack:
        write_models(stack, scratch, out)
        correct_garden(stack)
        correct_chemistry(stack)
        stop_in_mid_run(stack)
        (out / "status.json").write_text(stack.run("status", "--json").stdout)
        stack.run("backup", out / "backup")
        for name in ("1", "2", "3", *stack.status(2)["replaced"]):
            stack.run("export", "--project", name, "--out", scratch / name)
        gold = {
            f"{path.parent.name}/{path.name}": path.read_text()
            for path in sorted(scratch.glob("[123]*/*"))
            if path.suffix in (".txt", ".ann")
        }
        (out / "gold.json").write_text(json.dumps(gold, indent=1) + "\n")
    with closing(sqlite3.connect(stack.home / "arcloop.db")) as store:
        store.execute("VACUUM")
    shutil.copytree(stack.home, out / "home", ignore=shutil.ignore_patterns("*.lock", ".*"))
    shutil.make_archive(archive, "xztar", out)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        main(Path(folder), str(Path(__file__).resolve().with_name("0.1.0")))
