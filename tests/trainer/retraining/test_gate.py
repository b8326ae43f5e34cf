import random
from dataclasses import replace

import pytest

from arcloop.scoring.metrics import Counts
from arcloop_projects.memory.evidence import Lesson
from arcloop_trainer.retraining.comparison import Tally, counts_by_label, score, tallies
from arcloop_trainer.retraining.drift import drift_of
from arcloop_trainer.retraining.gate import Evidence, judge, judge_first
from arcloop_trainer.retraining.habits import Habits
from samples import garden, marked

LABELS = {"PLANT", "TOOL", "CUTS", "code"}
OPEN = garden(40, seed=1)


def sure(documents):
    return [d.with_mentions({m: replace(m, score=0.95) for m in d.mentions}) for d in documents]


def without(documents, label, share=1.0):
    rng = random.Random(0)
    return [
        d.with_mentions({m: None for m in d.mentions if m.label == label and rng.random() < share}) for d in documents
    ]


def lessons(gold, shown=None):
    return [
        Lesson(task=n, revision=1, annotator=1, annotations=[n], gold=document, shown=shown and shown[n], unaided=None)
        for n, document in enumerate(gold)
    ]


def verdict(gold, serving, candidate, open_after=OPEN, kept=OPEN, **options):
    record = counts_by_label(zip(kept, OPEN, strict=True))
    evidence = Evidence(
        n_held_out=len(gold),
        by_label=tallies(lessons(gold), serving, candidate),
        new_labels=(),
        drift=drift_of(sure(OPEN), open_after, record, LABELS, Habits()),
        record=sum(record.values(), Counts()),
    )
    return judge(evidence, **options)


def test_a_tie_and_a_loss_on_two_documents_are_no_evidence_but_a_loss_on_twenty_is():
    gold = garden(20)
    spoilt = without(gold, "PLANT", 0.3)
    assert verdict([], [], []).promoted and verdict(gold, gold, gold).promoted
    doubtful = verdict(gold[:2], gold[:2], without(gold[:2], "PLANT", 0.8))
    assert doubtful.promoted and "too little to go by" in doubtful.reason and "nothing shows" not in doubtful.reason
    refused = verdict(gold, gold, spoilt)
    assert not refused.promoted and "worse" in refused.reason and "20 held-out documents" in refused.reason
    assert "arcloop audit" in refused.remedy and verdict(gold, spoilt, gold).promoted


def test_a_loss_on_one_label_is_not_hidden_by_gains_on_another():
    gold = garden(20)
    refused = verdict(gold, without(gold, "PLANT"), without(gold, "TOOL"))
    assert not refused.promoted and "worse at TOOL" in refused.reason


def test_a_label_that_collapses_on_the_open_tasks_is_refused_unless_annotators_delete_it():
    refused = verdict([], [], [], open_after=without(OPEN, "TOOL"))
    assert not refused.promoted and "stopped suggesting" in refused.reason
    assert verdict([], [], [], open_after=without(OPEN, "TOOL"), kept=without(OPEN, "TOOL")).promoted


def test_sure_suggestions_may_be_overturned_only_with_support_from_held_out_documents():
    changed = without(OPEN, "PLANT", 0.15)
    refused = verdict([], [], [], open_after=changed)
    assert not refused.promoted and "more than the corrections account for" in refused.reason
    assert "most often PLANT" in refused.reason
    before = garden(12)
    after = without(before, "PLANT", 0.3)
    assert verdict(after, before, after, open_after=changed).promoted


def test_a_careless_team_does_not_vouch_for_the_candidate_that_it_taught():
    careless = without(OPEN, "PLANT", 0.65)
    refused = verdict([], [], [], open_after=without(OPEN, "PLANT", 0.2), kept=careless)
    assert not refused.promoted and "more than the corrections account for" in refused.reason
    assert verdict([], [], [], open_after=without(OPEN, "PLANT", 0.02), kept=careless).promoted


def test_a_trial_must_win():
    gold = garden(20)
    assert not verdict(gold, gold, gold, must_win=True).promoted
    assert verdict(gold, without(gold, "PLANT", 0.3), gold, must_win=True).promoted


def test_a_suggestion_that_was_left_standing_counts_for_less_than_one_that_was_drawn():
    gold = garden(10)
    fewer = without(gold, "TOOL")
    anchored, blind = (sum(tallies(lessons(gold, shown), gold, fewer).values(), Tally()) for shown in (gold, None))
    assert anchored.n_losses == blind.n_losses and blind.change < anchored.change < 0


def test_a_label_that_an_annotator_was_not_offered_counts_for_nobody():
    old = replace(marked("[a|X] b"), unchecked=frozenset("Y"))
    assert score([old], [marked("[a|X] [b|Y]")], frozenset("XY"))["f1"] == 1
    assert not sum(tallies(lessons([old]), [old], [marked("[a|X] [b|Y]")]).values(), Tally()).n_losses


@pytest.mark.parametrize(
    ("found", "suggests", "promoted"),
    [(Counts(), True, True), (Counts(1, 9, 9), True, True), (Counts(0, 9, 9), True, False), (Counts(), False, False)],
)
def test_a_first_model_is_served_unless_it_has_nothing_to_show(found, suggests, promoted):
    assert judge_first(found, suggests_anything=suggests).promoted is promoted
