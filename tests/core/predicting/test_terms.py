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
    assert TERMS.coder().code("linfoma de Hodgkin", Coded("9591/3", 0.9)).code == "9650/3"
    code, score = TERMS.coder().code("linfoma de Hodgkin", Coded("9591/3", TAUGHT))
    assert code == "9591/3" and score < 0.6


def test_a_name_of_two_codes_is_a_doubtful_one_and_spelling_parts_near_twins():
    terms = Terminology({"A": ["Quiste"], "B": ["Quiste"], "C": ["Hepatitis"], "D": ["Hepatitis E"]})
    assert terms.coder().code("quiste").score < 0.5
    assert [terms.coder().code(phrase).code for phrase in ("hepatitis", "HEPATITIS E")] == ["C", "D"]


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


LETTERED = {
    "english": ["Hepatitis E", "Vitamin E deficiency", "Blood group O", "Chromosome Y deletion", "Ca", "Hepatitis A"],
    "spanish": ["Hepatitis E", "Déficit de vitamina E", "Grupo sanguíneo O", "Deleción del cromosoma Y", "Ca"],
}


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    ("language", "text", "wanted"),
    [
        ("english", "Hepatitis B, blood group A, a vitamin deficiency, a chromosome deletion, a carcinoma", []),
        ("english", "Hepatitis E, blood group O, vitamin E deficiency, chromosome Y deletions", [0, 2, 1, 3]),
        ("spanish", "Hepatitis B, grupo sanguíneo A, déficit de vitamina, deleción del cromosoma 5, carcinoma", []),
        ("spanish", "Hepatitis e ictericia, con déficit de vitamina e hipotonía", []),
        ("spanish", "Hepatitis E aguda, grupo sanguíneo O positivo, deleción del cromosoma Y", [0, 2, 3]),
    ],
)
def test_a_terms_letter_counts_in_any_language_and_letter_case(language, text, wanted, case):
    terms = Terminology({f"T{number}": [case(name)] for number, name in enumerate(LETTERED[language])})
    assert [code for _, code in found(case(text), terms, domains=("spanish", "oncology"))] == [f"T{n}" for n in wanted]


def test_another_letter_or_number_is_another_term_and_an_article_is_no_letter():
    names = ["Chronic viral hepatitis E", "Insulin dependent diabetes mellitus type 1", "Hepatitis A"]
    terms = Terminology({f"T{number}": [name] for number, name in enumerate(names)})
    near = ["chronic viral hepatitis B", "chronic viral hepatitis", "insulin dependent diabetes mellitus type 2"]
    assert [terms.coder().code(phrase) for phrase in near] == [None] * 3
    assert found("She had hepatitis a year ago.", terms) == []


GRADED = {"8140/3": ["Adenocarcinoma"], **{f"8140/3{digit}": [] for digit in "1234"}, "8140/6": []}


@pytest.mark.parametrize(
    ("grades", "digit"),
    [
        ("grado 1 y grado 3", 3),
        ("G3 y G1", 3),
        ("G1, con focos G2", 2),
        ("de colon bien diferenciado con áreas de alto grado", 4),
        ("G2 pobremente diferenciado", 3),
        ("grado 1 a 2", 2),
        ("grado II–III de Nottingham", 3),
        ("grado 3-2", 3),
        ("pobre a moderadamente diferenciado", 3),
        ("de alto grado (G3)", 3),
        ("grado 1 a 2 cm del borde", 1),
        ("grado 2 de 3", 2),
        ("G1 y displasia grado 3", 1),
    ],
)
def test_of_two_grades_the_highest_counts(grades, digit):
    assert [code for _, code in found(f"Adenocarcinoma {grades}.", Terminology(GRADED))] == [f"8140/3{digit}"]


@pytest.mark.parametrize("spelling", ["{}/{}", "M{}/{}", "M-{}/{}", "M-{}{}", "{}{}", "{}-{}", "M{}0/{}"])
def test_a_list_of_icd_o_in_any_spelling_gets_grades_and_metastases_in_that_spelling(spelling):
    terms = Terminology({spelling.format(*code.split("/")): names for code, names in GRADED.items()})
    codes = [code for _, code in found("Adenocarcinoma de colon, G2.\nMetástasis de adenocarcinoma.", terms)]
    assert codes == [spelling.format("8140", rest) for rest in ("32", "6")]
    if "0/" not in spelling:  # the fourth edition's codes are other codes
        assert found(marked("[uno|M|a|8140/33/H]"), terms) == [("uno", spelling.format("8140", "33"))]


@pytest.mark.parametrize(
    ("term", "same", "other"),
    [
        ("receptor HER2+", "RECEPTOR HER2 (+)", "receptor HER2-"),
        ("linfoma CD20-", "linfoma CD20(-)", "linfoma CD20+++"),
        (
            "cáncer de colon con masa en hígado",
            "cáncer del colon con masas en el hígado",
            "cáncer de hígado con masa en colon",
        ),
        (
            "paso de laparoscopia a laparotomía",
            "paso a laparotomía de laparoscopia",
            "paso de laparotomía a laparoscopia",
        ),
        ("mama", "MAMA", "mamá"),
        ("año", "AÑO", "ano"),
    ],
)
def test_a_sign_an_accent_or_swapped_words_can_make_another_term(term, same, other):
    terms = Terminology({"C1": [term]})
    assert found(f"Hay {same}.", terms, domains=("spanish",)) == [(same, "C1")]
    assert found(f"Hay {other}.", terms, domains=("spanish",)) == []
    assert terms.coder(("spanish",)).code(other) is None


def test_english_words_that_swap_their_prepositions_make_another_term():
    coder = Terminology({"C1": ["conversion from laparoscopy to laparotomy"]}).coder(("english",))
    assert coder.code("conversion to laparotomy from laparoscopy").code == "C1"
    assert coder.code("conversion from laparotomy to laparoscopy") is None
