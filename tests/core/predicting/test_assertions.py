"""A user's own Spanish schema gets assertions under its own names, before it has any model."""

from dataclasses import replace

import pytest

from arcloop.codes.terminology import Terminology
from arcloop.document import Document
from arcloop.predicting.suggester import Suggester
from arcloop_labelstudio.config.reader import read_config
from arcloop_projects.suggesting.tasks import offered_by
from samples import marked
from team import Team

TEXT = "La paciente tiene tos y niega fiebre. Posible neumonía. Madre con diabetes."
TERMS = {"R05": ["Tos"], "R50": ["Fiebre"], "J18": ["Neumonía"], "E11": ["Diabetes"]}


def config(tags="", labels=("Hallazgo",), choice="single"):
    own = "".join(f'<Label value="{label}"/>' for label in labels)
    return (
        f'<View><Labels name="l" toName="t" choice="{choice}">{own}</Labels><Text name="t" value="$text"/>{tags}</View>'
    )


def choices(name, *values):
    own = "".join(f'<Choice value="{value}"/>' for value in values)
    return f'<Choices name="{name}" toName="t" perRegion="true">{own}</Choices>'


def suggested(xml, text=TEXT):
    [found] = Suggester(terminology=Terminology(TERMS), offered=offered_by(read_config(xml))).annotate(
        [Document(text=text)]
    )
    return found.mentions


SECOND_GROUP = (
    '<Labels name="a" toName="t"><Label value="Negado"/><Label value="Probable"/><Label value="Familiar"/></Labels>'
)


@pytest.mark.parametrize(
    ("xml", "values"),
    [
        (config(labels=("Hallazgo", "Negated", "Speculated"), choice="multiple"), ["", "Negated", "Speculated", ""]),
        (config(labels=("Hallazgo", "Negado", "Dudoso"), choice="multiple"), ["", "Negado", "Dudoso", ""]),
        (config(SECOND_GROUP), ["", "Negado", "Probable", "Familiar"]),
        (config(choices("certeza", "Afirmado", "NEGADO", "Incierto")), ["Afirmado", "NEGADO", "Incierto", "Afirmado"]),
        (config(choices("x", "Present", "Absent", "Possible", "Family")), ["Present", "Absent", "Possible", "Family"]),
        (config(choices("Negación", "Sí", "No")), ["No", "Sí", "No", "No"]),
        (config(choices("isNegated", "true")), ["", "true", "", ""]),
        (config(choices("polaridad", "Positivo", "Negativo")), ["Positivo", "Negativo", "Positivo", "Positivo"]),
        (config(choices("quién", "Paciente", "Familiar")), ["Paciente", "Paciente", "Paciente", "Familiar"]),
        (config(choices("causalidad", "Posible", "Probable", "Definitiva")), [""] * 4),
        (config(choices("resultado", "Positivo", "Negativo") + choices("tipo", "Familiar", "Esporádico")), [""] * 4),
    ],
)
def test_a_terminologys_mentions_get_the_values_that_the_config_offers(xml, values):
    assert [" ".join(mention.attributes.values()) for mention in suggested(xml)] == values


def test_a_label_gives_way_to_its_variant():
    labels = ("HALLAZGO", "HALLAZGO_NEGADO", "Posible hallazgo", "HallazgoFamiliar")
    assert [m.label for m in suggested(config(labels=labels))] == [label.replace(" ", "_") for label in labels]


def test_a_text_in_another_language_is_left_alone():
    xml = config(choices("assertion", "Present", "Absent"))
    for text in ("The scan of the chest rules out neumonía, and no tos is heard.", "Neumonía ruled out"):
        assert {len(mention.attributes) for mention in suggested(xml, text)} == {0}


def test_a_value_that_was_given_stays():
    document = marked("Niega [fiebre|X] y [tos|X].")
    given = document.with_mentions(
        {document.mentions[0]: replace(document.mentions[0], attributes={"Assertion": "Other"})}
    )
    [found] = Suggester(domains=("spanish",)).predict_attributes([given])
    assert [mention.attributes["Assertion"] for mention in found.mentions] == ["Other", "Negated"]


@pytest.mark.parametrize("is_variant", [False, True])
def test_what_memory_repeats_is_decided_in_its_own_text(tmp_path, is_variant):
    xml = config(labels=("Hallazgo", "Hallazgo_negado")) if is_variant else config(choices("certeza", "Negado"))
    team = Team(tmp_path, xml)
    team.correct([marked(f"La paciente tiene [odinofagia|Hallazgo] desde hace {n} días, con el frío.") for n in (2, 3)])
    found = team.ask(["Niega odinofagia.", "Consulta por odinofagia."])
    assert [(m.label, m.attributes) for document in found for m in document.mentions] == [
        ("Hallazgo_negado", {}) if is_variant else ("Hallazgo", {"certeza": "Negado"}),
        ("Hallazgo", {}),
    ]
