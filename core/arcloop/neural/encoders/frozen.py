"""A public encoder whose weights never change. A process holds one copy, whoever uses it."""

import copy
import random
import threading
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from arcloop.errors import ModelError
from arcloop.neural.encoders.transformer import ProseSubwords, load_pretrained

_LOADING = threading.RLock()  # several threads predict, and each may be the first to ask


class _GivenStates(nn.Module):
    """Stands in for the embeddings of a network that starts from the states of lower layers."""

    def forward(self, *_: Any, inputs_embeds: Tensor, **__: Any) -> Tensor:
        return inputs_embeds


class FrozenEncoder:
    """The network and tokenizer in a Hugging Face folder."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        network, self.tokenizer = load_pretrained(str(folder))
        self.n_layers: int = network.config.num_hidden_layers
        stacks = [n for n, m in network.named_modules() if isinstance(m, nn.ModuleList) and len(m) == self.n_layers]
        if network.config.is_encoder_decoder or not stacks or not hasattr(network, "embeddings"):
            raise ModelError(f"The encoder in {folder} cannot take an adapter. Give --encoder a BERT-like one.")
        network.pooler = None
        self.network, self.stack = network.requires_grad_(False).eval().to(device), stacks[0]
        self.subwords = ProseSubwords(self.tokenizer)
        self._int8: dict[int, nn.Module] = {}

    def layers(self, first: int, last: int, *, is_top: bool) -> Any:
        """A network of those layers alone, on the same tensors. The top one takes `inputs_embeds`, and not ids."""
        shared = {id(tensor): tensor for tensor in (*self.network.parameters(), *self.network.buffers())}
        view = copy.deepcopy(self.network, shared)
        view.set_submodule(self.stack, view.get_submodule(self.stack)[first:last])
        if is_top:
            view.embeddings = _GivenStates()
        elif hasattr(view, "final_norm"):
            view.final_norm = nn.Identity()
        return view

    def quantise(self, view: nn.Module) -> None:
        """Give one of `layers`' networks 8-bit copies of its frozen linear layers. Those are shared too."""
        from arcloop.neural.int8 import Int8Linear  # a job that only trains never needs ONNX Runtime

        with _LOADING:
            for name, layer in list(view.named_modules()):
                if isinstance(layer, nn.Linear) and (key := id(layer.weight)) in self._input_peaks:
                    if key not in self._int8:
                        self._int8[key] = Int8Linear(layer, self._input_peaks[key])
                    view.set_submodule(name, self._int8[key])

    @cached_property
    def _input_peaks(self) -> dict[int, Tensor]:
        """By the id of each linear layer's weights. The same inputs are large in any text, so random subwords do."""
        peaks: dict[int, Tensor] = {}

        def note(layer: Any, inputs: tuple[Tensor, ...]) -> None:
            peaks[id(layer.weight)] = inputs[0].abs().flatten(0, -2).amax(0)

        whole, rng = self.layers(0, self.n_layers, is_top=False), random.Random(0)
        for layer in whole.modules():
            if isinstance(layer, nn.Linear):
                layer.register_forward_pre_hook(note)
        with torch.no_grad():
            whole(*self.subwords.framed([[rng.randrange(min(len(self.tokenizer), 30_000)) for _ in range(60)]]))
        return peaks


_loaded = cache(FrozenEncoder)


def frozen_encoder(folder: Path, device: torch.device) -> FrozenEncoder:
    """The process's copy on that device."""
    with _LOADING, torch.inference_mode(False):
        return _loaded(folder, device)
