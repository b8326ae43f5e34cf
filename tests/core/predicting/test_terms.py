import random
from dataclasses import replace

import pytest

from arcloop.codes.scored import TAUGHT, Coded, with_code
from arcloop.codes.terminology import Terminology
from arcloop.document import CODE, Document
from arcloop.models.config import Schema, Thresholds
from arcloop.predicting.predictor import Blank, ScoredDocument
from arcloop.predicting.terms import TermFinder
from samples import marked

TERMS = Terminology(
    {
        "8000/1": ["Tumor"],
        "8070/3": ["Carcinoma epidermoide, SAI"],
        "8070/32": [],
        "8070/6": [],
        "8170/3": ["Carcinoma hepatocelular"],
        "8561/0": ["Adenolinfoma", "Tumor de Warthin"],
        "9100/0": ["Mola"],
        "9260/3": ["Sarcoma de Ewing", "SE"],
        "9530/0": ["Meningioma"],
        "9530/01": [],
        "9591/3": ["Linfoma no Hodgkin"],
        "9650/3": ["Linfoma de Hodgkin"],
        "9861/3": ["Leucemia mieloide aguda"],
        "9863/3": ["Leucemia mieloide crónica"],
    }
)
PROSE = " y sigue el relato del caso" * 8


def found(document, terminology=TERMS, model=None, **options):
    document = Document(text=document) if isinstance(document, str) else document
    [result] = TermFinder(terminology, ["M"], **options).apply([document], model or Blank())
    return [(result.text_of(mention), mention.code) for mention in result.mentions]


class Reader:
    """A model that marks every text as a DISORDER, negates what follows "sin", and was taught "meningioma"."""

    def __init__(self, **schema):
        self.schema = Schema(**schema)

    def predict(self, documents, thresholds=None):
        return [ScoredDocument(document=marked(f"[{document.text}|DISORDER]")) for document in documents]

    def predict_attributes(self, documents):
        return [d.with_mentions({m: self._qualified(d, m) for m in d.mentions}) for d in documents]

    def _qualified(self, document, mention):
        if document.text[: mention.start].endswith("sin "):
            return replace(mention, attributes={"Assertion": "Negated"})
        return with_code(mention, Coded("9530/0", TAUGHT)) if document.text_of(mention) == "meningioma" else mention


@pytest.mark.parametrize(
    ("phrase", "code"),
    [
        ("LEUCEMIA MIELOIDE CRONICA", "9863/3"),
        ("leucemias agudas mieloides", "9861/3"),
        ("leucemia mieloide\naguda", "9861/3"),
        ("leucemia mieloide cro\u0301nica", "9863/3"),
        ("linfoma Hodgkin", "9650/3"),
        ("linfoma no-Hodgkin", "9591/3"),
        ("Ca. de células escamosas, mod. diferenciado", "8070/32"),
        ("carcinoma epidermoide (G2)", "8070/32"),
        ("carcinoma epidermoide de esófago, grado II", "8070/32"),
        ("carcinoma epidermoide G3", "8070/3"),
        ("MENINGIOMA GRADO I DE LA OMS", "9530/0"),
        ("LMA", "9861/3"),
        ("SE", "9260/3"),
    ],
)
def test_a_term_is_found_however_it_is_written(phrase, code):
    assert found(f"Diagnóstico: {phrase}.") == [(phrase, code)]


@pytest.mark.parametrize(
    "text",
    ["Se añade 1 mol.", "Leucemia. Mieloide aguda.", "Leucemia\nMieloide aguda", "La LMC del fármaco", "", "(.)"],
)
def test_what_only_looks_like_a_term_is_not_found(text):
    assert found(text) == []


@pytest.mark.parametrize("rest", [" con displasia grado 2", ". Gastritis grado 2", "\nGrado 2"])
def test_another_findings_grade_is_not_taken(rest):
    assert found(f"Carcinoma epidermoide{rest}") == [("Carcinoma epidermoide", "8070/3")]


def test_a_term_completes_a_mention_and_takes_over_its_arcs():
    document = marked("Un [tumor|M|a|8000/1] de Warthin en la [parótida|SITE|b].", [("IN", "a", "b")])
    [result] = TermFinder(TERMS, ["M"]).apply([document], Blank())
    [arc] = result.relations
    assert (result.text_of(arc.source), arc.source.code, arc.target.code) == ("tumor de Warthin", "8561/0", None)
    assert len(result.mentions) == 2


def test_the_models_longer_mention_stays_and_is_coded_from_the_term_within_it():
    document = marked("[Metástasis de un carcinoma epidermoide lingual|M|a|8010/6]")
    assert found(document) == [(document.text, "8070/6")]


def test_a_code_outside_the_list_is_widened_or_withheld():
    assert found(marked("[uno|M|a|8170/33/H] y [dos|M|b|8140/3]")) == [("uno", "8170/3"), ("dos", None)]


def test_a_correction_outranks_the_list_and_is_shown_as_disputed():
    assert TERMS.code("linfoma de Hodgkin", Coded("9591/3", 0.9)).code == "9650/3"
    code, score = TERMS.code("linfoma de Hodgkin", Coded("9591/3", TAUGHT))
    assert code == "9591/3" and score < 0.6


def test_a_name_of_two_codes_is_a_doubtful_one_and_spelling_parts_near_twins():
    terms = Terminology({"A": ["Quiste"], "B": ["Quiste"], "C": ["Hepatitis"], "D": ["Hepatitis E"]})
    assert terms.code("quiste").score < 0.5
    assert [terms.code(phrase).code for phrase in ("hepatitis", "HEPATITIS E")] == ["C", "D"]


def test_in_running_text_a_phrase_that_the_model_knows_is_left_to_it():
    model = Reader(mention_labels=("M",), coded_labels=("M",))
    assert found(f"Un meningioma y un adenolinfoma{PROSE}", model=model) == [("adenolinfoma", "8561/0")]
    assert found("Un meningioma", model=model) == [("meningioma", "9530/0")]


def test_a_found_term_gets_the_models_attributes_and_usual_label_unless_the_list_gives_one():
    terms = Terminology({"R50": ["Fiebre"], "N02": ["Paracetamol"]}, {"N02": "drug"})
    model = Reader(mention_labels=("DRUG", "DISORDER"))
    drug, fever = TermFinder(terms).apply([Document(text="Con paracetamol, sin fiebre.")], model)[0].mentions
    assert (drug.label, drug.code, drug.attributes) == ("DRUG", "N02", {})
    assert (fever.label, fever.code, fever.attributes) == ("DISORDER", "R50", {"Assertion": "Negated"})


def test_the_mention_threshold_holds_for_terms():
    assert found(f"Un adenolinfoma{PROSE}", thresholds=Thresholds(mention=0.6)) == []


def test_any_text_gives_sound_mentions_with_listed_and_scored_codes():
    words = (
        "İ 😀 ß ( ) , . \n \r\n no de CA. G2 LMA grado II leucemia mieloide aguda tumor Warthin metástasis \u0301 \xad"
    )
    rng = random.Random(0)
    for _ in range(300):
        text = " ".join(rng.choices(words.split(" "), k=12))
        [result] = TermFinder(TERMS, ["M"]).apply([Document(text=text)], Blank())
        ends = [0, *(end for mention in result.mentions for end in mention.fragments[0]), len(text)]
        assert ends == sorted(ends), text
        assert all(m.code in TERMS and 0 < m.attribute_scores[CODE] < 1 for m in result.mentions), text
