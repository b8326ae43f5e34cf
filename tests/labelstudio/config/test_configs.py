import re
from xml.etree.ElementTree import fromstring

import pytest

from arcloop.domains.oncology.icdo import ICD_O
from arcloop.domains.spanish.palette import PALETTE as CLINICAL_PALETTE
from arcloop.errors import FormatError
from arcloop.formats.corpus import read_corpus
from arcloop_labelstudio.config.instructions import instructions_for
from arcloop_labelstudio.config.reader import read_config, require_servable
from arcloop_labelstudio.config.upgrade import Codes, upgraded
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from results import FORMER_CHEMISTRY, FORMER_ONCOLOGY, LABELLED_CLINICAL, LABELLED_ONCOLOGY, ONCOLOGY, in_full
from samples import CHEMISTRY, CORPORA, ROOT, marked, needs_corpora

CLINICAL = write_config(
    sorted(CLINICAL_PALETTE.labels),
    sorted(CLINICAL_PALETTE.arcs.values()),
    attributes={"Assertion": ["Negated", "Speculated"], "Status": ["History_of"], "Population_data": ["Age"]},
)
LABELS = '<Labels name="label" toName="text"><Label value="ENTITY"/></Labels>'
TEXT = '<Text name="text" value="$text"/>'


def test_tags_field_and_labels_come_from_the_projects_config():
    config = read_config(
        '<View><Text name="t" value="$doc.parts[1]"/><Labels name="ner" toName="t"><Label value="Entity" alias="E"/>'
        '</Labels><Relations><Relation value="WORK_UP"/></Relations></View>'
    )
    document = marked(
        "[a|ENTITY|1] x [b|ENTITY|1] [c|ENTITY|2] [d|OTHER|3]",
        [("WORK_UP", "2", "1"), ("CONTAINED", "1", "2"), ("WORK_UP", "3", "1")],
    )
    result = write_result(document, config)
    assert [(i["from_name"], i["to_name"], i["value"]["labels"]) for i in result[:2]] == [("ner", "t", ["E"])] * 2
    assert [item["labels"] for item in result[2:]] == [["WORK_UP"]] and config.mention_labels == {"E": "Entity"}
    assert [config.text_of({"doc": {"parts": parts}}) for parts in (["w", "x"], ["w"], "wx")] == ["x", None, None]


def test_generated_arc_names_are_short_distinct_and_map_back():
    names = ["Located_in", "Located_at", "a<b&c", "WORK_UP"]
    labels = read_config(write_config(["X"], names)).relation_labels
    assert list(labels.values()) == names and all(len(short) <= 6 for short in labels)


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("<View>", "not valid XML"),
        ('<!DOCTYPE v [<!ENTITY a "b">]><View>&a;</View>', "not valid XML"),
        ("<View/>", "needs a <Labels> tag"),
        (f'<View>{LABELS}<HyperText name="text" value="$text"/></View>', "spans for <HyperText>"),
        (f'<View><Taxonomy name="t" toName="text" labeling="true"/>{TEXT}</View>', "spans for <Taxonomy"),
        (f'<View><Labels name="label" toName="text" value="$options"/>{TEXT}</View>', "labels from each task"),
        (f"<View>{LABELS.replace('ENTITY', '$kind')}{TEXT}</View>", "labels from each task"),
        (f'<View><Labels name="label" toName="text"/>{TEXT}</View>', "no <Label>"),
        (f'<View>{LABELS}<Text name="text" value="$title: $text"/></View>', "one field"),
        (f'<View>{LABELS}<Text name="text" value="$text" valueType="url"/></View>', "never fetches"),
        (f'<View>{LABELS}<Text name="text" value="$text" encoding="base64"/></View>', "an encoding"),
    ],
)
def test_a_config_that_cannot_be_served_is_refused_with_the_cause(xml, cause):
    with pytest.raises(FormatError, match=re.escape(cause)):
        require_servable(xml)


@needs_corpora
def test_contains_points_from_the_equipment_as_the_corpus_does():
    sources = [
        document.text_of(arc.source).lower()
        for document in read_corpus(CORPORA / "chemu-ref/valid").documents()
        for arc in document.relations
        if arc.label == read_config(CHEMISTRY).relation_labels["contains"]
    ]
    assert sum(bool(re.search("flask|vial|tube|reactor|vessel|autoclave", s)) for s in sources) > 0.8 * len(sources) > 0
    assert "| `contains` | `CONTAINED` | the equipment that holds" in (ROOT / "docs/annotating.md").read_text()


def keys_of(xml):
    return {tag.get("value"): tag.get("hotkey") for tag in fromstring(xml).iter() if tag.tag in ("Label", "Choice")}


def test_every_label_and_value_has_a_key_of_its_own():
    keys = [tag.get("hotkey") for tag in fromstring(CLINICAL).iter() if tag.tag in ("Label", "Choice")]
    assert len(set(keys) - {None}) == len(keys) == 28
    many = write_config([f"L{number}" for number in range(12)], attributes={"Size": ["Wide", "Tall"]})
    assert (keys_of(many)["Wide"], keys_of(many)["Tall"]) == ("e", "t")  # Label Studio gives 0, q and w to labels


def test_values_exclude_each_other_unless_the_corpus_combines_them():
    root = fromstring(write_config(["X"], attributes={"A": ["p", "q", "p|r"], "B": ["x", "y"]}))
    assert [tag.get("choice") for tag in (*root.iter("Labels"), *root.iter("Choices"))] == [None, "multiple", "single"]
    assert [tag.get("with") for tag in root.iter("Choice")] == ["r", None, "p", None, None]


@pytest.mark.parametrize("xml", [CHEMISTRY, ONCOLOGY, CLINICAL], ids=["chemistry", "oncology", "clinical"])
def test_the_instructions_name_every_label_arc_and_value(xml):
    config = read_config(xml)
    [text] = config.texts
    names = {*config.relation_labels, *(option.path[0] for option in (*text.labels, *text.options))}
    assert not names - set(re.findall("<b>(.*?)</b>", instructions_for(config)))
    assert upgraded(xml) == xml and not re.search("[>&]", fromstring(xml).find("Style").text)


def test_the_instructions_leave_out_assertions_where_the_config_has_none():
    assert "Negated" not in instructions_for(read_config(FORMER_ONCOLOGY))


def test_an_upgraded_config_reads_old_annotations_as_before_and_suggests_under_the_new_names():
    document = marked("[a|ENTITY|1] [b|ENTITY|2] x [c|ENTITY|2]", [("CONTAINED", "1", "2"), ("COREFERENCE", "2", "1")])
    old, new = read_config(FORMER_CHEMISTRY), read_config(xml := upgraded(FORMER_CHEMISTRY))
    for config in (old, new, read_config(CHEMISTRY)):
        assert in_full(read_result(write_result(document, old), document.text, config)[0]) == in_full(document)
    assert old.relation_labels.items() <= new.relation_labels.items() and new.is_live and not old.is_live
    assert write_result(document, new) == write_result(document, read_config(CHEMISTRY))
    assert upgraded(xml) == xml and xml.count("<Style>") == 1


def test_an_upgrade_keeps_what_a_person_added():
    own = FORMER_ONCOLOGY.replace("</Style>", ".mine{color:red}</Style><!-- ours --><Header value='Hola'/>")
    xml = upgraded(own, {"Assertion": ["Negated"]}, Codes(system=ICD_O.name))
    config = read_config(xml)
    assert all(part in xml for part in (".mine{color:red}", "<!-- ours -->", '<Header value="Hola"/>'))
    assert config.attributes == {"Assertion": ("Negated",)} and config.names_codes
    assert upgraded(xml, {"Assertion": ["Negated"]}, Codes(system=ICD_O.name)) == xml


def test_an_upgrade_retires_extra_labels_for_choices_with_the_same_keys():
    xml = upgraded(LABELLED_CLINICAL, known := {"Assertion": ["Negated|Speculated"]})
    old, new = read_config(LABELLED_CLINICAL), read_config(xml)
    document = marked("[tos|DISO]")
    values = {"Assertion": "Negated|Speculated", "Status": "Future|History_of", "Experiencer": "Other"}
    document = document.annotated([document.mentions[0].with_attributes(values)])
    for written in (old, new):
        read, faults = read_result(write_result(document, written), document.text, new)
        assert in_full(read) == in_full(document) and not faults
    assert write_result(document, new)[0]["value"]["labels"] == ["DISO"] and old.names == new.names
    assert [keys_of(xml)[name] for name in ("Negated", "Hypothetical", "History_of")] == ["n", "y", "k"]
    assert fromstring(xml).find(".//Labels").get("choice") == "single" and upgraded(xml, known) == xml


def test_an_upgrade_keeps_of_the_list_of_codes_only_what_is_in_use():
    xml = upgraded(LABELLED_ONCOLOGY, codes=(codes := Codes(used={"code-search": ["9650/3"]})))
    assert [tag.get("value") for tag in fromstring(xml).find(".//Taxonomy")] == ["9650/3"]
    assert read_config(xml).texts[0].code_picker and upgraded(xml, codes=codes) == xml


def test_the_style_holds_nothing_that_label_studio_takes_for_a_tags_name():
    attributes = {"Negation": ["true"], "Assertion": ["Negated"], "Earlier": ["Negated"]}
    names = re.findall(r'name="([^"]*)"', write_config(["M"], attributes=attributes))  # as Label Studio checks them
    assert "Negation" in names and len(names) == len(set(names))
