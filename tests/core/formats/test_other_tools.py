import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.errors import FormatError
from arcloop.problems.files import Files
from arcloop.problems.records import Record, Spans
from arcloop.system.json_input import parse_json
from arcloop.system.json_stream import JsonStream
from arcloop_labelstudio.files.export_file import read_any
from user_files import CASES, causes, kinds, marks, read, zipped

TEXT = "The kiln at Ashford fires."
BOTH = [("kiln", "Tool"), ("Ashford", "Place")]
KILN, ASHFORD = {"start": 4, "end": 8, "label": "Tool"}, {"start": 12, "end": 19, "label": "Place"}
DOCCANO = {
    "entities": [
        {"id": 1, "label": "Tool", "start_offset": 4, "end_offset": 8},
        {"id": 2, "label": "Place", "start_offset": 12, "end_offset": 19},
    ],
    "relations": [{"id": 1, "from_id": 1, "to_id": 2, "type": "in"}],
    "Comments": [],
}
PRODIGY = {
    "_input_hash": 1,
    "tokens": [{"text": "The", "start": 0, "end": 3, "id": 0}],
    "spans": [KILN, ASHFORD],
    "relations": [{"head": 1, "child": 3, "label": "in", "head_span": KILN, "child_span": ASHFORD}],
    "answer": "accept",
}


def line(**record):
    return json.dumps({"text": TEXT, **record}) + "\n"


def task(data, *regions):
    result = [
        {
            "type": "labels",
            "from_name": "l",
            "to_name": tag,
            "value": {"start": 4, "end": 8, "labels": ["Tool"], **more},
        }
        for tag, more in regions
    ]
    return json.dumps([{"data": data, "annotations": [{"result": result}]}])


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.txt"])
@pytest.mark.parametrize("record", [DOCCANO, PRODIGY])
def test_doccanos_and_prodigys_mentions_and_arcs_are_kept(tmp_path, name, record):
    corpus = read(tmp_path, name, line(**record, meta={"source": "log"}) * 2)
    document = corpus.documents()[1]
    [arc] = document.relations
    assert (marks(document), document.text_of(arc.source), arc.label) == (BOTH, "kiln", "in")
    assert (document.metadata, corpus.problems) == ({"source": "log"}, [])


def test_spans_in_lists_are_kept_and_a_documents_class_is_a_column(tmp_path):
    content = line(label=[[4, 8, "Tool"], [12.0, 19.0, "Place"]]) + line(label=["Pottery"]) + line(label=[])
    corpus = read(tmp_path, "a.jsonl", content)
    assert marks(corpus.documents()[0]) == BOTH
    assert [(document.is_labelled, document.metadata) for document in corpus.documents()[1:]] == [
        (False, {"label": ["Pottery"]}),
        (True, {}),
    ]


def test_quoted_words_reveal_offsets_that_count_utf_16_units(tmp_path):
    content = line(text=f"🔥 {TEXT}", spans=[{"start": 7, "end": 11, "label": "Tool", "text": "kiln"}])
    assert marks(read(tmp_path, "a.jsonl", content).documents()[0]) == BOTH[:1]


@pytest.mark.parametrize(
    "record",
    [
        {**PRODIGY, "answer": "reject"},
        {**PRODIGY, "_is_binary": True},
        {"label": [[4, 800, "Tool"]]},
        {"spans": [{**KILN, "text": "oven"}]},
        {"denotations": [{"span": {"begin": 4, "end": 8}, "obj": "Tool"}]},
        {"label": [], "ner_tags": ["O", "B-Tool"]},
        {"relations": DOCCANO["relations"]},
    ],
)
def test_annotations_that_are_not_read_give_a_warning_and_never_an_empty_ann(tmp_path, record):
    corpus = read(tmp_path, "a.jsonl", line(**record))
    assert not corpus.documents()[0].is_labelled and "a.jsonl:1: " in causes(corpus)


def test_a_stray_line_costs_that_line_and_other_keys_become_columns(tmp_path):
    content = line(id="007", fecha="2024") + "{oops\n" + line(id="007", fecha="2025")
    corpus = read(tmp_path, "a.jsonl", content.encode() + b"\0\n")
    assert [(document.name, document.metadata["id"]) for document in corpus.documents()] == [
        ("007", "007"),
        ("007-2", "007"),
    ]
    assert sorted(problem.place.line for problem in corpus.problems) == [2, 4]


def test_an_id_that_pandas_wrote_with_a_point_names_its_document(tmp_path):
    assert read(tmp_path, "a.jsonl", line(id=7.0)).documents()[0].name == "7"


def test_bionlp_files_make_one_ann(tmp_path):
    files = {"d.txt": TEXT, "d.a1": "T1\tTool 4 8\tkiln\nT2\tPlace 12 19\tAshford", "d.a2": "R1\tIn Arg1:T1 Arg2:T2\n"}
    [document] = read(tmp_path, "a.zip", zipped(files)).documents()
    assert (marks(document), len(document.relations)) == (BOTH, 1)


@pytest.mark.parametrize(
    "content",
    [
        "#FORMAT=WebAnno TSV 3.3\n",
        "12|t|Kilns\n12|a|The kiln.\n12\t10\t14\tkiln\tTool\n",
        "T1\tTool 4 8\tkiln\n",
        "The <START:tool> kiln <END> fires.",
        "The,O\nkiln,B-TOOL\n",
        task({"text": TEXT}, ("text", {})),
    ],
)
def test_an_annotated_file_is_never_taken_for_plain_text(tmp_path, content):
    with pytest.raises(FormatError, match=r"a\.txt: "):
        read(tmp_path, "a.txt", content)


def test_no_file_is_passed_over_in_silence(cli, tmp_path):
    (tmp_path / "in").mkdir()
    files = {
        "a.txt": TEXT,
        "b.doc": "\0",
        "c.xml": "<collection/>",
        "d.jsonl": "",
        ".hidden": "",
        "README": "A",
        "~$e.docx": "",
    }
    for name, content in files.items():
        (tmp_path / "in" / name).write_text(content)
    assert [str(problem.place)[len(str(tmp_path)) + 4] for problem in read_any(tmp_path / "in").problems] == [
        "b",
        "c",
        "d",
    ]
    assert "Save it as .docx" in cli("convert", tmp_path / "in", tmp_path / "out.csv", "--strict", code=1).err
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_an_exports_text_field_is_found_by_quoted_words_or_by_its_tag(tmp_path):
    data = {"text": "A longer text, which is only the title of this one.", "body": TEXT}
    for region in (("doc", {"text": "kiln"}), ("body", {})):
        [document] = read(tmp_path, "a.json", task(data, region)).documents()
        assert (marks(document), document.metadata) == (BOTH[:1], {"text": data["text"]})


def test_an_export_that_leaves_its_text_field_open_is_refused(tmp_path):
    content = task({"one": TEXT, "two": TEXT.upper()}, ("doc", {}))
    with pytest.raises(FormatError, match=r"--text-column\. The columns are: one, two"):
        read(tmp_path, "a.json", content)
    assert marks(read(tmp_path, "a.json", content, text_column="two").documents()[0]) == [("KILN", "Tool")]


def test_an_export_of_paths_or_of_unreadable_regions_gives_no_empty_ann(tmp_path):
    with pytest.raises(FormatError, match='valueType="url"'):
        read(tmp_path, "a.json", task({"text": "/data/upload/1/notes.txt"}, ("text", {})))
    corpus = read(tmp_path, "a.json", task({"text": TEXT}, ("text", {"start": "/p[1]", "end": "/p[1]"})))
    assert not corpus.documents()[0].is_labelled and corpus.problems and not corpus.labelled()


def test_an_exports_documents_can_be_named_by_another_column(tmp_path):
    content = task({"text": TEXT, "name": "Ana Gil", "NHC": "007"}, ("text", {}))
    [document] = read(tmp_path, "a.json", content, id_column="nhc", drop_columns=("name",)).documents()
    assert (document.name, document.metadata) == ("007", {"NHC": "007"})


def test_predictions_that_nobody_submitted_are_named(tmp_path):
    corpus = read(tmp_path, "a.json", task({"text": TEXT}, ("text", {})).replace("annotations", "predictions"))
    assert not corpus.documents()[0].is_labelled and "only predictions" in causes(corpus)


VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.text('],["a \\NI😀') | st.sampled_from(["NaN", ": Infinity,"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('"a', max_size=2), inner, max_size=2),
    max_leaves=5,
)


@given(st.lists(VALUES, max_size=4), st.sampled_from([None, 1]), st.integers(1, 30))
def test_a_list_parsed_an_item_at_a_time_is_the_same_list(items, indent, size):
    def streamed(data):
        return list(JsonStream(data[start : start + size] for start in range(0, len(data), size)).top_items())

    data = json.dumps(items, indent=indent).encode()
    assert streamed(data) == parse_json(data)
    with pytest.raises(FormatError, match="not valid JSON"):
        streamed(data[:-1])


@pytest.mark.parametrize("number", [b"1" * 5000, b"1e" + b"9" * 30])
def test_a_number_that_is_too_long_is_refused(number):
    with pytest.raises(FormatError, match="too long"):
        list(JsonStream([b"[", number[:3000], number[3000:], b"]"]).top_items())


def test_a_list_that_breaks_off_keeps_its_first_items_and_names_the_line(tmp_path):
    corpus = read(tmp_path, "a.json", '[\n{"text": "half \\ud83d\\u00e9"},\n{"text": SECRET}]')
    assert [document.text for document in corpus.documents()] == ["half \ufffdé"]
    assert "at line 3" in causes(corpus) and "SECRET" not in causes(corpus)


@pytest.mark.parametrize(
    "record",
    [
        {"_view_id": "ner", "answer": "accept", "spans": [KILN]},
        {"_input_hash": 1, "answer": "accept", "spans": [{**KILN, "score": 0.5, "source": "model"}]},
        {"answer": "accept", "spans": [{**KILN, "answer": "accept"}, {**ASHFORD, "answer": "reject"}]},
    ],
)
def test_prodigys_yes_or_no_records_give_one_unlabelled_text(tmp_path, record):
    corpus = read(tmp_path, "a.jsonl", line(**record) * 2)
    assert [document.is_labelled for document in corpus.documents()] == [False] and kinds(corpus) == {Record.YES_OR_NO}


def test_a_file_in_which_nobody_has_marked_anything_is_unlabelled(tmp_path):
    assert not read(tmp_path, "a.jsonl", line(label=[]) * 2).labelled()


def test_spans_that_are_bio_tags_are_joined_and_a_label_that_only_looks_so_is_kept(tmp_path):
    corpus = read_any(CASES / "bio-in-spans/in.jsonl")
    assert (marks(corpus.documents()[0]), corpus.problems) == ([("New Romney", "Place"), ("stoneware", "Ware")], [])
    corpus = read(tmp_path, "a.jsonl", line(label=[[4, 8, "B-cell"], [12, 19, "Place"]]))
    assert (marks(corpus.documents()[0])[0], corpus.problems) == (("kiln", "B-cell"), [])
    files = {"d.txt": TEXT, "d.ann": "T1\tB-Tool 0 3\tThe\nT2\tI-Tool 4 8\tkiln\n"}
    assert kinds(read(tmp_path, "a.zip", zipped(files))) == {Files.TAGS_AS_LABELS}


@pytest.mark.parametrize("key", ["spans", "mentions"])
@pytest.mark.parametrize("offsets", [KILN, {"label": "Tool", "fragments": [[4, 8]]}])
def test_a_spans_code_is_read_under_its_usual_names_and_other_keys_are_named(tmp_path, key, offsets):
    span = {**offsets, "CUI": "C01", "attributes": {"Size": "big"}, "shelf": 3}
    corpus = read(tmp_path, "a.jsonl", line(**{key: [span]}) * 2)
    assert corpus.documents()[0].mentions[0].all_attributes == {"code": "C01", "Size": "big"}
    assert [(problem.kind, problem.values["keys"]) for problem in corpus.problems] == [(Spans.UNKNOWN_KEYS, ["shelf"])]


WORDS = [("The", "O"), ("kiln", "U-Tool"), ("at", "O"), ("Ashford", "U-Place"), ("fires", "O"), (".", "O")]
PAIR = [TEXT, {"entities": [[4, 8, "Tool"], [12, 19, "Place"]]}]


@pytest.mark.parametrize(
    "content",
    [
        [PAIR],
        {"classes": ["Tool", "Place"], "annotations": [PAIR, None]},
        [
            {
                "id": 0,
                "paragraphs": [{"raw": TEXT, "sentences": [{"tokens": [{"orth": w, "ner": t} for w, t in WORDS]}]}],
            }
        ],
        {"text": TEXT, "ents": [KILN], "spans": {"sc": [{**KILN, "kb_id": ""}, ASHFORD]}, "tokens": [{"start": 0}]},
        [{"tokens": [word for word, _ in WORDS], "ner_tags": [tag for _, tag in WORDS]}],
    ],
)
def test_spacys_json_is_read(tmp_path, content):
    corpus = read(tmp_path, "a.json", json.dumps(content))
    assert ([marks(document) for document in corpus.documents()], corpus.problems) == ([BOTH], [])


def test_medcat_trainers_concepts_keep_their_codes_and_status_unless_they_were_marked_wrong(tmp_path):
    export = json.loads((CASES / "other-tools/medcat.json").read_text())
    [note] = export["projects"][0]["documents"]
    note["annotations"].append(note["annotations"][0] | {"id": 3, "start": 0, "end": 2, "value": "He", "deleted": True})
    note["relations"] = [{"start_entity": 1, "end_entity": 2, "relation": "not", "user": "annotator1"}]
    corpus = read(tmp_path, "a.json", json.dumps(export))
    [document] = corpus.documents()
    assert [(document.text_of(mention), mention.all_attributes) for mention in document.mentions] == [
        ("gout", {"code": "C0000001", "Status": "Affirmed"}),
        ("asthma", {"code": "C0000002", "Status": "Negated"}),
    ]
    assert (document.name, len(document.relations), corpus.problems) == ("note1", 1, [])


def test_label_studios_storage_files_are_gathered_into_tasks(tmp_path):
    files = {path.name: path.read_text() for path in (CASES / "other-tools/storage").iterdir()}
    files["3"] = files["1"].replace('"id": 1', '"id": 3', 1).replace("Place", "Town").replace("01-02", "01-03")
    corpus = read(tmp_path, "a.zip", zipped(files))
    assert [marks(document) for document in corpus.documents()] == [[("Ashford", "Town")], [("Rye", "Place")]]
    assert not corpus.problems
