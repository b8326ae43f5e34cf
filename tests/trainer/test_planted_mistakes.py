from dataclasses import replace

from arcloop_trainer.mistakes import audit
from arcloop_trainer.training.recipe import read_recipe
from samples import garden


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
