import json
from dataclasses import replace

import pytest

from arcloop.models.calibration import Curve, expected_calibration_error
from arcloop.scoring.agreement import agreement
from arcloop.scoring.differences import Comparison, vote
from arcloop.scoring.metrics import Counts, attribute_counts, bootstrap_f1, count_edits, evaluate, pooled_counts
from arcloop.scoring.voting import majority
from samples import garden, marked, write_brat

GOLD = marked("[red oak|A|1|10] by [the well|B|2] near [ash|A|3|11]", [("R", "2", "1"), ("S", "3", "2")])
FOUND = marked(
    "red [oak|A|1|10] by [the well|B|2] [near|B] [ash|A|3|12]", [("R", "2", "1"), ("S", "3", "2"), ("S", "3", "1")]
)


def test_scores_match_a_count_by_hand():
    report = evaluate([(GOLD, FOUND)])

    def counts(kind, mode):
        return tuple(report[kind][mode]["overall"][key] for key in ("correct", "gold", "predicted"))

    assert (counts("mentions", "strict"), counts("mentions", "relaxed")) == ((2, 3, 4), (3, 3, 4))
    assert (counts("relations", "strict"), counts("relations", "relaxed")) == ((1, 2, 3), (2, 2, 3))
    assert counts("codes", "strict") == (0, 2, 2)
    assert report["mentions"]["strict"]["overall"]["f1"] == pytest.approx(4 / 7)
    assert report["mentions"]["strict"]["labels"]["B"]["precision"] == 0.5


def test_one_long_prediction_matches_only_one_gold_mention():
    report = evaluate([(marked("[a|X] [b|X]"), marked("[a b|X]"))])
    assert report["mentions"]["relaxed"]["overall"]["recall"] == 0.5


def test_edits_are_a_resize_a_deletion_a_code_and_an_arc():
    assert (count_edits(GOLD, FOUND), count_edits(GOLD, GOLD), count_edits(GOLD, GOLD.annotated(()))) == (4, 0, 7)


def flagged(*attributes):
    document = marked("[a|X] [b|X] [c|X]")
    pairs = zip(document.mentions, attributes, strict=True)
    return document.with_mentions({mention: mention.with_attributes(values) for mention, values in pairs})


def test_attributes_are_scored_value_by_value_and_cost_an_edit_each():
    gold = flagged({"Assertion": "Negated"}, {"Status": "Future|Past"}, {})
    found = flagged({"Assertion": "Negated"}, {"Status": "Past"}, {"Assertion": "Negated"})
    assert (attribute_counts(gold, found), pooled_counts(gold, found)) == (Counts(2, 3, 3), Counts(5, 6, 6))
    assert (count_edits(gold, found), count_edits(gold, gold.annotated(()))) == (2, 5)
    assert evaluate([(gold, found)])["attributes"]["strict"]["labels"]["Assertion=Negated"]["precision"] == 0.5
    assert attribute_counts(replace(gold, unchecked=frozenset({"Assertion"})), found) == Counts(1, 2, 1)


def test_an_attribute_that_the_gold_corpus_lacks_costs_nothing():
    report = evaluate([(flagged({}, {}, {}), flagged({"Assertion": "Negated"}, {}, {}))])
    assert report["edits_per_document"]["from_predictions"] == 0
    assert report["attributes"]["strict"]["overall"]["predicted"] == 0


def test_a_missing_prediction_counts_as_missed(cli, tmp_path):
    documents = garden(4)
    ran = cli(
        "evaluate", write_brat(documents, tmp_path / "gold"), write_brat(documents[:2], tmp_path / "found"), "--json"
    )
    assert json.loads(ran.out)["relations"]["strict"]["overall"]["recall"] == 0.5 and "count as missed" in ran.err


def test_the_bootstrap_interval_holds_the_score_and_narrows():
    counts = [Counts(8, 10, 10), Counts(5, 10, 9), Counts(10, 10, 11)]
    (low, high), (near_low, near_high) = bootstrap_f1(counts * 3), bootstrap_f1(counts * 30)
    assert low < near_low < sum(counts, Counts()).f1 < near_high < high


def test_calibration_mends_overconfidence_and_can_be_inverted():
    outcomes = [(0.99, n % 5 > 0) for n in range(500)] + [(0.8, n % 2 > 0) for n in range(500)]
    curve = Curve().refitted(outcomes)
    assert expected_calibration_error(outcomes) == pytest.approx(0.245)
    assert expected_calibration_error([(curve.calibrated(score), right) for score, right in outcomes]) < 0.01
    assert curve.calibrated(curve.raw(0.6)) == pytest.approx(0.6)


def test_three_of_five_win_and_a_tie_loses():
    assert majority(["ab", "ab", "a", "c", "c"]) == {"a": 0.6} and not majority(["a", "b"])


def test_agreement_is_pairwise_and_lists_disputes():
    report = agreement([(1, {"x": GOLD, "y": FOUND}), (2, {"x": GOLD, "y": GOLD}), (3, {"x": GOLD})])
    [pair] = report["pairs"]
    assert (pair["documents"], pair["mentions"]["overall"], pair["relations"]["labels"]["R"]) == (2, 10 / 13, 0.5)
    assert [item["task"] for item in report["disputed"]] == [1]


@pytest.mark.parametrize(("one", "other"), [("8140/3", "M-81403"), ("8500/32/H", "m8500/3/2/h"), ("C50.9", "c509")])
def test_two_spellings_of_a_code_are_one_code_in_scores_agreement_disputes_and_votes(one, other):
    first, second, third = (marked(f"[a|X|1|{code}]") for code in (one, other, "81400/3"))
    assert evaluate([(first, second)])["codes"]["strict"]["overall"]["f1"] == 1 and not count_edits(first, second)
    assert [
        item["task"] for item in agreement([(1, {"x": first, "y": second}), (2, {"x": first, "y": third})])["disputed"]
    ] == [2]
    assert not Comparison([first, second]).differences
    assert (split := Comparison([third, first, second])).majority(split.differences[0]) == "B"
    assert vote([first, second, third]).document.mentions[0].code == other


def test_a_model_is_not_scored_on_texts_that_it_learnt_from(cli, garden_model, tmp_path):
    seen = write_brat(garden(3), tmp_path / "seen")
    assert "--include-seen" in cli("evaluate", seen, "--model", garden_model, code=1).err
    assert json.loads(cli("evaluate", seen, "--model", garden_model, "--include-seen", "--json").out)["documents"] == 3
    mixed = write_brat([*garden(3), marked("Nobody planted this [ivy|PLANT] here.", name="new")], tmp_path / "mixed")
    ran = cli("evaluate", mixed, "--model", garden_model, "--json")
    assert [json.loads(ran.out)[key] for key in ("documents", "seen_documents_left_out")] == [
        1,
        3,
    ] and "3 of" in ran.err
