"""Every way of training and predicting, on a pretend device. The tests in test_gpu.py need a real one."""

from itertools import pairwise

import pytest
import torch

from arcloop.neural.folder import load_model
from arcloop_trainer.training.members import train
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.pretrain_transformer import Shape, pretrain
from arcloop_trainer.training.recipe import Schedule, read_recipe
from pretend_gpu import pretend_gpu
from qualified import sightings
from samples import content, garden, write_brat

pytestmark = pytest.mark.filterwarnings("ignore:PyTorch was compiled without cuDNN")
GOLD = [*garden(3), *sightings(3)]
FEW_STEPS = Schedule(epochs=2, batch_size=2, averaging=0.5)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretend") / "encoder"
    with pretend_gpu():
        pretrain([d.text for d in GOLD], folder, Shape(n_layers=1, width=64), FEW_STEPS, device="auto")
    return str(folder)


def test_the_pretend_device_fails_where_a_real_one_does():
    with pretend_gpu() as transfers:
        there = torch.ones(2).to("cuda")
        with pytest.raises(RuntimeError, match="same device"):
            there + torch.ones(2)
        with pytest.raises(TypeError, match="numpy"):
            (2 * there).numpy()
        assert there.sum().item() == 2 and transfers.total() == 2


@pytest.mark.parametrize("name", ["light", "quick", "ensemble", "dutt2021", "rivera2020"])
def test_each_recipe_trains_resumes_and_predicts_with_at_most_eight_transfers_a_step(name, encoder, tmp_path):
    recipe = read_recipe(name).adjusted(encoders=["light" if name in ("light", "quick") else encoder], n_members=1)
    network = recipe.network.model_copy(update={"n_rows": 64, "hidden_width": 8, "pair_width": 8})
    schedules = dict.fromkeys(("training", "pair_training", "adapter_training"), FEW_STEPS)
    plan = make_plan(recipe.model_copy(update={**schedules, "network": network}), GOLD)
    steps, stops = {}, [KeyboardInterrupt]

    def report(member, step):
        if step.fraction < 1:
            steps.setdefault((member, step.epoch, len(stops)), []).append(transfers.copy())
        if step.epoch == 2 and stops:
            raise stops.pop()

    with pretend_gpu() as transfers:
        with pytest.raises(KeyboardInterrupt):
            train(plan, tmp_path / "model", device="cuda", report=report)
        train(plan, tmp_path / "model", device="cuda", report=report)
        model = load_model(tmp_path / "model", "cuda")
        assert model.device.type == "cuda"
        assert len(model.annotate(GOLD)) == len(model.relate(GOLD)) == len(model.predict_attributes(GOLD)) == len(GOLD)
    each = [after - before for counts in steps.values() for before, after in pairwise(counts)]
    assert 0 < max(counts.total() for counts in each) <= 8, each


def test_a_trained_model_predicts_there_as_on_the_cpu(garden_model):
    texts = garden(70, seed=5)  # enough for the CRF's marginals to be found on the device
    with pretend_gpu():
        found = load_model(garden_model, "cuda").annotate(texts)
    assert list(map(content, found)) == list(map(content, load_model(garden_model, int8=False).annotate(texts)))


def test_a_student_imitates_its_teacher_there(cli, garden_model, tmp_path):
    (tmp_path / "soft.toml").write_text("[distilling]\ntemperature = 2\ngold_copies = 1\n[training]\nepochs = 1\n")
    given = (write_brat(garden(4), tmp_path / "gold"), "--recipe", tmp_path / "soft.toml", "--out", tmp_path / "m")
    with pretend_gpu() as transfers:
        cli("distil", garden_model, *given, "--device", "cuda")
    assert transfers.total() and len(load_model(tmp_path / "m").members) == 1


def test_a_light_encoder_and_a_student_are_trained_there(cli, garden_model, tmp_path):
    gold, texts = write_brat(garden(4), tmp_path / "gold"), write_brat(garden(6, seed=1), tmp_path / "texts")
    there = ("--epochs", 1, "--device", "cuda")
    with pretend_gpu() as transfers:
        cli("pretrain", texts, "--encoder", "light", "--rows", 64, "--width", 64, *there, "--out", tmp_path / "encoder")
        assert transfers.total()
        transfers.clear()
        cli(
            "distil",
            garden_model,
            gold,
            "--unlabelled",
            texts,
            "--encoder",
            tmp_path / "encoder",
            *there,
            "--out",
            tmp_path / "student",
        )
        assert transfers.total()
    assert len(load_model(tmp_path / "student").members) == 1
