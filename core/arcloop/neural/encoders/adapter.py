"""A frozen public encoder with a low-rank adapter (Hu et al., ICLR 2022) on its upper layers."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel

from arcloop.models.config import NetworkConfig
from arcloop.models.encoders import PIN_FILE, EncoderPin, encoder_folder
from arcloop.neural.batches import upload
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.encoders.frozen import frozen_encoder
from arcloop.neural.encoders.transformer import ATTENTION, ProseSubwords, window_size, word_states
from arcloop.neural.layers import Dropout

_SCALE = 2
_CPU = torch.device("cpu")


class AdapterEncoder(Encoder):
    """Its own weights are the adapter's alone. A word's state is the mean of its subwords' states.

    The layers below the adapter give the same states in every epoch, so training keeps those.
    """

    def __init__(self, pin: EncoderPin, config: NetworkConfig) -> None:
        super().__init__()
        self.pin, self.config, self.folder = pin, config, encoder_folder(pin)
        frozen = frozen_encoder(self.folder, _CPU)
        self.last = max(1, frozen.n_layers - config.dropped_layers)
        self.first = max(0, self.last - (config.adapted_layers or self.last))
        self.subwords = ProseSubwords(frozen.tokenizer)
        self.width = frozen.network.config.hidden_size
        self.window = min(config.window, window_size(frozen.network, frozen.tokenizer))
        self.dropout = Dropout(config.dropout / 2, shared=False)
        self._kept: dict[tuple[int, ...], Tensor] = {}
        self._networks: dict[torch.device, tuple[Any, Any]] = {}
        self.adapter = nn.ParameterDict(
            {_own_name(n): v for n, v in self._upper(_CPU).named_parameters() if v.requires_grad}
        )

    def _upper(self, device: torch.device) -> Any:
        import peft

        upper = frozen_encoder(self.folder, device).layers(self.first, self.last, is_top=True)
        rank = self.config.adapter_rank
        linear = [name for name, module in upper.named_modules() if isinstance(module, nn.Linear)]
        return peft.inject_adapter_in_model(
            peft.LoraConfig(r=rank, lora_alpha=_SCALE * rank, target_modules=linear), upper
        )

    def _lower_and_upper(self) -> tuple[Any, Any]:
        if self.device not in self._networks:
            with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
                upper = self._upper(self.device).eval()
            for name in [name for name, value in upper.named_parameters() if value.requires_grad]:
                owner, _, leaf = name.rpartition(".")
                setattr(upper.get_submodule(owner), leaf, self.adapter[_own_name(name)])
            lower = frozen_encoder(self.folder, self.device).layers(0, self.first, is_top=False)
            self._networks[self.device] = lower, upper
        return self._networks[self.device]

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        self._networks, self._kept = {}, {}
        return super()._apply(fn, recurse)  # type: ignore[no-any-return, no-untyped-call]

    def save_files(self, folder: Path) -> None:
        """Write which encoder the adapter belongs to."""
        (folder / PIN_FILE).write_text(self.pin.model_dump_json(indent=1) + "\n")

    def encode(self, texts: Sequence[Sequence[str]]) -> Tensor:
        """The states of all the texts' words, one text after another: (words, width)."""
        states = word_states(texts, self.subwords, self.window, self._read, self)
        dropped: Tensor = self.dropout(states[None])[0]
        return dropped

    def _read(self, rows: Sequence[Sequence[int]]) -> Tensor:
        lower, upper = self._lower_and_upper()
        ids, mask = upload(self.subwords.framed(rows), self.device)
        with sdpa_kernel(ATTENTION):
            with torch.no_grad():
                below = self._remembered(rows, lower) if self.training else lower(ids, mask).last_hidden_state
            states: Tensor = upper(inputs_embeds=self.dropout(below), attention_mask=mask).last_hidden_state
        return states

    def _remembered(self, rows: Sequence[Sequence[int]], lower: Any) -> Tensor:
        keys = list(map(tuple, rows))
        found = {key: self._kept[key] for key in keys if key in self._kept}
        if new := [key for key in keys if key not in found]:
            ids, mask = upload(self.subwords.framed(new), self.device)
            n_special = len(self.subwords.before) + len(self.subwords.after)
            for key, states in zip(new, lower(ids, mask).last_hidden_state, strict=True):
                found[key] = self._kept[key] = states[: len(key) + n_special].half()
        return nn.utils.rnn.pad_sequence([found[key] for key in keys], batch_first=True).float()


def _own_name(name: str) -> str:
    return name.removesuffix(".default.weight").replace(".", "/")
