import random
from dataclasses import replace

import pytest

from arcloop.errors import ArcloopError
from arcloop.formats.brat.renaming import renamed_ann
from arcloop.models.catalogue import starters
from arcloop.models.manifest import read_manifest
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.relabelling import begun, changes_in, finished
from arcloop_labelstudio.config.upgrade import upgraded
from arcloop_labelstudio.config.writer import config_of_model, write_config
from arcloop_labelstudio.results.former import with_present_names
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from samples import ROOT, marked

FORMER = (ROOT / "tests/support/configs/clinical-es-0.2.0.xml").read_text()
CONFIGS = {
    "today's": config_of_model(read_manifest(starters()["clinical-es"]).labels),
    "with extra labels": FORMER,
    "with retired labels": upgraded(FORMER),
}
OWN = """<View><Relations><Relation value="treats"/></Relations>
<Labels name="one" toName="text"><Label value="Drug name" alias="D" hotkey="d"/><Label value="Dose"/></Labels>
<Labels name="two" toName="text"><Label value="Brand"/></Labels><Text name="text" value="$text"/>
<Choices name="Oral" toName="text" perRegion="true" whenLabelValue="Dose,Brand">
<Choice value="Yes"/><Choice value="No"/></Choices>
<Taxonomy name="Given" toName="text" perRegion="true"><Choice value="Yes"/><Choice value="Late"/></Taxonomy></View>"""


def relabelled(xml, *pairs):
    return finished(begun(xml, changes_in(xml, pairs)))


def content(document):
    return {(mention, *sorted(mention.attributes.items())) for mention in document.mentions}, set(document.relations)


@pytest.mark.parametrize("kind", CONFIGS)
@pytest.mark.parametrize("seed", range(4))
def test_any_result_reads_as_renamed_before_during_and_after_its_rewriting(kind, seed):
    rng, old = random.Random(seed), read_config(xml := CONFIGS[kind])
    mentions, arcs = (sorted(set(own.values())) for own in (old.mention_labels, old.relation_labels))
    (a, b, c), (p, q, r) = rng.sample(mentions, 3), rng.sample(arcs, 3)
    attribute = rng.choice([name for name, values in old.attributes.items() if len(values) > 1])
    value, other = rng.sample(old.attributes[attribute], 2)
    pairs = [
        f"{a}=Nuevo ñ",
        f"{b}={c}",
        f"{p}=LINKS",
        f"{q}={r}",
        f"{attribute}.{value}={other if seed % 2 else 'Otro'}",
    ]
    halfway = begun(xml, changes_in(xml, pairs))
    during, new = read_config(halfway), read_config(finished(halfway))
    assert new.names == during.names == old.names - {a, b, p, q} | {"Nuevo_ñ", "LINKS"}
    assert (
        value not in new.attributes[attribute]
        and changes_in(halfway, pairs) == changes_in(finished(halfway), pairs) == {}
    )
    assert not {a, b} & set(new.mention_labels) and {a, b} <= set(during.mention_labels)

    document = marked(f"[a|{a}|1] [b|{b}|2] [c|{c}|3] [d|{a}|1]", [(p, "1", "2"), (q, "2", "3"), (r, "2", "3")])
    document = document.with_mentions({m: replace(m, attributes={attribute: value}) for m in document.mentions})
    result = write_result(document, old)
    rewritten, expected = with_present_names(result, new), content(new.former.renamed(document))
    assert with_present_names(rewritten, new) == rewritten != result and expected != content(document)
    for config in (during, new, replace(new, successors={})):
        for own in [rewritten, result][: 1 + bool(config.successors)]:
            read, faults = read_result(own, document.text, config)
            assert (content(read), faults) == (expected, [])


def test_a_config_of_ones_own_keeps_its_keys_and_conditions():
    xml = relabelled(OWN, "Drug name=Medicine", "Brand=Dose", "Given.Yes=Early", "treats=cures")
    assert 'value="Medicine" hotkey="d"' in xml and 'whenLabelValue="Dose"' in xml and 'value="cures"' in xml
    document = marked("[a|Brand|1] [b|Drug_name|2]", [("treats", "1", "2")])
    document = document.with_mentions(
        {m: replace(m, attributes={"Oral": "Yes", "Given": "Yes"}) for m in document.mentions}
    )
    result = with_present_names([*write_result(document, read_config(OWN)), None, {"type": "labels"}], read_config(xml))
    ticked = [(item["from_name"], item["value"][item["type"]]) for item in result[:3]]
    assert sorted(ticked) == [("Given", [["Early"]]), ("Oral", ["Yes"]), ("one", ["Dose"])]
    assert result[-3]["labels"] == ["cures"] and result[-2:] == [None, {"type": "labels"}]


def test_names_can_be_taken_back_and_swapped_through_a_third():
    xml = write_config(["A", "B"])
    for pair in ("A=T", "B=A", "T=B"):
        xml = relabelled(xml, pair)
    assert list(read_config(xml).mention_labels) == ["B", "A"] and read_config(xml).former.mentions == {"T": "B"}


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (["Dose"], "is not OLD=NEW"),
        (["dose=X"], "no label, arc or plain value dose"),
        (["Yes=Si"], "may mean Oral.Yes or Given.Yes"),
        (["Dose=Dose"], "other than its own"),
        (["Dose=A", "Dose=B"], "one new name"),
        (["Dose=Brand", "Brand=Dose"], "in two steps"),
        (["Dose=treats"], "cannot be merged with the arc"),
        (["Dose=FRAGMENT"], "a use of its own"),
        (["No=a|b"], "a use of its own"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(pairs, cause):
    with pytest.raises(ArcloopError, match=cause):
        changes_in(OWN, pairs)


def test_an_ann_file_changes_only_in_its_names():
    ann = "\ufeffT1\t{0} 0 1\tA\r\nE1\t{0}:T1 A:T1\nR1\t{0} Arg1:T1 Arg2:T1\nA1\tA T1 {0}\nA2\tA T1\n#1\tA T1\tA\n\nA"
    assert renamed_ann(ann.format("A"), {"A": "B"}.get, lambda _, value: value and "B") == ann.format("B")
