"""Masking by given identifiers, and by the patterns. No model is loaded."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.document import Document, Mention, Span
from arcloop.formats.brat.remainder import ann_of, read_ann
from arcloop.masking.checked import Checked, Review
from arcloop.masking.documents import Mask
from arcloop.masking.finding import from_columns, widened
from arcloop.masking.replacement import Replacement
from arcloop.masking.signs import signs_in
from arcloop.packs.known import identifier_pack
from samples import marked

RULES = identifier_pack()[1]
LABELS = {"P": "NOMBRE_SUJETO_ASISTENCIA", "D": "NOMBRE_PERSONAL_SANITARIO", "R": "FAMILIARES_SUJETO_ASISTENCIA"}
LABELS |= {"F": "FECHAS", "N": "ID_SUJETO_ASISTENCIA"}


def mask_of(source):
    for short, label in LABELS.items():
        source = source.replace(f"|{short}]", f"|{label}]")
    document = marked(source)
    return Mask(RULES, document.text, document.mentions)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("[Inés Roig Mas|P] y la Dra. [Sala|D]. INES tose. Sra. Roig Mas.", "[N] y la Dra. [N_2]. [N] tose. Sra. [N]."),
        ("Nombre: [Unai|P].\nApellidos: [Gil Mora|P].\nEl Sr. Gil", "Nombre: [N].\nApellidos: [N].\nEl Sr. [N]"),
        ("[Ana Gil|R], [madre|R] de [Leo Gil|P]. Ana, madre.", "[N], [FAMILIAR] de [N_2]. [N], madre."),
        ("[J. L. Monzó|D] es [José Luis Monzó|D]", "[N] es [N]"),
        ("[Wilson Paz|P] tiene enfermedad de Wilson. Wilson duerme.", "[N] tiene enfermedad de Wilson. [N] duerme."),
        ("[Juan|P]: la enfermedad de Juan", "[N]: la enfermedad de [N]"),
        ("[Dolores Ruiz|P], sin dolores. Dolores y ruiz.", "[N], sin dolores. [N] y [N]."),
        ("[3/4/21|F], [5/4/21|F] y 3/4/21", "[FECHA], [FECHA_2] y [FECHA]"),
        ("En [2000|F] tomó 2000mg", "En [FECHA] tomó 2000mg"),
        ("DNI [12.345.678-Z|N] o 12345678z", "DNI [ID] o [ID]"),
        ("[Ana\nGil|P] tose", "[N]\n[N] tose"),
    ],
)
def test_one_person_has_one_placeholder_wherever_they_stand(source, expected):
    assert mask_of(source).replacement.text == expected.replace("[N", "[NOMBRE")


@pytest.mark.parametrize(
    "identifier",
    [
        "12345678Z",
        "12.345.678-Z",
        "1234567z",
        "1234567OZ",
        "X-1234567-L",
        "y1234567 L",
        "612345678",
        "612 34 56 78",
        "91 234 56 78",
        "+34 612-345-678",
        "(+52) 55 1234 5678",
        "ana_gil@correo.example.es",
        "3/4/21",
        "03.04.2021",
        "2021-04-03",
        "3-IV-2021",
        "3-abr-21",
        "3 de abril",
        "ABRIL DE 2021",
    ],
)
def test_patterns_find_numbers_and_dates_as_they_are_typed(identifier):
    text = f"Consta {identifier}, sin más."
    assert Mask(RULES, text, list(RULES.matches(text))).replacement.text.count("Consta [") == 1
    assert identifier in [text[m.start : m.end] for m in RULES.matches(text)]


def test_doses_counts_and_placeholders_are_no_signs_of_identifiers():
    text = (
        "El Dr. [NOMBRE] pauta el [FECHA_2] 1.200.000 UI, 2400000 U y 1-0-1 con TA 120/80, plaquetas de 650.000, "
        "carga de 1250430 copias y un linfoma de Hodgkin 9650/3 con CA 19.9."
    )
    assert not signs_in(Document(text=text))
    assert signs_in(Document(text="Visto por la Dra. Gil el 3/4/21.")) == {"NOMBRE": 1, "FECHA": 1}
    assert not signs_in(Document(text="The flask was filled on 3/4/21 and the mixture was stirred."))


@pytest.mark.parametrize("unit", ["1", "a", "1 ", "a.", "DNI ", "Ana ", "a@", "1-"])
def test_a_long_run_of_one_thing_costs_no_more_than_its_length(unit):
    def seconds(n):
        text, start = unit * (n // len(unit)), time.process_time()
        Mask(RULES, text, [Mention(label=LABELS["P"], fragments=(Span(0, 3),)), *RULES.matches(text)])
        return time.process_time() - start

    assert seconds(16_000) < 30 * max(seconds(2_000), 0.01)


def test_a_rows_own_cells_are_found_in_its_text():
    text, row = "remedios tiene neumonía, hc 77123", {"Nombre y apellidos": "Remedios Gil", "N.º historia": 77123}
    found = from_columns(RULES, text, row | {"Diagnóstico": "neumonía"})
    assert [text[m.start : m.end] for m in found] == ["remedios", "77123"]


def test_an_institution_is_masked_whole_and_a_name_beside_it_stays_apart():
    found = marked(f"por [Ana Gil|{LABELS['D']}] [Instituto Andino|INSTITUCION] del Dolor Correo: no")
    assert list(map(found.text_of, widened(RULES, found.text, found.mentions))) == [
        "Ana Gil",
        "Instituto Andino del Dolor",
    ]


def test_peoples_marks_fit_a_copy_with_other_spacing_and_no_other_text():
    document = marked("Vino\n[Ana Gil|X] hoy")
    checked = Checked("1", [(document.text, Review(list(document.mentions), {Span(13, 16)}))])
    [found], deleted = checked.review_of("\ufeffVino\r\nAna  Gil hoy\n")
    assert (found.fragments, deleted) == ((Span(7, 15),), {Span(16, 19)})
    assert checked.review_of("Vino Ana Gal hoy") is None


@given(st.text("ab 1\n𝒳", min_size=1, max_size=24), st.data())
def test_a_mention_keeps_its_words_unless_all_of_them_are_masked(text, data):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=6)))
    stretches = [Span(*pair) for pair in zip(cuts[::2], cuts[1::2], strict=False)]
    start, end = sorted(data.draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=2)))
    hidden = {place for span in stretches for place in range(*span)}
    left = [text[place] for place in range(start, end) if place not in hidden and text[place].isalnum()]
    replacement = Replacement(text, ((span, "[-]") for span in stretches))
    words = "".join(replacement.text[a:b] for a, b in replacement.moved([Span(start, end)]))
    assert list(filter(str.isalnum, words)) == left and words.count("[") == words.count("]")
    assert replacement.text.count("\n") == text.count("\n")
    assert words == text[start:end] or not hidden.isdisjoint(range(start, end))


ANN = """T1\tPERSON 0 7\tAna Gil
T2\tDISO 23 26;33 37\ttos seca
T3\tDISO 39 52\tdolor de Ana.
T4\tOnset 17 22\ttiene
R1\tHas Arg1:T1 Arg2:T2
R2\tWith Arg1:T2 Arg2:T3\tAna
E1\tOnset:T4 Theme:T2
E2\tOnset:T4 Theme:T1
A1\tNegated T2
A2\tSource T2 Gil
A3\tSure E2
N1\tReference T3 UMLS:C0030193\tdolor de Ana
#1\tAnnotatorNotes T2\tR05
#2\tAnnotatorNotes T3\t7712345
#3\tAnnotatorNotes T4\tLo dijo Ana, tel. 612345678
*\tSame T1 T2 T3
Ana Gil llamó
Gil
"""
KEPT = """T2\tDISO 21 24;31 35\ttos seca
T3\tDISO 37 55\tdolor de [NOMBRE].
T4\tOnset 15 20\ttiene
R2\tWith Arg1:T2 Arg2:T3
E1\tOnset:T4 Theme:T2
A1\tNegated T2
N1\tReference T3 UMLS:C0030193\tdolor de [NOMBRE]
#1\tAnnotatorNotes T2\tR05
#3\tAnnotatorNotes T4\tLo dijo [NOMBRE], tel. [TELEFONO]
*\tSame T2 T3
"""


def test_brats_other_lines_keep_their_ids_and_lose_the_identifiers():
    source = "[Ana Gil|P], [7712345|N] tiene tos (muy) seca, dolor de Ana."
    mask = mask_of(source)
    document = read_ann(marked(source).bare(), ANN)[0]
    assert ann_of(mask.applied(document, keeps_notes=True)) == KEPT
    masked = mask.applied(document)
    assert ann_of(masked) == KEPT.replace(KEPT.splitlines(keepends=True)[-2], "")
    assert not read_ann(masked, ann_of(masked))[1]
    plain = mask.applied(Document(text=document.text).annotated(document.mentions, document.relations))
    assert [(m, m.all_attributes) for m in plain.mentions] == [(m, m.all_attributes) for m in masked.mentions]
    assert plain.relations == masked.relations


@pytest.mark.parametrize(
    ("note", "is_eponym"),
    [
        ("Fiebre de [Malta|X]", True),
        ("Factor [V Leiden|X]", True),
        ("factor V de [Leiden|X]", True),
        ("virus del [Nilo|X]", True),
        ("viaje a [Malta|X]", False),
        ("la fiebre de [Juan|X]", False),
    ],
)
def test_a_disease_may_be_named_after_a_place(note, is_eponym):
    found = marked(note)
    assert RULES.is_eponym(found.text, found.mentions[0].fragments[0]) is is_eponym
