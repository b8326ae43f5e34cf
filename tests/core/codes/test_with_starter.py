import json

import pytest

from arcloop.api import load
from arcloop.codes.codebook import Codebook
from arcloop.codes.terminology import Terminology
from arcloop.document import CODE
from arcloop.formats.brat.writer import write_ann
from samples import marked

TERMS = {
    "Leucemia mieloide aguda": "9861/3",
    "Linfoma de Hodgkin": "9650/3",
    "Retinoblastoma": "9510/3",
    "Meningioma": "9530/0",
    "Tumor de Warthin": "8561/0",
}


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "terms.csv").write_text("".join(f"{code};{name}\n" for name, code in TERMS.items()) + ";Lipoma\n")
    return tmp_path / "terms.csv"


def test_the_api_codes_diagnoses_from_a_terminology_and_doubts_its_wrong_guesses_without_one(terms):
    lines = [f"{name.upper()}." for name in TERMS]
    with pytest.warns(UserWarning, match=r"terms\.csv:6"):
        annotator = load("oncology-es", terminology=terms)
    assert [[m.code for m in d.mentions] for d in annotator.annotate_all(lines)] == [[c] for c in TERMS.values()]
    bare = load("oncology-es").annotate_all(lines)
    wrong = [m for d, code in zip(bare, TERMS.values(), strict=True) for m in d.mentions if m.code != code]
    assert wrong and all(mention.attribute_scores[CODE] < 0.6 for mention in wrong)


def test_evaluate_scores_what_a_terminology_adds(cli, terms, tmp_path):
    gold = marked("Diagnóstico: [retinoblastoma|MORFOLOGIA_NEOPLASIA|a|9510/3].")
    (folder := tmp_path / "gold").mkdir()
    (folder / "a.txt").write_text(gold.text)
    (folder / "a.ann").write_text(write_ann(gold)[0])
    ran = cli("evaluate", folder, "--model", "oncology-es", "--terminology", terms, "--json")
    assert json.loads(ran.out)["codes"]["strict"]["overall"]["f1"] == 1 and "the code is missing" in ran.err
    assert "goes with --model" in cli("evaluate", folder, folder, "--terminology", terms, code=1).err


@pytest.mark.parametrize("phrase", ["adenocarcinoma no metastásico", "melanoma sin evidencia de metástasis"])
def test_a_tumour_that_is_said_not_to_have_spread_is_not_coded_as_a_metastasis(phrase):
    [coded] = load("oncology-es").suggester.predict_attributes([marked(f"[{phrase}|MORFOLOGIA_NEOPLASIA]")])
    assert "/3" in coded.mentions[0].code


def test_the_search_offers_a_term_that_denies_a_word_only_after_the_others():
    terms = Terminology({"9591/3": ["Linfoma no Hodgkin"], "9650/3": ["Linfoma de Hodgkin clásico"]})
    for book in (Codebook(terms.system, terms), Codebook(terms.system)):
        assert [book.search(query)[0][0] for query in ("linfoma hodgkin", "linfoma no hodgkin")] == ["9650/3", "9591/3"]
