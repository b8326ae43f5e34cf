import json
import random
from collections import Counter

import pytest

from arcloop.errors import ArcloopError
from arcloop.problems.annotations import Fault
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.files.export_file import read_any
from arcloop_labelstudio.payloads import Event, checked
from arcloop_labelstudio.results.writer import write_result
from arcloop_labelstudio.tasks import config_for
from arcloop_projects.corpora.exporting import ExportOptions, export_project
from arcloop_projects.corpora.splitting import split_of
from arcloop_projects.intake.events import take_event
from arcloop_projects.markdown import table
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
        annotated(B, 2, id=4, by=3, config=CONFIG, data=rows[1]),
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


def test_users_words_are_no_markup_in_a_datasheet_or_a_model_card():
    cells = ["WORK_UP", "_a_ &lt; <b>|\n*c*"]
    assert table(("A", "B"), [cells]).splitlines()[2] == r"| WORK_UP | \_a\_ \&lt; \<b\>\| \*c\* |"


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


def unsettled_tasks():
    def task(document, number, name, **fields):
        return annotated(document, number, config=CONFIG, data={"name": name, "text": A.text}, **fields)

    misplaced = write_result(B.annotated(B.mentions[1:2]), read_config(CONFIG))
    return (
        task(A, 7, "argued", id=70),
        task(A.annotated(()), 7, "argued", id=71, by=2, lead_time=60),
        task(A.annotated(()), 8, "rushed", lead_time=0.2),
        annotated(B, 9, config=CONFIG, data={"name": "edited", "text": "Other."}, result=misplaced),
    )


@pytest.mark.parametrize("suffix", ["", ".csv", ".xlsx", ".jsonl", ".json", ".conll", ".html"])
def test_what_is_not_gold_yet_goes_beside_the_corpus_in_every_format(export, tmp_path, suffix):
    def mentions_task(path):
        if suffix == ".xlsx":
            return "argued" in str(sheets_of(path))
        return "argued" in (path.read_text("utf-8") if suffix else str(files_of(path, "**/*.txt")))

    exported = export(f"gold{suffix}", *unsettled_tasks())
    assert (exported.n_documents, exported.unsettled) == (2, {"disputed": 1, "hasty": 1, "unfit": 1})
    assert exported.aside == tmp_path / f"out/gold-unsettled{suffix}" and exported.aside.exists()
    if suffix != ".conll":  # which has no names
        assert mentions_task(exported.aside) and not mentions_task(tmp_path / f"out/gold{suffix}")


def test_unsettled_tasks_are_counted_fail_strict_and_can_be_included(export, tmp_path):
    with pytest.raises(ArcloopError, match="are not gold yet"):
        export("gold", *unsettled_tasks(), strict=True)
    assert not files_of(tmp_path / "out")
    export("gold", per_annotator=True)
    assert sorted(name for name in files_of(tmp_path / "out/gold-unsettled") if "/" in name and ".ann" in name) == [
        "disputed/annotator-1/argued.ann",
        "disputed/annotator-2/argued.ann",
        "hasty/rushed.ann",
    ]
    assert (tmp_path / "out/gold-unsettled/unfit/edited.txt").exists()  # an empty .ann would mean "no mentions"
    assert (tmp_path / "out/gold/annotator-2/argued.ann").exists() and not list(tmp_path.glob("out/gold/gold/argued*"))
    counted = json.loads((tmp_path / "out/gold/manifest.json").read_text())["unsettled"]
    assert (counted["tasks"], counted["out"], len(counted["documents"])) == (3, "gold-unsettled", 4)
    assert "| hasty | 1 |" in (tmp_path / "out/gold/datasheet.md").read_text()
    assert export("all", include_unsettled=True).n_documents == 5 and not (tmp_path / "out/all-unsettled").exists()
    listed = json.loads((tmp_path / "out/all/manifest.json").read_text())["documents"]
    assert [item.get("unsettled") for item in listed] == [None, None, "disputed", "hasty", "unfit"]


def test_an_address_and_a_rejected_annotation_are_left_out_with_their_causes(export):
    address = annotated(A.annotated(()), 8, config=CONFIG, data={"text": "s3://bucket/notes/a.txt"})
    exported = export("gold", address, annotated(A, 9, config=CONFIG, last_action="rejected"))
    assert exported.n_documents == 2 and [problem.kind for problem in exported.problems] == [
        Fault.ADDRESS,
        Fault.REJECTED,
    ]


@pytest.mark.parametrize("seed", range(4))
def test_near_copies_land_in_one_part_and_the_shares_hold(seed):
    rng = random.Random(0)
    stems = [" ".join("".join(rng.choices("abcdefgh", k=5)) for _ in range(30)) for _ in range(20)]
    parts, problems = split_of(enumerate(f"{stem} Sheet {n}." for stem in stems for n in (1, 2)), (80, 10, 10), seed)
    assert all(parts[2 * n] == parts[2 * n + 1] for n in range(20))
    assert Counter(parts.values()) == {"train": 32, "dev": 4, "test": 4} and not problems
    mostly_one = [*stems[:10], *(f"{stems[10]} Sheet {n}." for n in range(30))]
    parts, problems = split_of(enumerate(mostly_one), (80, 10, 10), seed)
    assert Counter(parts.values()) == {"train": 32, "dev": 4, "test": 4} and not problems
    assert [problem.values["part"] for problem in split_of(enumerate(mostly_one[10:]), (80, 20), seed)[1]] == ["test"]
