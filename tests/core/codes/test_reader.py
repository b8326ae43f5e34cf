import datetime

import openpyxl
import pytest

from arcloop.codes.codebook import Codebook
from arcloop.codes.reader import read_terminology
from arcloop.errors import FormatError
from arcloop.problems.terminology import TerminologyProblem

TERMS = {"8561/0": ("Adenolinfoma", "Tumor de Warthin"), "9100/0": ("Mola, sin más",), "8310/3": ("Cáncer de riñón",)}
ROWS = "8561/0\tAdenolinfoma\tTumor de Warthin\n9100/0\tMola, sin más\n8310/3\tCáncer de riñón\n"


@pytest.mark.parametrize(
    "content",
    [
        ROWS.encode(),
        f"Código\tNombre\tSinónimos\n{ROWS}".encode("utf-16"),
        f"Registro de tumores\n\nCÓDIGO;Descripción\n{ROWS}\n;;\n".replace("\t", ";").encode("utf-8-sig"),
        ROWS.replace("\tTumor", " | Tumor").encode("utf-8-sig"),
        ROWS.replace("\tTumor", "\n8561/0\tTumor").replace("8310/3", "M-83103").encode(),
        'name,code\nAdenolinfoma|Tumor de Warthin,8561/0\n"Mola, sin más",9100/0\nCáncer de riñón,8310/3'.encode(),
    ],
    ids=["bare", "utf-16", "title", "bars", "repeated", "name first"],
)
def test_a_list_as_users_save_it_gives_the_same_terms(tmp_path, content):
    (path := tmp_path / "terms.csv").write_bytes(content)
    terminology = read_terminology(path)
    assert (terminology.terms, terminology.problems) == (TERMS, ())


def test_a_workbook_may_give_each_codes_label(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Code", "Name", "Label"], [386661006, "Fiebre", "DISO"]):
        book.active.append(row)
    book.save(tmp_path / "terms.xlsx")
    terminology = read_terminology(tmp_path / "terms.xlsx")
    assert (terminology.terms, terminology.labels) == ({"386661006": ("Fiebre",)}, {"386661006": "DISO"})


def test_the_header_says_which_column_is_the_name_and_notes_and_categories_are_no_synonyms(tmp_path):
    rows = "".join(
        f"Alias {code},{code},Ri\u006e\u0303o\u0301n {code},visto {code},Renal\n" for code in ("A1", "A2", "A3")
    )
    (path := tmp_path / "terms.csv").write_text(f"Sinónimo,Código,Nombre,Notas,Grupo\n{rows}")
    terminology = read_terminology(path)
    assert terminology.terms["A1"] == ("Riñón A1", "Alias A1")
    assert [str(problem).partition(": ")[2][:8] for problem in terminology.problems] == ["column 4", "column 5"]


def test_a_row_that_is_left_out_is_named(tmp_path):
    (path := tmp_path / "terms.tsv").write_text(f"{ROWS}\tLipoma\n")
    assert list(map(str, read_terminology(path).problems)) == [
        f"{path}:4: the code is missing, so the row is left out."
    ]


@pytest.mark.parametrize("content", [None, "", "Una carta sin códigos\nY otra línea\n"])
def test_what_is_no_terminology_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "terms.csv").write_text(content)
    with pytest.raises(FormatError, match=r"terms\.csv"):
        read_terminology(tmp_path / "terms.csv")


def test_a_file_is_read_again_only_once_it_has_changed(tmp_path):
    (path := tmp_path / "terms.tsv").write_text(ROWS)
    assert read_terminology(path) is read_terminology(path)
    path.write_text(f"{ROWS}8850/0\tLipoma\n")
    assert "8850/0" in read_terminology(path)


def test_a_code_of_the_fourth_edition_stays_in_a_list_and_as_it_is_typed(tmp_path):
    (path := tmp_path / "terms.tsv").write_text(f"{ROWS}81400/3\tAdenocarcinoma\n")
    terminology = read_terminology(path)
    assert list(terminology.terms)[-1] == "81400/3"
    for codebook in (Codebook(terminology.system), Codebook(terminology.system, terminology)):
        assert {codebook.bare(typed) for typed in ("81400/3", "M81400/3", "81400-3")} == {"81400/3"}
        assert codebook.fault("81400/3") is None and codebook.bare("814003") == "814003"


def test_a_typed_code_gets_the_lists_own_spelling(tmp_path):
    (path := tmp_path / "terms.tsv").write_text("M-8140/3\tAdenocarcinoma\nM-8140/32\nM81403\tADC\n")
    terminology = read_terminology(path)
    codebook = Codebook(terminology.system, terminology)
    assert terminology.terms == {"M-8140/3": ("Adenocarcinoma", "ADC"), "M-8140/32": ()}
    assert codebook.shown(codebook.bare("8140/32")) == "M-8140/32 – Adenocarcinoma"


CONVERTED = ["mar-40", "Mar-40", "ene.-00", "1-Mar", "01/03/8070", "3/1/8070", "01.03.8070", "8140-03-01", "1,23E+15"]


def test_a_code_that_a_spreadsheet_has_converted_is_left_out_with_its_row(tmp_path):
    kept = ["8850/0", "DEC-10", "local-17", "7732-18-5", "7440-06-4", "2345-7", "1.1.1.1", "mar"]
    (path := tmp_path / "terms.csv").write_text("code;name\n" + "".join(f"{code};x\n" for code in CONVERTED + kept))
    terminology = read_terminology(path)
    assert list(terminology.terms) == kept
    assert [(problem.kind, problem.place.line) for problem in terminology.problems] == [
        (TerminologyProblem.CONVERTED_CODE, row) for row in range(2, 2 + len(CONVERTED))
    ]


def test_a_workbook_of_nothing_but_dates_is_refused_with_the_cause(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([datetime.datetime(8140, 3, 1), "Adenocarcinoma"])
    book.save(tmp_path / "terms.xlsx")
    with pytest.raises(FormatError, match=r"terms\.xlsx:1: .* into a date"):
        read_terminology(tmp_path / "terms.xlsx")
