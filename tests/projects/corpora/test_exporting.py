import json

import pytest

from arcloop.errors import ArcloopError
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.files.export_file import read_any
from arcloop_labelstudio.payloads import Event, checked
from arcloop_labelstudio.results.writer import write_result
from arcloop_labelstudio.tasks import config_for
from arcloop_projects.corpora.exporting import ExportOptions, export_project
from arcloop_projects.intake.events import take_event
from arcloop_projects.store.database import Database
from events import annotated
from samples import files_of, garden
from user_files import sheets_of

A, B = garden(2)
A = A.with_mentions({A.mentions[0]: A.mentions[0].with_attributes({"Assertion": "Negated", "code": "1001/3"})})
CONFIG = config_for([A, B])


@pytest.fixture
def export(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/arcloop.db")
    rows = [
        {"name": name, "text": d.text, "NHC": "000123", "own_name": "Ana"}
        for name, d in (("000123", A), ("000123-2", B))
    ]
    bodies = [
        annotated(A, 1, config=CONFIG, data=rows[0]),
        annotated(B, 2, config=CONFIG, data=rows[1], at=2),
        annotated(B.annotated(B.mentions[:1]), 2, id=3, by=2, config=CONFIG, data=rows[1]),
    ]

    def run(name, *more, **options):
        for body in (*bodies, *more):
            project = take_event(database, checked(Event, body))
        return export_project(database, project, tmp_path / "out" / name, ExportOptions(**options))

    yield run
    database.close()


@pytest.mark.parametrize("name", ["gold", "gold.jsonl", "gold.json"])
def test_own_columns_and_attributes_are_exported_and_the_export_reads_back_without_a_warning(export, tmp_path, name):
    assert export(name, strict=True).columns == ["NHC", "name"]
    corpus = read_any(tmp_path / "out")
    first, _ = sorted(corpus.documents(), key=lambda document: document.name)
    assert first.metadata == {"NHC": "000123", "name": "Ana"} and not corpus.problems
    assert first.mentions[0].all_attributes == {"Assertion": "Negated", "code": "1001/3"}


def test_a_workbook_names_each_documents_annotator_and_part(export, tmp_path):
    export("gold.xlsx", per_annotator=True, split=(1, 0))
    sheets = sheets_of(tmp_path / "out/gold.xlsx")
    assert [row["document"] for row in sheets["documents"][:2]] == ["gold/train/000123", "annotator-1/train/000123"]
    assert (sheets["mentions"][0]["NHC"], sheets["mentions"][0]["Assertion"]) == ("000123", "Negated")


def test_a_column_that_is_left_out_is_in_no_file_and_no_name(export, tmp_path):
    with pytest.raises(ArcloopError, match="no column 'NCH'"):
        export("gold", drop_columns=["NCH"])
    export("gold", drop_columns=["nhc"])
    files = files_of(tmp_path / "out")
    assert "gold/task-2.ann" in files and not any(b"000123" in name.encode() + data for name, data in files.items())


def test_names_can_be_left_out_too(export, tmp_path):
    export("gold", annotated(B, 9, config=CONFIG, data={"name": "Eva Sanz", "text": B.text}), drop_columns=["name"])
    assert sorted(files_of(tmp_path / "out/gold", "*.txt")) == ["000123-2.txt", "000123.txt", "task-9.txt"]


def test_the_datasheet_gives_counts_and_agreement(export, tmp_path):
    export("gold")
    sheet = (tmp_path / "out/gold/datasheet.md").read_text()
    for line in (
        "2 document(s)",
        "| PLANT | 4 |",
        "| CUTS | 2 |",
        "| Assertion: Negated | 1 |",
        "| 1 and 2 | 1 | 0.500 | 0.000 |",
    ):
        assert line in sheet


def test_a_task_whose_regions_cannot_be_read_gets_no_empty_ann(export, tmp_path):
    result = write_result(B.annotated(B.mentions[1:2]), read_config(CONFIG))
    unreadable = annotated(B, 9, config=CONFIG, data={"name": "edited", "text": "Other."}, result=result)
    assert export("gold", unreadable).problems
    assert [path.name for path in (tmp_path / "out/gold").glob("edited*")] == ["edited.txt"]
    assert json.loads((tmp_path / "out/gold/manifest.json").read_text())["warnings"]
