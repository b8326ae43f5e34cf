import gzip
import json
import re
import textwrap

import pytest

from arcloop.errors import FormatError
from arcloop.formats.patents.wording import is_procedure
from arcloop_labelstudio.files.export_file import read_any
from samples import CORPORA, needs_corpora
from user_files import BACKGROUND, CASES, CLAIM, PROCEDURE, causes, grant, pdf, read, zipped

TYPED = re.sub("</?sub>", "", PROCEDURE)
DESCRIPTION = (
    f'<heading>BACKGROUND</heading><p num="0001">{BACKGROUND}</p><p num="0002">{PROCEDURE}</p>'
    '<heading>EXAMPLES</heading><p num="0003">The following examples do not limit the invention.</p>'
    '<heading><b>Example </b><b>1</b></heading><p num="0000">Phenyl ethers</p><heading>Step A: Anisole</heading>'
    '<p num="0004"><chemistry><img file="1.tif"/></chemistry></p>'
    f'<p num="0005">{PROCEDURE}<tables><table><row><entry>2 g</entry><entry>3 g</entry></row></table></tables></p>'
    '<p num="0006">White solid</p><p num="0007"><sup>1</sup>H NMR (CDCl<sub>3</sub>) &#x3b4; 3.8 (s, 3H).</p>'
    f'<p num="0008">Step B: {PROCEDURE}</p><p num="0009">{PROCEDURE}</p>'
)


def test_a_patent_becomes_its_procedures_each_under_its_heading(tmp_path):
    corpus = read(tmp_path, "a.XML.gz", gzip.compress(grant(DESCRIPTION).encode()))
    assert [(document.name, document.text, document.metadata["paragraphs"]) for document in corpus.documents()] == [
        (
            "US7654321B2-001",
            f"Example 1\nPhenyl ethers\nStep A: Anisole\n{TYPED}\nWhite solid\n1H NMR (CDCl3) δ 3.8 (s, 3H).",
            "0005, 0006, 0007",
        ),
        ("US7654321B2-002", f"Step B:\n{TYPED}", "0008"),
        ("US7654321B2-003", f"Step B:\n{TYPED}", "0009"),
    ]
    assert corpus.documents()[1].metadata == {
        "patent": "US7654321B2",
        "example": "Example 1",
        "heading": "Step B:",
        "paragraphs": "0008",
    }
    assert "3 other paragraph(s), 1 claim(s) and 1 table(s)" in corpus.notes[-1] and not corpus.problems


def test_whole_keeps_the_claims_the_background_and_the_tables(tmp_path):
    [document] = read(tmp_path, "a.xml", grant(DESCRIPTION), whole=True).documents()
    assert all(part in document.text for part in ("Ethers\n", BACKGROUND, CLAIM, "2 g\t3 g", TYPED))


def test_a_patent_without_a_procedure_says_so(tmp_path):
    with pytest.raises(FormatError, match=r"(?s)no procedure was found in 1 patent\(s\): US7654321B2.*--whole"):
        read(tmp_path, "a.xml", grant(f"<p>{BACKGROUND}</p>"))


@pytest.mark.parametrize(
    ("number", "xml"),
    [
        (
            "EP1234567A1",
            '<ep-patent-document country="EP" doc-number="1234567" kind="A1"><description><heading>Example 1</heading>'
            '<p num="0012">{}</p></description></ep-patent-document>',
        ),
        (
            "US20010000001A1",
            "<patent-application-publication><doc-number>20010000001</doc-number><kind-code>A1</kind-code>"
            "<subdoc-description><section><heading>Example 1</heading><paragraph><number>&lsqb;0012&rsqb;</number> {}"
            "</paragraph></section></subdoc-description></patent-application-publication>",
        ),
        (
            "US6333333B1",
            "<PATDOC><B110><DNUM><PDAT>06333333</PDAT></DNUM></B110><B130><PDAT>B1</PDAT></B130><SDODE><H><STEXT>"
            "<PDAT>Example 1</PDAT></STEXT></H><PARA><PTEXT><PDAT>{}</PDAT></PTEXT></PARA></SDODE></PATDOC>",
        ),
    ],
)
def test_each_offices_xml_is_read_and_its_entities_are_spelt_out(tmp_path, number, xml):
    written = "&agr;-Pinene (5&thinsp;&mgr;L) was stirred at &minus;5&deg; C. &amp; 10<sup>-3</sup> bar to give &Dgr;."
    [document] = read(tmp_path, "a.xml", xml.format(written)).documents()
    assert document.text == "Example 1\nα-Pinene (5 μL) was stirred at −5° C. & 10^-3 bar to give Δ."
    assert document.metadata["patent"] == number


def test_one_bad_document_does_not_stop_a_bulk_file(tmp_path):
    good = [grant(f"<p>{PROCEDURE} ñ</p>", number).encode() for number in ("01", "02")]
    listing = b'<?xml version="1.0"?>\n<sequence-cwu/>\n'
    bulk = good[0] + good[0][:300] + b"\n" + listing + good[0].replace(b"Phenol", b"<") + good[1]
    corpus = read(tmp_path, "week.zip", zipped({"ipg.xml": bulk}))
    assert [(document.name, document.text[-1]) for document in corpus.documents()] == [
        ("US1B2-001", "ñ"),
        ("US2B2-001", "ñ"),
    ]
    assert [str(problem.place).rpartition("/")[2] for problem in corpus.problems] == ["ipg.xml:6", "ipg.xml:11"]


@pytest.mark.parametrize("is_indented", [False, True])
def test_a_google_patents_page_gives_its_procedures(tmp_path, is_indented):
    body = re.sub("</?sub>", r"\n  \g<0>\n  ", PROCEDURE) if is_indented else PROCEDURE
    page = (
        '<html><head><meta name="citation_patent_number" content="US:7654321:B2"></head><body>'
        '<section itemprop="description"><h2>Description</h2><ul class="description"><heading>Example 2</heading>'
        f'<li><para-num num="[0031]"></para-num><div class="description-line" num="0031">{body}</div></li></ul>'
        f'</section><div class="claims"><div class="claim" num="1">{CLAIM}</div></div>'
        f"<p>Similar: {PROCEDURE}</p></body></html>"
    )
    [document] = read(tmp_path, "saved.html", page).documents()
    assert (document.name, document.text, document.metadata["paragraphs"]) == (
        "US7654321B2-001",
        f"Example 2\n{TYPED}",
        "0031",
    )


@pytest.mark.parametrize("numbers", [("[0001] ", "[0002] ", "[0003] "), ("", "", "")])
def test_a_printed_patent_gives_its_procedures_across_pages(tmp_path, numbers):
    first, second, third = (textwrap.wrap(n + t, 62) for n, t in zip(numbers, (BACKGROUND, TYPED, TYPED), strict=True))
    pages = [
        ["(12) United States Patent", "(10) Patent No.: US 7,654,321 B2"],
        None,
        ["US 7,654,321 B2", "1", "BACKGROUND", *first, "Example 1", "Anisole", *second[:2], "10", "15"],
        ["US 7,654,321 B2", "3", *second[2:], "Example 2", *third, "What is claimed is:", *textwrap.wrap(CLAIM, 62)],
    ]
    corpus = read(tmp_path, "a.pdf", pdf(*pages))
    assert [document.text for document in corpus.documents()] == [f"Example 1\nAnisole\n{TYPED}", f"Example 2\n{TYPED}"]
    assert corpus.documents()[1].name == "US7654321B2-002" and "1 claim(s)" in corpus.notes[-1] and not causes(corpus)


@needs_corpora
def test_procedures_are_told_from_real_paragraphs_that_are_none():
    records = [
        json.loads(line)
        for line in gzip.decompress((CORPORA / "patents/paragraphs.jsonl.gz").read_bytes()).splitlines()
    ]
    kept = {kind: [is_procedure(r["text"]) for r in records if r["procedure"] == kind] for kind in (True, False)}
    assert sum(kept[True]) >= 0.97 * len(kept[True]) and sum(kept[False]) <= 0.1 * len(kept[False])


@needs_corpora
def test_every_real_patent_gives_procedures_or_says_that_it_has_none(tmp_path):
    for path in (CORPORA / "patents").iterdir():
        if not path.name.startswith(("paragraphs", "EP")):  # the EPO's sample is too large for a quick test
            (tmp_path / path.name).symlink_to(path)
    corpus = read_any(tmp_path)
    patents = {document.metadata.get("patent") for document in corpus.documents()}
    assert patents == {"US6840965B2", "US7470803B2", "US8927118B2", "US20010000943A1"}
    assert sum("no procedure" in note for note in corpus.notes) == 3 and not corpus.problems
    assert not any(re.search(r"&\w+;|</?su[bp]>", document.text) for document in corpus.documents())


def test_the_usptos_old_bulk_text_gives_procedures_with_their_signs_spelt_out(tmp_path):
    content = (CASES / "aps-bulk/pftaps19850101_wk01.txt").read_text()
    signs = ".alpha.-Pinene (2 g), K.sub.2 CO.sub.3 (5 .mu.g), CH.sub.2 Cl.sub.2 and 10.sup.-3 M HNO.sub.3 in it"
    corpus = read(tmp_path, "week.txt", content.replace("Phenol (2.0 g)", signs).replace("\n", "  \r\n"))
    first, second = corpus.documents()
    assert (first.name, second.name, corpus.problems) == ("US1-001", "US2-001", [])
    assert first.text.startswith("EXAMPLE 1\nAniline") and "for 2 hours at 50° C." in first.text
    assert (
        "α-Pinene (2 g), K2CO3 (5 µg), CH2Cl2 and 10^-3 M HNO3 in it was" in second.text
        and "claimed" not in second.text
    )


def test_a_patent_in_another_language_is_kept_whole(tmp_path):
    xml = '<ep-patent-document lang="de"><description><p>Phenol wurde gerührt.</p></description></ep-patent-document>'
    assert read(tmp_path, "a.xml", xml).documents()[0].text == "Phenol wurde gerührt."
