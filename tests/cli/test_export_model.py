"""A project's model outside the project: as a folder, as a download, and in spaCy."""

import io
import json
import shutil
import tomllib
import zipfile
from importlib.metadata import EntryPoint

import pytest
import spacy
from spacy.tokens import DocBin

from arcloop.api import load
from arcloop.formats.jsonl import from_record
from arcloop_labelstudio.config.writer import write_config
from arcloop_projects.store import versions
from office import Office
from samples import ROOT, files_of, garden
from team import Team

NOTES = garden(6, seed=5)
TEXTS = [f"{note.text} A bonsai and a pot stood by." for note in NOTES]


def content(documents):
    return [({(m, m.code, *sorted(m.attributes.items())) for m in d.mentions}, set(d.relations)) for d in documents]


def test_it_suggests_what_the_project_does_and_holds_no_text(cli, garden_model, tmp_path, monkeypatch):
    terms = tmp_path / "terms.csv"
    terms.write_text("code,name,label\nR1,rose,Plant\nB1,bonsai,Plant\nP1,pot,POT\n")
    monkeypatch.setenv("ARCLOOP_TERMINOLOGY", str(terms))
    monkeypatch.setenv("ARCLOOP_MENTION_THRESHOLD", "0.6")
    config = write_config(["Plant", "POT", "<b>"], ["NEAR"], codes=True)  # no TOOL, no CUTS, and another spelling
    team = Team(tmp_path / "home", config, terminology=terms, mention_threshold=0.6)
    shutil.copytree(garden_model, tmp_path / "home/models/project-1/run-1-1")
    with team.database.write() as db:
        report = {"scores": {"f1": 0.9, "mentions": 0.95, "relations": None}, "held_out": 12, "trained_on": 30}
        versions.add_version(db, team.project.key, "project-1/run-1-1", report, promoted=True)
    expected = content(team.ask(TEXTS))
    assert {"Plant", "POT"} == {mention.label for mentions, _ in expected for mention, *_ in mentions}
    team.correct(garden(2))

    out = tmp_path / "out"
    assert "NEAR" in cli("export-model", "--out", out).err
    shutil.rmtree(tmp_path / "home")
    terms.unlink()
    assert content(load(out).annotate_all(TEXTS)) == expected != content(load(garden_model).annotate_all(TEXTS))
    assert load(out, mention_threshold=0.99).suggester.thresholds.mention == 0.99
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    cli("predict", tmp_path / "in.jsonl", "--model", out, "--out", found := tmp_path / "found.jsonl")
    assert content(from_record(json.loads(line)) for line in found.read_text().splitlines()) == expected
    assert not any(word in data for data in files_of(out).values() for word in (b"shears", b"willow", b"Monday"))
    card = (out / "README.md").read_text()
    assert "| Mentions | 0.950 | 12 |" in card and "30 document(s)" in card and r"| \<b\> | mention | nothing" in card
    assert "never overwritten" in cli("export-model", "--out", out, code=1).err
    (out / "terminology.json").unlink()
    assert "Export the model again" in cli("predict", found, "--model", out, "--out", tmp_path / "x", code=1).err


def test_the_button_gives_a_borrowed_model_with_its_starters_terms(cli, monkeypatch, tmp_path):
    office = Office(cli, monkeypatch)
    office.submit(NOTES[0], 1)
    assert "Download the model" not in office.page()
    assert "no model yet" in cli("export-model", "--out", tmp_path / "none", code=1).err
    cli("set", "labels=PLANT=clinical-es:DISO")
    assert "Download the model" in office.page()
    with office.press("model.zip") as response, zipfile.ZipFile(io.BytesIO(response.data)) as archive:
        archive.extractall(tmp_path)
    card = (tmp_path / "project-1-model/README.md").read_text()
    assert "non-commercial" in card and "clinical-es:DISO" in card and "has not been scored" in card
    found = load(tmp_path / "project-1-model").annotate("Pacientes con diabetes tratados con insulina.")
    assert [(found.text_of(mention), mention.label) for mention in found.mentions] == [("diabetes", "PLANT")]


def test_a_term_list_alone_is_exported_too(cli, monkeypatch, tmp_path):
    (tmp_path / "terms.csv").write_text("phrase,label\nbonsai,PLANT\n")
    Office(cli, monkeypatch, terminology=tmp_path / "terms.csv").submit(NOTES[0], 1)
    cli("export-model", "--out", tmp_path / "out")
    assert [mention.label for mention in load(tmp_path / "out").annotate(TEXTS[0]).mentions] == ["PLANT"]


def test_the_spacy_component_has_all_that_the_model_finds_and_travels_with_its_pipeline(garden_model, tmp_path):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["spacy_factories"]
    EntryPoint("arcloop", declared["arcloop"], "spacy_factories").load()
    nlp, texts = spacy.blank("en"), ["", *TEXTS, "It was trimmed with the saw while our rose7 got water."]
    nlp.add_pipe("arcloop", config={"model": str(shutil.copytree(garden_model, tmp_path / "model")), "ents": True})
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "model")
    made = DocBin(docs=spacy.load(tmp_path / "pipeline").pipe(texts), store_user_data=True).to_bytes()
    docs, documents = list(DocBin().from_bytes(made).get_docs(nlp.vocab)), load(garden_model).annotate_all(texts)
    assert any(len(m.fragments) > 1 for d in documents for m in d.mentions) and docs[1]._.arcs and docs[1].ents
    for doc, document in zip(docs, documents, strict=True):
        assert [(s.label_, s._.fragments, s._.code, s._.attributes, s._.score) for s in doc.spans["sc"]] == [
            (m.label, m.fragments, m.code, m.attributes, m.score) for m in document.mentions
        ]
        assert [(arc.label, arc.source._.fragments, arc.target._.fragments) for arc in doc._.arcs] == [
            (arc.label, arc.source.fragments, arc.target.fragments) for arc in document.relations
        ]
        assert sum(len(span._.arcs) for span in doc.spans["sc"]) == len(document.relations)
    with pytest.raises(Exception, match="There is no model"):
        nlp("A rose.")
