import random
from dataclasses import replace

import pytest

from arcloop.codes.coder import CODER_FILE, Coder, gold_codes, load_coder
from arcloop.codes.scored import TAUGHT
from arcloop.document import CODE
from arcloop.packs.known import packs_named
from samples import marked

PACKS = packs_named(("spanish", "oncology"))
CODED = {
    "carcinoma": "8010/3",
    "carcinoma metastásico": "8010/6",
    "carcinoma poco diferenciado": "8010/33",
    "carcinoma de pulmón": "8010/3",
    "sarcoma": "8800/3",
    "sarcoma poco diferenciado": "8800/33",
    "sarcoma de Ewing": "9260/3",
    "melanoma": "8720/3",
    "melanoma metastásico": "8720/6",
    "adenoma": "8140/0",
    "adenoma poco diferenciado": "8140/03",
    "linfoma": "9590/3",
    "linfoma metastásico": "9590/6",
    "linfoma no Hodgkin": "9591/3",
}
UNSEEN = {
    "SARCOMA\nmetastasico": "8800/6",
    "melanoma G3": "8720/33",
    "melanoma de piel": "8720/3",
    "adenoma G3": "8140/0",
    "melanoma G3 con áreas G1": "8720/33",
}


def codes(coder, phrases):
    return {phrase: coder.code(phrase).code for phrase in phrases}


@pytest.fixture
def coder():
    made = Coder(PACKS)
    made.learn(CODED.items())
    return made


def test_parts_are_combined_in_ways_that_were_never_seen(coder):
    assert codes(coder, CODED | UNSEEN) == CODED | UNSEEN


@pytest.mark.parametrize("code", ["8800/3", "8070/2", "local-17", "1234"])
def test_one_correction_is_learnt_and_leaves_other_phrases_alone(coder, code):
    coder.learn([("Carcinoma", code)])
    assert codes(coder, CODED | UNSEEN) == CODED | UNSEEN | {"carcinoma": code}


def test_the_same_gold_again_changes_nothing(coder):
    before = [coder.code(phrase) for phrase in CODED | UNSEEN]
    coder.learn(CODED.items())
    coder.learn([])
    assert [coder.code(phrase) for phrase in CODED | UNSEEN] == before


@pytest.mark.parametrize(
    "phrase", ["retinoblastoma", "linfoma de Hodgkin", "", "()", "\ud800", "x " * 50_000], ids=range(6)
)
def test_a_guess_at_what_was_never_taught_is_doubtful(coder, phrase):
    assert 0 < coder.code(phrase).score < 0.5


def test_a_taught_phrase_is_as_sure_as_its_gold_agrees():
    (coder := Coder(PACKS)).learn([("once", "A"), *[("often", "B")] * 9, *[("disputed", code) for code in "AAB"]])
    assert coder.code("often").score > coder.code("once").score == pytest.approx(TAUGHT)
    assert coder.code("disputed") == ("A", pytest.approx(0.725))


def test_a_sign_tells_two_phrases_apart():
    (coder := Coder(PACKS)).learn([("linfoma ALK+", "A"), ("linfoma ALK-", "B")])
    assert codes(coder, ["Linfoma ALK (+)", "Linfoma ALK (-)"]) == {"Linfoma ALK (+)": "A", "Linfoma ALK (-)": "B"}


def test_it_is_saved_whole_and_without_a_word_of_its_phrases(coder, tmp_path):
    coder.save(tmp_path)
    loaded = load_coder(tmp_path, PACKS)
    assert [loaded.code(phrase) for phrase in CODED | UNSEEN] == [coder.code(phrase) for phrase in CODED | UNSEEN]
    assert b"sarcom" not in (tmp_path / CODER_FILE).read_bytes()
    loaded.learn([("timoma", "8580/1")])
    assert codes(loaded, [*CODED, "timoma"]) == CODED | {"timoma": "8580/1"}


def test_an_untaught_coder_is_saved_and_gives_no_code(tmp_path):
    Coder(PACKS).save(tmp_path)
    assert load_coder(tmp_path, PACKS).coded(marked("[tumor|M]"), ["M"]).mentions[0].code is None


def test_it_codes_only_the_uncoded_mentions_of_its_labels(coder):
    found = coder.coded(marked("[melanoma|M], [sarcoma|M|s|1], [linfoma|OTHER]"), ["M"]).mentions
    assert [(m.code, CODE in m.attribute_scores) for m in found] == [("8720/3", True), ("1", False), (None, False)]


def test_an_acronym_has_the_code_of_what_the_text_says_it_stands_for(coder):
    found = coder.coded(marked("Un [sarcoma de Ewing|M] ([SE|M]). El [SE|M] recidiva."), ["M"]).mentions
    assert [mention.code for mention in found] == ["9260/3"] * 3


def test_a_guessed_code_is_no_gold(coder):
    gold, guessed = marked("[timoma|M|t|8580/1]"), coder.coded(marked("[timoma|M]"), ["M"])
    assert gold_codes([gold, guessed, replace(gold, mentions=())]) == [("timoma", "8580/1")]


def test_a_code_takes_under_three_kilobytes(tmp_path):
    rng = random.Random(0)
    names = {f"tumor de {''.join(rng.choices('bcdfglmnprst', k=9))} maligno": f"C{number}" for number in range(1000)}
    (coder := Coder(PACKS)).learn(names.items())
    coder.save(tmp_path)
    assert (tmp_path / CODER_FILE).stat().st_size < 3000 * len(names)
    assert all(coder.code(name.replace("maligno", "derecho")).code == code for name, code in list(names.items())[::50])


def test_it_keeps_its_phrases_when_its_model_gains_a_code_system(tmp_path):
    (coder := Coder(packs_named(()))).learn(CODED.items())
    coder.save(tmp_path)
    loaded = load_coder(tmp_path, PACKS)
    assert codes(loaded, CODED) == CODED and loaded.code("melanoma de piel").code.startswith("8720/")
