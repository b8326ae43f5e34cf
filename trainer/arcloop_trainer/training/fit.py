"""The one training loop: schedule, weight averaging, early stopping, checkpoint and resume."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.optim.adamw import adamw

from arcloop.errors import ModelError
from arcloop.neural.devices import device_errors, is_out_of_memory, mixed_precision, without_denormals
from arcloop.neural.member import Epochs, Example
from arcloop.neural.weights import read_tensors, write_tensors
from arcloop.system.files import new_file
from arcloop.text.words import batches_by_length
from arcloop_trainer.training.recipe import Schedule

_OUTPUT_LAYERS = ("emit.", "crfs.", "pairs.output.", "pairs.kinds.", "attribute_head.", "classify.")
_CHECK_EVERY = 16  # steps between looks at the gradient, each of which makes a GPU wait
Shapes = Mapping[str, Sequence[int]]


@dataclass(frozen=True, kw_only=True)
class Step:
    """Where training stands. `score` is the best validation score so far, if there is one."""

    fraction: float
    epoch: int
    n_epochs: int
    score: float | None


class Learner(Protocol):
    """What is trained."""

    def loss(self, batch: Sequence[Any]) -> Tensor:
        """Summed over the batch's examples."""


def _batches(examples: Sequence[Example], schedule: Schedule, rng: random.Random) -> list[list[Example]]:
    # Jitter, so that examples of like length meet different company in each epoch.
    lengths = [len(example.forms) * rng.uniform(0.9, 1.1) for example in examples]
    if size := schedule.batch_size:
        order = sorted(range(len(examples)), key=lengths.__getitem__)
        groups = [order[start : start + size] for start in range(0, len(order), size)]
    else:
        groups = batches_by_length(lengths, schedule.batch_words)
    rng.shuffle(groups)
    return [[examples[index] for index in group] for group in groups]


def _rate_factors(parameters: Mapping[str, Tensor], inherited: Shapes, factor: float) -> dict[str, Tensor]:
    """For each tensor that has grown to hold new labels: 1 for the weights that it had, and `factor` for the others."""
    factors = {}
    for name, value in parameters.items():
        if tuple(shape := inherited.get(name, value.shape)) != value.shape:
            factors[name] = torch.full_like(value, factor)
            factors[name][tuple(map(slice, shape))] = 1
    return factors


def _is_in_transformer(name: str) -> bool:
    return "transformer." in name or "adapter." in name


class _Training:
    """Everything that a checkpoint holds."""

    def __init__(self, module: nn.Module, schedule: Schedule, inherited: Shapes) -> None:
        self.module, self.schedule = module, schedule
        self.parameters: dict[str, Tensor] = {
            name: value for name, value in module.named_parameters() if value.requires_grad
        }
        self.device = next(module.parameters()).device
        self.has_transformer = any(map(_is_in_transformer, self.parameters))
        self.gradient_norm = torch.zeros(())
        self.groups: dict[tuple[float, float], list[str]] = {}  # by peak rate and weight decay
        for name, value in self.parameters.items():
            rate = schedule.encoder_learning_rate if _is_in_transformer(name) else schedule.learning_rate
            rate *= 1 if name.startswith(_OUTPUT_LAYERS) else schedule.body_share
            self.groups.setdefault((rate, schedule.weight_decay if value.dim() > 1 else 0.0), []).append(name)
        own, fused = self.parameters.items(), self.device.type != "mps"
        self.adam = {
            "exp_avg": {name: torch.zeros_like(value) for name, value in own},
            "exp_avg_sq": {name: torch.zeros_like(value) for name, value in own},
            "step": {name: torch.zeros((), device=self.device if fused else "cpu") for name, _ in own},
        }
        self.factors = _rate_factors(self.parameters, inherited, schedule.new_label_factor)
        self.average = self.weights() if schedule.averaging else {}
        self.best: dict[str, Tensor] = {}
        self.epoch = self.n_steps = self.n_stale = 0
        self.best_score = -1.0
        self.n_splits = 1

    def weights(self) -> dict[str, Tensor]:
        return {name: value.detach().clone() for name, value in self.parameters.items()}

    def set_weights(self, weights: dict[str, Tensor]) -> None:
        self.module.load_state_dict(weights, strict=False)

    @without_denormals()
    def step(self, learner: Learner, batch: list[Example], fraction: float, total_steps: int) -> None:
        while True:
            self.module.zero_grad()
            try:
                for part in range(min(self.n_splits, len(batch))):
                    with mixed_precision(self.device, on_cpu=self.has_transformer):
                        loss = learner.loss(batch[part :: self.n_splits])
                    (loss / 100).backward()
                break
            except (RuntimeError, MemoryError) as error:
                if self.n_splits >= len(batch) or not is_out_of_memory(error):
                    raise
                self.n_splits *= 2
        self.gradient_norm = nn.utils.clip_grad_norm_(self.parameters.values(), 1.0)
        if self.n_steps % _CHECK_EVERY == 0:
            self.require_finite()
        factor = min(fraction / 0.04 + 0.02, 1.02 - fraction) if self.schedule.decay else 1.0
        before = {name: self.parameters[name].detach().clone() for name in self.factors}
        self.update(factor)
        for name, factors in self.factors.items():  # an optimizer has one rate for a whole tensor
            self.parameters[name].data.copy_(before[name].lerp_(self.parameters[name].data, factors))
        self.n_steps += 1
        if self.average and self.n_steps % 4 == 0:
            weight = min(1.0, 4 / (self.schedule.averaging * min(self.n_steps, total_steps)))
            for name, value in self.parameters.items():
                self.average[name].lerp_(value.detach(), weight)

    @torch.no_grad()
    def update(self, factor: float) -> None:
        """AdamW as a function: its class would import PyTorch's compiler, which takes a second in every job."""
        for (rate, decay), group in self.groups.items():
            gradients = {name: found for name in group if (found := self.parameters[name].grad) is not None}
            values, means, squares, steps = (
                [own[name] for name in gradients] for own in (self.parameters, *self.adam.values())
            )
            adamw(
                values,
                list(gradients.values()),
                means,
                squares,
                [],
                steps,
                fused=self.device.type != "mps",
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=rate * factor,
                weight_decay=decay,
                eps=1e-8,
                maximize=False,
            )

    def require_finite(self) -> None:
        """One bad step spoils the weights and so every later gradient; it is enough to look now and then."""
        if not self.gradient_norm.isfinite():
            raise ModelError("Training diverged. Lower the recipe's learning rate.")

    def validate(self, score: Callable[[], float]) -> None:
        current = self.weights()
        self.set_weights(self.average)
        found = score()
        # While nothing is found yet, the score says nothing about progress.
        self.n_stale = 0 if found > self.best_score or not found else self.n_stale + 1
        if found >= self.best_score:
            self.best_score, self.best = found, self.weights()
        self.set_weights(current)

    def save(self, path: Path) -> None:
        tensors = {
            "counters": torch.tensor([self.epoch, self.n_steps, self.n_stale, self.best_score], dtype=torch.float64)
        }
        for group, values in {"now": self.parameters, "average": self.average, "best": self.best, **self.adam}.items():
            tensors |= {f"{group}/{name}": value for name, value in values.items()}
        with new_file(path, overwrite=True) as staging:
            write_tensors(tensors, staging)

    def restore(self, path: Path) -> None:
        try:
            tensors = read_tensors(path)
        except SafetensorError as error:
            raise ModelError(
                f"The checkpoint {path} is damaged. Delete it, and this member is trained again."
            ) from error
        epoch, n_steps, n_stale, self.best_score = tensors.pop("counters").tolist()
        self.epoch, self.n_steps, self.n_stale = int(epoch), int(n_steps), int(n_stale)
        groups: dict[str, dict[str, Tensor]] = {"now": {}, "average": self.average, "best": self.best}
        for key, value in tensors.items():
            group, name = key.split("/", 1)
            if group in groups:
                groups[group][name] = value.to(self.device)
            else:
                self.adam[group][name].copy_(value)
        self.set_weights(groups["now"])


@device_errors("training")
def fit(
    module: nn.Module,
    learner: Learner,
    draw: Epochs,
    schedule: Schedule,
    *,
    seed: int,
    score: Callable[[], float] | None = None,
    checkpoint: Path | None = None,
    inherited: Shapes | None = None,
    report: Callable[[Step], None] = lambda step: None,
) -> None:
    """Leave the module with its best-scoring weights, or its last if there is no `score`.

    Each epoch is seeded afresh, so a resumed run equals one that never stopped. `inherited` gives the shapes of
    the weights in the model that is continued.
    """
    training = _Training(module, schedule, inherited or {})
    if checkpoint and checkpoint.exists():
        training.restore(checkpoint)
    per_epoch = max(1, len(_batches(draw(random.Random(seed)), schedule, random.Random(seed))))
    n_epochs = max(schedule.epochs, math.ceil(schedule.min_steps / per_epoch))
    n_epochs = max(1, min(n_epochs, round(schedule.max_steps / per_epoch))) if schedule.max_steps else n_epochs
    every = max(1, round(schedule.validate_every * n_epochs / schedule.epochs))
    while training.epoch < n_epochs and training.n_stale < schedule.patience:
        rng = random.Random(f"{seed}/{training.epoch}")
        torch.manual_seed(rng.getrandbits(63))
        module.train()
        batches = _batches(draw(rng), schedule, rng)
        best = training.best_score if training.best else None
        for index, batch in enumerate(batches):
            fraction = (training.epoch + index / len(batches)) / n_epochs
            training.step(learner, batch, fraction, n_epochs * per_epoch)
            report(Step(fraction=fraction, epoch=training.epoch + 1, n_epochs=n_epochs, score=best))
        training.require_finite()
        training.epoch += 1
        if (n_epochs - training.epoch) % every == 0:
            if score:
                training.validate(score)
            if checkpoint:
                training.save(checkpoint)
    training.set_weights(training.best or (training.average if training.n_steps >= 40 else {}))
    module.eval()
    report(
        Step(
            fraction=1.0, epoch=training.epoch, n_epochs=n_epochs, score=training.best_score if training.best else None
        )
    )
