import random
from dataclasses import replace

import pytest

from arcloop.document import Document, Mention, Span
from arcloop.errors import ModelError
from arcloop.models.config import MemberSpec, NetworkConfig, Schema
from arcloop.neural.joint.examples import Examples
from arcloop.scoring.metrics import attribute_counts, mention_counts
from arcloop_trainer.training.attribute_examples import with_attribute_examples
from arcloop_trainer.training.members import train_members
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe
from qualified import sightings, without_attributes
from recipe_check import f1


@pytest.fixture(scope="module")
def model(garden_model, tiny_recipe, tmp_path_factory):
    """It began without attributes, and most of its gold was annotated before there were any."""
    older = [
        replace(without_attributes(d), unchecked=frozenset({"Assertion", "Broken"})) for d in sightings(40, seed=1)
    ]
    plan = make_plan(read_recipe(str(tiny_recipe)), [*older, *sightings(30)], start=garden_model)
    return train_members(plan, tmp_path_factory.mktemp("qualified"))


def test_attributes_are_learnt_with_scores_and_only_for_their_own_labels(model):
    assert f1(attribute_counts, model, sightings(20, seed=5)) > 0.95
    for mention in (m for document in model.annotate(sightings(20, seed=5)) for m in document.mentions):
        assert set(mention.attributes) <= {"PLANT": {"Assertion"}, "TOOL": {"Broken"}}[mention.label]
        assert all(0.3 < mention.attribute_scores[name] <= 1 for name in mention.attributes)


def test_given_mentions_are_qualified_and_keep_all_else(model):
    gold = sightings(12, seed=6)
    found = model.predict_attributes(list(map(without_attributes, gold)))
    assert found == gold
    assert [m.all_attributes for d in found for m in d.mentions] == [m.all_attributes for d in gold for m in d.mentions]
    assert all(arc.target.attributes == d.mentions[0].attributes for d in found for arc in d.relations)


def test_qualify_keeps_given_values_and_bears_any_mention(model):
    text = "We saw no ivy beside a good spade.  "
    given = [
        Mention(label="PLANT", fragments=(Span(10, 13),), attributes={"Assertion": "Speculated"}),
        Mention(label="UNKNOWN", fragments=(Span(28, 33),)),
        Mention(label="PLANT", fragments=(Span(34, 36),)),
    ]
    found, empty = model.predict_attributes([Document(text=text).annotated(given), Document(text="")])
    assert [m.attributes for m in found.mentions] == [{"Assertion": "Speculated"}, {}, {}] and not empty.mentions


def test_an_unnamed_arc_gets_the_likeliest_name(model):
    [gold] = sightings(1, seed=7)
    [named] = model.name_arcs([replace(gold, relations=(replace(gold.relations[0], label=""),))])
    assert named.relations == gold.relations and named.relations[0].score == pytest.approx(1)


def test_attributes_come_from_examples_that_teach_no_mention(tiny_recipe, tmp_path):
    examples = [d.annotated(d.mentions[:1]) for d in sightings(40, seed=1)]  # their spades are not marked
    documents = with_attribute_examples(list(map(without_attributes, sightings(20))), examples)
    model = train_members(make_plan(read_recipe(str(tiny_recipe)).adjusted(n_members=1), documents), tmp_path)
    unseen = [replace(d, unchecked=frozenset({"Broken"})) for d in sightings(20, seed=5)]
    assert f1(mention_counts, model, unseen) == 1 and f1(attribute_counts, model, unseen) > 0.9
    with pytest.raises(ModelError, match="labels that the training corpus lacks: TOOL"):
        with_attribute_examples(examples, sightings(2))


def test_a_line_of_its_own_never_loses_the_words_that_negate_it():
    gold = sightings(60)
    spec = MemberSpec(network=NetworkConfig(line_share=1))
    lines = [e for e in Examples(gold, spec, Schema().extended(gold))(random.Random(0)) if e.pieces[0].first == 0]
    assert any(line.forms[0].isupper() for line in lines) and any(line.forms[0].istitle() for line in lines)
    assert all(max(classes) <= 0 for line in lines for classes in line.classes)
