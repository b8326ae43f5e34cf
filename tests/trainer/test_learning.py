"""The loop's decisions: what is held out, promoted, trained and shown next."""

from dataclasses import replace

from arcloop.assessment import Assessment
from arcloop.document import Document
from arcloop_trainer.mistakes import audit
from arcloop_trainer.suggesting.ranking import usefulness
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe
from samples import garden


def test_order_is_corrected_for_length_and_for_near_duplicates():
    doubtful = "Heat 5 g of the green salt with acid until it melts and then cool the flask in ice"
    texts = {
        doubtful: 9,
        doubtful.replace("5", "70"): 8.9,
        "Some other words that tell of quite another matter and are long " * 20: 12,
        "A short note about willows by the river in spring": 3,
    }
    pool = [
        Assessment(document=Document(text=text), uncertainty=value, disagreement=value) for text, value in texts.items()
    ]
    for order in ("uncertainty", "disagreement"):
        first, copy, long, short = usefulness(pool, [], order)
        assert first > short > long > copy
        assert usefulness(pool, [doubtful], order)[0] < long


def test_the_audit_ranks_planted_mistakes_first(tiny_recipe):
    documents = garden(50)
    one, two, three = documents[1], documents[2], documents[4]
    documents[1] = one.annotated([*one.mentions[:-1], replace(one.mentions[-1], label="TOOL")], one.relations)
    documents[2] = two.annotated(two.mentions[:-1], two.relations)
    documents[4] = three.annotated(three.mentions)
    assert {(f.document, f.kind) for f in audit(documents, None)} == {(1, "inconsistent label"), (2, "unmarked phrase")}
    found = audit(documents, read_recipe(str(tiny_recipe)).adjusted(n_members=1))[:3]
    assert {(f.document, f.kind) for f in found} == {
        (1, "different mention"),
        (2, "missing mention"),
        (4, "missing arc"),
    }


def test_few_corrections_move_a_well_trained_model_gently(garden_model):
    shares = [
        make_plan(read_recipe("light"), garden(n), start=garden_model).schedule(0).body_share for n in (2, 15, 60)
    ]
    assert shares == [0.15, 0.5, 1]  # it learnt from 30 documents
