"""Writes 0.3.0.tar.xz, with store format 3 and model format 3. It runs against that release, not against later code.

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

from arcloop.api import load, to_brat
from arcloop_labelstudio.shown import exact_digest, pack
from arcloop_projects.store import audits, corrections, jobs, llm, people
from events import annotated, event, moment, predict_body
from samples import GARDEN, garden, marked, scrambled, write_brat
from servers import Stack, crash, wait_for

RECIPE = """
[network]
n_rows = 256
feature_width = 8
hidden_width = 16
n_layers = 1
pair_width = 16
char_width = 4
dropout = 0.1
empty_share = 1.0
{network}
[training]
epochs = 1
min_steps = 150
batch_words = 150
learning_rate = 2e-2
encoder_learning_rate = 3e-3
"""
SIGN = "En la consulta de la paciente del día {1} se pregunta por {0}: {2}."
VERDICTS = {"visto": {}, "NSO": {"Assertion": "Negated"}}  # a cue that the Spanish pack's classifier must learn
UNSEEN_NOTES = [document.text for document in garden(4, seed=9)]
UNSEEN_SIGNS = [SIGN.format("tos", 40, verdict) for verdict in VERDICTS]


def without_pairs(documents):
    """No arcs and no fragments, since the layers that learn those take a megabyte."""
    return [document.annotated(m for m in document.mentions if len(m.fragments) == 1) for document in documents]


def recipe(path, architecture, encoders, network=""):
    keys = ("encoders", "pair_encoders") if architecture == "dutt2021" else ("encoders",)
    lists = "".join(f"{key} = {json.dumps(encoders)}\n" for key in keys)
    path.write_text(f'architecture = "{architecture}"\n{lists}{RECIPE.format(network=network)}')
    return path


def with_assertions():
    for number, sign in enumerate(("fiebre", "tos", "disnea", "dolor", "edema", "anemia") * 2):
        for verdict, attributes in VERDICTS.items():
            note = marked(SIGN.format(f"[{sign}|SIGN]", number, verdict), name=f"{verdict}-{number}")
            yield note.annotated(mention.with_attributes(attributes) for mention in note.mentions)


def write_models(stack, scratch, out):
    """One model of each kind, and what each makes of unseen texts. The adapter's includes its encoder."""
    full, plain = write_brat(garden(30), scratch / "full"), write_brat(without_pairs(garden(30)), scratch / "plain")
    stack.run("pretrain", full, "--out", "tiny-encoder", "--layers", 1, "--width", 64, "--vocabulary-size", 120)
    expected = {}
    for name, corpus, *settings in (
        ("joint", full, "joint", ["light"]),
        ("assertions", write_brat(with_assertions(), scratch / "signs"), "joint", ["light"]),
        ("transformer", plain, "joint", ["tiny-encoder"]),
        ("adapter", plain, "joint", ["tiny-encoder", "light"], "adapted_share = 1.0"),
        ("dutt2021", full, "dutt2021", ["light"]),
        ("rivera2020", full, "rivera2020", ["light"]),
    ):
        folder, compact = out / "models" / name, ["--compact"] if settings[0] == "joint" else []
        stack.run("train", corpus, "--out", folder, "--recipe", recipe(scratch / "model.toml", *settings), *compact)
        unseen = UNSEEN_SIGNS if name == "assertions" else UNSEEN_NOTES
        expected[name] = {text: to_brat(load(folder).annotate(text)) for text in unseen}
    assert (out / "models/assertions/assertions.safetensors").is_file()
    (out / "annotations.json").write_text(json.dumps(expected, indent=1) + "\n")


def correct_garden(stack):
    """Project 1 gets two versions, shown suggestions, an audit, named people, and every kind of annotation."""
    notes = without_pairs(garden(20))
    for n_versions, first, own in ((1, 1, notes), (2, 101, without_pairs(garden(6, seed=2)))):
        for number, note in enumerate(own, first):
            stack.post("/webhook", annotated(note, number, parent_prediction=100 + number))
        stack.post("/train", {"project": "1.0"})
        stack.settled(1, n_versions)
    stack.post("/predict", predict_body([note.text for note in notes[:3]]))
    stack.post("/webhook", event("TASKS_DELETED", tasks=[{"id": 101}]))
    stack.post("/webhook", annotated(notes[0].annotated(notes[0].mentions[1:]), 1, id=51, by=2, at=5))
    stack.post("/webhook", annotated(notes[0], 1, id=52, by=2, at=6, ground_truth=True, lead_time=None))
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
    with stack.database.write() as db:  # what a sync, a run, a language model and the lead would record
        corrections.mark_tasks_missing(db, 1, [24])
        corrections.mark_doubted(db, 1, [26])
        people.put(db, 1, {n: people.Person(f"Gardener {n}", f"gardener-{n}@example.org", 1.0) for n in (1, 2)})
        audits.set_dismissed(db, 1, [audits.latest(db, 1).findings[0]["id"]], dismissed=True)
        llm.put_answer(db, 1, exact_digest(waiting.text), llm.Stored("0" * 16, pack(waiting)))
        llm.update_server(db, 1, "http://127.0.0.1:8000/v1", agreed=1.0, models=["gardener"], n_calls=1)


def add_other_projects(stack):
    """Project 2 was made twice. Project 3 gets a new config and is archived. 4 is erased."""
    for project, born in ((2, 0), (2, 1000), (3, 0), (4, 0)):
        for number, note in enumerate(garden(3, seed=project + born), 100 * project + 1):
            stack.post("/webhook", annotated(note, number, project=project, born=born))
    changed = event("PROJECT_UPDATED", project=3, config=GARDEN + "\n")
    changed["project"]["updated_at"] = moment(60)
    stack.post("/webhook", changed)
    stack.run("archive", "--project", 3)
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
    own = shutil.copy(recipe(out / "recipe.toml", "joint", ["light", "light"]), scratch)
    with Stack(scratch, recipe=own, min_corrections=1000) as stack:
        write_models(stack, scratch, out)
        correct_garden(stack)
        add_other_projects(stack)
        stop_in_mid_run(stack)
        (out / "status.json").write_text(stack.run("status", "--json").stdout)
        stack.run("backup", out / "backup")
        for name in ("1", "2", "3", *stack.status(2)["replaced"]):
            stack.run("export", "--project", name, "--out", scratch / name, "--include-unsettled")
        written = [path for path in sorted(scratch.glob("[123]*/*")) if path.suffix in (".txt", ".ann")]
        gold = {f"{path.parent.name}/{path.name}": path.read_text() for path in written}
        (out / "gold.json").write_text(json.dumps(gold, indent=1) + "\n")
    with closing(sqlite3.connect(stack.home / "arcloop.db")) as store:
        store.execute("VACUUM")
    shutil.copytree(stack.home, out / "home", ignore=shutil.ignore_patterns("*.lock", ".*"))
    shutil.make_archive(archive, "xztar", out)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        main(Path(folder), str(Path(__file__).resolve().with_name("0.3.0")))
