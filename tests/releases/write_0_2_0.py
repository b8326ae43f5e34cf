"""Writes 0.2.0.tar.xz, with store format 2 and model format 2. It runs against that release, not against later code.

Put that checkout's tests/support on PYTHONPATH. Never write the archive again: for a later release, add another
beside it.
"""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from write_0_1_0 import correct_chemistry, recipe, without_pairs, write_models

from arcloop.store import audits, corrections, jobs, people
from events import annotated, event, moment, predict_body
from samples import GARDEN, garden, scrambled
from servers import Stack, crash, wait_for


def correct_garden(stack):
    """Project 1 gets two versions, shown suggestions, an audit, named people, and every kind of annotation."""
    notes = without_pairs(garden(20))
    for number, note in enumerate(notes, 1):
        data = {"text": note.text, "name": note.name, "bed": f"Añil {number % 3}"}
        stack.post("/webhook", annotated(note, number, data=data, parent_prediction=100 + number))
    stack.post("/train", {"project": "1.0"})
    stack.settled(1, 1)
    stack.post("/predict", predict_body([note.text for note in notes[:3]]))
    for number, note in enumerate(without_pairs(garden(6, seed=2)), 101):
        stack.post("/webhook", annotated(note, number))
    stack.post("/train", {"project": "1.0"})
    stack.settled(1, 2)
    stack.post("/webhook", event("TASKS_DELETED", tasks=[{"id": 101}]))
    second = notes[0].annotated(notes[0].mentions[1:])
    data = {"text": second.text, "name": second.name, "bed": "Añil 1"}
    stack.post("/webhook", annotated(second, 1, id=51, by=2, at=5, data=data))
    skipped, in_bulk, withdrawn, gone, waiting, doubted = garden(6, seed=3)
    stack.post("/webhook", annotated(skipped, 21, was_cancelled=True))
    stack.post("/webhook", annotated(in_bulk, 22) | {"action": "ANNOTATIONS_CREATED"})
    stack.post("/webhook", annotated(withdrawn, 23))
    stack.post("/webhook", event("ANNOTATIONS_DELETED", annotations=[{"id": 23}]))
    stack.post("/webhook", annotated(gone, 24))
    stack.post("/webhook", event("TASKS_CREATED", tasks=[annotated(waiting, 25)["task"]]))
    stack.post("/webhook", annotated(scrambled(without_pairs([doubted]))[0], 26))
    stack.run("set", "--project", 1, "order=random", "relation_threshold=0.3")
    stack.run("audit", "--project", 1, "--no-models")
    with stack.database.write() as db:  # what a sync, a run and the lead would record
        corrections.mark_tasks_missing(db, 1, [24])
        corrections.mark_doubted(db, 1, [26])
        people.put(db, 1, {1: "first@example.org", 2: "second@example.org"})
        audits.set_dismissed(db, 1, [audits.latest(db, 1).findings[0]["id"]], dismissed=True)


def put_away(stack):
    """Project 3 gets a new config and is archived, and project 4 is erased."""
    changed = event("PROJECT_UPDATED", project=3, config=GARDEN + "\n")
    changed["project"]["updated_at"] = moment(60)
    stack.post("/webhook", changed)
    stack.run("archive", "--project", 3)
    stack.post("/webhook", annotated(garden(1)[0], 401, project=4))
    stack.run("erase", "--project", 4, "--confirm", 4)


def stop_in_mid_run(stack):
    """The backend dies while project 1's second member trains."""
    stack.post("/train", {"project": "1.0"})
    wait_for(lambda: list(stack.settings.models.glob("*/work-*/member-0")))
    crash(stack.parts.pop("backend"))
    with stack.database.write() as db:
        for worker in jobs.live_workers(db):
            jobs.remove_worker(db, worker.name)
        assert jobs.find_jobs(db, member=1)


def main(scratch, archive):
    os.chdir(scratch)
    (out := scratch / "out").mkdir()
    shutil.copy(recipe(scratch, "joint", ["light", "light"]), out / "recipe.toml")
    with Stack(scratch, recipe=shutil.copy(out / "recipe.toml", scratch), min_corrections=1000) as stack:
        write_models(stack, scratch, out)
        correct_garden(stack)
        correct_chemistry(stack)
        put_away(stack)
        stop_in_mid_run(stack)
        (out / "status.json").write_text(stack.run("status", "--json").stdout)
        stack.run("backup", out / "backup")
        for name in ("1", "2", "3", *stack.status(2)["replaced"]):
            stack.run("export", "--project", name, "--out", scratch / name)
        written = [path for path in sorted(scratch.glob("[123]*/*")) if path.suffix in (".txt", ".ann")]
        gold = {f"{path.parent.name}/{path.name}": path.read_text() for path in written}
        (out / "gold.json").write_text(json.dumps(gold, indent=1) + "\n")
    with closing(sqlite3.connect(stack.home / "arcloop.db")) as store:
        store.execute("VACUUM")
    shutil.copytree(stack.home, out / "home", ignore=shutil.ignore_patterns("*.lock", ".*"))
    shutil.make_archive(archive, "xztar", out)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        main(Path(folder), str(Path(__file__).resolve().with_name("0.2.0")))
