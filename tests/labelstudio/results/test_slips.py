"""Results as the real editor gives them when a key is pressed while a mention is still selected."""

import json

import pytest

from arcloop.document import Document
from arcloop.problems.annotations import Fault
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.records import AnnotationRecord
from arcloop_labelstudio.submission import Unsettled, read_annotation
from results import LABELLED_CLINICAL as CLINICAL
from results import LABELLED_ONCOLOGY as ONCOLOGY
from results import TUMOUR, arc, item, region

TEXT = "Sin linfoma. Hay melanoma."
NEGATED = {"Assertion": "Negated"}


def first(*labels, origin="prediction-changed"):
    return region("m1", 4, 11, *labels) | {"origin": origin}


def second(*labels):
    return region("Xy", 17, 25, *labels) | {"origin": "manual"}


def submitted(xml, *result, suggested=None, data=None, **fields):
    suggestion = suggested and {"result": suggested}
    record = AnnotationRecord(
        id=1, task=1, annotator=1, result=list(result), updated=1, seconds=30, suggestion=suggestion, **fields
    )
    return read_annotation(record, Document(text=TEXT), read_config(xml), data)


def marks(submission):
    return [(mention.label, mention.all_attributes) for mention in submission.document.mentions]


def kinds(submission):
    return [fault.kind for fault in submission.faults]


@pytest.mark.parametrize(
    ("xml", "before", "labels", "meant"),
    [
        (ONCOLOGY, None, ["Negated"], [(TUMOUR, NEGATED), (TUMOUR, {})]),
        (CLINICAL, "DISO", ["Negated"], [("DISO", NEGATED), ("DISO", {})]),
        (CLINICAL, "DISO", ["DISO", "CHEM"], [("DISO", {}), ("CHEM", {})]),
        (CLINICAL, "CHEM", ["DISO", "CHEM", "Negated"], [("CHEM", NEGATED), ("DISO", {})]),
    ],
)
def test_a_key_that_went_to_the_selected_mention_is_given_to_the_next(xml, before, labels, meant):
    found = submitted(xml, first(*labels), second(*labels), suggested=before and [first(before)])
    assert marks(found) == meant and kinds(found) == [Fault.SLIP_UNDONE] and not found.flaw


@pytest.mark.parametrize(
    ("xml", "result", "n_mentions", "flaw"),
    [
        (ONCOLOGY, [first("Negated", origin="manual"), second("Negated")], 2, Unsettled.AMBIGUOUS),
        (ONCOLOGY, [second("Speculated")], 1, Unsettled.AMBIGUOUS),
        (ONCOLOGY, [first(TUMOUR, "Negated", "Speculated")], 1, Unsettled.AMBIGUOUS),
        (CLINICAL, [second("DISO", "CHEM")], 2, Unsettled.AMBIGUOUS),
        (CLINICAL, [first("Negated"), second("Negated"), arc("m1", "Xy", "causes")], 2, Unsettled.UNFIT),
    ],
)
def test_what_may_be_a_slip_keeps_its_mentions_and_waits_for_a_person(xml, result, n_mentions, flaw):
    found = submitted(xml, *result)
    assert (len(found.document.mentions), found.flaw) == (n_mentions, flaw)
    assert len(found.document.relations) == sum(each["type"] == "relation" for each in result)
    vouched = submitted(xml, *result, doubted=False)
    assert vouched.flaw == (flaw if flaw == Unsettled.UNFIT else None) and marks(vouched) == marks(found)


def test_imported_gold_counts_as_what_its_editor_began_from():
    found = submitted(
        CLINICAL, region("T1", 4, 11, "Negated"), second("Negated"), data={"brat": "T1\tCHEM 4 11\tlinfoma\n"}
    )
    assert marks(found) == [("CHEM", NEGATED), ("CHEM", {})] and not found.flaw


def test_a_slip_is_undone_in_an_export_file_without_its_config(cli, tmp_path):
    result = [region("ok", 0, 3, TUMOUR), first("Negated"), second("Negated")]
    (tmp_path / "in.json").write_text(json.dumps([{"data": {"text": TEXT}, "annotations": [{"result": result}]}]))
    assert "still selected" in cli("convert", tmp_path / "in.json", tmp_path / "out").err
    ann = (tmp_path / "out/task-1.ann").read_text()
    assert ann.count(TUMOUR) == 3 and [line for line in ann.splitlines() if line[0] == "A"] == [
        "A1\tAssertion T2 Negated"
    ]


@pytest.mark.parametrize(
    ("box", "suggested", "code", "is_reported"),
    [
        ("9590/3 – Linfoma", None, "9650/3", False),
        ("9999/3", "9999/3", "9650/3", False),  # suggested, and it has no name
        ("9591/3", "9590/3 – Linfoma", "9591/3", True),
        ("9999/3", "9590/3 – Linfoma", "9999/3", True),
        ("8140/3 – Linfoma", None, "8140/3", True),  # only the digits were typed over
        ("9650/3", None, "9650/3", False),
    ],
)
def test_a_picked_code_replaces_a_suggested_one_and_never_one_that_was_typed(box, suggested, code, is_reported):
    def boxed(text):
        return [first(TUMOUR), item("m1", "textarea", "code", text=[text])]

    picked = item("m1", "taxonomy", "code-search", taxonomy=[["9650/3"]])
    found = submitted(ONCOLOGY, *boxed(box), picked, suggested=suggested and boxed(suggested))
    assert marks(found) == [(TUMOUR, {"code": code})] and kinds(found) == [Fault.TYPED_AND_PICKED] * is_reported


def test_a_mention_that_is_marked_twice_is_one_with_the_arcs_and_values_of_both():
    twin = region("T2", 3, 11, "DISO", "Negated")
    arcs = [arc("T1", "Xy", "causes"), arc("T2", "Xy", "causes"), arc("T2", "Xy", "before")]
    result = [region("T1", 4, 11, "DISO"), twin, second("CHEM"), *arcs]
    found = submitted(CLINICAL, *result)
    assert marks(found) == [("DISO", NEGATED), ("CHEM", {})] and not found.faults
    assert [(each.label, each.source.id) for each in found.document.relations] == [("Before", "T1"), ("Causes", "T1")]
    imported = submitted(CLINICAL, *result, data={"brat": "T1\tDISO 4 11\tlinfoma\nT2\tDISO 4 11\tlinfoma\n"})
    assert len(imported.document.mentions) == 3
    differing = submitted(CLINICAL, region("T1", 4, 11, "DISO", "Speculated"), twin)
    assert (kinds(differing), differing.flaw) == ([Fault.TWINS_DIFFER], Unsettled.AMBIGUOUS)


def test_an_unnamed_arc_is_named_where_it_can_mean_only_one_thing():
    result = [first("A"), second("A"), region("f", 13, 16, "FRAGMENT"), arc("m1", "Xy"), arc("f", "Xy")]
    sole, several = (submitted(write_config(["A"], names), *result) for names in (["NEAR"], ["NEAR", "FAR"]))
    assert [each.label for each in sole.document.relations] == ["NEAR"] and not sole.faults
    assert kinds(several) == [Fault.UNNAMED_ARC] and len(several.document.mentions[1].fragments) == 2
