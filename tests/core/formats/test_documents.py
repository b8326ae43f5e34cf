import io

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml

from arcloop.errors import FormatError
from user_files import causes, pdf, read


def test_a_page_that_is_no_patent_is_one_document_as_a_browser_shows_it(tmp_path):
    page = (
        "<html><head><title>Visor</title><style>p{}</style></head><body><script>x()</script><h1>Informe</h1>"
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
    symbol("Wingdings", "F0FC")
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
    with pytest.raises(FormatError, match="no text layer, so it is a scan"):
        read(tmp_path, "r.pdf", pdf(None, None))
    corpus = read(tmp_path, "r.pdf", pdf(["Melanoma."], None, marks="<</Type/Annot/Subtype/Highlight/Rect[0 0 9 9]>>"))
    assert "left out: 2." in causes(corpus) and "2 comment(s), highlight(s)" in causes(corpus)


@pytest.mark.parametrize("suffix", ["pdf", "docx", "xlsx", "zip", "xml", "json", "csv.gz"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    with pytest.raises(FormatError, match=rf"\n.*bad\.{suffix}(:1)?: "):
        read(tmp_path, f"bad.{suffix}", b"PK\x03\x04 cut short")
