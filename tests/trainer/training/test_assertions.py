"""The classifier of assertions goes on from a team's corrections."""

import random
from dataclasses import replace

import pytest

from arcloop.models.catalogue import find_model, starters
from arcloop.models.manifest import read_manifest
from arcloop.packs.assertions import AssertionKind
from arcloop_labelstudio.config.writer import config_of_model
from arcloop_trainer.training.assertions import learnt_classifier
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe
from samples import marked
from team import Team

pytestmark = pytest.mark.skipif("oncology-es" not in starters(), reason="the starter's folder has been deleted")
TUMOURS = ["melanoma", "linfoma", "adenocarcinoma", "osteosarcoma", "glioblastoma", "hepatocarcinoma"]
ORGANS = ["la lesión", "la pieza", "el cilindro", "la muestra", "el nódulo", "la masa", "el fragmento"]


def reports(count, frames):
    """`frames` go from a sentence to the assertion of the tumour in it."""
    rng, documents = random.Random(0), []
    for number in range(count):
        own = rng.sample(list(frames), len(frames))
        sentences = (f.format(rng.choice(ORGANS), f"[{rng.choice(TUMOURS)}|MORFOLOGIA_NEOPLASIA]") for f in own)
        document = marked(f"Informe {number}. " + f" Corte {rng.randrange(999)} del bloque. ".join(sentences))
        values = ({"Assertion": frames[frame]} if frames[frame] else {} for frame in own)
        documents.append(
            document.annotated(replace(m, attributes=v) for m, v in zip(document.mentions, values, strict=True))
        )
    return documents


def test_a_teams_convention_is_learnt_and_served_and_the_rest_is_kept(tmp_path):
    (tmp_path / "short.toml").write_text("[retraining]\nepochs = 1\nmin_steps = 2\nlearning_rate = 1e-5\n")
    xml = config_of_model(read_manifest(find_model("oncology-es")).labels)
    team = Team(tmp_path / "home", xml, recipe=tmp_path / "short.toml")
    texts = ["Biopsia compatible con sarcoma.", "Probable sarcoma.", "Se descarta un sarcoma.", "Padre con sarcoma."]

    def said():
        return [" ".join(m.attributes.values()) for document in team.ask(texts) for m in document.mentions]

    assert said() == ["Speculated", "Speculated", "Negated", "Family_member"]
    team.correct(
        reports(16, {"En {} el patrón es compatible con {}.": None, "Se estudia {}, compatible con {}.": None})
    )
    [version] = team.retrain()
    assert "Assertion" in version["own_labels"] and said() == ["", "Speculated", "Negated", "Family_member"]


def test_a_cue_that_the_pack_does_not_list_is_learnt():
    gold = reports(12, {"En {}, {}: NSO.": "Negated", "En {}, {}: visto.": None})
    classifier = learnt_classifier(make_plan(read_recipe("light"), gold, start=find_model("oncology-es")), 0)
    text = marked("En la biopsia, [seminoma|MORFOLOGIA_NEOPLASIA]: NSO. Tiene un [lipoma|MORFOLOGIA_NEOPLASIA].")
    assert [own[AssertionKind.NEGATED] > 0.5 for own in classifier.classify(text.text, text.mentions)] == [True, False]


@pytest.mark.parametrize("value", ["Negated", None])
def test_gold_that_agrees_with_it_or_marks_no_assertion_teaches_it_nothing(value):
    gold = reports(6, {"En {} no se observa {}.": value})
    assert learnt_classifier(make_plan(read_recipe("light"), gold, start=find_model("oncology-es")), 0) is None
