"""Users' own files, through the real Label Studio and back."""

import re

import pytest
from playwright.sync_api import expect

from editor import Editor, local_page
from samples import CORPORA, needs_corpora
from user_files import sheets_of

pytestmark = pytest.mark.studio
REPORTS = (
    "Informes de 2024;;;\r\n\r\nNHC;Fecha de toma;name;diagnostico\r\n"
    '000123;05/01/2024;Ana Gil;"RIÑÓN: carcinoma renal.\r\nMárgenes libres."\r\n'
    "000123;01/03/2024;Ana Gil;=Ganglio sin alteraciones de interés.\r\n"
    "000124;02/03/2024;Eva Sanz;=Ganglio sin alteraciones de interés.\r\n"
)


def imported(cli, studio, *arguments):
    """The command's output, the project's number and the link on its last line."""
    ran = cli("import", *arguments, "--strict", "--url", studio.url, "--token", studio.token)
    link = ran.out.splitlines()[-1]
    return ran, int(re.search(r"/projects/(\d+)/", link)[1]), link


def test_a_project_that_is_made_from_a_twin_gets_that_twin(cli, studio, tmp_path):
    (tmp_path / "twin.txt").write_text("Carcinoma renal de células claras.")
    _, project, _ = imported(cli, studio, tmp_path / "twin.txt", "--config", "oncology-es-trf")
    assert "starting model, oncology-es-trf-" in cli("status", "--project", project).out


def test_a_semicolon_csv_goes_through_import_and_correction_to_a_workbook(cli, studio, chromium, tmp_path):
    (tmp_path / "informes.csv").write_bytes(REPORTS.encode("utf-8-sig"))
    arguments = tmp_path / "informes.csv", "--config", "oncology-es", "--id-column", "nhc"
    ran, project, link = imported(cli, studio, *arguments)
    assert "NHC, Fecha de toma, name." in ran.err and "000124 is an exact copy of 000123-2" in ran.out
    assert "Imported 0 " in imported(cli, studio, *arguments)[0].out
    tasks = studio.tasks(project)
    scored = [
        {"task": t["id"], "result": [], "score": s, "model_version": "v"}
        for t, s in zip(tasks, (0.1, 0.9, 0.5), strict=True)
    ]
    studio.api.import_predictions(project, scored)
    ranked = {"model_version": "v", "sampling": "Uncertainty sampling"}  # as a backend's first push leaves it
    studio.api.call("PATCH", f"/api/projects/{project}/", ranked)
    with local_page(chromium) as page:
        editor = Editor(page, studio.url, studio.password)
        page.goto(link)
        text = page.locator(".lsf-htx-richtext")
        expect(text).to_contain_text("RIÑÓN", timeout=60_000)
        editor.mark("carcinoma renal", "1")
        editor.submit()
        expect(text).to_contain_text("=Ganglio", timeout=60_000)
        assert editor.submit()["task"] == tasks[2]["id"]  # the lower score comes first
    cli(
        "export", "--project", project, "--out", tmp_path / "gold.xlsx", "--include-unsettled"
    )  # one was submitted unread
    sheets = sheets_of(tmp_path / "gold.xlsx")
    assert [(row["NHC"], row["Fecha de toma"], row["name"], row["mention"]) for row in sheets["mentions"]] == [
        ("000123", "05/01/2024", "Ana Gil", "carcinoma renal"),
        ("000124", "02/03/2024", "Eva Sanz", None),
    ]
    assert sheets["documents"][1]["text"].startswith("=Ganglio")


def test_the_task_list_shows_names_and_own_columns_but_no_brat(cli, studio, tmp_path):
    (tmp_path / "list.jsonl").write_text(
        '{"name": "n-1", "text": "Ivy.", "site": "wall", "brat": "T1\\tPLANT 0 3\\tIvy\\n"}'
    )
    _, project, _ = imported(cli, studio, tmp_path / "list.jsonl")
    [tab] = studio.api.call("GET", "/api/dm/views/", project=project)
    columns = studio.api.call("GET", "/api/dm/columns/", project=project)["columns"]
    own = {column["id"] for column in columns if column.get("parent") == "data"}
    shown = {name for name in own if f"tasks:data.{name}" not in tab["data"]["hiddenColumns"]["explore"]}
    assert "brat" in own and shown == {"name", "text", "site"}


@needs_corpora
@pytest.mark.parametrize(
    ("name", "start"), [("US06840965B2.xml.gz", "D. Synthesis of"), ("US07470803-20081230.XML.gz", "(b) Synthesis of")]
)
def test_a_patent_becomes_a_project_of_procedures(cli, studio, name, start):
    _, project, _ = imported(cli, studio, CORPORA / "patents" / name, "--config", "chemistry")
    data = studio.tasks(project)[1]["data"]
    assert data["text"].startswith(data["heading"] + "\n") and data["heading"].startswith(start)
    assert data["name"] == data["patent"] + "-002" and data["paragraphs"]
