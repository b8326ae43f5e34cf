import csv
import json

import openpyxl
import pytest
from lxml import html

from arcloop.formats.brat import reader
from arcloop_labelstudio.files.export_file import read_any
from user_files import REPORTS, sheets_of

TEXT = "=SUM(A1) <b>sin</b> quiste y simple\r\n-CH3"
ANN = (
    "T1\tX 0 8\t=SUM(A1)\nT2\tM 20 26;29 35\tquiste simple\nT3\tM 20 26\tquiste\nT4\tX 37 41\t-CH3\n"
    "A1\tAssertion T2 Negated\n#1\tAnnotatorNotes T3\t8000/0\nR1\tOf Arg1:T4 Arg2:T2\n"
)
COLUMNS = {"NHC": "000123", "label": "@own", "text": "+34", "name": "Ana", "n": 7}


@pytest.fixture
def source(tmp_path):
    records = [
        {"name": "a", "text": TEXT, "brat": ANN, "metadata": COLUMNS},
        {"name": "none", "text": "Nada.", "brat": "", "NHC": "000124"},
    ]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return tmp_path / "in.jsonl"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("target", ["out", "out.jsonl", "out.json", "out.conll"])
def test_own_columns_codes_and_attributes_come_back_from_every_format_that_is_read_back(cli, source, tmp_path, target):
    source.write_text(source.read_text().replace("20 26;29 35\\tquiste simple", "20 35\\tquiste y simple"))
    assert "NHC, label, text, name, n." in cli("convert", source, tmp_path / target).err
    corpus = read_any(tmp_path / target)
    first, second = corpus.documents()
    assert (first.name, first.metadata, second.metadata, corpus.problems) == ("a", COLUMNS, {"NHC": "000124"}, [])
    assert [m.all_attributes for m in first.mentions if m.label == "M"] == [
        {"Assertion": "Negated"},
        {"code": "8000/0"},
    ]


def test_csv_has_a_row_per_mention_and_no_formula(cli, source, tmp_path):
    cli("convert", source, tmp_path / "out.csv", "--strict")
    rows = rows_of(tmp_path / "out.csv")
    assert ",".join(rows[0]).startswith("document,NHC,own_label,text,name,n,start,end,mention,label,code,Assertion,")
    assert [(row["mention"], row["code"], row["Assertion"], row["fragments"]) for row in rows] == [
        ("'=SUM(A1)", "", "", ""),
        ("quiste simple", "", "Negated", "20 26;29 35"),
        ("quiste", "8000/0", "", ""),
        ("'-CH3", "", "", ""),
        ("", "", "", ""),
    ]
    assert (rows[0]["NHC"], rows[0]["own_label"], rows[-1]["NHC"]) == ("000123", "'@own", "000124")
    [arc] = rows_of(tmp_path / "out.arcs.csv")
    assert (arc["source_id"], arc["label"], arc["target"]) == (rows[3]["mention_id"], "Of", "quiste simple")
    assert [row["text"] for row in rows_of(tmp_path / "out.documents.csv")] == [f"'{TEXT}", "Nada."]
    assert "it holds annotations" in cli("convert", tmp_path / "out.csv", tmp_path / "back", code=1).err


def test_a_file_beside_the_target_is_not_overwritten_either(cli, source, tmp_path):
    (tmp_path / "out.arcs.csv").write_text("mine")
    assert "never overwritten" in cli("convert", source, tmp_path / "out.csv", code=1).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.arcs.csv"]


def test_a_workbook_keeps_text_as_text(cli, source, tmp_path):
    with source.open("a") as file:
        file.write(json.dumps({"name": "long", "text": "\x0c" + "x" * 40_000}) + "\n")
    cli("convert", source, tmp_path / "out.xlsx", "--strict")
    sheets = sheets_of(tmp_path / "out.xlsx")
    first = sheets["mentions"][0]
    assert (first["NHC"], first["mention"], first["start"], first["n"]) == ("000123", "=SUM(A1)", 0, 7)
    assert [len(rows) for rows in sheets.values()] == [6, 1, 3]
    assert "".join(list(sheets["documents"][2].values())[-2:]) == "_x000C_" + "x" * 40_000
    assert not any(
        cell.data_type == "f"
        for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx")
        for row in sheet
        for cell in row
    )


def test_the_page_shows_mentions_arcs_and_codes_and_keeps_text_as_text(cli, source, tmp_path):
    cli("convert", source, tmp_path / "out.html", "--strict")
    page = html.parse(tmp_path / "out.html").getroot()
    assert page.xpath("//span[@id]/text()") == ["1 X", "3 M · 8000/0", "2 M · Assertion: Negated", "4 X"]
    *cells, name = [cell.text_content() for cell in page.iter("td")]
    assert cells == ["4 -CH3", "Of\xa0→", "2 quiste simple", "3 quiste", "8000/0"] and "benign" in name
    assert page.xpath("//mark[@data-arcloop-look='struck']/text()") == ["quiste", "simple"]
    assert "".join(page.xpath("//article[1]//p[@class='text']//text()[not(parent::span)]")).split() == TEXT.split()
    assert len(page.xpath("//script")) == 1 and "quiste" not in page.findtext(".//script")
    assert not page.xpath('//b | //link | //*[@src] | //a[not(starts-with(@href, "#"))]')
    assert "not read back" in cli("convert", tmp_path / "out.html", tmp_path / "back", code=1).err


@pytest.mark.parametrize("target", ["out.csv", "out.html", "out.conll"])
def test_what_a_format_cannot_hold_fails_strict(cli, source, tmp_path, target):
    source.write_text(source.read_text().replace("R1", "N1\\tReference T1 Db:7\\tSum\\nR1"))
    assert "1 line(s) of events" in cli("convert", source, tmp_path / target, "--strict", code=1).err


def test_labels_that_brat_itself_refuses_are_named(cli, source, tmp_path):
    source.write_text(source.read_text().replace("\\tX ", "\\tMáquina/2 "))
    assert "will not know Máquina/2." in cli("convert", source, tmp_path / "out", "--strict", code=1).err


@pytest.mark.parametrize("target", ["out", "out.jsonl", "out.json", "out.conll", "out.csv"])
def test_convert_parses_each_ann_once(cli, source, tmp_path, monkeypatch, target):
    parsed, parse = [], reader.parse_lines
    monkeypatch.setattr(reader, "parse_lines", lambda ann: parsed.append(ann) or parse(ann))
    cli("convert", source, tmp_path / target)
    assert parsed.count(ANN) == 1


def test_predict_takes_a_table_and_a_terminology_and_gives_a_table_with_scores(cli, tmp_path):
    with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows(REPORTS)
    (tmp_path / "codes.csv").write_text("8500/3,Carcinoma ductal infiltrante\n")
    arguments = "--model", "oncology-es", "--terminology", tmp_path / "codes.csv", "--drop-column", "fecha", "--strict"
    cli("predict", tmp_path / "in.csv", "--out", tmp_path / "out.csv", *arguments)
    rows = rows_of(tmp_path / "out.csv")
    assert {row["code"] for row in rows} == {"8500/3", ""} and "fecha" not in rows[0]
    assert (rows[0]["NHC"], rows[0]["code"]) == ("000123", "8500/3") and "CARCINOMA DUCTAL" in rows[0]["mention"]
    assert 0 < float(rows[0]["score"]) <= 1


@pytest.mark.parametrize("name", ["x.xmi", "x.arrow", "x.ZIP", "x.txt", "x.h5"])
def test_a_kind_of_file_that_is_not_written_is_refused_before_anything_is_read(cli, tmp_path, name):
    message = cli("convert", tmp_path / "absent.txt", tmp_path / name, code=1).err
    assert "does not write" in message and ".jsonl" in message and not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["gold.v2", "gold.2024-01", "corpus.train"])
def test_other_names_with_a_dot_are_brat_folders(cli, source, tmp_path, name):
    cli("convert", source, tmp_path / name)
    assert (tmp_path / name / "a.ann").read_text() == ANN


def test_a_mentions_notes_have_a_column_of_their_own(cli, source, tmp_path):
    source.write_text(source.read_text().replace("8000/0", "12/03/2021"))
    cli("convert", source, tmp_path / "out.csv", "--strict")
    assert [(row["code"], row["note"]) for row in rows_of(tmp_path / "out.csv")][1:3] == [("", ""), ("", "12/03/2021")]


def test_a_record_with_scores_keeps_its_brat_lines_too(cli, tmp_path):
    ann, mention = "T4\tX 0 3\tIvy\nN1\tReference T4 Db:7\tIvy\n", {"label": "X", "fragments": [[0, 3]], "score": 0.5}
    (tmp_path / "in.jsonl").write_text(json.dumps({"text": "Ivy", "mentions": [mention], "brat": ann}))
    cli("convert", tmp_path / "in.jsonl", tmp_path / "out.jsonl", "--strict")
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert (record["brat"], record["mentions"][0]["score"]) == (ann, 0.5)
