import pytest

from arcloop.api import load
from arcloop.borrowing.folder import borrowed_model
from arcloop.models.catalogue import starters
from arcloop.models.manifest import read_manifest
from arcloop.models.renaming import Renaming


@pytest.mark.skipif("deid-es" not in starters(), reason="the starter's folder has been deleted")
def test_borrowed_identifiers_are_all_that_the_starter_finds_with_its_patterns(tmp_path):
    text = "Nombre: Aurelio Quintanar.\nllamar al 612 345 678 o escribir a aq@correo.example\nquintanar sigue estable."
    renaming = Renaming(mentions=dict.fromkeys(read_manifest(starters()["deid-es"]).labels.mention_labels, "DATO"))
    found = load(borrowed_model({"deid-es": renaming}, tmp_path), device="cpu").annotate(text)
    assert len(found.mentions) >= 4 and found == renaming.document(load("deid-es", device="cpu").annotate(text))
