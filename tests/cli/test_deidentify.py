"""--deidentify and --deidentify-from, with the real starter."""

import csv
import io
import json
import re
import zipfile

import pytest

from arcloop.api import load
from arcloop.formats.corpus import read_corpus
from arcloop.models.catalogue import starters
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.store import corrections, projects
from events import annotated
from office import LINKS, Office
from samples import ROOT, garden, marked, write_brat

pytestmark = pytest.mark.skipif("deid-es" not in starters(), reason="the starter's folder has been deleted")
NOTES = ROOT / "docs/tutorial/notas.csv"
ROWS = list(csv.DictReader(NOTES.read_text(encoding="utf-8").splitlines()))
SECRETS = re.compile(
    r"(?i)casilda|arnedo|abilio|maribel|wilmer|viñuales|toribio|alcañiz|604417|X0000010X|600 000|02/2021"
)
GOLD = marked(
    "[Casilda Arnedo|PERSON|p] ingresa el 04/02/2021 por una [tos|DISO|t|R05] con [fiebre|DISO|f]. Dra. Viñuales.",
    [("Has", "p", "t"), ("With", "t", "f")],
    name="Arnedo-604417",
)
CONFIG = write_config(["PERSON", "DISO"], ["Has", "With"], codes=True)
PATIENT = "NOMBRE_SUJETO_ASISTENCIA"


def all_written(folder):
    def parts(path):
        if not zipfile.is_zipfile(path):
            return [path.read_bytes()]
        with zipfile.ZipFile(path) as archive:
            return [archive.read(name) for name in archive.namelist()]

    files = [path for path in folder.rglob("*") if path.is_file()]
    return "\n".join(f"{p.relative_to(folder)} {b''.join(parts(p)).decode(errors='ignore')}" for p in files)


@pytest.fixture
def office(cli, monkeypatch):
    office = Office(cli, monkeypatch)
    body = annotated(GOLD, 1, config=CONFIG, data={"text": GOLD.text, "name": GOLD.name, "NHC": "604417", "Sala": "B"})
    office.send(body | {"project": body["project"] | {"title": "Casilda.csv"}})
    return office


def test_the_starter_suggests_each_use_of_a_name_and_no_eponym():
    found = load("deid-es").annotate("Paciente: Abilio Prat. Tiene un linfoma de Hodgkin. ABILIO trae el DNI 1234567Z.")
    assert [found.text_of(mention) for mention in found.mentions] == ["Abilio Prat", "ABILIO", "1234567Z"]


@pytest.mark.parametrize("name", ["brat", "x.xlsx", "x.json", "x.html"])
def test_predict_writes_no_identifier_and_keeps_its_mentions(cli, tmp_path, name):
    flags = ["--id-column", "NHC", "--model", "oncology-es", "--deidentify", "--keep-column", "servicio"]
    said = cli("predict", NOTES, "--out", tmp_path / "out" / name, *flags).err
    written = all_written(tmp_path / "out")
    assert not SECRETS.search(written) and "linfoma de Hodgkin" in written and "document-000003" in written
    assert "nobody has checked" in " ".join(said.split()) and "texts: Servicio." in said


def test_convert_keeps_the_gold_and_counts_what_lay_inside(cli, tmp_path):
    write_brat([GOLD], tmp_path / "in/train")
    said = " ".join(cli("convert", tmp_path / "in", tmp_path / "out", "--deidentify", "--strict").err.split())
    [masked] = read_corpus(tmp_path / "out").documents()
    assert masked.text == "[NOMBRE] ingresa el [FECHA] por una tos con fiebre. Dra. [NOMBRE_2]."
    assert [(masked.text_of(m), m.code) for m in masked.mentions] == [("tos", "R05"), ("fiebre", None)]
    assert masked.name == "train/document-000001" and [arc.label for arc in masked.relations] == ["With"]
    assert "1 mention(s) lay inside an identifier, and are left out with 1 arc(s)" in said


def test_a_mention_that_gains_a_placeholder_is_counted(cli, tmp_path):
    write_brat(
        [marked("El paciente sigue con [tos desde el 04/02/2021|DISO] y con [fiebre|DISO].", name="a")], tmp_path / "in"
    )
    said = " ".join(cli("convert", tmp_path / "in", tmp_path / "out", "--deidentify").err.split())
    assert "1 mention(s) now hold a placeholder" in said


def test_what_cannot_be_masked_as_asked_is_refused(cli, tmp_path):
    write_brat(garden(3), tmp_path / "english")
    out = tmp_path / "out"
    assert "language" in cli("convert", tmp_path / "english", out, "--deidentify", code=1).err
    assert "'Sala'" in cli("convert", NOTES, out, "--deidentify", "--keep-column", "Sala", code=1).err
    assert "Add --deidentify" in cli("convert", NOTES, out, "--keep-names", code=1).err
    assert not out.exists()


def test_an_export_and_its_papers_hold_no_identifier(office, tmp_path):
    report = office.json(
        "export", "--out", tmp_path / "out", "--deidentify", "--per-annotator", "--keep-column", "Sala"
    )
    assert not SECRETS.search(written := all_written(tmp_path / "out")) and "anonym" not in written
    assert report["columns"] == ["Sala"] and report["masked"]["left_out"] == {"mentions": 1, "arcs": 1, "values": 0}
    sheet = (tmp_path / "out/datasheet.md").read_text()
    assert "nobody has checked the masking" in sheet and "| DISO | 2 |" in sheet and "PERSON" not in sheet
    assert json.loads((tmp_path / "out/manifest.json").read_text())["documents"][0]["name"] == "task-1"


def test_a_teams_identifiers_replace_the_models_and_an_unchecked_text_is_refused(office, tmp_path):
    flags = ["export", "--project", 1, "--out", tmp_path / "out", "--deidentify-from"]
    assert "no label for people's names" in " ".join(office.cli(*flags, 1, code=1).err.split())
    config = write_config([PATIENT, "APODO"], [])
    office.send(annotated(marked(ROWS[0]["Nota"]), 8, project=2, config=config))
    assert "no settled annotation" in " ".join(office.cli(*flags, 2, code=1).err.split())
    source = GOLD.text.replace("Casilda Arnedo", f"[Casilda Arnedo|{PATIENT}]").replace("Viñuales", "[Viñuales|APODO]")
    office.send(annotated(marked(source), 9, project=2, config=config))
    office.cli(*flags, 2)
    expected = "[NOMBRE] ingresa el 04/02/2021 por una tos con fiebre. Dra. [APODO]."
    assert (tmp_path / "out/task-1.txt").read_text() == expected
    assert "People checked the masking of every document" in (tmp_path / "out/datasheet.md").read_text()
    said = office.cli("convert", NOTES, tmp_path / "mixed.jsonl", "--deidentify-from", 2, "--deidentify").err
    assert "A model alone masked 2" in " ".join(said.split())


def correct_in_project_2(office, shown, kept):
    config = write_config([PATIENT], [])
    office.send(annotated(kept, 9, project=2, config=config, parent_prediction=9))
    with office.database.write() as db:
        suggestion = {"model_version": "v1", "result": write_result(shown, read_config(config))}
        corrections.put_suggestions(db, projects.find(db, 2).key, {9: suggestion})


def test_a_suggestion_that_people_deleted_is_not_masked_as_a_repeat(office, tmp_path):
    source = "[dolores gil|{0}] tiene {1} y dolores gil mejora."
    kept, shown = (marked(source.format(PATIENT, own)) for own in ("dolores", f"[dolores|{PATIENT}]"))
    correct_in_project_2(office, shown, kept)
    (tmp_path / "a.txt").write_text(kept.text)
    office.cli("convert", tmp_path / "a.txt", tmp_path / "out.jsonl", "--deidentify-from", 2)
    assert json.loads((tmp_path / "out.jsonl").read_text())["text"] == "[NOMBRE] tiene dolores y [NOMBRE] mejora."


def test_the_datasheet_has_the_starters_terms_and_codes_without_a_box_are_reported(office, tmp_path):
    correct_in_project_2(office, marked(f"[Vino|{PATIENT}] Ana."), marked(f"Vino [Ana|{PATIENT}]."))
    (tmp_path / "terms.csv").write_text("code,name\nC1,tos\n")
    said = office.cli("set", "--project", 2, "model=deid-es", f"terminology={tmp_path / 'terms.csv'}").err
    assert "no box for a code" in " ".join(said.split())
    office.cli("export", "--project", 2, "--out", tmp_path / "out")
    assert "Terms of use of deid-es" in (tmp_path / "out/datasheet.md").read_text()


def test_the_checklist_lists_the_documents_that_seem_to_hold_identifiers_and_offers_to_mask_them(office):
    office.submit(marked("Acude por [tos|DISO] con fiebre y dolor del costado."), 2, config=CONFIG)
    [check] = [check for check in office.json("checklist")["checks"] if check["concern"] == "identifiers"]
    assert [(item["link"], item["notes"]) for item in check["listed"]] == [
        (f"{LINKS}/projects/1/data?task=1", ["1 FECHA, 1 NOMBRE."])
    ]
    assert 'name="deidentify"' in office.page("/checklist") and "task=1" in office.page("/tasks?concern=identifiers")
    with office.press("gold.zip", deidentify="on") as response, zipfile.ZipFile(io.BytesIO(response.data)) as archive:
        written = "".join(name + archive.read(name).decode() for name in archive.namelist())
    assert "[NOMBRE]" in written and not SECRETS.search(written)
