"""Files of the kinds that users bring, made from the tests' own words."""

import io
import zipfile
import zlib
from pathlib import Path

import openpyxl

from arcloop.formats.options import ReadOptions
from arcloop_labelstudio.files.export_file import read_any

CASES = Path(__file__).parents[1] / "core/formats/cases"
PROCEDURE = (
    "Phenol (2.0 g) and K<sub>2</sub>CO<sub>3</sub> (3.1 g) were stirred in acetone (20 mL) for 3 h. "
    "The mixture was filtered and concentrated to give the title compound (1.8 g)."
)
BACKGROUND = "Kinase inhibitors are known to be useful in cancer. There remains a need for new compounds."
CLAIM = "1. A process in which phenol (2 g) was stirred in acetone (20 mL) and was filtered to give a solid."
REPORTS = [
    ["NHC", "fecha", "diagnostico"],
    ["000123", "2024-01-05", "MAMA IZDA: CARCINOMA DUCTAL INFILTRANTE; GRADO 2."],
    ["000124", "2024-01-06", "RIÑÓN: CARCINOMA DE CÉLULAS CLARAS.\nMÁRGENES LIBRES."],
    ["000123", "2024-03-01", "GANGLIO, AXILA: METÁSTASIS DE CARCINOMA."],
]


def read(folder, name, content, **options):
    """The corpus in a file with this content."""
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_any(folder / name, ReadOptions(**options))


def marks(document):
    return [(document.text_of(mention), mention.label) for mention in document.mentions]


def causes(corpus):
    return "\n".join(map(str, corpus.problems))


def kinds(corpus):
    return {problem.kind for problem in corpus.problems}


def grant(description, number="07654321"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE us-patent-grant SYSTEM "grant.dtd" [ ]>\n'
        '<us-patent-grant country="US"><us-bibliographic-data-grant><publication-reference><document-id>'
        f"<doc-number>{number}</doc-number><kind>B2</kind></document-id></publication-reference>"
        "<invention-title>Ethers</invention-title></us-bibliographic-data-grant>\n"
        f'<description>{description}</description>\n<claims><claim num="1"><claim-text>{CLAIM}</claim-text></claim>'
        "</claims></us-patent-grant>\n"
    )


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def _links(links):
    listed = "".join(
        f'<Relationship Id="{target}" Type="a/{kind}" Target="{target}"/>' for target, kind in links.items()
    )
    return f"<Relationships>{listed}</Relationships>"


def word(body, chunks=()):
    """A Word file with this XML for its body, and these files to embed."""
    return zipped(
        {
            "_rels/.rels": _links({"document.xml": "officeDocument"}),
            "_rels/document.xml.rels": _links(dict.fromkeys(chunks, "aFChunk")),
            "document.xml": f'<w:document xmlns:w="w"><w:body>{body}</w:body></w:document>',
            **dict(chunks),
        }
    )


def sheet(rows, strings=""):
    """A workbook with this XML for its one sheet's rows, and for its shared texts."""
    return zipped(
        {
            "_rels/.rels": _links({"book.xml": "officeDocument"}),
            "_rels/book.xml.rels": _links({"sheet.xml": "worksheet", "texts.xml": "sharedStrings"}),
            "book.xml": '<workbook><sheets><sheet name="A" id="sheet.xml"/></sheets></workbook>',
            "sheet.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
            "texts.xml": f"<sst>{strings}</sst>",
        }
    )


def forms_in_forms(depth):
    """A PDF whose page draws a form ten times, which draws another ten times, and so on."""
    forms = b"".join(
        b"%d 0 obj<</Subtype/Form/Resources<</XObject<</X %d 0 R>>>>>>stream\n%s\nendstream\nendobj\n"
        % (number, number + 1, b"/X Do " * 10)
        for number in range(10, 10 + depth)
    )
    return pdf(b"/X Do").replace(b"/Font<<", b"/XObject<</X 10 0 R>>/Font<<").replace(b"xref", forms + b"xref", 1)


def sheets_of(path):
    """From each sheet's name to its rows, as mappings from its header."""
    rows = {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}
    return {name: [dict(zip(own[0], row, strict=True)) for row in own[1:]] for name, own in rows.items()}


def pdf(*pages, marks=""):
    """Each page is a list of lines, None for a scan, or the bytes of its content."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"",
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        if page is None:
            content = b"q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q"
        elif isinstance(page, bytes):
            content = page
        else:
            lines = "".join("({}) '".format(line.replace("(", r"\(").replace(")", r"\)")) for line in page)
            content = f"BT /F 9 Tf 12 TL 40 780 Td {lines} ET".encode("cp1252")
        packed = zlib.compress(content)
        objects.append(b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(packed), packed))
        objects.append(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>"
            b"/Contents %d 0 R/Annots[%s]>>" % (len(objects), marks.encode())
        )
    kids = b" ".join(b"%d 0 R" % (5 + 2 * place) for place in range(len(pages)))
    objects[1] = b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages))
    data, table = bytearray(b"%PDF-1.4\n"), [b"0000000000 65535 f \n"]
    for number, content in enumerate(objects, 1):
        table.append(b"%010d 00000 n \n" % len(data))
        data += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    trailer = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (len(table), len(data))
    return bytes(data) + b"xref\n0 %d\n" % len(table) + b"".join(table) + trailer
