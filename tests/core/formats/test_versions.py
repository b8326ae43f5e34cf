import json

import pytest

from arcloop.problems.files import Files
from user_files import CASES, kinds, marks, read, zipped

TEXT = "The kiln at Ashford fires."
KILN, ASHFORD = [4, 8, "Tool"], [12, 19, "Place"]


def line(*spans, **more):
    return json.dumps({"text": TEXT, "label": spans, **more}) + "\n"


def test_two_annotators_files_give_each_text_once_and_a_warning(cli, tmp_path):
    assert "look like annotators' versions" in cli("convert", CASES / "per-annotator-files/in", tmp_path / "out").err
    assert sorted(path.name for path in (tmp_path / "out").glob("*.ann")) == ["1.ann", "2.ann"]


@pytest.mark.parametrize(
    ("versions", "problems"),
    [([[KILN], [KILN]], set()), ([[ASHFORD], [KILN], [KILN]], set()), ([[], [KILN]], {Files.VERSIONS_DIFFER})],
)
@pytest.mark.parametrize("form", ["ids", "no ids", "one file"])
def test_the_version_that_most_annotators_gave_is_read(tmp_path, versions, problems, form):
    other = json.dumps({"text": "Rye", "label": [[0, 3, "Place"]]}) + "\n"
    files = {
        f"{n}.jsonl": line(*spans, **({"id": 1} if form == "ids" else {})) + other for n, spans in enumerate(versions)
    }
    if form == "one file":
        files = {"a.jsonl": "".join(line(*spans, _annotator_id=f"a{n}") for n, spans in enumerate(versions)) + other}
    corpus = read(tmp_path, "a.zip", zipped(files))
    assert (sorted(map(marks, corpus.documents())), kinds(corpus)) == (
        [[("Rye", "Place")], [("kiln", "Tool")]],
        problems,
    )


def test_patients_with_one_text_stay_apart_and_annotators_folders_are_all_read(tmp_path):
    corpus = read(tmp_path, "a.zip", zipped({"a.jsonl": line(KILN, id=1), "b.jsonl": line(KILN, id=2)}))
    assert (len(corpus.documents()), corpus.problems) == (2, [])
    files = {"ana/1.txt": TEXT, "ana/1.ann": "T1\tTool 4 8\tkiln\n", "luis/1.txt": TEXT, "luis/1.ann": ""}
    corpus = read(tmp_path, "a.zip", zipped(files))
    assert (len(corpus.documents()), kinds(corpus)) == (2, {Files.GOLD_TWICE})


def test_agreement_finds_the_annotators_in_one_folder_or_export(cli, tmp_path):
    def f1(*paths):
        [pair] = json.loads(cli("agreement", *paths, "--json").out)["pairs"]
        return round(pair["mentions"]["overall"], 2)

    folder = CASES / "per-annotator-files/in"
    assert f1(folder) == f1(*sorted(folder.iterdir())) == 0.67
    for path in folder.iterdir():
        cli("convert", path, tmp_path / "brat" / path.stem)
    assert f1(tmp_path / "brat") == 0.67
    regions = [
        {"type": "labels", "value": {"start": a, "end": b, "labels": [label]}} for a, b, label in (KILN, ASHFORD)
    ]
    annotations = [{"completed_by": n, "result": regions[:n]} for n in (1, 2)]
    (tmp_path / "a.json").write_text(json.dumps([{"data": {"text": TEXT}, "annotations": annotations}]))
    assert f1(tmp_path / "a.json") == 0.67


def test_events_are_scored_by_their_arguments(cli):
    folders = CASES / "events-unscored/gold", CASES / "events-unscored/predicted"
    report = json.loads(cli("evaluate", *folders, "--strict", "--json").out)
    assert report["events"]["strict"]["labels"]["Transport:Cargo"]["recall"] == 0
    assert report["edits_per_document"]["from_predictions"] > 0 and "Events" in cli("evaluate", *folders).out
    assert json.loads(cli("agreement", *folders, "--json").out)["disputed"]
