"""The gate's rule, on made-up suggestions."""

import random
from dataclasses import replace

import pytest

from arcloop.document import CODE, Span
from arcloop.models.config import Schema
from arcloop_trainer.retraining.comparison import Tally, score, tallies
from arcloop_trainer.retraining.gate import Burden, Contender, Gate
from arcloop_trainer.retraining.verdicts import verdict_on
from samples import garden, marked

GOLD = garden(40)
OLD = frozenset({"PLANT", "TOOL", "CUTS", CODE})


def without(documents, label, share=1.0, seed=0):
    rng = random.Random(seed)
    return [
        d.with_mentions({m: None for m in d.mentions if m.label == label and rng.random() < share}) for d in documents
    ]


def contender(name, documents, labels=OLD, burden=Burden.NOT_WORSE):
    return Contender(name=name, labels=frozenset(labels), suggested=dict(enumerate(documents)), burden=burden)


def starter(documents, labels=OLD):
    return contender("start", documents, labels, Burden.CLEARLY_BETTER)


def judged(candidate, holder=None, first=None, gold=GOLD, withheld=()):
    """The labels that come from the candidate afterwards, those that come from the starter, and the verdict."""
    first = first or (holder if holder and holder.name == "start" else None)
    holders = dict.fromkeys(holder.labels, holder) if holder else {}
    gate = Gate(dict(enumerate(gold)), Schema().extended(GOLD), holders, first)
    verdict = verdict_on(gate.judge(contender("new", candidate), withheld), withheld)
    return *({label for label, s in gate.sources.items() if s.name == name} for name in ("new", "start")), verdict


@pytest.mark.parametrize("n_documents", [0, 2, 40])
def test_a_starter_keeps_its_labels_against_a_candidate_that_is_as_good_or_a_little_better(n_documents):
    flawed = [*without(GOLD[:2], "TOOL"), *GOLD[2:]]
    taken, kept, verdict = judged(GOLD[:n_documents], starter(flawed))
    assert (taken, kept, verdict.promoted) == (set(), OLD, False)
    assert "not clearly better than the starting model" in verdict.reason


def test_fewer_than_ten_corrections_take_no_label_from_a_starter():
    blank = starter([document.annotated(()) for document in GOLD])
    assert [bool(judged(GOLD, blank, gold=GOLD[:count])[0]) for count in (9, 10)] == [False, True]


def test_a_label_is_taken_where_the_candidate_is_clearly_better_and_left_where_it_is_worse():
    taken, kept, verdict = judged(without(GOLD, "PLANT", 0.1), starter(without(GOLD, "TOOL", 0.6)))
    assert "TOOL" in taken and "PLANT" in kept and verdict.promoted and "mistakes mended" in verdict.reason


def test_a_new_label_does_not_wait_for_the_old_ones():
    holder = starter(without(GOLD, "TOOL"), {"PLANT", CODE})
    taken, kept, verdict = judged(without(GOLD, "PLANT", 0.4), holder)
    assert (taken, kept) == ({"TOOL", "CUTS"}, {"PLANT", CODE})
    assert verdict.promoted and verdict.reason.startswith("it adds CUTS and TOOL; it is worse than")


def test_arcs_are_judged_among_the_mentions_that_will_be_shown():
    def wider(document):
        tools = [m for m in document.mentions if m.label == "TOOL"]
        return document.with_mentions({m: replace(m, fragments=(Span(m.start - 1, m.end),)) for m in tools})

    taken, kept, _ = judged(GOLD, starter(list(map(wider, GOLD))))
    assert "TOOL" in taken and "CUTS" in kept  # the starter's arcs are as good, once their ends are mended


@pytest.mark.parametrize(("n_documents", "share", "is_served"), [(4, 0.2, True), (9, 1, False), (20, 0.05, False)])
def test_a_version_gives_way_to_its_successor_unless_that_is_worse(n_documents, share, is_served):
    gold = GOLD[:n_documents]
    spoilt = without(gold, "PLANT", share, seed=1)
    assert spoilt != gold and ("PLANT" in judged(spoilt, contender("v1", gold))[0]) is is_served
    assert judged(gold, contender("v1", gold))[0] == OLD


def test_a_model_of_another_kind_gets_no_benefit_of_the_doubt():
    gold = GOLD[:4]
    spoilt = without(gold, "PLANT", 0.2, seed=1)
    assert not judged(spoilt, contender("v1", gold, burden=Burden.AS_GOOD))[0]
    assert not judged([], contender("v1", [], burden=Burden.AS_GOOD))[0]
    assert judged(gold, contender("v1", spoilt, burden=Burden.AS_GOOD))[0] == OLD


def test_small_losses_do_not_add_up_and_labels_go_back_to_a_starter_that_is_better():
    spoilt = without(GOLD, "PLANT", 0.1)
    taken, returned, verdict = judged(spoilt, contender("v1", spoilt), starter(GOLD))
    assert (taken, returned) == (set(), OLD) and verdict.promoted and "went back" in verdict.reason
    taken, returned, verdict = judged(spoilt, contender("v1", GOLD[:2]), starter(GOLD))
    assert not taken and not returned and verdict.reason.startswith("it is worse than the starting model")


def test_suggesting_nothing_does_not_win_on_gold_that_is_mostly_noise():
    noise = without(GOLD, "PLANT", 0.7)
    assert "PLANT" in judged(without(GOLD, "PLANT"), starter(GOLD, {"PLANT"}), gold=noise)[1]
    assert "PLANT" in judged(without(GOLD, "PLANT"), starter(GOLD), gold=without(GOLD, "PLANT"))[0]


def test_on_gold_that_leaves_much_out_suggesting_less_is_no_clear_gain():
    many = GOLD * 5
    careless, timid = without(many, "PLANT", 0.7), without(many, "PLANT", 0.5, seed=1)
    [tally] = tallies(zip(range(len(many)), careless, timid, many, strict=True), ["PLANT"]).values()
    assert tally.n_mended > 2 * tally.n_made and tally.z < 0


def test_a_first_model_is_served_unless_it_has_nothing_to_show():
    blank = [document.annotated(()) for document in GOLD]
    assert judged([])[2].promoted and judged(without(GOLD, "PLANT"))[2].promoted
    assert "found no right" in judged(blank)[2].reason and not judged(blank)[2].promoted
    assert not judged(GOLD, withheld=("PLANT", "TOOL"))[2].promoted


def test_the_mistakes_of_one_sentence_count_as_one_piece_of_evidence():
    gold = marked("[a|X] [b|X] [c|X]. The [d|X].")
    assert tallies([(1, gold, gold, gold.annotated(()))], ["X"])["X"].z == pytest.approx(4 / 10**0.5)


def test_a_label_that_an_annotator_was_not_offered_counts_for_nobody():
    old = replace(marked("[a|X] b"), unchecked=frozenset("Y"))
    assert score([old], [marked("[a|X] [b|Y]")], frozenset("XY"))["f1"] == 1
    assert not Tally.of_all(tallies([(1, old, marked("[a|X] [b|Y]"), old)], "XY").values()).n_made


def test_a_verdict_explains_a_gain_that_came_with_more_mistakes():
    gold, bold = marked("[a|PLANT] [b|PLANT] [c|PLANT] d e f"), marked(" ".join(f"[{word}|PLANT]" for word in "abcdef"))
    verdict = judged([bold], contender("v1", [marked("[a|PLANT] b c d e f")]), gold=[gold])[2]
    assert verdict.promoted and "and 3 made in 1 document, but 3 right suggestions against 1" in verdict.reason
