import io

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from openpyxl.cell.rich_text import CellRichText, InlineFont, TextBlock

from arcloop.errors import FormatError
from arcloop.problems.documents import Markup, Office, Pdf
from arcloop_labelstudio.files.export_file import read_any
from user_files import CASES, causes, kinds, pdf, read, word


def test_a_page_that_is_no_patent_is_one_document_as_a_browser_shows_it(tmp_path):
    page = (
        "<html><head><meta charset=iso-8859-1><title>Visor</title><style>p{}</style></head>"
        "<body><script>x()</script><h1>Informe</h1>"
        "<div>RIÑÓN:\n  <b>carcinoma</b>&nbsp;renal.<br>Libre.</div><table><tr><td>pT</td><td>1a</td></tr></table>"
        "<p hidden>No</p><pre>a\nb</pre>"
    )
    [document] = read(tmp_path, "r.htm", page.encode("cp1252")).documents()
    assert (document.name, document.text) == ("r", "Informe\nRIÑÓN: carcinoma renal.\nLibre.\npT\t1a\na\nb")


def test_a_word_file_keeps_its_header_tables_and_accepted_changes_and_names_its_comments(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Biopsia 7"
    paragraph = document.add_paragraph("Carcinoma ")
    for change in (
        "<w:del {}><w:r><w:delText>ductal</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>lobulillar</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(docx.oxml.ns.nsdecls("w"))))
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Grado", "2"
    document.add_comment(paragraph.runs, "revisar")
    document.save(data := io.BytesIO())
    corpus = read(tmp_path, "r.docx", data.getvalue())
    assert corpus.documents()[0].text == "Biopsia 7\nCarcinoma lobulillar\nGrado\t2" and "1 comment(s)" in causes(
        corpus
    )


def test_a_word_files_symbols_and_powers_keep_their_meaning(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("5 ")

    def symbol(font, number):
        names = docx.oxml.ns.nsdecls("w")
        paragraph._p.append(parse_xml(f'<w:r {names}><w:sym w:font="{font}" w:char="{number}"/></w:r>'))

    symbol("Symbol", "F06D")
    for text, how in [
        ("g, 2 ", ""),
        ("m", "symbol"),
        ("L, 10", ""),
        ("1", "up"),
        ("2", "up"),
        (" per cm", ""),
        ("2", "up"),
    ]:
        font = paragraph.add_run(text).font
        font.name, font.superscript = "Symbol" if how == "symbol" else None, how == "up"
    symbol("Wingdings", "F04A")
    document.save(data := io.BytesIO())
    corpus = read(tmp_path, "r.docx", data.getvalue())
    assert corpus.documents()[0].text == "5 µg, 2 µL, 10^12 per cm2\ufffd" and "1 sign(s)" in causes(corpus)


def test_a_workbooks_comments_and_formulas_without_values_are_named(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "text", "age"], ["a", "Carcinoma ductal infiltrante de mama izquierda.", "=2026-1960"]):
        book.active.append(row)
    book.active["B2"].comment = openpyxl.comments.Comment("revisar", "")
    book.save(data := io.BytesIO())
    found = causes(read(tmp_path, "r.xlsx", data.getvalue()))
    assert "comments are left out" in found and "saved without a value" in found


def test_a_pdf_that_is_no_patent_is_one_document_with_its_broken_words_joined(tmp_path):
    corpus = read(tmp_path, "r.pdf", pdf(["RIÑÓN: un adeno-", "carcinoma con tert-", "butilo."], ["Márgenes libres."]))
    assert [document.text for document in corpus.documents()] == [
        "RIÑÓN: un adenocarcinoma con tert-butilo.\nMárgenes libres."
    ]
    assert not corpus.problems


def test_scanned_pages_and_highlights_are_named(tmp_path):
    with pytest.raises(FormatError, match="so it is a scan"):
        read(tmp_path, "r.pdf", pdf(None, None))
    corpus = read(tmp_path, "r.pdf", pdf(["Melanoma."], None, marks="<</Type/Annot/Subtype/Highlight/Rect[0 0 9 9]>>"))
    assert "left out: 2." in causes(corpus) and "2 comment(s) or highlight(s)" in causes(corpus)


@pytest.mark.parametrize("suffix", ["pdf", "docx", "xlsx", "zip", "xml", "json", "csv.gz"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    with pytest.raises(FormatError, match=rf"\n.*bad\.{suffix}(:1)?: "):
        read(tmp_path, f"bad.{suffix}", b"PK\x03\x04 cut short")


def test_powers_symbols_and_fractions_keep_their_meaning_in_every_format():
    corpus = read_any(CASES / "superscripts/in")
    texts = {document.name: document.text for document in corpus.documents()}
    assert texts["page"] == texts["print"] == "Seed 2 x 10^6 cells and add 5 µg of the dye."
    assert texts["sheet"] == "Seed 2 x 10^6 cells and add 5 µg of the dye, then 5 µg more."
    assert "for 1/2 hour at 20° C. Then 10^6 beads" in texts["US1B1-001"] and not corpus.problems
    assert texts["word"].count("2 x 10^6 cells.") == 3 and "5 µg.\nEquation: 10^6 cells in 1/2 hour." in texts["word"]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<style>.c3{vertical-align:super}</style>10<span class=c3>-</span><span class=c3>3</span> M", "10^-3 M"),
        ("10<span style='position:relative;top:-4.0pt'>6</span>", "10^6"),
        ("<style>@media print{b{display:none}} i{display:none}</style><b>kept</b><i>hidden</i>", "kept"),
        ("<span style='font-family:Symbol'>m<span style='font-family:Arial'>g</span></span>, 2 \uf06dL", "µg, 2 µL"),
        ("1<sup>1</sup>/<sub>2</sub> h, 2<sup>nd</sup>, 2<sup>n</sup>, 10⁶, 1½", "1 1/2 h, 2nd, 2^n, 10⁶, 1½"),
        ("Example 10 <sup>1</sup>H NMR, K<sub>2</sub>CO<sub>3</sub>", "Example 10 1H NMR, K2CO3"),
        ("SO<sub>4</sub><sup>2-</sup>, NH<sub>4</sub><sup>+</sup>, log<sub>10</sub>5", "SO4^2-, NH4+, log10 5"),
        ("Un <del>melanoma</del> <ins>nevus</ins>", "Un nevus"),
        ("Margen <select><option>libre<option selected>afectado</select>.", "Margen afectado."),
        ("<input type=radio> sí <input type=radio checked> no", "☐ sí ☒ no"),
        ("Grado <input value=G2><input type=hidden value=Ruiz>", "Grado G2"),
        ("2<frac>1<over></over>4</frac> h", "2 1/4 h"),
        ("<math><mn>1</mn> <mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>", "1 (a+1)/2"),
    ],
)
def test_a_page_is_read_as_it_is_drawn(tmp_path, markup, text):
    assert read(tmp_path, "a.html", markup).documents()[0].text == text


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"(10) Tj /F 7 Tf 4 Ts (-12) Tj 0 Ts /F 11 Tf ( M) Tj", "10^-12 M"),
        (
            b"(K) Tj /F 7 Tf -3 Ts (2) Tj 0 Ts /F 11 Tf (CO) Tj /F 7 Tf -3 Ts (3) Tj 0 Ts /F 11 Tf (, 10) Tj",
            "K2CO3, 10",
        ),
        (b"(for 1) Tj /F 7 Tf 25 4 Td (1) Tj 0 -7 Td (2) Tj /F 11 Tf 5 3 Td ( h) Tj", "for 1 1/2 h"),
        (b"(row 10) Tj 0 -13 Td (row 20) Tj 0 -13 Td (6) Tj 0 -13 Td (7) Tj", "row 10\nrow 20\n6\n7"),
    ],
)
def test_a_pdf_is_read_as_it_is_drawn(tmp_path, content, text):
    assert read(tmp_path, "a.pdf", pdf(b"BT /F 11 Tf 90 400 Td %s ET" % content)).documents()[0].text == text


PICTURE = b"q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q "
PICTURE += b"BT /F 9 Tf %s (Copia digitalizada el 04/02) Tj ET"


def test_a_stamp_does_not_make_a_scan_a_text_but_ocr_does(tmp_path):
    with pytest.raises(FormatError, match="only a stamp"):
        read_any(CASES / "stamped-scan/scan.pdf")
    assert kinds(read(tmp_path, "a.pdf", pdf(["Melanoma."], PICTURE % b"40 780 Td"))) == {Pdf.SCANNED_PAGES}
    assert kinds(read(tmp_path, "a.pdf", pdf(PICTURE % b"200 400 Td"))) == {Pdf.MOSTLY_PICTURE}
    assert not read(tmp_path, "a.pdf", pdf(PICTURE % b"3 Tr 200 400 Td")).problems


def test_a_pdfs_filled_fields_are_read(tmp_path):
    field = "<</Type/Annot/Subtype/Widget/FT/Tx/T(Margen)/V(libre)/Rect[0 0 90 20]>>"
    content = pdf(["Informe."], marks=field).replace(b"/Type/Catalog", b"/AcroForm<<>>")
    assert read(tmp_path, "a.pdf", content).documents()[0].text == "Informe.\nMargen: libre"


def test_a_word_form_is_read_as_it_is_filled_in():
    corpus = read_any(CASES / "word-fields/form.docx")
    assert corpus.documents()[0].text.splitlines() == [
        "Margen: afectado",
        "Necrosis: ☐ sí ☒ no",
        "Grado: ",
        "Diagnóstico: nevus.",
        "Adenda: se aconseja ampliar el margen.",
    ]
    assert not corpus.problems


def test_a_word_files_drawn_fields_are_read_and_what_it_embeds_is_read_or_named(tmp_path):
    def field(instruction):
        begin, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "end"))
        return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{end}"

    body = "<w:p>" + field(r"EQ \f(1,2)") + "<w:r><w:t> </w:t></w:r>" + field(r'SYMBOL 109 \f "Symbol"') + "</w:p>"
    chunks = {"a.docx": word("<w:p><w:r><w:t>Inner</w:t></w:r></w:p>"), "b.txt": "1 < 2", "c.rtf": r"{\rtf1 x}"}
    corpus = read(tmp_path, "a.docx", word(body + "".join(f'<w:altChunk w:id="{name}"/>' for name in chunks), chunks))
    assert (corpus.documents()[0].text, kinds(corpus)) == ("1/2 µ\nInner\n1 < 2", {Office.EMBEDDED})


def test_strict_open_xml_is_read():
    for name in ("strict.docx", "strict.xlsx"):
        assert read_any(CASES / "strict-ooxml" / name).documents()[0].text == "The kiln at Ashford fires stoneware."


def test_struck_out_words_are_left_out_and_reported_in_each_format(tmp_path):
    document, book = docx.Document(), openpyxl.Workbook()
    paragraph = document.add_paragraph("Un ")
    paragraph.add_run("melanoma ").font.strike = True
    paragraph.add_run("nevus")
    document.save(tmp_path / "a.docx")
    book.active.append(["text"])
    book.active.append([CellRichText("Un ", TextBlock(InlineFont(strike=True), "melanoma "), "nevus")])
    book.save(tmp_path / "b.xlsx")
    (tmp_path / "c.html").write_text("Un <s>melanoma</s> nevus")
    (tmp_path / "d.html").write_text("<style>.x{text-decoration:line-through}</style>Un <b class=x>melanoma</b> nevus")
    corpus = read_any(tmp_path)
    assert [document.text for document in corpus.documents()] == ["Un nevus"] * 4
    assert [problem.kind for problem in corpus.problems] == [Markup.STRUCK_OUT] * 4


def test_what_a_workbook_hides_is_reported_and_a_hidden_sheet_is_not_read(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "text"], ["a", "Un nevus."], ["b", "Un lipoma."], ["c", "#REF!"]):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    (hidden := book.create_sheet("Claves")).sheet_state = "veryHidden"
    for row in (["id", "text"], ["d", "Un nombre y un teléfono."]):
        hidden.append(row)
    book.save(tmp_path / "a.xlsx")
    corpus = read_any(tmp_path)
    assert [document.name for document in corpus.documents()] == ["a", "b"]
    assert {Office.HIDDEN_CELLS, Office.HIDDEN_SHEETS, Office.FAILED_FORMULAS} <= {p.kind for p in corpus.problems}


def test_spans_whose_ends_are_inclusive_are_reported(tmp_path):
    line = '{{"text": "Salt melts in water.", "label": [[0, {}, "M"], [14, {}, "M"]]}}'
    assert "one letter before" in causes(read(tmp_path, "a.jsonl", line.format(3, 18)))
    assert not read(tmp_path, "b.jsonl", line.format(4, 19)).problems
