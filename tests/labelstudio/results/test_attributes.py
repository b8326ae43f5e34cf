import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.attributes import with_single_values
from arcloop.document import FLAG
from arcloop.scoring.agreement import agreement
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from arcloop_trainer.mistakes import audit, disagreements
from results import FORMER_ONCOLOGY, LABELLED_ONCOLOGY, ONCOLOGY, TUMOUR, in_full, item, region
from samples import files_of, garden, marked

ATTRIBUTES = {
    "Assertion": ["Negated", "Speculated"],
    "Polarity": ["Future", "Plain"],
    "Negation": [FLAG],
    "Size": ["big|small", "PLANT"],
    "Wild": [FLAG],
    "text": ["x"],  # called like one of the config's own tags
}
CONFIG = read_config(write_config(["PLANT", "TOOL"], ["CUTS"], codes=True, attributes=ATTRIBUTES))
PAIRS = [(name, value) for name, values in CONFIG.attributes.items() for value in values]
TEXT = "sin tumor"


@given(st.lists(st.sets(st.sampled_from(PAIRS)), min_size=3, max_size=3), st.lists(st.floats(0, 1), min_size=3))
def test_any_attributes_and_scores_come_back_from_a_result(values, scores):
    [document] = garden(1)
    document = document.with_mentions(
        {
            m: replace(with_single_values(m, [*own, ("code", "1/3")]), score=score)
            for m, own, score in zip(document.mentions, values, scores, strict=False)
        }
    )
    result = write_result(document, CONFIG)
    read, faults = read_result(json.loads(json.dumps(result)), document.text, CONFIG)
    assert len(PAIRS) == 10 and in_full(read) == in_full(document) and not faults
    assert write_result(document, CONFIG) == result


def test_a_negation_is_a_choice_that_shows_in_the_id_and_earlier_configs_get_what_they_got():
    [mention] = (document := marked(f"sin [tumor|{TUMOUR}|t|8000/1]")).mentions
    negated = document.annotated([replace(mention, attributes={"Assertion": "Negated"})])
    label, choice, _ = result = write_result(negated, read_config(ONCOLOGY))
    assert (label["value"]["labels"], choice["value"]["choices"]) == ([TUMOUR], ["Negated"])
    assert {item["id"] for item in result} == {"m1--looks-struck"}
    label, code = write_result(negated, read_config(LABELLED_ONCOLOGY))
    assert label["id"] == "m1" and label["value"]["labels"] == [TUMOUR, "Negated"]
    assert code["value"]["text"][0].startswith("8000/1 – ")
    label, code = write_result(negated, read_config(FORMER_ONCOLOGY))
    assert label["value"]["labels"] == [TUMOUR] and code["value"]["text"] == ["8000/1"]


def test_a_value_drawn_as_a_region_joins_the_mention_on_its_words_and_is_never_one_itself():
    result = [region("a", 4, 9, TUMOUR), region("b", 3, 9, "Negated")]
    document, faults = read_result(result, TEXT, read_config(LABELLED_ONCOLOGY))
    assert [(m.label, m.attributes) for m in document.mentions] == [(TUMOUR, {"Assertion": "Negated"})]
    assert not faults


def test_a_config_written_by_hand_has_attributes_too():
    config = read_config(
        '<View><Text name="text" value="$text"/><Labels name="label" toName="text" choice="multiple">'
        '<Label value="X"/><Label value="negated"/></Labels><Choices name="who" toName="text" perRegion="true">'
        '<Choice value="Next of kin" alias="k"/></Choices><Taxonomy name="kind" toName="text" perRegion="true">'
        '<Choice value="Solid"><Choice value="Hard"/></Choice></Taxonomy></View>'
    )
    result = [
        region("a", 4, 9, "negated", "X"),
        item("a", "choices", "who", choices=["k"]),
        region("b", 0, 3, "negated"),
    ]
    document, faults = read_result([*result, item("a", "taxonomy", "kind", taxonomy=[["Solid", "Hard"]])], TEXT, config)
    assert not faults and [(m.label, m.attributes) for m in document.mentions] == [
        ("negated", {}),
        ("X", {"Assertion": "Negated", "who": "Next_of_kin", "kind": "Solid/Hard"}),
    ]
    assert in_full(read_result(write_result(document, config), TEXT, config)[0]) == in_full(document)


@pytest.mark.parametrize(
    ("result", "ann"),
    [
        ([region("a", 4, 9, "X", "Negated")], "T1\tX 4 9\ttumor\nA1\tAssertion T1 Negated\n"),
        ([region("a", 4, 9, "Negated")], "T1\tNegated 4 9\ttumor\n"),
        ([region("a", 4, 9, "X", f"Negation={FLAG}")], "T1\tX 4 9\ttumor\nA1\tNegation T1\n"),
        (
            [region("a", 4, 9, "X"), item("a", "choices", "status", start=4, end=9, choices=["Gone"])],
            "T1\tX 4 9\ttumor\nA1\tstatus T1 Gone\n",
        ),
        ([item("a", "taxonomy", "tax", start=4, end=9, taxonomy=[["Ill", "Mass"]])], "T1\tIll_Mass 4 9\ttumor\n"),
    ],
)
def test_an_export_is_read_without_its_config(cli, tmp_path, result, ann):
    (tmp_path / "in.json").write_text(json.dumps([{"data": {"text": TEXT}, "annotations": [{"result": result}]}]))
    cli("convert", tmp_path / "in.json", tmp_path / "out", "--strict")
    assert (tmp_path / "out/task-1.ann").read_text() == ann


def test_attribute_lines_survive_a_task_file_and_follow_what_was_corrected(cli, tmp_path):
    (source := tmp_path / "in").mkdir()
    (source / "a.txt").write_text(TEXT)
    (source / "a.ann").write_text("T3\tX 4 9\ttumor\nA7\tAssertion T3 Negated\nA2\tSize T3 big\nA3\tWild T3\n")
    cli("convert", source, tmp_path / "tasks.json")
    cli("convert", tmp_path / "tasks.json", tmp_path / "same", "--strict")
    assert files_of(tmp_path / "same", "*.ann") == files_of(source, "*.ann")
    [task] = json.loads((tmp_path / "tasks.json").read_text())
    _, assertion, size, _ = task["annotations"][0]["result"]
    assertion["value"]["choices"], size["value"]["choices"] = [], ["small"]
    (tmp_path / "edited.json").write_text(json.dumps([task]))
    (tmp_path / "config.xml").write_text(cli("config", source).out)
    cli("convert", tmp_path / "edited.json", tmp_path / "out", "--config", tmp_path / "config.xml")
    assert (tmp_path / "out/a.ann").read_text() == "T3\tX 4 9\ttumor\nA2\tSize T3 small\nA3\tWild T3\n"


def asserted(value, **changes):
    [mention] = (document := marked("Sigue sin [tumor|X].")).mentions
    return document.annotated([replace(mention, attributes={"Assertion": value} if value else {}, **changes)])


def test_annotators_are_compared_on_the_attributes_that_both_were_offered():
    report = agreement(
        [(1, {"a": asserted("Negated"), "b": asserted(None)}), (2, dict.fromkeys("ab", asserted("Negated")))]
    )
    assert report["attributes"]["labels"] == {"Assertion=Negated": pytest.approx(2 / 3)}
    assert [(item["task"], item["differences"]) for item in report["disputed"]] == [(1, 1)]
    unoffered = replace(asserted(None), unchecked=frozenset({"Assertion"}))
    for pair in ([unoffered, asserted("Negated")], [asserted("Negated"), unoffered]):
        assert not agreement([(1, dict(zip("ab", pair, strict=True)))])["disputed"]


def test_the_audit_finds_an_attribute_that_differs_from_its_like_or_from_the_models():
    [finding] = audit([*[asserted("Negated")] * 4, asserted(None)], None)
    assert (finding.document, finding.kind) == (
        4,
        "inconsistent attribute",
    ) and "has no Assertion here" in finding.message
    gold, sure = asserted("Speculated"), asserted("Negated", attribute_scores={"Assertion": 0.95})
    assert [finding.kind for finding in disagreements(0, gold, sure, gold)] == ["different attribute"]
    assert not list(disagreements(0, gold, asserted("Negated", attribute_scores={"Assertion": 0.55}), gold))
