import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.codes.codebook import Codebook
from arcloop.codes.terminology import Terminology
from arcloop.domains.oncology.icdo import ICD_O
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.faults import is_unfit
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from events import capture
from results import FORMER_ONCOLOGY, LABELLED_ONCOLOGY, ONCOLOGY, TUMOUR, arc, item, region
from samples import CHEMISTRY, GARDEN, content

TEXT = "one two three four"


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
        assert any(cause in str(fault) for fault in faults)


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


KILN = "The kiln at Ashford fires stoneware."


def words_of(document):
    return [document.text_of(mention) for mention in document.mentions]


def drawn(text, *words):
    return [region(word, text.index(word), text.index(word) + len(word), quote=word) for word in words]


@pytest.mark.parametrize(
    ("edited", "kept"),
    [
        ("Now: " + KILN, ["kiln", "Ashford", "stoneware"]),
        (KILN.replace("fires", "makes fine"), ["kiln", "Ashford", "stoneware"]),  # only the last one moves
        (KILN.replace("Ashford", "Bexhill"), ["kiln", "stoneware"]),
        (KILN[:20], ["kiln", "Ashford"]),
        (KILN.replace("stoneware", " " * 9), ["kiln", "Ashford"]),
        ("A kiln and a kiln", []),  # which of the two it was is not known
    ],
)
def test_an_edited_text_makes_the_annotation_unfit_and_no_mention_lands_on_other_words(edited, kept):
    result = drawn(KILN, "kiln", "Ashford", "stoneware")
    assert read_result(result, KILN, read_config(CHEMISTRY))[1] == []
    document, faults = read_result(result, edited, read_config(CHEMISTRY))
    assert words_of(document) == kept and is_unfit(faults)
    assert not any(word in str(fault) for fault in faults for word in ("kiln", "Ashford"))


@given(st.integers(0, len(KILN)), st.integers(0, 6), st.text("ab \n", max_size=4))
def test_after_any_edit_the_annotation_is_unfit_or_every_mention_has_its_words(at, n_deleted, inserted):
    words, edited = ["kiln", "Ashford", "stoneware"], KILN[:at] + inserted + KILN[at + n_deleted :]
    document, faults = read_result(drawn(KILN, *words), edited, read_config(CHEMISTRY))
    assert set(words_of(document)) <= set(words) and (is_unfit(faults) or words_of(document) == words)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("🔥🔥 Ashford or Ashford", 16),
        ("a\r\nb\r\nAshford or Ashford", 15),
        ("Ashford or Ashford", 11.0),
        ("Ashford or Ashford", "11"),
    ],
)
def test_offsets_as_other_tools_count_and_write_them_are_understood(text, start):
    document, faults = read_result([region("a", start, int(start) + 7, quote="Ashford")], text, read_config(CHEMISTRY))
    assert [(m.start, m.end) for m in document.mentions] == [(text.rindex("A"), len(text))] and not faults


@pytest.mark.parametrize(
    ("result", "text", "cause"),
    [
        ([region("a", 12.5, 19)], KILN, "not whole numbers"),
        ([item("a", "hypertextlabels", "ner", start="/p[1]", hypertextlabels=["Place"])], KILN, "hypertextlabels"),
        ([region("a", 4, 8), "stray"], KILN, "no type or no value"),
        ([item("a", "labels", "label", start=4, end=8)], KILN, "has no label"),
        ([region("a", 4, 8, "FRAGMENT")], KILN, "nothing of what was annotated"),
        (None, KILN, "no type or no value"),
    ],
)
def test_what_cannot_be_read_is_unfit(result, text, cause):
    faults = read_result(result, text, read_config(CHEMISTRY))[1]
    assert is_unfit(faults) and any(cause in str(fault) for fault in faults)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (item("a", "textarea", "comment", start=4, end=8, text=["check"]), "'comment' (textarea)"),
        (item("a", "rating", "stars", start=4, end=8, rating=3), "'stars' (rating)"),
        (item("z", "choices", "genre", choices=["log"]), "about the whole document"),
        (region("b", 0, 3) | {"to_name": "title"}, "belong to 'title'"),
        (region("b", 12, 19) | {"meta": {"text": ["a village?"]}}, "have a note"),
        (region("b", 12, 19) | {"parentID": "a"}, "grouped under another"),
        (arc("a", "a"), "has no label"),
    ],
)
def test_whatever_is_left_out_is_named_and_spoils_only_itself(extra, cause):
    document, [fault] = read_result([region("a", 4, 8), extra], KILN, read_config(CHEMISTRY))
    assert "kiln" in words_of(document) and cause in str(fault) and not is_unfit([fault])


def test_an_arc_on_a_region_with_two_labels_belongs_to_both_mentions():
    result = [region("a", 4, 8, "TOOL", "PLANT"), region("b", 12, 19, "PLANT"), arc("a", "b", "cuts")]
    assert {r.source.label for r in read_result(result, KILN, read_config(GARDEN))[0].relations} == {"TOOL", "PLANT"}


def coded(config, typed=(), picked=()):
    result = [region("a", 4, 8, TUMOUR), item("a", "textarea", "code", text=list(typed))]
    result.append(item("a", "taxonomy", "code-search", start=4, end=8, taxonomy=[[code] for code in picked]))
    document, faults = read_result(result, KILN, config)
    return document.mentions[0].code, " ".join(map(str, faults))


def test_a_code_is_read_bare_and_a_bad_one_is_kept_and_reported():
    config = read_config(ONCOLOGY)
    for typed in ("8140/3 – Adenocarcinoma", " 8140/3", "M-81403", "8140/3 – Melanoma"):
        assert coded(config, [typed]) == ("8140/3", "")
    assert coded(config, ["9999/3"]) == ("9999/3", "")
    assert "has 2 codes" in coded(read_config(LABELLED_ONCOLOGY), picked=["8720/3", "8140/3"])[1]
    code, fault = coded(config, ["814/3"])
    assert code == "814/3" and "at 4-8 is not an ICD-O code" in fault
    assert coded(read_config(FORMER_ONCOLOGY), ["814/3"]) == (code, fault)
    listed = replace(config, codebook=Codebook(ICD_O, Terminology({"8140/3": ["Glandular"]})))
    assert "is not in the terminology" in coded(listed, ["9999/3"])[1] and coded(listed, ["glandular"]) == (
        "8140/3",
        "",
    )
