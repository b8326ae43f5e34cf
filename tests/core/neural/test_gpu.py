import subprocess
import sys

import pytest
import torch

from arcloop.models.catalogue import starters
from arcloop.neural.batches import Rows, upload
from arcloop.neural.crf import Crf, chain_loss
from arcloop.neural.devices import choose_device
from arcloop.neural.folder import load_model
from arcloop.neural.joint.pieces import allowed_transitions
from arcloop_trainer.training.pretrain_transformer import Shape, pretrain
from arcloop_trainer.training.recipe import Schedule
from recipe_check import check_recipe, hurried
from samples import ROOT, content, garden

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.mark.gpu
@needs_cuda
class TestOnCuda:
    def test_cuda_is_found_without_being_asked_for(self):
        assert choose_device().type == "cuda"

    def test_a_worker_finds_cuda(self):
        has_cuda = pytest.importorskip("arcloop_trainer.dispatch.worker").has_cuda
        assert has_cuda("auto") and not has_cuda("cpu")

    def test_predictions_agree_with_the_cpu(self, garden_model):
        on_cpu, on_gpu = (
            load_model(garden_model, device, int8=False).annotate(garden(70, seed=5)) for device in ("cpu", "cuda")
        )
        assert list(map(content, on_cpu)) == list(map(content, on_gpu))

    def test_the_crf_agrees_with_the_cpu(self):
        torch.manual_seed(0)
        crf, rows = Crf(allowed_transitions(3)), Rows.of([350, 50, 1])
        emissions, tags = (4 * torch.randn(3, 350, 13)).requires_grad_(), torch.zeros(1, 3, 350, dtype=torch.long)
        [on_cpu] = torch.autograd.grad(chain_loss([(crf, emissions)], tags, rows), emissions)
        loss = chain_loss([(crf.cuda(), emissions.cuda())], *upload((tags, rows), torch.device("cuda")))
        torch.testing.assert_close(torch.autograd.grad(loss, emissions)[0], on_cpu, atol=1e-3, rtol=1e-3)

    @pytest.mark.parametrize("name", ["ensemble", "dutt2021", "rivera2020"])
    def test_each_recipe_passes_the_shared_check(self, name, tmp_path):
        texts, shape = [document.text for document in garden(60)], Shape(n_layers=2, width=128, dropout=0.0)
        pretrain(texts, tmp_path / "encoder", shape, Schedule(epochs=3, batch_size=8), device="cuda")  # no download
        check_recipe(hurried(name, str(tmp_path / "encoder"), *["light"] * (name == "ensemble")), tmp_path, "cuda")


@pytest.mark.skipif("chemistry" not in starters(), reason="the chemistry starter's folder has been deleted")
def test_the_gpu_benchmark_runs_at_a_small_size_on_the_cpu():
    options = ["--device", "cpu", "--documents", "2", "--layers", "1", "--width", "64"]
    done = subprocess.run(
        [sys.executable, ROOT / "benchmarks/gpu.py", *options],
        capture_output=True,
        text=True,
        check=False,
    )
    assert "between cpu and cpu 1.0000" in done.stdout and "times as fast" in done.stdout, done.stderr
