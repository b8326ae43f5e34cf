"""A public encoder whose weights never change. A process holds one copy, whoever uses it."""

import copy
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from arcloop.errors import ModelError
from arcloop.neural.encoders.transformer import load_pretrained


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

    def layers(self, first: int, last: int, *, is_top: bool) -> Any:
        """A network of those layers alone, on the same tensors. Unless it has layer 0, it takes `inputs_embeds`."""
        shared = {id(tensor): tensor for tensor in (*self.network.parameters(), *self.network.buffers())}
        view = copy.deepcopy(self.network, shared)
        view.set_submodule(self.stack, view.get_submodule(self.stack)[first:last])
        if first or is_top:
            view.embeddings = _GivenStates()
        if not is_top and hasattr(view, "final_norm"):
            view.final_norm = nn.Identity()
        return view


@cache
def frozen_encoder(folder: Path, device: torch.device) -> FrozenEncoder:
    """The process's copy on that device."""
    return FrozenEncoder(folder, device)
