"""The classifier that ships with the Spanish pack, on given mentions and behind each starter."""

import random
import re
import textwrap

import pytest

from arcloop.api import load
from arcloop.document import Document, Mention, Span
from arcloop.domains.spanish.assertions.wording import ASSERTIONS
from arcloop.models.catalogue import starters
from arcloop.predicting.suggester import Suggester

SUGGESTER = Suggester(domains=("spanish",))
LETTERS = {"Negated": "N", "Speculated": "S", "Family_member": "F"}
# A mention is [its words], with /N, /S or /F if it is negated, speculated or a relative's.
NOTES = [
    "[Tabaquismo/N]: no\n[Diabetes]: sí\n[Hipertensión/N]: no\n[Asma]: sí",
    "La paciente niega [fiebre/N] y [tos/N].",
    "[Neumonía/N] descartada.",
    "Sin cambios en las [metástasis] hepáticas.",
    "Madre fallecida de [cáncer de mama/F]. Su hermano tiene [epilepsia/F].",
    "La madre refiere que el niño tiene [fiebre] desde ayer.",
    "Sin antecedentes familiares de [melanoma/NF].",
    "Antecedentes familiares:\n- [Diabetes/F].\n- [Glaucoma/F].\nAntecedentes personales:\n- [Asma].",
    "Niega:\n- [Fiebre/N].\n- [Disnea/N].\n\nRefiere [cefalea].",
    "La ecografía no descarta un [hepatocarcinoma/S].",
    "La ecografía descarta un [hepatocarcinoma/N].",
    "No podemos excluir la presencia de un [linfoma/S].",
    "No se descarta [infección/S], pero no hay [metástasis/N].",
    "[Adenocarcinoma] de colon, sin [metástasis/N].",
    "No se observa [atipia/N] ni\n[melanoma/N]",
    "No se observa:\n[Melanoma/N]",
    "No se observa [invasión vascular/N]\n[Carcinoma ductal infiltrante]",
    "Biopsia de colon con cambios leves y sin evidencia de\n[malignidad/N]",
    "Colon: sin [displasia/N]\n[Adenocarcinoma] de recto\n[Metástasis] en 2 ganglios",
    "Ganglio centinela positivo para [metástasis].",
    "Bordes quirúrgicos libres de [neoplasia/N].",
    "Ausencia de [atipia/N]\n[Melanoma]",
    "Acudir a urgencias si aparece [fiebre/S].",
]


def read(source):
    """The document, and the letters of each of its mentions."""
    text, mentions, wanted = "", [], []
    for place, part in enumerate(re.split(r"[\[\]]", source)):
        words, _, letters = part.partition("/")
        if place % 2:
            mentions.append(Mention(label="X", fragments=(Span(len(text), len(text) + len(words)),)))
            wanted.append(letters)
        text += words if place % 2 else part
    return Document(text=text).annotated(mentions), wanted


def letters(mention):
    return "".join(LETTERS.get(mention.attributes.get(name), "") for name in ("Assertion", "Experiencer"))


def said(document):
    return [letters(mention) for mention in SUGGESTER.predict_attributes([document])[0].mentions]


@pytest.mark.parametrize("style", [str, str.upper, lambda text: text.replace("\n", "\r\n")])
def test_each_kind_of_wording_is_read_rightly_in_capitals_and_with_crlf_too(style):
    notes = {note: read(style(note)) for note in NOTES}
    assert {note: said(document) for note, (document, _) in notes.items()} == {n: own for n, (_, own) in notes.items()}


@pytest.mark.parametrize("width", [38, 55, 72])
def test_hard_wrapping_changes_nothing(width):
    prose = " ".join(note for note in NOTES if "\n" not in note)
    document, wanted = read(prose)
    wrapped = Document(text=textwrap.fill(document.text, width)).annotated(document.mentions)
    assert len(wrapped.text) == len(document.text) and said(wrapped) == wanted


def test_a_long_form_and_a_long_section_are_read_to_their_ends():
    form = "".join(f"[Asma{'/N]: no' if number % 3 else ']: sí'}\n" for number in range(200))
    document, wanted = read(
        f"{form}\nAntecedentes familiares:\n" + "- [Diabetes/F]\n" * 120 + "Plan: tratar el [asma]."
    )
    assert said(document) == wanted


def test_a_mentions_answer_does_not_depend_on_which_others_are_marked():
    document, _ = read("\n\n".join(NOTES))
    together = ASSERTIONS.classifier().classify(document.text, document.mentions)
    for mention, chances in zip(document.mentions, together, strict=True):
        assert ASSERTIONS.classifier().classify(document.text, [mention]) == [pytest.approx(chances, abs=1e-4)]


def test_any_span_of_any_text_is_answered_and_lies_on_its_own_words():
    rng, pieces = (
        random.Random(0),
        ["no", "sin", "AF:", "tos", ".", ":", "-", "\n", "\r\n", "\u2029", " ", "\t", "😀", "[ ]"],
    )
    for _ in range(200):
        text = "".join(rng.choices(pieces, k=rng.choice([3, 30, 600])))
        starts = rng.choices(range(len(text)), k=5)
        mentions = [Mention(label="X", fragments=(Span(a, rng.randint(a + 1, len(text))),)) for a in starts]
        assert all(0 <= p <= 1 for own in ASSERTIONS.classifier().classify(text, mentions) for p in own.values())
        for passage in ASSERTIONS.classifier().passages(text, mentions):
            for place, first, last in passage.mentions:
                assert 0 <= first <= last < len(passage.forms)
                assert not text[starts[place]].isalpha() or text[starts[place]] in passage.forms[first]


@pytest.mark.parametrize(
    ("starter", "source"),
    [
        *(("clinical-es", note) for note in NOTES[:5]),
        ("oncology-es", NOTES[3]),
        ("oncology-es", "Madre fallecida de [cáncer/F] de mama. Se descarta un [linfoma/N]; probable [lipoma/S]."),
    ],
)
def test_the_starters_find_these_mentions_and_say_the_same_of_them(starter, source):
    if starter not in starters():
        pytest.skip("the starter's folder has been deleted")
    document, wanted = read(source)
    found = [m for m in load(starter).annotate(document.text).mentions if m.label in ("DISO", "MORFOLOGIA_NEOPLASIA")]
    assert [next(letters(m) for m in found if m.overlaps(own)) for own in document.mentions] == wanted


@pytest.mark.skipif("clinical-es" not in starters(), reason="the starter's folder has been deleted")
def test_clinical_es_keeps_its_corpus_values_and_flags_no_cue():
    found = load("clinical-es").annotate("Pacientes con antecedentes de ictus, sin fiebre. Madre con diabetes.")
    assert {found.text_of(m): m.attributes for m in found.mentions if m.label in ("LIVB", "DISO", "Neg_cue")} == {
        "Pacientes": {"Experiencer": "Patient"},
        "ictus": {"Status": "History_of"},
        "sin": {},
        "fiebre": {"Assertion": "Negated"},
        "Madre": {"Experiencer": "Family_member"},
        "diabetes": {"Experiencer": "Family_member", "Status": "Family_history_of"},
    }
