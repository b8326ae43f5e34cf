"""`relabel` on the real Label Studio, killed at its worst moment."""

import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from arcloop.formats.brat.remainder import read_ann
from arcloop.models.manifest import read_manifest
from arcloop.settings import save_secrets
from arcloop_backend.service import Service
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from arcloop_labelstudio.tasks import write_task
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.intake.sync import sync
from arcloop_projects.review.findings import Places
from arcloop_projects.store import audits, lost, projects, queries, versions
from arcloop_projects.suggesting.choice import served
from events import predict_body
from samples import CHEMISTRY, files_of, garden, marked, procedures

pytestmark = pytest.mark.studio
XML = write_config(["PLANT", "TOOL", "POT"], ["CUTS"], codes=True, attributes={"Age": ["Old", "Young"]})
PAIRS = ["PLANT=Green thing", "TOOL=POT", "CUTS=TRIMS", "Old=Ancient"]
NOTES = [d.with_mentions({m: replace(m, attributes={"Age": "Old"}) for m in d.mentions[:1]}) for d in garden(6)]
ANN = "T1\t{} 2 6\trose\nE1\t{}:T1\nA1\tAge T1 {}\n#1\tAnnotatorNotes E1\tPLANT is right\n"
# The annotation is written, and its draft has not been given back to it.
KILLED = """
import os
from arcloop_cli.main import main
from arcloop_projects.relabelling.studio import Rewriter
attach = Rewriter.attach_drafts
Rewriter.attach_drafts = lambda self: os.kill(os.getpid(), 9) if self.journal.detached else attach(self)
main()
"""


def content(document):
    return {(m, *sorted(m.all_attributes.items())) for m in document.mentions}, set(document.relations)


class Site:
    def __init__(self, studio, home, xml):
        save_secrets(home, label_studio_url=studio.url, label_studio_token=studio.token)
        self.studio, self.api, self.number, self.service = (
            studio,
            studio.api,
            studio.new_project(xml),
            Service(home, {}),
        )
        self.database = self.service.database

    def read(self):
        return sync(self.database, self.api, self.number)

    @property
    def xml(self):
        return self.api.project(self.number)["label_config"]

    def suggested(self, texts):
        project = self.read()
        body = predict_body([], self.xml, self.number) | {"project": f"{self.number}.{project.created}"}
        results = self.service.predict(body | {"tasks": [{"data": {"text": text}} for text in texts]})["results"]
        pairs = zip(results, texts, strict=True)
        return [
            read_result(found["result"], text, replace(read_config(self.xml), successors={}))[0]
            for found, text in pairs
        ]

    def work(self):
        """All that must stay, of annotations and drafts in Label Studio and in the store."""
        tasks, project = self.studio.tasks(self.number), self.read()
        kept = ("id", "completed_by", "created_at", "lead_time", "was_cancelled", "ground_truth", "parent_prediction")
        annotations = [{key: own[key] for key in kept} for task in tasks for own in task["annotations"]]
        kept = ("id", "user", "annotation", "created_at", "lead_time")
        drafts = [{key: own[key] for key in kept} for task in tasks for own in self.api.drafts(task["id"])]
        with self.database.read() as db:
            stored = queries.annotations_by_task(db, project.key, [task["id"] for task in tasks])
        records = [(a.id, a.annotator, a.updated, a.unreviewed, a.doubted) for own in stored.values() for a in own]
        return annotations, drafts, records, project.revision

    def gold(self):
        with self.database.read() as db:
            return list(iter_gold_tasks(db, projects.find(db, self.number)))


def test_a_killed_relabelling_goes_on_and_keeps_authors_times_and_drafts(studio, cli, garden_model, tmp_path):
    site, old = Site(studio, home := tmp_path / "home", XML), read_config(XML)
    api, results = studio.api, [write_result(note, old) for note in NOTES]
    imported = write_task(read_ann(marked("A rose grew."), ANN.format("PLANT", "PLANT", "Old"))[0], old, gold=True)
    api.import_tasks(site.number, [*({"data": {"text": note.text}} for note in NOTES), imported])
    ids = [task["id"] for task in studio.tasks(site.number)]
    for place in (3, 4):
        api.call("POST", "/api/predictions/", {"task": ids[place], "result": results[place], "model_version": "x"})
    chosen = {"selectedItems": {"all": False, "included": [ids[3]]}, "model_version": "x"}
    api.call("POST", "/api/dm/actions", chosen, id="predictions_to_annotations", project=site.number)
    studio.submit(ids[0], results[0])
    studio.submit(ids[2], results[2], was_cancelled=True)
    with studio.colleague() as ana:
        own = ana.post(f"/api/tasks/{ids[1]}/annotations/", json={"result": results[1], "lead_time": 77}).json()["id"]
        for path, result in ((f"{ids[1]}/annotations/{own}", results[1][:-1]), (ids[5], results[5])):
            assert ana.post(f"/api/tasks/{path}/drafts", json={"result": result, "lead_time": 5}).is_success
    remembered = marked("The [zorbix|TOOL] lay there.")
    for _ in range(2):
        studio.submit(
            api.call("POST", "/api/tasks/", {"project": site.number, "data": {"text": remembered.text}})["id"],
            write_result(remembered, old),
        )
    key = site.read().key
    shutil.copytree(garden_model, home / f"models/project-{key}/run-1-1")
    first = site.gold()[0]
    finding = Places(first.id, first.document).placed("label", first.document.mentions) | {
        "message": "“PLANT” is PLANT."
    }
    with site.database.write() as db:
        versions.add_version(db, key, f"project-{key}/run-1-1", {"withheld": []}, promoted=True)
        audits.replace(db, key, [finding], projects.by_key(db, key).revision)
        audits.set_dismissed(db, key, [finding["id"]], dismissed=True)
    texts = [*(note.text for note in garden(3, seed=7)), "Our zorbix is new."]
    work, gold, suggested, tasks = site.work(), site.gold(), site.suggested(texts), studio.tasks(site.number)
    assert any(unreviewed for *_, unreviewed, _ in work[2]) and len(work[1]) == 2 and suggested[-1].mentions

    said = cli("relabel", *PAIRS, "--dry-run").out
    assert "7 annotation(s), 2 draft(s), 2 suggestion(s), 1 imported" in said and "TOOL is merged into POT" in said
    assert (site.xml.strip(), studio.tasks(site.number)) == (XML.strip(), tasks) and not (home / "relabelling").exists()

    killed = subprocess.run([sys.executable, "-c", KILLED, "relabel", *PAIRS], capture_output=True, text=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    former = read_config(site.xml).former
    assert [content(task.document) for task in site.gold()] == [content(former.renamed(task.document)) for task in gold]
    assert "stopped halfway" in cli("relabel", "Young=New", code=1).err
    cli("relabel", *PAIRS)

    new = read_config(site.xml)
    assert new.names == {"Green_thing", "POT", "TRIMS", "Age"} and new.attributes == {"Age": ("Ancient", "Young")}
    assert site.work() == work
    everything = list(api.whole_task_pages(site.number)), [api.drafts(id_) for id_ in ids]
    assert not any(f'"{name}"' in json.dumps(everything) for name in ("PLANT", "TOOL", "cuts", "Old"))
    assert [content(task.document) for task in site.gold()] == [content(former.renamed(task.document)) for task in gold]
    assert list(map(content, site.suggested(texts))) == [content(former.renamed(each)) for each in suggested]
    with site.database.read() as db:
        serving = served(db, site.service.settings, projects.by_key(db, key), new)
        [finding] = audits.latest(db, key).findings
        assert finding["id"] in audits.dismissed(db, key) and finding["message"] == "“PLANT” is Green_thing."
        assert lost.count(db, key) == 0
    assert read_manifest(serving.folder).labels.names == {"Green_thing", "POT", "TRIMS"}
    cli("export", "--out", tmp_path / "gold", "--include-unsettled")
    assert ANN.format("Green_thing", "Green_thing", "Ancient").encode() in files_of(tmp_path / "gold").values()
    [backup] = (home / "relabelling/backups").iterdir()
    saved = json.loads((backup / f"project-{site.number}.json").read_text())
    assert [task["annotations"] for task in saved] == [task["annotations"] for task in tasks] and saved[1]["drafts"]

    studio.submit(ids[5], results[5])  # from a page that was open all along
    site.read()
    assert content(next(t for t in site.gold() if t.id == ids[5]).document) == content(former.renamed(NOTES[5]))
    assert "1 annotation(s)" in cli("relabel", *PAIRS).out and "Nothing is left" in cli("relabel", *PAIRS).out
    cli("erase", "--confirm", site.number)
    assert not any(b"zorbix" in data for data in files_of(home).values())


def test_a_starter_goes_on_under_the_new_names(studio, cli, tmp_path):
    site, texts = Site(studio, tmp_path / "home", CHEMISTRY), [each.text for each in procedures(3)]
    suggested = site.suggested(texts)
    cli("relabel", "ENTITY=Compound", "WORK_UP=REACTION_ASSOCIATED", "TRANSFORMED=BECOMES")
    former = read_config(site.xml).former
    assert any(arc.label == "WORK_UP" for arc in suggested[0].relations)
    assert list(map(content, site.suggested(texts))) == [content(former.renamed(each)) for each in suggested]
    status = json.loads(cli("status", "--json").out)["projects"][0]
    assert status["sources"]["Compound"] == "chemistry:ENTITY" and "chemistry" in status["terms_of_use"]


def test_a_merge_may_empty_one_of_two_groups_of_labels(studio, cli, tmp_path):
    xml = """<View><Labels name="one" toName="text"><Label value="A"/></Labels><Text name="text" value="$text"/>
    <Labels name="two" toName="text"><Label value="B"/></Labels></View>"""
    site, document = Site(studio, tmp_path / "home", xml), marked("[a|A] [b|B]")
    site.api.import_tasks(site.number, [write_task(document, read_config(xml), gold=True)])
    site.read()
    cli("relabel", "B=A")
    [task] = studio.tasks(site.number)
    assert [(item["from_name"], item["value"]["labels"]) for item in task["annotations"][0]["result"]] == [
        ("one", ["A"])
    ] * 2
