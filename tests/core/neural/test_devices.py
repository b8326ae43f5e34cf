import random
import shutil

import pytest
import torch
import transformers

from arcloop.errors import ModelError
from arcloop.models.config import MemberSpec, NetworkConfig, Schema
from arcloop.neural import devices, folder
from arcloop.neural.batches import Rows, upload
from arcloop.settings import Settings
from arcloop_cli.doctor.services import _device
from pretend_gpu import pretend_gpu
from samples import garden


def raising(error):
    def fail(*args, **kwargs):
        raise error

    return fail


def test_a_card_without_kernels_is_passed_over_and_the_build_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch, "ones", raising(RuntimeError("CUDA error: no kernel image is available\nSearch for")))
    with pretend_gpu():
        assert devices.choose_device().type == "cpu"
        assert "cu126" in _device(Settings(home=tmp_path)).detail
        with pytest.raises(ModelError, match=r"no kernel image is available\).*cu126"):
            devices.choose_device("cuda")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (torch.OutOfMemoryError("CUDA out of memory."), "Out of memory while loading"),
        (RuntimeError("MPS backend out of memory"), "Out of memory while loading"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "Out of memory while loading"),
        (RuntimeError("CUDA error: unspecified launch failure\nMore"), "CUDA error: unspecified launch failure. Run"),
    ],
)
def test_a_devices_failure_is_reported_as_that(garden_model, monkeypatch, error, message):
    monkeypatch.setattr(folder, "build_member", raising(error))
    with pytest.raises(ModelError, match=message):
        folder.load_model(garden_model)


def test_nested_tensors_travel_in_one_transfer():
    batch = Rows.of([2, 0, 3]), None, (torch.tensor([[-1.5, float("inf")]]), torch.tensor([True, False]))
    with pretend_gpu() as transfers:
        rows, nothing, (floats, flags) = upload(batch, torch.device("cuda"))
        assert transfers.total() == 1 and floats.is_cuda and nothing is None
        assert (floats.tolist(), flags.tolist()) == ([[-1.5, float("inf")]], [True, False])
        assert rows.unpad(rows.pad(torch.arange(5, device="cuda"))).tolist() == [0, 1, 2, 3, 4]


@pytest.fixture
def bare_bert(tmp_path):
    """A cased BERT with no tokenizer config, as Bio_ClinicalBERT is."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "rinon", "Riñón"]
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **shape)).save_pretrained(tmp_path / "bert")
    (tmp_path / "bert/vocab.txt").write_text("\n".join(words), encoding="utf-8")
    return str(tmp_path / "bert")


@pytest.mark.parametrize(("cased", "subword"), [(False, 6), (True, 7)])
def test_a_cased_encoder_keeps_capitals_and_accents_also_once_saved(bare_bert, tmp_path, cased, subword):
    member = folder.build_member(MemberSpec(encoder=bare_bert, cased=cased), Schema().extended(garden(2)))
    folder.save_model(folder.assemble([member]), tmp_path / "model")
    for own in (member, folder.load_model(tmp_path / "model").members[0]):
        assert own.encoder.subwords.of(["Riñón"]) == [[subword]]


def test_frozen_embeddings_get_no_gradient_while_the_rest_learns_in_bf16(bare_bert, monkeypatch):
    monkeypatch.setattr(devices, "cpu_has_bf16", lambda: True)
    spec = MemberSpec(encoder=bare_bert, network=NetworkConfig(freeze_embeddings=True))
    member = folder.build_member(spec, Schema().extended(garden(3)))
    with devices.mixed_precision(torch.device("cpu"), on_cpu=True):
        assert member.emit[0](torch.ones(8)).dtype == torch.bfloat16
        loss = member.loss(member.prepare(garden(3))(random.Random(0)))
    loss.backward()
    embeddings = member.encoder.transformer.embeddings
    assert embeddings.word_embeddings.weight.grad is None
    assert embeddings.position_embeddings.weight.grad.abs().sum().item() > 0


@pytest.mark.parametrize(
    ("driver", "build", "remedy", "needless"),
    [
        (None, None, "no NVIDIA GPU", "pip install"),
        ("nvidia-smi", None, "whl/cu130", "no NVIDIA GPU"),
        ("nvidia-smi", "13.0", "whl/cu126", "CPU alone"),
    ],
)
def test_the_remedy_for_an_unseen_gpu_fits_the_machine(monkeypatch, driver, build, remedy, needless):
    monkeypatch.setattr("shutil.which", lambda _: driver)
    monkeypatch.setattr(torch.version, "cuda", build)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    fault = devices.device_fault.__wrapped__("cuda")
    assert remedy in fault and needless not in fault
