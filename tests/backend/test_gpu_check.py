"""A starter's twin, from the backend's self-test to retraining, on a pretend GPU and with a tiny encoder."""

import os
import shutil
from dataclasses import replace

import pytest
import torch

from arcloop.errors import EncoderUnavailable
from arcloop.models import catalogue
from arcloop.models.manifest import read_manifest
from arcloop.neural.encoders.adapter import AdapterEncoder
from arcloop.neural.folder import WEIGHTS, assemble, build_member, load_model, save_model
from arcloop.neural.self_test import self_test, store_cpu_results
from arcloop.neural.weights import read_tensors
from arcloop.packs.known import all_packs
from arcloop_backend.background import gpu_check
from arcloop_projects.store import versions
from arcloop_projects.suggesting.gpu_starters import write_verdicts
from arcloop_trainer.training.recipe import Schedule, read_recipe
from pretend_gpu import pretend_gpu
from samples import garden
from team import Team

pytestmark = pytest.mark.filterwarnings("ignore:PyTorch was compiled without cuDNN")
TEXTS = garden(4, seed=8)


@pytest.fixture(scope="module")
def pack_folder(tmp_path_factory, garden_model, tiny_encoder):
    folder = tmp_path_factory.mktemp("pack")
    light = load_model(shutil.copytree(garden_model, folder / "starters/garden"), int8=False)
    brief = Schedule(epochs=1, min_steps=4, encoder_learning_rate=1e-3)
    recipe = read_recipe("ensemble").adjusted(encoders=[tiny_encoder, "light"])
    recipe = recipe.model_copy(update={"retraining": brief, "adapter_retraining": brief})
    torch.manual_seed(0)
    adapter = build_member(recipe.member_specs(light.schema)[0].model_copy(update={"codes": False}), light.schema)
    about = {"recipe": recipe.model_dump(mode="json"), "documents": 30}
    save_model(assemble([*light.members, adapter]), folder / "starters/garden-trf", about=about)
    store_cpu_results(folder / "starters/garden-trf", TEXTS)
    return folder


@pytest.fixture
def new_team(pack_folder, tmp_path, monkeypatch):
    """The garden's two starters are the only ones."""
    packs = [replace(all_packs()[0], folder=pack_folder)]
    monkeypatch.setattr(catalogue, "all_packs", lambda: packs)
    return lambda **settings: Team(tmp_path / "home", **settings)


def started_with_gpu(team):
    with pretend_gpu():
        gpu_check.try_twins(team.service)
    return team.status()


def first_name(team):
    return team.status()["model_version"].rpartition("-")[0]


def test_a_twin_that_passes_is_served_until_the_backend_starts_without_a_gpu(new_team):
    team = new_team(device="auto")
    assert first_name(team) == "garden"
    status = started_with_gpu(team)
    assert first_name(team) == "garden-trf" and not status["loop"]["missing"]
    assert set(status["sources"].values()) == {"garden-trf"} and team.ask([TEXTS[0].text])[0].mentions
    for chosen in ({"model": "garden"}, {"recipe": "light"}, {"encoder": "light"}):
        assert first_name(new_team(**chosen)) == "garden"
    assert gpu_check.check_gpu(new_team(device="cpu").service) is None
    assert first_name(team) == "garden" and not team.status()["loop"]["missing"]


def test_only_a_backend_with_cuda_that_may_download_runs_the_test(new_team, monkeypatch):
    tried = []
    monkeypatch.setattr(gpu_check, "try_twins", tried.append)
    wanted, light = (new_team(device="auto", recipe=recipe).service for recipe in ("auto", "light"))
    with pretend_gpu():
        gpu_check.check_gpu(wanted).join()
        assert gpu_check.check_gpu(light) is None
    assert tried == [wanted]


def fail(*_):
    raise RuntimeError("CUDA error: no kernel image is available")


@pytest.mark.parametrize(
    ("encode", "cause"),
    [
        (lambda self, texts: 50 * torch.randn(sum(map(len, texts)), self.width, device="cuda"), "differ from a CPU's"),
        (lambda self, texts: torch.full((sum(map(len, texts)), self.width), torch.nan, device="cuda"), "differ from"),
        (fail, "no kernel image"),
    ],
    ids=["wrong numbers", "no numbers", "a failure"],
)
def test_on_a_faulty_gpu_the_light_starter_is_served_and_the_status_says_why(new_team, monkeypatch, encode, cause):
    team = new_team(device="auto")
    write_verdicts(team.service.settings.models, {"garden-trf": ""})
    monkeypatch.setattr(AdapterEncoder, "encode", encode)
    missing = started_with_gpu(team)["loop"]["missing"]
    assert first_name(team) == "garden" and "garden-trf" in missing and cause in missing


def test_without_the_encoder_the_status_says_how_to_get_it(new_team, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    team = new_team(device="auto")
    assert "fetch-encoder" in started_with_gpu(team)["loop"]["missing"] and first_name(team) == "garden"


def test_retraining_goes_on_with_the_twins_adapter_although_a_light_version_serves(new_team, pack_folder, garden_model):
    team = new_team()
    models, twin = team.service.settings.models, pack_folder / "starters/garden-trf"
    team.correct(garden(6, seed=2))
    shutil.copytree(garden_model, models / "project-1/light")
    with team.database.write() as db:
        versions.add_version(db, team.project.key, "project-1/light", {}, promoted=True)
    write_verdicts(models, {"garden-trf": ""})
    [version] = team.retrain()
    [made] = models.glob("project-1/run-*")
    assert version["recipe"] == "ensemble" and read_manifest(made).members == read_manifest(twin).members
    before, after = (read_tensors(folder / "member-2" / WEIGHTS) for folder in (twin, made))
    changes = [(after[name] - before[name]).abs().max() for name in before if "lora_" in name]
    assert 0 < max(changes) < 0.02


@pytest.mark.skipif(not os.environ.get("ARCLOOP_TEST_EVERYTHING"), reason="it downloads gigabytes of encoders")
@pytest.mark.parametrize("name", catalogue.gpu_starters())
def test_each_shipped_twin_still_finds_what_is_stored(name):
    try:
        self_test(catalogue.starters()[name], "auto")
    except EncoderUnavailable as error:
        pytest.skip(str(error))
