from dataclasses import replace

import pytest
import torch

from arcloop.attributes import Attribute
from arcloop.borrowing.folder import borrowed_by, borrowed_model
from arcloop.borrowing.loans import Loan, read_loans, renamings
from arcloop.borrowing.matches import find_matches
from arcloop.document import Document
from arcloop.errors import ModelError
from arcloop.models.catalogue import starters
from arcloop.models.config import Schema
from arcloop.models.renaming import Renaming
from arcloop.neural.folder import load_model
from arcloop.neural.joint.pieces import tag_labels
from arcloop.neural.sources import load_predictor
from samples import garden, marked

THEIRS = Schema(
    mention_labels=("DISO", "CHEM", "Observation"),
    relation_labels=("Causes", "Used_for"),
    attributes=(Attribute(name="Assertion", values=("Negated", "Negated|Speculated", "Speculated"), labels=("DISO",)),),
)
OURS = Schema(
    mention_labels=("MAL", "MI_DROGA", "CHEM"),
    relation_labels=("causes", "PARA"),
    attributes=(
        Attribute(name="Certeza", values=("negated", "Dudoso"), labels=()),
        Attribute(name="Ausente", values=("true",), labels=()),
    ),
)
needs_starters = pytest.mark.skipif(
    {"clinical-es", "oncology-es"} - set(starters()) != set(), reason="a starter is gone"
)


def lent(setting):
    return renamings(read_loans(setting)[0], OURS, {"s": THEIRS, "t": THEIRS})


@pytest.mark.parametrize(
    "setting",
    [
        "MAL=s:DISO+Observation,MI_DROGA=s:CHEM",
        "MAL=s:DISO,MI DROGA=s:CHEM,MAL=s:Observation,",
        " mal = s:diso | s:observation ; Mi_droga = s : chem",
        "MAL=s:DISO,s:Observation,Auto,MI_DROGA=s:CHEM",
    ],
)
def test_loans_are_read_however_they_are_typed_and_an_arc_of_the_same_name_comes_along(setting):
    mentions = {"DISO": "MAL", "Observation": "MAL", "CHEM": "MI_DROGA"}
    assert lent(setting) == {"s": Renaming(mentions=mentions, arcs={"Causes": "causes"})}
    assert read_loans(setting)[1] == ("Auto" in setting)


@pytest.mark.parametrize(
    ("loan", "values"),
    [
        ("Certeza=s:Assertion", {"Negated": ("Certeza", "negated")}),
        ("Certeza.Dudoso=s:Assertion.Speculated", {"Speculated": ("Certeza", "Dudoso")}),
        (
            "Dudoso=s:Speculated,Ausente=s:Negated",
            {"Speculated": ("Certeza", "Dudoso"), "Negated": ("Ausente", "true")},
        ),
    ],
)
def test_an_attribute_is_borrowed_whole_or_value_by_value(loan, values):
    assert lent(f"MAL=s:DISO,{loan}")["s"].values == {"Assertion": values}


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("MAL", "does not say what to borrow"),
        ("MAL=DISO", "does not say what to borrow"),
        ("MAL=s:DISOR", "s has no DISOR. Is DISO meant?"),
        ("X=s:DISO", "config has no X. It has: MAL"),
        ("MAL=s:Causes", "MAL is a mention label, and Causes is an arc"),
        ("MAL=s:DISO,CHEM=s:DISO", "as both MAL and CHEM"),
        ("MAL=s:DISO+t:CHEM", "from both s and t"),
        ("PARA=s:Used_for", "borrow a mention label of s too"),
    ],
)
def test_a_loan_that_cannot_hold_is_refused_with_its_cause(setting, cause):
    with pytest.raises(ModelError, match=cause):
        lent(setting)


@needs_starters
def test_two_starters_lend_what_they_would_suggest_and_training_starts_from_the_chief_ones_rows(tmp_path):
    clinical = Renaming(
        mentions={"DISO": "MAL", "Observation": "MAL", "ANAT": "SITIO", "CHEM": "DROGA"},
        arcs={"Location_of": "EN"},
        values={"Status": {"History_of": ("Antiguo", "true")}, "Assertion": {"Negated": ("Certeza", "No")}},
    )
    loans = {"oncology-es": Renaming(mentions={"MORFOLOGIA_NEOPLASIA": "TUMOR"}), "clinical-es": clinical}
    folder = borrowed_model(loans, tmp_path)
    assert borrowed_model(loans, tmp_path) == folder and borrowed_by(folder)["MAL"] == "clinical-es:DISO+Observation"
    text = [Document(text="Pacientes con melanoma y metástasis en el hígado, sin diabetes, tratados con metformina.")]
    borrowed, lenders = load_predictor(folder, "cpu"), {name: load_model(starters()[name], "cpu") for name in loans}
    found = borrowed.predict(text)[0].document
    own = [loans[name].document(lender.annotate(text)[0]) for name, lender in lenders.items()]
    assert {m: m.all_attributes for m in found.mentions} == {m: m.all_attributes for d in own for m in d.mentions}
    assert {m.label for m in found.mentions} == {"MAL", "SITIO", "DROGA", "TUMOR"} and found.relations == own[
        1
    ].relations != ()
    bare = found.with_mentions({m: m.with_attributes({}) for m in found.mentions})
    completed = borrowed.predict_attributes([bare])[0].mentions
    assert [m.all_attributes for m in completed] == [m.all_attributes for m in found.mentions]
    assert {"code", "Certeza"} <= {name for mention in completed for name in mention.all_attributes}
    assert set(found.relations) <= set(borrowed.relate([bare])[0].relations)
    unnamed = replace(bare, relations=tuple(replace(arc, label="") for arc in found.relations))
    assert borrowed.name_arcs([unnamed])[0].relations == found.relations

    start, whole = load_model(folder, "cpu").members[0], lenders["clinical-es"].members[0]
    for ours, theirs in (("MAL", "DISO"), ("SITIO", "ANAT"), ("DROGA", "CHEM")):
        a, b = tag_labels(start.schema).index(ours), tag_labels(whole.schema).index(theirs)
        assert torch.equal(start.emit[1].weight[a : a + 4], whole.emit[1].weight[b : b + 4])
        assert torch.equal(start.crfs[0].transitions[a, a : a + 4], whole.crfs[0].transitions[b, b : b + 4])
    pruned = load_model(folder, "cpu")
    assert set(own[1].relations) <= set(pruned.relate([own[1]])[0].relations)
    assert [m.attributes for m in pruned.predict_attributes([bare])[0].mentions if m.label == "MAL"].count(
        {"Certeza": "No"}
    ) == 1


def test_matches_come_from_the_overlap_and_not_from_chance():
    theirs = [d.with_mentions({m: replace(m, attributes={"Size": "big"}) for m in d.mentions[:1]}) for d in garden(4)]
    renaming = Renaming(mentions={"PLANT": "A", "TOOL": "B"}, arcs={"CUTS": "C"}, values={"Size": {"big": ("D", "e")}})
    gold = [*map(renaming.document, theirs), marked("Once [only|F].")]
    everything = [marked(" ".join(f"[{word}|WORD]" for word in document.text.split(" "))) for document in gold]
    matches = find_matches(gold, {"noisy": everything, "good": [*theirs, marked("Once [only|RARE].")]})
    assert {loan for match in matches for loan in match.loans} == {
        Loan(ours, "good", source)
        for ours, source in (("A", "PLANT"), ("B", "TOOL"), ("C", "CUTS"), ("D.e", "Size.big"))
    }
    assert [match[1:] for match in matches if match.loans[0].label == "A"] == [(8, 8, 8)]
