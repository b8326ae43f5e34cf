"""spaCy's and Hugging Face's files, checked by those libraries themselves."""

import json
import sys

import pytest

from arcloop_labelstudio.files.export_file import read_any
from samples import content
from user_files import marks

TEXT = "Sin  quiste simple ni anti-HER2+.\n😀 Fin"
MENTIONS = [
    {"label": "M", "fragments": [[5, 18]], "code": "STONE", "attributes": {"Assertion": "Negated"}},
    {"label": "M", "fragments": [[5, 11]]},
    {"label": "G", "fragments": [[27, 30]]},
]
RECORDS = [
    {"name": "a", "text": TEXT, "mentions": MENTIONS, "relations": [{"label": "R", "source": 2, "target": 0}], "n": 7},
    {"name": "none", "text": "Nada.", "mentions": []},
    {"name": "unlabelled", "text": "Quizá."},
]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    return tmp_path / "in.jsonl"


def whole(path):
    corpus = read_any(path)
    assert not corpus.problems
    return [
        (d.name, d.is_labelled, d.metadata, content(d), [m.all_attributes for m in d.mentions])
        for d in corpus.documents()
    ]


@pytest.mark.parametrize("name", ["out.spacy", "out.parquet"])
def test_a_corpus_comes_back_whole(cli, source, tmp_path, name):
    cli("convert", source, tmp_path / name, "--strict")
    assert whole(tmp_path / name) == whole(source)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:99])
    assert "is cut short" in cli("convert", tmp_path / name, tmp_path / "x", code=1).err


@pytest.mark.parametrize(("name", "package"), [("out.spacy", "spacy"), ("out.parquet", "pyarrow")])
def test_a_missing_extra_is_named_with_its_install_command(cli, source, tmp_path, monkeypatch, name, package):
    monkeypatch.setitem(sys.modules, package, None)
    assert f"pip install {package}" in cli("convert", source, tmp_path / name, code=1).err


def test_spacy_finds_the_data_fit_to_train_on(cli, source, tmp_path):
    from spacy.cli import app
    from spacy.cli.init_config import init_config
    from typer.testing import CliRunner

    path = str(tmp_path / "out.spacy")
    cli("convert", source, path)
    init_config(lang="xx", pipeline=["ner", "spancat"]).to_disk(tmp_path / "config.cfg")
    arguments = ["debug", "data", str(tmp_path / "config.cfg"), "--paths.train", path, "--paths.dev", path, "-V"]
    report = CliRunner().invoke(app, arguments).output
    assert "Corpus is loadable" in report and "'M' (2)" in report and "No entities consisting of" in report


def test_spacys_own_entities_and_span_groups_are_read_and_outrank_what_arcloop_wrote(cli, source, tmp_path):
    import spacy

    cli("convert", source, tmp_path / "out.spacy")
    docs = list(spacy.tokens.DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.blank("xx").vocab))
    docs[0].ents, docs[0].spans["sc"] = [docs[0].char_span(0, 3, "NEG", "C1")], [docs[0].char_span(5, 11, "M")]
    spacy.tokens.DocBin(docs=docs[:1], store_user_data=True).to_disk(tmp_path / "edited.spacy")
    [document] = read_any(tmp_path / "edited.spacy").documents()
    assert (document.name, marks(document), document.mentions[0].code) == ("a", [("Sin", "NEG"), ("quiste", "M")], "C1")


def test_datasets_loads_what_is_written_and_what_it_saves_is_read(cli, source, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    cli("convert", source, tmp_path / "out.parquet")
    loaded = datasets.load_dataset("parquet", data_files=str(tmp_path / "out.parquet"), cache_dir=tmp_path)["train"]
    assert [loaded[0]["mentions"][0][key] for key in ("start", "end", "code")] == [5, 18, "STONE"]
    loaded.to_parquet(tmp_path / "again.parquet")
    assert whole(tmp_path / "again.parquet") == whole(source)
    tags = datasets.List(datasets.ClassLabel(names=["O", "B-LOC", "I-LOC"]))
    features = datasets.Features(tokens=datasets.List(datasets.Value("string")), ner_tags=tags)
    rows = {"tokens": [["In", "New", "Romney"]], "ner_tags": [[0, 1, 2]]}
    datasets.Dataset.from_dict(rows, features).to_parquet(tmp_path / "hub.parquet")
    assert marks(read_any(tmp_path / "hub.parquet").documents()[0]) == [("New Romney", "LOC")]
