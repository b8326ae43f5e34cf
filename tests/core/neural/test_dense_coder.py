import pytest

from arcloop.models.config import Schema
from arcloop.neural.joint.dense_coder import DenseCoder
from arcloop.neural.weights import inherit
from samples import marked

CODED = {
    "carcinoma": "8010/3",
    "carcinoma metastásico": "8010/6",
    "carcinoma poco diferenciado": "8010/33",
    "carcinoma de pulmón": "8010/3",
    "sarcoma": "8800/3",
    "sarcoma poco diferenciado": "8800/33",
    "melanoma": "8720/3",
    "melanoma metastásico": "8720/6",
    "adenoma": "8140/0",
    "adenoma poco diferenciado": "8140/03",
    "linfoma": "9590/3",
    "linfoma metastásico": "9590/6",
}


def schema_of(codes, known=None):
    return (known or Schema()).extended([marked(f"[tumor|M|key|{code}]") for code in codes])


def codes(coder, phrases):
    return [coded.code for coded in coder.codes(phrases)]


@pytest.fixture
def coder():
    made = DenseCoder(schema_of(CODED.values()))
    made.learn(CODED.items())
    return made


def test_parts_are_combined_in_ways_that_were_never_seen(coder):
    assert codes(coder, list(CODED)) == list(CODED.values())
    assert codes(coder, ["SARCOMA\nmetastasico", "melanoma poco diferenciado"]) == ["8800/6", "8720/33"]


@pytest.mark.parametrize("code", ["8800/3", "8070/2", "local-17"])
def test_one_correction_is_learnt_and_leaves_other_phrases_alone(coder, code):
    grown = DenseCoder(schema_of([code], schema_of(CODED.values())))
    inherit(grown, coder.state_dict())
    grown.learn([("carcinoma", code)])
    assert codes(grown, list(CODED)) == list((CODED | {"carcinoma": code}).values())


def test_learning_nothing_changes_nothing(coder):
    coder.learn([])
    assert codes(coder, list(CODED)) == list(CODED.values())


def test_a_guess_scores_less_than_a_taught_phrase(coder):
    taught, guessed = coder.codes(["melanoma", "retinoblastoma"])
    assert guessed.score < 0.5 < 0.9 < taught.score
