import shutil

import pytest

from arcloop.api import load
from arcloop.models.catalogue import starters
from arcloop.models.former_names import FormerNames
from arcloop.models.manifest import MANIFEST, read_manifest
from arcloop.models.relabelling import renamings_for, save_relabelled
from arcloop.models.sources import FIRST, save_with_sources
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.relabelling import begun, changes_in, finished
from arcloop_labelstudio.config.writer import config_of_model
from arcloop_projects.relabelling.models import rename_models
from arcloop_projects.store import versions
from arcloop_trainer.jobs.prepare import PLAN
from arcloop_trainer.training.plan import Plan
from samples import GARDEN, ROOT, content, garden
from team import Team

TEXTS = [note.text for note in garden(4, seed=3)]


@pytest.mark.parametrize("pairs", [["TOOL=PLANT", "CUTS=TRIMS"], ["PLANT=THING", "TOOL=THING"]])
def test_a_version_suggests_the_same_and_the_next_run_goes_on_from_its_weights(pairs, garden_model, tmp_path):
    team = Team(tmp_path / "home", model=garden_model)
    settings = team.service.settings
    save_with_sources(garden_model, {"TOOL": FIRST}, {FIRST: garden_model}, settings.models / "project-1/run-0-1")
    with team.database.write() as db:
        versions.add_version(db, 1, "project-1/run-0-1", {"sources": {"TOOL": FIRST}}, promoted=True)
    team.correct(garden(3, seed=9))
    before = team.ask(TEXTS)
    team.configure(finished(begun(GARDEN, changes_in(GARDEN, pairs))))
    config = read_config(team.config)
    for _ in range(2):
        rename_models(team.database, settings, team.project, config)
    assert list(map(content, team.ask(TEXTS))) == [content(config.former.renamed(each)) for each in before]
    [folder] = (settings.models / "project-1").iterdir()
    assert config.names <= read_manifest(folder).labels.names
    team.request_run()
    team.work(until="member")
    plan = Plan.from_json(next(settings.models.rglob(PLAN)).read_text(), relative_to=settings.models)
    assert read_manifest(plan.start).labels.names == config.names
    assert {mention.label for document in plan.train for mention in document.mentions} <= config.names


def test_a_starter_suggests_under_the_new_names_whatever_else_is_spelt_alike(tmp_path):
    team = Team(tmp_path / "home", xml := config_of_model(read_manifest(starters()["clinical-es"]).labels))
    text = "Varón de 54 años con diabetes, tratado con metformina 850 mg. No presenta fiebre ni tos."
    [before] = team.ask([text])
    pairs = ["DISO=Enfermedad", "Has_Dose_or_Strength=DOSIS", "Dose=CHEM", "Age=Edad", "Negated=Negado"]
    team.configure(finished(begun(xml, changes_in(xml, pairs))))
    [after], expected = team.ask([text]), read_config(team.config).former.renamed(before)
    assert content(after) == content(expected) and "DOSIS" in {arc.label for arc in after.relations}
    assert [m.attributes for m in after.mentions] == [m.attributes for m in expected.mentions]
    assert {"Assertion": "Negado"} in [mention.attributes for mention in after.mentions]


def test_the_models_of_earlier_releases_can_be_relabelled(tmp_path):
    for release in ("0.1.0", "0.2.0"):
        shutil.unpack_archive(ROOT / f"tests/releases/{release}.tar.xz", tmp_path / release)
        folder = min((tmp_path / release).rglob(MANIFEST)).parent
        former = FormerNames(mentions={label: f"New{label}" for label in read_manifest(folder).labels.mention_labels})
        save_relabelled(folder, renamings_for(folder, former), new := tmp_path / f"new-{release}")
        expected = [content(former.renamed(each)) for each in load(folder).annotate_all(TEXTS)]
        assert list(map(content, load(new).annotate_all(TEXTS))) == expected and expected[0][1]
