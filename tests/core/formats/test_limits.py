import gzip
import http.server
import threading
import tracemalloc

import pytest

from arcloop.errors import FormatError
from arcloop.formats.corpus import read_documents
from arcloop.formats.options import Report
from arcloop.formats.sources import limits
from arcloop_labelstudio.files.export_file import all_formats
from user_files import PROCEDURE, causes, forms_in_forms, grant, pdf, read, sheet, word, zipped

FILLER = b" " * (25 * limits.MB)


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth > 1 else {"a.txt": "Deep."})


def laughs():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return grant("<p>&e9;</p>").replace("[ ]", f'[<!ENTITY e0 "ha">{entities}]')


PAST_A_LIMIT = {
    "a.txt.gz": (lambda: gzip.compress(FILLER), "400 times its size"),
    "a.zip": (lambda: zipped({f"{n}.txt": FILLER[: limits.MB] for n in range(25)}), "400 times its size"),
    "a.xlsx": (lambda: zipped({"xl/sharedStrings.xml": FILLER}), "400 times its size"),
    "a.docx": (lambda: zipped({"word/document.xml": FILLER}), "400 times its size"),
    "a.pdf": (lambda: pdf(FILLER), "400 times its size"),
    "pages.pdf": (lambda: pdf(*[b""] * (limits.MAX_PAGES + 1)), "5,000 pages"),
    "deep.zip": (lambda: nested(limits.MAX_ARCHIVE_DEPTH + 1), "nested more than 3 deep"),
    "deep.xml": (lambda: grant("<b>" * 300 + "</b>" * 300), "nested more than 256 deep"),
    "deep.html": (lambda: "<p>Kept</p>" + "<div>" * 300 + "Lost", "nested more than 256 deep"),
    "tags.xml": (lambda: grant("<b/>" * limits.MAX_ELEMENTS), "3,000,000 tags"),
    "tags.docx": (lambda: word("<w:p/>" * 2_000_000), "for each of its bytes"),
    "again.docx": (lambda: word('<w:altChunk w:id="a.txt"/>' * 99, {"a.txt": "a" * limits.MB}), "400 times its size"),
    "padded.docx.gz": (lambda: gzip.compress(bytes(limits.MB) + word("<w:p/>" * 2_000_000)), "for each of its bytes"),
    "row.xlsx": (lambda: sheet(f"<row>{'<c/>' * 2_000_000}</row>"), "for each of its bytes"),
    "wide.xlsx": (lambda: sheet(f"<row>{'<c/>' * 20_000}</row>"), "16,384 cells in a row"),
    "shared.xlsx": (
        lambda: sheet('<row><c t="s"><v>0</v></c></row>' * 999, f"<si><t>{'a' * 30_000}</t></si>"),
        "400 times",
    ),
    "forms.pdf": (lambda: forms_in_forms(9), "for each of its bytes"),
    "strokes.pdf": (lambda: pdf(b"0 0 m 1 1 l S " * 500_000), "for each of its bytes"),
    "tags.html.gz": (lambda: gzip.compress(b"<p>" * 2_000_000), "for each of its bytes"),
    "cells.csv.gz": (lambda: gzip.compress(b"a," * 2_000_000), "cells in a row"),
    "lists.json.gz": (lambda: gzip.compress(b"[[" + b"[]," * 2_000_000), "for each of its bytes"),
    "lists.jsonl.gz": (lambda: gzip.compress(b'{"a":[' + b"[]," * 2_000_000), "for each of its bytes"),
    "lines.conll.gz": (lambda: gzip.compress(b"a O\n" * 2_000_000), "for each of its bytes"),
    "lines.zip": (lambda: zipped({"a.txt": "a", "a.ann": "\n" * 2_000_000}), "for each of its bytes"),
    "laughs.xml": (laughs, "entities of its own"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(tmp_path, name):
    make, cause = PAST_A_LIMIT[name]
    with pytest.raises(FormatError, match=cause):
        read(tmp_path, name, make())


def test_archives_within_the_limit_are_read_and_a_bad_one_stops_no_other(tmp_path):
    corpus = read(
        tmp_path, "a.zip", zipped({"good.zip": nested(2), "bad.zip": b"PK", "b.txt.gz": gzip.compress(b"B.")})
    )
    assert [document.name for document in corpus.documents()] == ["b", "good/in/a"] and "bad.zip" in causes(corpus)


def test_no_reader_fetches_an_entity_or_an_address(tmp_path):
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    (tmp_path / "own").write_text("PRIVATE")
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        files = {
            "dtd.xml": grant(f"<p>{PROCEDURE}</p>").replace("grant.dtd", f"{url}/dtd"),
            "far.xml": grant(f"<p>{PROCEDURE}</p>").replace("[ ]", f'[<!ENTITY % far SYSTEM "{url}/far"> %far;]'),
            "own.xml": grant(f"<p>{PROCEDURE} &own;</p>").replace("[ ]", f'[<!ENTITY own SYSTEM "{tmp_path}/own">]'),
            "page.html": f'<img src="{url}/img"><iframe src="{url}/frame"></iframe><p>Text.</p>',
        }
        corpus = read(tmp_path, "a.zip", zipped(files))
        server.shutdown()
    assert not asked and "own.xml:1: it uses entities" in causes(corpus)
    assert len(corpus.documents()) >= 2 and not any("PRIVATE" in document.text for document in corpus.documents())


@pytest.mark.parametrize(
    ("name", "head", "unit"),
    [
        ("a.xml", "", grant(f"<p>{PROCEDURE}</p><!--{'x' * 100_000}-->")),
        ("a.jsonl", "", '{"text": "%s"}\n' % ("x" * 100_000)),
        ("a.csv", "n,text\n", f"1,{'x' * 2000}\n"),
        ("a.json", "", '{\n"data": {"text": "%s"}}\n' % ("x" * 3000)),
    ],
    ids=["xml", "jsonl", "csv", "json"],
)
def test_a_file_twice_as_large_takes_no_more_memory_and_shows_progress(tmp_path, name, head, unit):
    def peak(count):
        (tmp_path / name).write_text(head + unit * count)
        told = []
        tracemalloc.start()
        assert (
            sum(1 for _ in read_documents(tmp_path / name, Report(), None, all_formats(), progress=told.append))
            == count
        )
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert told[-1] == 1 and any(0.3 < done < 0.7 for done in told)
        return most

    count = {"a.csv": 2100, "a.json": 1400}.get(name, 40)  # more lines than are sampled for a header
    assert peak(2 * count) < 1.25 * peak(count)
