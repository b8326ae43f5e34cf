import openpyxl
import pytest

from arcloop.codes.reader import read_terminology
from arcloop.errors import FormatError

TERMS = {"8561/0": ("Adenolinfoma", "Tumor de Warthin"), "9100/0": ("Mola, sin más",), "8310/3": ("Cáncer de riñón",)}
ROWS = "8561/0\tAdenolinfoma\tTumor de Warthin\n9100/0\tMola, sin más\n8310/3\tCáncer de riñón\n"


@pytest.mark.parametrize(
    "content",
    [
        ROWS.encode(),
        f"Código\tNombre\tSinónimos\n{ROWS}".encode("utf-16"),
        f"Registro de tumores\n\nCÓDIGO;Descripción\n{ROWS}\n;;\n".replace("\t", ";").encode("cp1252"),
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
