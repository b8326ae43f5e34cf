import json
import unicodedata
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.document import Document, Mention, Relation, Span, tidy_fragments
from arcloop.formats.brat.conf import read_annotation_conf
from arcloop.formats.brat.folder import safe_name
from arcloop.formats.brat.reader import read_standoff
from arcloop.formats.brat.remainder import ann_of, read_ann
from arcloop.formats.brat.writer import write_ann
from arcloop.formats.corpus import read_corpus
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.files.export_file import read_any
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.tasks import as_imported, config_for, write_task
from samples import CORPORA, content, files_of, garden, needs_corpora, write_brat

TEXT = "Ana podó el rosal.\nLuis regó la higuera vieja y el seto.\n"
ANN = (
    "T1\tPerson 0 3\tAna\n"
    "T2\tPrune 4 8\tpodó\n"
    "T3\tPlant 12 17\trosal\n"
    "T4\tPlant 32 39;51 55\thiguera seto\n"
    "T5\tPerson 19 23\tLuis\n"
    "E1\tPrune:T2 Agent:T1 Theme:T3\n"
    "A1\tNegated E1\n"
    "M1\tSize T3 Large\n"
    "N1\tReference T3 Flora:77\tRosa\n"
    "R1\tNear From:T3 To:T4\t\n"
    "R2\tBefore Arg1:E1 Arg2:T5\n"
    "*\tSame T1 T5 T3\n"
    "#1\tAnnotatorNotes T3\t8000/3\n"
    "#2\tAnnotatorNotes E1\tcheck this one\n"
    "a stray line\n"
)


def through_editor(text, ann, edit=lambda result: result):
    document, _ = read_ann(Document(name="d", text=text), ann)
    config = read_config(config_for([document]) or write_config(["X"]))
    task = json.loads(json.dumps(write_task(document, config, gold=True)))
    edited, faults = read_result(edit(task["annotations"][0]["result"]), text, config, "d")
    document, problems = as_imported(edited, task["data"], config)
    return ann_of(document), [*faults, *map(str, problems)]


def without(id_):
    return lambda result: [
        item for item in result if id_ not in (item.get("id"), item.get("from_id"), item.get("to_id"))
    ]


def test_every_kind_of_line_survives_the_editor():
    assert through_editor(TEXT, ANN) == (ANN, [])


def test_deleting_a_mention_reports_and_drops_what_depends_on_it():
    ann, messages = through_editor(TEXT, ANN, without("T3"))
    assert [line.split("\t")[0] for line in ann.splitlines()] == ["T1", "T2", "T4", "T5", "*", "a stray line"]
    assert "*\tSame T1 T5\n" in ann
    assert all(
        any(f": {id_} is left out" in message for message in messages)
        for id_ in ("E1", "A1", "M1", "N1", "R1", "R2", "#2")
    )


def test_a_resized_mention_keeps_its_id_and_a_new_one_takes_a_free_id():
    def edit(result):
        next(item for item in result if item.get("id") == "T3")["value"].update(start=9, text="el rosal")
        return [*result, {"id": "x", "type": "labels", "value": {"start": 23, "end": 28, "labels": ["Prune"]}}]

    ann, _ = through_editor(TEXT, ANN + "R3\tNear Arg1:T6 Arg2:T1\n", edit)
    assert "T3\tPlant 9 17\tel rosal\n" in ann and "E1\tPrune:T2 Agent:T1 Theme:T3\n" in ann
    assert ann.endswith("T7\tPrune 24 28\tregó\n")  # trimmed, and not the dangling T6


@st.composite
def documents(draw):
    text = draw(st.text("ab é\u0301😀\r\n\t<&\ufeff\u2028\xa0", min_size=1, max_size=40))
    spans = st.tuples(st.integers(0, len(text)), st.integers(0, len(text))).map(lambda pair: Span(*sorted(pair)))
    shapes = draw(st.lists(st.lists(spans, min_size=1, max_size=3), max_size=6))
    labels, codes = st.sampled_from(["A", "FRAGMENT", "b-2"]), st.sampled_from([None, "8140/3"])
    tidied = [tidy_fragments(text, shape) for shape in shapes]
    mentions = list(dict.fromkeys(Mention(label=draw(labels), fragments=f, code=draw(codes)) for f in tidied if f))
    pairs = draw(st.lists(st.permutations(mentions), max_size=4)) if len(mentions) > 1 else []
    names = st.sampled_from(["Linked_to", "Linked_by", "FRAGMENT"])
    return Document(text=text).annotated(
        mentions, {Relation(label=draw(names), source=p[0], target=p[1]) for p in pairs}
    )


@given(documents())
def test_a_written_document_reads_back_the_same(document):
    ann, _ = write_ann(document)
    standoff = read_standoff(document.text, ann)
    assert content(standoff.document) == content(document) and not standoff.problems
    assert through_editor(document.text, ann) == (ann, [])


_WORDS = [
    "T1",
    "T2",
    "R1",
    "E1",
    "#1",
    "*",
    "A",
    "AnnotatorNotes",
    "Arg1:T1",
    "Arg2:T2",
    "0",
    "3",
    "7;9",
    "99",
    "8000/3",
]
_LINES = st.lists(st.sampled_from([*_WORDS, *"  \t\t\r\ufeff²"]), max_size=9).map("".join)


@given(st.lists(st.one_of(_LINES, st.sampled_from(ANN.splitlines())), max_size=12).map("\n".join))
def test_any_file_at_all_comes_back_byte_for_byte(ann):
    assert through_editor(TEXT, ann)[0] == ann


def _shifted(ann, text, original=TEXT):
    """The file with offsets counted in `text`, a variant of the original."""
    document = read_standoff(original, ann).document

    def moved(mention):
        words = [original[a:b] for a, b in mention.fragments]
        found = [next(f for f in (w, unicodedata.normalize("NFD", w)) if f in text) for w in words]
        return replace(mention, fragments=tuple(Span(text.index(w), text.index(w) + len(w)) for w in found))

    return write_ann(Document(text=text).annotated(map(moved, document.mentions)))[0]


CRLF, NFD = TEXT.replace("\n", "\r\n"), unicodedata.normalize("NFD", TEXT)


@pytest.mark.parametrize(
    ("text", "ann"),
    [
        (CRLF.encode(), ANN.replace("\n", "\r\n").encode()),
        (CRLF.encode(), _shifted(ANN, CRLF).encode()),
        (TEXT.encode("utf-8-sig"), ANN.encode("utf-8-sig")),
        (TEXT.encode("utf-8-sig"), _shifted(ANN, "\ufeff" + TEXT).encode()),
        (TEXT.encode("utf-16"), ANN.encode("utf-16")),
        (NFD.encode(), ANN.encode()),
        (NFD.encode(), _shifted(ANN, NFD).encode()),
        (TEXT.encode(), ANN.replace("\n", "\t\n\n").encode()),
    ],
    ids=[
        "crlf-as-one",
        "crlf-as-two",
        "bom-uncounted",
        "bom-counted",
        "utf-16",
        "nfd",
        "nfd-counted",
        "tabs",
    ],
)
def test_files_as_people_have_them_give_the_clean_result(tmp_path, text, ann):
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("sub/Doc.TXT", text)
        archive.writestr("sub/Doc.Ann", ann)
        archive.writestr("__MACOSX/sub/._Doc.txt", b"\0\5")
    [document] = read_corpus(tmp_path / "c.zip").documents()
    found = {unicodedata.normalize("NFC", document.text_of(mention)): mention.code for mention in document.mentions}
    assert (document.name, found) == (
        "sub/Doc",
        {"Ana": None, "podó": None, "rosal": "8000/3", "higuera seto": None, "Luis": None},
    )


def test_a_new_mention_is_counted_as_its_file_counts():
    added = {"id": "x", "type": "labels", "value": {"start": 25, "end": 29, "labels": ["Prune"]}}
    assert through_editor(CRLF, ANN, lambda result: [*result, added])[0] == ANN + "T6\tPrune 24 28\tregó\n"


def test_bad_lines_are_named_and_kept_and_a_bad_document_stops_no_other(cli, tmp_path):
    source = write_brat(garden(2), tmp_path / "in")
    wrong = "T1\tA 0 900\tOn\nT2\tA 3 9\tother\nR1\tB Arg1:T2 Arg2:T9\n"
    (source / "note-0-0.ann").write_text(wrong)
    (source / "binary.txt").write_bytes(b"a\n\0")
    (source / "alone.ann").write_text("")
    messages = cli("convert", source, tmp_path / "out").err
    for expected in (
        "0.ann:1: T1 ends at offset 900",
        "0.ann:2: the offsets of T2",
        "0.ann:3: it refers to T9",
        "binary.txt:2",
        "alone.ann",
    ):
        assert expected in messages
    assert (tmp_path / "out/note-0-0.ann").read_text() == wrong and (tmp_path / "out/note-0-1.ann").exists()
    cli("convert", source, tmp_path / "strict", "--strict", code=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def test_nothing_is_overwritten(cli, tmp_path):
    source = write_brat(garden(1), tmp_path / "in")
    before = files_of(source)
    assert "never overwritten" in cli("convert", source, source, code=1).err
    assert files_of(source) == before


@given(st.text("./\\:a \0é", max_size=12))
def test_a_name_stays_inside_its_folder(name):
    assert all(part and not part.startswith(".") and "\\" not in part for part in safe_name(name).split("/"))


def test_documents_with_clashing_or_escaping_names_are_all_written(cli, tmp_path):
    names = ["../up", "/abs", "a", "A", "a", "a.txt/b", "manifest.json/c"]
    (tmp_path / "in.jsonl").write_text(
        "".join(json.dumps({"name": n, "text": f"text {i}"}) + "\n" for i, n in enumerate(names))
    )
    cli("convert", tmp_path / "in.jsonl", tmp_path / "deep/out")
    assert len(set(files_of(tmp_path / "deep/out", "*.txt").values())) == len(names) == len(files_of(tmp_path, "*.txt"))


def test_the_configuration_declares_every_type_in_use(cli, tmp_path):
    (tmp_path / "d.txt").write_text(TEXT)
    (tmp_path / "d.ann").write_text(ANN)
    cli("convert", tmp_path / "d.txt", tmp_path / "out")
    conf = (tmp_path / "out/annotation.conf").read_text()
    for line in (
        "Near\tFrom:Plant, To:Plant",
        "Prune\tAgent*:Person, Theme*:Plant",
        "Size\tArg:Plant, Value:Large",
        "<OVERLAP>\t",
    ):
        assert line in conf
    assert read_annotation_conf(conf)[:2] == (["Person", "Plant", "Prune"], ["Before", "Near"])


def test_the_shared_tasks_spelling_is_read_as_ours_and_written_back_as_it_was():
    text = "Salt melted. It cooled."
    ann = (
        "T1\tENTITY 0 4\tSalt\nT2\tWork-up 13 15\tIt\nT3\tCoreference 13 15\tIt\nR1\tWork-up "
        "Arg1:T2 Arg2:T1\nR2\tCoreference Arg1:T3 Arg2:T1\n"
    )
    document = read_standoff(text, ann).document
    assert [mention.label for mention in document.mentions] == ["ENTITY"] * 2
    assert [arc.label for arc in document.relations] == ["COREFERENCE", "WORK_UP"]
    assert through_editor(text, ann) == (ann, [])


def test_the_authors_token_files_are_read(tmp_path):
    record = {
        "doc_key": "0001",
        "sentences": [["Salt", "(", "x", ")", "2", "g", "."], ["It", "melts"]],
        "Transformed": [[[[7, 7]], [[0, 0], [4, 5]]], [[], [[0, 0]]]],
    }
    (tmp_path / "train.english.jsonlines").write_text(json.dumps(record))
    corpus = read_corpus(tmp_path)
    [document] = corpus.documents()
    [arc] = document.relations
    assert (document.text_of(arc.source), arc.label, document.text_of(arc.target)) == ("It", "TRANSFORMED", "Salt 2 g")
    assert "1 relation(s) with an empty end" in str(corpus.problems[0])


def test_conll_keeps_offsets_and_nesting_and_says_what_it_loses(cli, tmp_path):
    (tmp_path / "d.txt").write_text("Hay  quiste simple (QS).")
    (tmp_path / "d.ann").write_text(
        "T1\tM 5 18\tquiste simple\nT2\tM 5 11\tquiste\nT3\tM 20 22\tQS\nR1\tX Arg1:T3 Arg2:T1\n"
    )
    assert "its 1 arc(s)" in cli("convert", tmp_path / "d.txt", tmp_path / "d.conll").err
    assert (
        "quiste\t5\t11\tV-M\tB-M\nsimple\t12\t18\tO\tE-M\n(\t19\t20\tO\tO\nQS\t20\t22\tO\tW-M\n"
        in (tmp_path / "d.conll").read_text()
    )
    [back], [original] = (read_corpus(tmp_path / name).documents() for name in ("d.conll", "d.txt"))
    assert (back.name, back.text, back.mentions) == ("d", original.text, original.mentions)


def test_plain_conll_is_read(tmp_path):
    (tmp_path / "a.conll").write_text(
        "-DOCSTART- -X- O O\n\nEva NNP B-NP I-PER\nMoss NNP I-NP I-PER\nleft VBD B-VP O\n\nOslo NNP B-NP B-LOC\n"
    )
    [document] = read_corpus(tmp_path).documents()
    assert (document.text, [document.text_of(m) for m in document.mentions]) == (
        "Eva Moss left\nOslo",
        ["Eva Moss", "Oslo"],
    )


@needs_corpora
@pytest.mark.parametrize("name", ["chemu-ref", "cantemist/train", "cantemist/dev1", "cantemist/dev2", "brat-samples"])
def test_real_corpora_come_back_byte_for_byte(cli, tmp_path, name):
    cli("convert", CORPORA / name, tmp_path / "tasks.json")
    cli("convert", tmp_path / "tasks.json", tmp_path / "lines.jsonl")
    cli("convert", tmp_path / "lines.jsonl", tmp_path / "out")
    for pattern in ("*.txt", "*.ann"):
        assert files_of(tmp_path / "out", pattern) == files_of(CORPORA / name, pattern)


def test_shifted_json_offsets_and_bare_carriage_returns_are_named(cli, tmp_path):
    mention = {"label": "M", "fragments": [[0, 3]], "text": "ivy"}
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.jsonl").write_text(json.dumps({"text": " ivy", "mentions": [mention]}))
    (tmp_path / "in/b.txt").write_text(TEXT)
    (tmp_path / "in/b.ann").write_bytes(ANN.replace("\n", "\r").encode())
    messages = cli("convert", tmp_path / "in", tmp_path / "out").err
    assert "a.jsonl:1: the offsets of mentions.0" in messages and "b.ann:1: lines end in a bare CR" in messages


@pytest.mark.parametrize("code", ["8140/3", "STONE", "GB-KEN", "p.14", "12/03/2021", "two words"])
@pytest.mark.parametrize("between", ["brat", "a.jsonl", "a.json", "a.conll"])
def test_any_code_survives_any_format(cli, tmp_path, code, between):
    record = {"text": "Kiln", "mentions": [{"label": "Tool", "fragments": [[0, 4]], "code": code}]}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    cli("convert", tmp_path / "in.jsonl", tmp_path / between, "--strict")
    assert read_any(tmp_path / between).documents()[0].mentions[0].code == code


NOTES = ["12/03/2021", "3.4.21", "2021-03-12", "03/2021", "12-mar-21", "10:30", "p.14", "pág.3", "fig2", "5mg", "STONE"]
CODES = ["8140/3", "8000/6/H", "C50.9", "j45.9", "P14", "0DTJ4ZZ", "64-17-5", "CHEBI:15377", "73211009", "1.1.1.1"]


@pytest.mark.parametrize("note", NOTES + CODES)
def test_a_note_is_a_code_only_if_it_reads_as_one(note):
    [mention] = read_standoff("Kiln", f"T1\tTool 0 4\tKiln\n#1\tAnnotatorNotes T1\t{note}\n").document.mentions
    assert mention.code == (note if note in CODES else None)


@pytest.mark.parametrize("more", ["", "#2\tAnnotatorNotes T1\t8140/3\n"])
def test_a_date_that_an_earlier_release_showed_as_a_code_comes_back_as_the_note_that_it_was(more):
    ann = f"T1\tTool 0 4\tKiln\n#1\tAnnotatorNotes T1\t12/03/2021\n{more}"
    shown = Mention(label="Tool", fragments=(Span(0, 4),), id="T1", code="12/03/2021")
    config = read_config(write_config(["Tool"], codes=True))
    document, problems = as_imported(Document(text="Kiln").annotated([shown]), {"brat": ann}, config)
    assert (ann_of(document), problems) == (ann, []) and document.mentions[0].code != shown.code


def test_a_document_that_is_changed_keeps_the_lines_that_still_hold():
    document, _ = read_ann(Document(text=TEXT), ANN)
    assert ann_of(document.with_mentions({document.mentions[-1]: None})) == "".join(
        line for line in ANN.splitlines(keepends=True) if "T4" not in line
    )


@pytest.mark.parametrize("name", ["~$x", "__MACOSX/x", "Thumbs.db/x", "README", "n\u0303"])
def test_a_document_that_is_written_is_read_back_whatever_its_name_and_its_text(cli, tmp_path, name):
    (tmp_path / "in.jsonl").write_text(json.dumps({"name": name, "text": "Kiln O\nRye B-LOC\n", "n": 1}))
    cli("convert", tmp_path / "in.jsonl", tmp_path / "out", "--strict")
    (tmp_path / "out/~$lock.txt").write_bytes(b"\3Ana\0\0")
    corpus = read_any(tmp_path / "out")
    [document] = corpus.documents()
    assert (document.name, document.metadata) == (unicodedata.normalize("NFC", name), {"n": 1}) and not corpus.problems
