import json
import shutil

import pytest

from arcloop.models.catalogue import starters
from arcloop.models.sources import FIRST, save_with_sources
from arcloop.models.terms_of_use import TERMS, terms_of
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe
from samples import garden


@pytest.mark.skipif("clinical-es" not in starters(), reason="the starter's folder has been deleted")
def test_a_starters_terms_pass_to_what_goes_on_from_it_or_holds_a_copy_of_it(garden_model, tmp_path):
    starter = starters()["clinical-es"]
    terms = terms_of(starter)
    assert "non-commercial" in terms["clinical-es"] and terms_of(garden_model, None) == {}
    assert make_plan(read_recipe("light"), garden(2), start=starter).about()[TERMS] == terms
    save_with_sources(garden_model, {"DISO": FIRST}, {FIRST: starter}, tmp_path / "version")
    assert terms_of(tmp_path / "version") == terms


def test_a_model_with_a_classifier_of_its_own_has_the_terms_of_the_packs(garden_model, tmp_path):
    folder = shutil.copytree(garden_model, tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_text())
    manifest["labels"]["domains"] = ["spanish"]
    (folder / "model.json").write_text(json.dumps(manifest))
    assert terms_of(folder) == {}
    (folder / "assertions.safetensors").touch()
    assert "NUBes" in terms_of(folder)["the spanish assertions"]
