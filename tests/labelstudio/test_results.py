import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.errors import FormatError
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from events import capture
from samples import CHEMISTRY, GARDEN, content, marked

TEXT = "one two three four"


def region(id_, start, end, label="ENTITY"):
    return {
        "id": id_,
        "type": "labels",
        "from_name": "label",
        "to_name": "text",
        "value": {"start": start, "end": end, "labels": [label]},
    }


def arc(source, target, *labels, direction="right"):
    return {
        "type": "relation",
        "from_id": source,
        "to_id": target,
        "direction": direction,
        **({"labels": list(labels)} if labels else {}),
    }


def arcs_of(document):
    return {(document.text_of(r.source), r.label, document.text_of(r.target)) for r in document.relations}


def test_arcs_drawn_leftwards_or_both_ways_or_from_a_fragment_are_resolved():
    result = [region("a", 0, 4), region("b", 4, 7), region("f", 14, 18, "FRAGMENT"), arc("a", "f", "+part")]
    result += [arc("f", "b", "coref", direction="left"), arc("a", "b", "in", "workup", direction="bi")]
    document, faults = read_result(result, TEXT, read_config(CHEMISTRY))
    both = {(a, label, b) for label in ("CONTAINED", "WORK_UP") for a, b in (("one four", "two"), ("two", "one four"))}
    assert arcs_of(document) == {("two", "COREFERENCE", "one four"), *both} and not faults


def test_what_cannot_be_understood_is_reported_and_never_guessed():
    result = [
        region("a", 0, 3),
        region("b", 4, 7),
        region("f", 8, 13, "FRAGMENT"),
        region("x", 9, 99),
        arc("a", "b"),
        arc("a", "gone", "in"),
    ]
    document, faults = read_result(result, TEXT, read_config(CHEMISTRY))
    assert len(document.mentions) == 2 and not document.relations
    for cause in (
        "does not lie inside",
        "from 0-3 to 4-7 has no label",
        "lost one of its regions",
        "fragment at 8-13 is joined to no",
    ):
        assert any(cause in fault for fault in faults)


_KEYS = st.sampled_from(["id", "type", "value", "start", "end", "labels", "from_id", "to_id", "text", "from_name"])
_LEAVES = (
    st.none() | st.integers(-2, 20) | st.sampled_from(["a", "labels", "relation", "PLANT", "FRAGMENT", "+part", "code"])
)
_NONSENSE = st.recursive(
    _LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner), max_leaves=8
)
_IDS = st.sampled_from("abc")
_ITEMS = st.builds(region, _IDS, st.integers(0, 9), st.integers(0, 20), st.sampled_from(["PLANT", "TOOL", "FRAGMENT"]))


@given(st.lists(_NONSENSE | _ITEMS | st.builds(arc, _IDS, _IDS, st.sampled_from(["+part", "cuts"])), max_size=8))
def test_any_result_is_read_and_written_back_in_a_form_that_the_editor_survives(result):
    config = read_config(GARDEN)
    written = write_result(read_result(result, TEXT, config)[0], config)
    ids = [item["id"] for item in written if item["type"] == "labels"]
    pairs = [(item["from_id"], item["to_id"]) for item in written if item["type"] == "relation"]
    assert (
        len(set(ids)) == len(ids)
        and len(set(pairs)) == len(pairs)
        and {end for pair in pairs for end in pair} <= set(ids)
    )
    assert all(isinstance(id_, str) and "#" not in id_ for id_ in ids)


def test_tags_field_and_labels_come_from_the_projects_config():
    config = read_config(
        '<View><Text name="t" value="$doc.body"/><Labels name="ner" toName="t"><Label value="Entity"/></Labels>'
        '<Relations><Relation value="WORK_UP"/></Relations></View>'
    )
    document = marked(
        "[a|ENTITY|1] x [b|ENTITY|1] [c|ENTITY|2] [d|OTHER|3]",
        [("WORK_UP", "2", "1"), ("CONTAINED", "1", "2"), ("WORK_UP", "3", "1")],
    )
    result = write_result(document, config)
    assert [(i["from_name"], i["to_name"], i["value"]["labels"]) for i in result[:2]] == [("ner", "t", ["Entity"])] * 2
    assert [item["labels"] for item in result[2:]] == [["WORK_UP"]] and config.text_of({"doc": {"body": "x"}}) == "x"


def test_generated_arc_names_are_short_distinct_and_map_back():
    names = ["Located_in", "Located_at", "a<b&c", "WORK_UP"]
    labels = read_config(write_config(["X"], names)).relation_labels
    assert list(labels.values()) == names and all(len(short) <= 6 for short in labels)


@pytest.mark.parametrize("xml", ["<View>", "<View/>", '<!DOCTYPE v [<!ENTITY a "b">]><View>&a;</View>'])
def test_an_unusable_config_is_explained(xml):
    with pytest.raises(FormatError, match="labelling config"):
        read_config(xml)


@pytest.mark.parametrize("name", ["astral", "crlf", "codes", "edited"])
def test_captured_annotations_keep_their_offsets(name):
    body = capture(f"webhook-annotation-created-{name}")
    config, text = read_config(body["project"]["label_config"]), body["task"]["data"]["text"]
    document, _ = read_result(body["annotation"]["result"], text, config)
    quoted = {i["value"]["text"].replace("\\n", " ") for i in body["annotation"]["result"] if i["type"] == "labels"}
    assert document.mentions and all(
        document.text_of(m).split() in [q.split() for q in quoted] for m in document.mentions
    )
    assert content(read_result(write_result(document, config), text, config)[0]) == content(document)
    assert [m.code for m in document.mentions if m.code] == (["8140/3", "8000/6"] if name == "codes" else [])


def test_label_studios_own_export_converts_and_a_skipped_task_is_not_gold(cli, tmp_path):
    (tmp_path / "export.json").write_text(json.dumps(capture("api-export")))
    ran = cli("convert", tmp_path / "export.json", tmp_path / "out")
    assert "task 1261: the arc from 49-56 to 0-22 has no label" in ran.err
    assert "\twas washed\n" in (tmp_path / "out/task-1261.ann").read_text()
    assert (tmp_path / "out/task-1262.txt").exists() and not (tmp_path / "out/task-1262.ann").exists()
