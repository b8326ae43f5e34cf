from dataclasses import replace

from arcloop_trainer.retraining.comparison import counts_by_label
from arcloop_trainer.retraining.drift import drift_of
from arcloop_trainer.retraining.habits import Habits
from samples import marked

LIQUIDS = ["water", "ethanol", "toluene", "brine", "hexane", "ether"]
LABELS = {"ENTITY"}


def step(liquid, amount, *, with_volume):
    named = f"[{liquid} ({amount} mL)|ENTITY]" if with_volume else f"[{liquid}|ENTITY] ({amount} mL)"
    document = marked(f"Then {named} was added. Later [the solid|ENTITY] was dried.")
    return document.with_mentions({m: replace(m, score=0.95) for m in document.mentions})


def steps(*, with_volume, first=5):
    return [step(liquid, amount, with_volume=with_volume) for amount, liquid in enumerate(LIQUIDS, first)]


RECORD = list(zip(steps(with_volume=False), steps(with_volume=True), strict=True))


def test_a_change_that_is_made_again_and_again_is_a_habit_whatever_the_phrase():
    suggested = step("acetone", 250, with_volume=True)
    doomed = Habits.of(RECORD, LABELS).would_delete(suggested)
    assert [suggested.text_of(mention) for mention in doomed] == ["acetone (250 mL)"]


def test_a_few_changes_or_those_that_others_do_not_make_are_no_habit():
    left_alone = [(document, document) for document in steps(with_volume=True)]
    assert Habits.of(RECORD[:3], LABELS) == Habits.of([*RECORD, *left_alone], LABELS) == Habits()


def test_a_sentence_that_goes_against_a_habit_is_not_rehearsed():
    kept = Habits.of(RECORD, LABELS).undisputed_text(step("acetone", 250, with_volume=True))
    assert kept == "Later the solid was dried."


def test_a_candidate_that_takes_up_a_habit_has_not_drifted():
    compared = steps(with_volume=True, first=50), steps(with_volume=False, first=50), counts_by_label(RECORD), LABELS
    explained, unexplained = (drift_of(*compared, habits) for habits in (Habits.of(RECORD, LABELS), Habits()))
    assert explained.expected_change > 0 > unexplained.expected_change
    assert (explained.n_dropped, unexplained.n_dropped) == (0, 6)
