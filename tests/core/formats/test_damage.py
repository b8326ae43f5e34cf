"""Whatever is wrong with one file, it becomes a warning and the others are read."""

import io
import json
import random

import docx
import pytest

from user_files import PROCEDURE, REPORTS, grant, pdf, read, workbook, zipped


def word_file():
    document = docx.Document()
    document.add_paragraph("Melanoma.")
    document.save(data := io.BytesIO())
    return data.getvalue()


REGION = {
    "id": "a",
    "type": "labels",
    "to_name": "text",
    "value": {"start": 0, "end": 3, "labels": ["X"], "text": "Ivy"},
}
RECORDS = [
    {"text": "Ivy grew.", "id": 1, "meta": {"a": 1}, "mentions": [{"label": "X", "fragments": [[0, 3]]}], "brat": ""},
    {"text": "Ivy grew.", "label": [[0, 3, "X"]], "relations": [{"from_id": 1, "to_id": 2, "type": "r"}]},
    {"text": "Ivy grew.", "answer": "accept", "spans": [{"start": 0, "end": 3, "label": "X"}]},
    {"doc_key": "a", "sentences": [["Ivy", "it"]], "Coreference": [[[[1, 1]], [[0, 0]]]]},
]
TASKS = [{"id": 1, "data": {"text": "Ivy grew.", "brat": "T1\tX 0 3\tIvy"}, "annotations": [{"result": [REGION]}]}]
SAMPLES = {
    "a.xml": lambda: grant(f"<heading>Example 1</heading><p num='1'>{PROCEDURE}</p>").encode(),
    "a.html": lambda: f'<meta name="DC.type" content="patent"><div class="description"><p>{PROCEDURE}'.encode(),
    "a.pdf": lambda: pdf(["United States Patent", "US 7,654,321 B2", PROCEDURE[:90]]),
    "a.csv": lambda: b'Title\nid;text\n1;"Ivy; grew."\n2;Fern\n',
    "a.conll": lambda: b'-DOCSTART-\ta\t{"metadata": {"a": 1}}\nIvy\t0\t3\tO\tW-X\ngrew\t4\t8\tO\tO\n',
    "a.iob": lambda: b"# id 1\nIvy NN B-X\ngrew VB O\n",
    "a.xlsx": lambda: workbook(A=REPORTS),
    "a.docx": word_file,
    "a.zip": lambda: zipped({"a.txt": "Ivy grew.", "a.ann": "T1\tX 0 3\tIvy\n"}),
}
WRONG_VALUES = [None, True, -1, 2.5, 10**30, "", " ", "x", [], [[]], [1], {}, {"a": []}]


def survives(tmp_path, name, content):
    corpus = read(tmp_path, "all.zip", zipped({name: content, "z.txt": "Last."}))
    return any(document.text == "Last." for document in corpus.documents())


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_bytes_stop_no_other_file(tmp_path, name):
    sample, rng = SAMPLES[name](), random.Random(0)
    for _ in range(12 if name.endswith("x") else 60):
        start = rng.randrange(len(sample))
        damaged = (
            sample[:start]
            + rng.choice([b"", b"\n", b"\t", b'"', b"<", b"\xff"])
            + sample[start + rng.choice([1, 4, 40, 9999]) :]
        )
        assert survives(tmp_path, name, damaged)


def spoilt(value):
    """The JSON value with each of its parts in turn exchanged for a wrong one."""
    yield from WRONG_VALUES
    if isinstance(value, dict):
        for key in value:
            yield from (value | {key: wrong} for wrong in spoilt(value[key]))
    elif isinstance(value, list):
        for place in range(len(value)):
            yield from ([*value[:place], wrong, *value[place + 1 :]] for wrong in spoilt(value[place]))


def test_a_wrong_json_value_stops_no_other_document(tmp_path):
    assert survives(tmp_path, "a.jsonl", "\n".join(json.dumps(wrong) for record in RECORDS for wrong in spoilt(record)))
    files = {f"{number}.json": json.dumps(wrong) for number, wrong in enumerate(spoilt(TASKS))}
    assert survives(tmp_path, "a.zip", zipped(files))
