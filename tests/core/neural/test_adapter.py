"""Adapters on a frozen encoder, and how that encoder gets to a machine."""

import os
import shutil
from contextlib import closing

import pytest
import torch

from arcloop.api import load
from arcloop.errors import EncoderUnavailable
from arcloop.models.encoders import encoder_folder, pins_of
from arcloop.models.sources import FIRST, save_with_sources
from arcloop.neural.encoders import adapter
from arcloop.neural.folder import load_model
from arcloop.settings import load_settings
from arcloop_cli.doctor.files import check_models
from arcloop_labelstudio.payloads import Event, checked
from arcloop_projects.intake.events import take_event
from arcloop_projects.store import versions
from arcloop_projects.store.database import Database
from arcloop_trainer.training.members import train
from arcloop_trainer.training.plan import make_plan
from events import annotated
from recipe_check import CONTINUOUS, hurried
from samples import content
from team import Team

WORDS = [document.text.split() for document in CONTINUOUS[:3]]


@pytest.fixture(scope="module")
def model(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapter") / "model"
    train(make_plan(hurried("ensemble", tiny_encoder), CONTINUOUS), folder, device="cpu")
    return folder


@pytest.fixture
def go_offline(tmp_path, monkeypatch):
    """From then on, this is a machine with an empty cache and no network."""

    def go():
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    return go


def found_by(model):
    return list(map(content, load_model(model).annotate(CONTINUOUS[:4])))


def test_the_folder_names_its_encoder_and_holds_none_of_it(model, tiny_encoder):
    [pin] = pins_of(model)
    assert pin.name == tiny_encoder and len(pin.revision) == 40
    assert sorted(path.name for path in (model / "member-0").glob("*e*[rs].*")) == [
        "coder.safetensors",
        "encoder.json",
        "weights.safetensors",
    ]
    own = load_model(model).members[0].encoder.state_dict()
    assert own and all("lora_" in name for name in own)


def test_models_share_one_encoder_and_do_not_sway_each_other(model):
    one, other = (load_model(model).members[0].encoder for _ in range(2))
    with torch.no_grad():
        before = one.encode(WORDS)
        for weights in other.parameters():
            weights.zero_()
        assert not torch.allclose(other.encode(WORDS), before, atol=0.01) and torch.equal(one.encode(WORDS), before)
    frozen = [
        {p.data_ptr() for half in encoder._halves() for p in half.parameters() if not p.requires_grad}
        | {id(m) for half in encoder._halves() for m in half.modules() if hasattr(m, "upward")}
        for encoder in (one, other)
    ]
    assert frozen[0] and frozen[0] == frozen[1]


def test_eight_bits_and_cached_lower_layers_give_nearly_the_same_states(model, monkeypatch):
    monkeypatch.setattr(adapter, "cpu_trains_in_int8", lambda: False)
    exact, quick = (load_model(model, int8=int8).members[0].encoder for int8 in (False, True))
    with torch.no_grad():
        wanted = exact.encode(WORDS)
        assert 0 < (quick.encode(WORDS) - wanted).norm() / wanted.norm() < 0.05
        exact.dropout.rate = 0
        for texts in (WORDS[1:], WORDS, WORDS):  # none, some and all of them were read before
            states = exact.train().encode(texts)
            assert torch.allclose(states, wanted[-len(states) :], atol=0.02)


def test_training_through_eight_bits_gives_nearly_the_same_gradients(model, monkeypatch):
    gradients = []
    for int8 in (False, True):
        monkeypatch.setattr(adapter, "cpu_trains_in_int8", lambda int8=int8: int8)
        encoder = load_model(model, int8=False).members[0].encoder.train()
        torch.manual_seed(0)
        states = encoder.encode(WORDS)
        found = torch.autograd.grad((states * torch.randn_like(states)).sum(), list(encoder.parameters()))
        gradients.append(torch.cat([each.flatten() for each in found]))
    assert 0 < (gradients[1] - gradients[0]).norm() / gradients[0].norm() < 0.1


def test_an_encoder_reaches_a_machine_without_a_network_in_a_folder(model, cli, go_offline, tmp_path):
    wanted = found_by(model)
    cli("fetch-encoder", model, "--out", tmp_path / "carried")
    go_offline()
    with pytest.raises(EncoderUnavailable, match=r"not on this machine.*fetch-encoder --from"):
        load_model(model)
    assert "holds no encoder" in cli("fetch-encoder", "--from", model, code=1).err
    shutil.copytree(tmp_path / "carried", tmp_path / "cut")
    os.truncate(next((tmp_path / "cut").glob("*/*.safetensors")), 1000)
    assert "damaged or incomplete" in cli("fetch-encoder", "--from", tmp_path / "cut", code=1).err
    cli("fetch-encoder", "--from", tmp_path / "carried")
    assert found_by(model) == wanted

    cached = encoder_folder(pins_of(model)[0]) / "tokenizer.json"
    cached.write_text("{}")
    with pytest.raises(EncoderUnavailable, match="changed or damaged"):
        load_model(model)
    cli("fetch-encoder", "--from", tmp_path / "carried")
    assert found_by(model) == wanted


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_backup_can_bring_the_encoder_along(model, cli, go_offline, tmp_path, is_replaced):
    home, wanted = tmp_path / "home", found_by(model)
    shutil.copytree(model, home / "models/project-1/first")
    with closing(Database(f"sqlite:///{home}/arcloop.db")) as database:
        key = take_event(database, checked(Event, annotated(CONTINUOUS[0], 1))).key
        with database.write() as db:
            versions.add_version(db, key, "project-1/first", {}, promoted=True)
        if is_replaced:
            assert take_event(database, checked(Event, annotated(CONTINUOUS[0], 1, born=500))).key != key
    cli("backup", tmp_path / "small")
    cli("backup", tmp_path / "whole", "--with-encoders")
    assert not (tmp_path / "small/encoders").exists()
    go_offline()
    cli("restore", tmp_path / "whole", "--home", tmp_path / "new")
    assert found_by(tmp_path / "new/models/project-1/first") == wanted


def test_a_missing_term_list_does_not_keep_the_encoder_out_of_a_backup(model, cli, tmp_path):
    Team(tmp_path / "home")
    (tmp_path / "terms.tsv").write_text("term\tlabel\nrose\tPLANT\n")
    cli("set", f"model={model}", f"terminology={tmp_path / 'terms.tsv'}")
    (tmp_path / "terms.tsv").unlink()
    cli("backup", tmp_path / "whole", "--with-encoders")
    assert len(list((tmp_path / "whole/encoders").iterdir())) == 1


def test_the_encoder_of_a_starting_model_is_backed_up_and_checked(model, cli, go_offline, tmp_path):
    Team(tmp_path / "home")
    cli("set", f"model={model}")
    assert "--with-encoders" in cli("backup", tmp_path / "small").err
    assert "--with-encoders" in cli("export-model", "--out", tmp_path / "bare").err
    cli("backup", tmp_path / "whole", "--with-encoders")
    assert "Serving: The starting model" in cli("status").out
    go_offline()
    assert "Serving: Nothing, until this machine has the encoder" in cli("status").out

    def encoder_checks(home):
        settings = load_settings(tmp_path / home, {})
        with closing(Database(settings.database)) as database:
            return [check for check in check_models(settings, database) if check.name == "Encoder"]

    [missing] = encoder_checks("home")
    assert not missing.passed and "fetch-encoder --from" in missing.detail
    assert "not on this machine" in cli("doctor", tmp_path / "bare").out
    cli("restore", tmp_path / "whole", "--home", tmp_path / "new")
    assert [check.passed for check in encoder_checks("new")] == [True]


def test_a_changed_copy_inside_a_model_is_named(model, cli, go_offline, tmp_path):
    Team(tmp_path / "home")
    cli("set", f"model={model}")
    cli("export-model", "--out", tmp_path / "whole", "--with-encoders")
    go_offline()
    next(tmp_path.glob("whole/encoders/*/config.json")).write_text("{}")
    with pytest.raises(EncoderUnavailable, match=r"whole/encoders/.* changed or damaged"):
        load(tmp_path / "whole")
    assert "damaged" in cli("doctor", tmp_path / "whole", code=1).out


def test_an_exported_model_brings_the_encoder_of_one_of_its_sources(model, garden_model, cli, tmp_path, go_offline):
    team, texts = Team(tmp_path / "home"), [document.text for document in CONTINUOUS[:4]]
    save_with_sources(garden_model, {"PLANT": FIRST}, {FIRST: model}, team.service.settings.models / "project-1/v")
    with team.database.write() as db:
        versions.add_version(db, 1, "project-1/v", {}, promoted=True)
    cli("export-model", "--out", tmp_path / "bare")
    cli("export-model", "--out", tmp_path / "whole", "--with-encoders")
    expected = load(tmp_path / "bare").annotate_all(texts)
    go_offline()
    assert load(tmp_path / "whole").annotate_all(texts) == expected
    with pytest.raises(EncoderUnavailable):
        load(tmp_path / "bare")
