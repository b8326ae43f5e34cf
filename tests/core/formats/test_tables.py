import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.errors import FormatError
from arcloop.formats.tables.number_formats import shown_number
from arcloop.formats.tables.rows import read_separated
from arcloop.problems.tables import TableProblem
from arcloop_labelstudio.files.export_file import read_any
from user_files import CASES, REPORTS, causes, kinds, marks, read, workbook, zipped


def separated(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


TITLED = [["Informes de 2024"], [], ["Servicio:", "Patología"], *REPORTS[:2], ["", "", ""], *REPORTS[2:], []]
CLEAN = [(f"r-{n:05}", row[2], {"NHC": row[0], "fecha": row[1]}) for n, row in enumerate(REPORTS[1:], 1)]
SAVED = {
    "commas": ("r.csv", separated(REPORTS).encode()),
    "semicolons": ("r.CSV", separated(REPORTS, delimiter=";").encode()),
    "utf-16-tabs": ("r.tsv", separated(REPORTS, delimiter="\t").encode("utf-16")),
    "bom-hint": ("r.csv", ("sep=;\r\n" + separated(REPORTS, delimiter=";")).encode("utf-8-sig")),
    "crlf-in-cell": ("r.csv", separated(REPORTS, lineterminator="\n").replace("\n", "\r\n").encode()),
    "title": ("r.csv", separated(TITLED, delimiter=";").encode()),
    "header-again": ("r.csv", separated([*REPORTS[:3], REPORTS[0], REPORTS[3]]).encode()),
    "spare-column": ("r.csv", separated([["", *row, ""] for row in REPORTS]).encode()),
    "workbook": ("r.xlsx", workbook(Datos=TITLED)),
    "cover-sheet": ("r.xlsx", workbook(Portada=[["Exportado el 3 de mayo de 2024"]], Datos=REPORTS, Vacía=[])),
    "workbook-named-csv": ("r.csv", workbook(Datos=REPORTS)),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_result(tmp_path, saved):
    corpus = read(tmp_path, *SAVED[saved])
    assert [
        (document.name, document.text, document.metadata) for document in corpus.documents()
    ] == CLEAN and not corpus.problems


@given(
    st.lists(
        st.lists(st.text('a,;"\n\té ', min_size=1).map(lambda cell: f"x{cell}"), min_size=2, max_size=2), max_size=5
    ),
    st.sampled_from(",;\t"),
)
def test_any_cells_come_back_whatever_the_blocks(rows, separator):
    blocks = separated(rows, delimiter=separator).splitlines(keepends=True)
    assert [row.cells for row in read_separated(blocks, separator)] == rows


def test_a_workbooks_numbers_and_dates_are_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "fecha", "texto"])
    book.active.append([123, datetime.datetime(2024, 1, 5), "Melanoma"])
    book.active["A2"].number_format = "000000"
    book.save(data := io.BytesIO())
    [document] = read(tmp_path, "r.xlsx", data.getvalue()).documents()
    assert (document.name, document.metadata) == ("000123", {"id": "000123", "fecha": "2024-01-05"})


def test_only_the_id_column_names_documents_and_rows_may_share_an_id(tmp_path):
    rows = [["name", "patient_id", "Biopsia", "text"], ["Ana Gil", "7", "B24/1", "a"], ["Ana Gil", "7", "B24/1", "b"]]
    assert [document.name for document in read(tmp_path, "r.csv", separated(rows)).documents()] == [
        "r-00001",
        "r-00002",
    ]
    corpus = read(tmp_path, "r.csv", separated(rows), id_column="BIOPSIA")
    assert [(document.name, document.metadata["Biopsia"]) for document in corpus.documents()] == [
        ("B24_1", "B24/1"),
        ("B24_1-2", "B24/1"),
    ]


def test_two_columns_of_prose_need_the_user_to_choose(tmp_path):
    content = separated([["id", "Macroscopía", "diagnostico"], ["1", REPORTS[1][2], REPORTS[3][2]]])
    with pytest.raises(FormatError, match=r"--text-column\. The columns are: id, Macroscopía, diagnostico"):
        read(tmp_path, "r.csv", content)
    with pytest.raises(FormatError, match="no column 'micro'"):
        read(tmp_path, "r.csv", content, text_column="micro")
    assert read(tmp_path, "r.csv", content, text_column="MACROSCOPIA").documents()[0].text == REPORTS[1][2]


def test_patients_names_are_not_taken_for_the_text(tmp_path):
    with pytest.raises(FormatError, match="--text-column"):
        read(tmp_path, "r.csv", "paciente,diagnostico\nAna Gil,Melanoma\n")


def test_sheets_with_different_text_columns_need_the_user_to_choose(tmp_path):
    content = workbook(Datos=REPORTS, Códigos=[["code", "description"], ["8500/3", "Carcinoma ductal"]])
    with pytest.raises(FormatError, match="sheets have different columns"):
        read(tmp_path, "r.xlsx", content)
    corpus = read(tmp_path, "r.xlsx", content, text_column="diagnostico")
    assert len(corpus.documents()) == 3 and "[Códigos]" in corpus.notes[0]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("text\nPiel, dorso: nevus\nColon; pólipo, sésil\n", ["Piel, dorso: nevus", "Colon; pólipo, sésil"]),
        ("B1,Nevus azul\nB2,Pólipo sésil\n", ["Nevus azul", "Pólipo sésil"]),
    ],
)
def test_a_table_of_one_column_or_without_a_header_loses_no_row(tmp_path, content, texts):
    assert [document.text for document in read(tmp_path, "r.csv", content).documents()] == texts


def test_a_stray_row_costs_that_row(tmp_path):
    corpus = read(tmp_path, "r.csv", 'id,text\n1,"open quote\n2,\n3,a\0b\n4,one, two\n5,fine\n')
    assert [document.name for document in corpus.documents()] == ["1", "5"]
    assert sorted(str(problem.place)[-2:] for problem in corpus.problems) == [":2", ":3", ":4", ":5"], causes(corpus)


def test_columns_can_be_left_out_and_a_mistyped_name_is_refused(tmp_path):
    content = separated([["id", "Paciente", "text"], ["77", "Ana", "a"]])
    [document] = read(tmp_path, "r.csv", content, drop_columns=("ID", "paciente")).documents()
    assert (document.name, document.metadata) == ("r-00001", {})
    with pytest.raises(FormatError, match="no column 'pacient' to leave out"):
        read(tmp_path, "r.csv", content, drop_columns=("pacient",))


@pytest.mark.parametrize(
    "rows",
    [
        [["text", "label"], ["The kiln", '[{"start": 4, "end": 8, "labels": ["Tool"]}]']],
        [["text", "start", "end", "label"], ["kiln", 4, 8, "Tool"]],
        [["Word", "POS", "Tag"], ["kiln", "NN", "B-Tool"]],
    ],
)
def test_a_table_of_annotations_is_never_taken_for_plain_texts(tmp_path, rows):
    with pytest.raises(FormatError, match="it holds annotations"):
        read(tmp_path, "r.csv", separated(rows))


def test_a_workbooks_cells_are_read_as_excel_shows_them():
    assert [document.metadata for document in read_any(CASES / "merged-cells/in.xlsx").documents()] == [
        {"id": "B-0001", "patient": "P-07", "postcode": "08-001", "share": "35%"},
        {"id": "B-0002", "patient": "P-07", "postcode": "08-001", "share": "50%"},
    ]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (123456, '"B-"0000', "B-123456"),
        (-1234.565, "#,##0.00", "-1,234.57"),
        (-5, "0.0_);[Red](0.0)", "(5.0)"),
        (0.125, "0.0%", "12.5%"),
        (0.5, "#.##", ".5"),
        (2_500_000, "0.0,,\\ \\M", "2.5 M"),
        (1_200_000, "0.00E+00", "1.20E+06"),
        (1.5, "# ?/?", "1 1/2"),
        (0.5, '# ?/8" h"', "4/8 h"),
        (12, "#,##0\\ [$€-C0A]", "12 €"),
        (5, 'General" mg"', "5 mg"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (7, ";;;", "7"),
    ],
)
def test_a_number_is_written_in_its_cells_format(value, code, shown):
    assert shown_number(value, code) == shown


def test_a_table_of_spans_annotates_the_texts_beside_it():
    corpus = read_any(CASES / "span-table/in")
    found = [[(document.text_of(m), m.code) for m in document.mentions] for document in corpus.documents()]
    assert (found, corpus.problems) == ([[("asma", "J45.9"), ("gota", "M10.9")], [("neumonía", "J18.9")]], [])
    with pytest.raises(FormatError, match="Give the folder that holds both"):
        read_any(CASES / "span-table/in/spans.tsv")


def test_codiesps_headless_table_finds_its_texts_and_not_their_translations(tmp_path):
    files = {
        "train/a_en/c1.txt": "Acute and chronic pain.",
        "train/text_files/c1.txt": "Dolor agudo y crónico.",
        "train/trainX.tsv": "c1\tDIAGNOSTICO\tr52\tDolor crónico\t0 5;14 21\nc1\tDIAGNOSTICO\tr52\tDolor agudo\t0 11\n",
        "train/trainD.tsv": "c1\tr52\nc1\tg89\n",
    }
    corpus = read(tmp_path, "a.zip", zipped(files))
    [document] = corpus.labelled()
    assert [words for words, _ in marks(document)] == ["Dolor crónico", "Dolor agudo"]
    assert kinds(corpus) == {TableProblem.NO_OFFSETS}


def test_distemists_two_tables_give_one_mention_and_a_wrong_row_is_named(tmp_path):
    header = "filename\tmark\tlabel\toff0\toff1\tspan"
    files = {
        "text_files/c1.txt": "Con asma.",
        "a/mentions.tsv": f"{header}\nc1\tT1\tENF\t4\t8\tasma\nc1\tT2\tENF\t0\t3\tSin\nc9\tT1\tENF\t0\t3\tSin\n",
        "b/linking.tsv": f"{header}\tcode\tsemantic_rel\nc1\tT1\tENF\t4\t8\tasma\t195967001\tEXACT\n",
    }
    corpus = read(tmp_path, "a.zip", zipped(files))
    [mention] = corpus.documents()[0].mentions
    assert mention.all_attributes == {"code": "195967001", "semantic_rel": "EXACT"}
    assert "mentions.tsv:3: the offsets" in causes(corpus) and "such as c9" in causes(corpus)


def test_a_table_with_the_whole_text_in_each_spans_row_is_read(tmp_path):
    rows = [
        ["id", "text", "start", "end", "label"],
        [7, "The kiln", "4.0", "8E+00", "Tool"],
        [7, "The kiln", 0, 3, "Word"],
    ]
    [document] = read(tmp_path, "r.csv", separated(rows)).documents()
    assert (document.name, marks(document)) == ("7", [("The", "Word"), ("kiln", "Tool")])
