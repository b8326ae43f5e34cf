"""Pretraining the light encoder on unlabelled text, as a two-way language model."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from arcloop.document import Document
from arcloop.errors import ModelError
from arcloop.models.config import NetworkConfig, Schema
from arcloop.neural.batches import Rows, upload
from arcloop.neural.devices import choose_device
from arcloop.neural.encoders.light import LightEncoder, feature_rows, fold, stable_hash
from arcloop.neural.folder import WEIGHTS
from arcloop.neural.weights import write_tensors
from arcloop.system.files import new_folder
from arcloop_trainer.training.fit import Step, fit
from arcloop_trainer.training.plan import LIGHT_ENCODER_FILE
from arcloop_trainer.training.recipe import Schedule

_N_COMMON, _N_BUCKETS, _LENGTH = 1024, 512, 48


@dataclass(frozen=True)
class _Stretch:
    forms: Sequence[str]
    classes: Tensor


class _LanguageModel(nn.Module):
    """The first layer's rightward half predicts the next word, and its leftward half the one before."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.encoder = LightEncoder(config)
        self.narrow = nn.ModuleList(nn.Linear(config.hidden_width, 64) for _ in range(2))
        self.predict = nn.Linear(64, _N_COMMON + _N_BUCKETS)

    def loss(self, batch: Sequence[_Stretch]) -> Tensor:
        rows, pairs = (Rows.of([len(stretch.forms) - n_less for stretch in batch]) for n_less in (0, 1))
        features = rows.pad(feature_rows([stretch.forms for stretch in batch], self.encoder.config.n_rows))
        wanted = torch.cat([*(s.classes[1:] for s in batch), *(s.classes[:-1] for s in batch)])
        rows, pairs, features, wanted = upload((rows, pairs, features, wanted), self.encoder.device)
        rightward, leftward = self.encoder.layers[0](self.encoder.embed(features), rows).chunk(2, 2)
        halves = rightward, leftward[:, 1:]
        states = [narrow(pairs.unpad(half)) for narrow, half in zip(self.narrow, halves, strict=True)]
        return nn.functional.cross_entropy(self.predict(torch.cat(states)), wanted, reduction="sum") / 50


def pretrain_light(
    texts: Sequence[str],
    out: Path,
    config: NetworkConfig,
    *,
    epochs: int,
    seed: int = 0,
    device: str = "auto",
    checkpoint: Path | None = None,
    report: Callable[[Step], None] = lambda step: None,
) -> None:
    """Write the encoder's table and first layer to `out`, a folder that can be given as --encoder."""
    schema = Schema().extended([Document(text=text) for text in texts[:: 1 + len(texts) // 300]])
    split = [schema.words(text).forms for text in texts]
    counts = Counter(form for forms in split for form in forms)
    # Common words are a class each; the rest share classes by their stem.
    classes = {form: _N_COMMON + int.from_bytes(stable_hash(fold(form)[:5])) % _N_BUCKETS for form in counts}
    classes |= {form: rank for rank, (form, _) in enumerate(counts.most_common(_N_COMMON))}
    stream = [form for forms in split for form in forms]
    if len(stream) < 2 * _LENGTH:
        raise ModelError(f"Pretraining needs at least {2 * _LENGTH} words; these files hold {len(stream)}.")
    wanted = torch.tensor([classes[form] for form in stream])

    def draw(rng: random.Random) -> list[_Stretch]:
        starts = range(rng.randrange(_LENGTH), len(stream) - 1, _LENGTH)
        return [_Stretch(stream[start : start + _LENGTH], wanted[start : start + _LENGTH]) for start in starts]

    torch.manual_seed(seed)
    model = _LanguageModel(config).to(choose_device(device, light=True))
    schedule = Schedule(epochs=epochs, batch_size=32, learning_rate=6e-3, weight_decay=0.02)
    fit(model, model, draw, schedule, seed=seed, checkpoint=checkpoint, report=report)
    with new_folder(out) as staging:
        (staging / LIGHT_ENCODER_FILE).write_text(
            config.model_dump_json(include={"n_rows", "feature_width", "hidden_width"})
        )
        learnt = {
            k: v
            for k, v in model.encoder.state_dict().items()
            if not k.startswith("layers.") or k.startswith("layers.0.")
        }
        write_tensors(learnt, staging / WEIGHTS)
