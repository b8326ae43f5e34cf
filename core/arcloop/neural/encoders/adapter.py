"""A frozen public encoder with a low-rank adapter (Hu et al., ICLR 2022) on its upper layers."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import peft
import torch
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel

from arcloop.models.config import NetworkConfig
from arcloop.models.encoders import EncoderPin, write_pin
from arcloop.neural.batches import upload
from arcloop.neural.devices import cpu_trains_in_int8
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.encoders.frozen import frozen_encoder
from arcloop.neural.encoders.transformer import ATTENTION, window_size, word_states
from arcloop.neural.layers import Dropout

_SCALE = 2  # of the adapter's output
_MAX_CACHED_BYTES = 2**30
_CPU = torch.device("cpu")


class _Halves(NamedTuple):
    lower: Any  # from ids to states
    upper: Any  # from those states on, with the adapter


class AdapterEncoder(Encoder):
    """Its own weights are the adapter's alone. A word's state is the mean of its subwords' states.

    The layers below the adapter give a passage the same states in every epoch, so training caches those.
    """

    def __init__(self, pin: EncoderPin, folder: Path, config: NetworkConfig) -> None:
        super().__init__()
        self.pin, self.folder, self.rank = pin, folder, config.adapter_rank
        frozen = frozen_encoder(folder, _CPU)
        self.last = max(1, frozen.n_layers - round(config.dropped_share * frozen.n_layers))
        self.first = max(0, self.last - max(1, round((config.adapted_share or 1) * frozen.n_layers)))
        self.subwords, self.width = frozen.subwords, frozen.network.config.hidden_size
        self.window = min(config.window, window_size(frozen.network, frozen.tokenizer))
        self.dropout = Dropout(config.dropout / 2, shared=False)
        self.adapter = nn.ParameterDict({_own_name(name): value for name, value in _trainable(self._new_upper(_CPU))})
        self._is_quantised = False
        self._built: dict[bool, _Halves] = {}  # by whether they compute in 8 bits
        self._cached: dict[tuple[int, ...], Tensor] = {}
        self._n_cached_bytes = 0

    def save_files(self, folder: Path) -> None:
        """Write which encoder the adapter belongs to."""
        write_pin(self.pin, folder)

    def quantise(self) -> None:
        """The adapter itself stays in full precision, so that all adapters share one 8-bit encoder."""
        self._is_quantised = True
        self._halves()

    def encode(self, texts: Sequence[Sequence[str]]) -> Tensor:
        """The states of all the texts' words, one text after another: (words, width)."""
        states = word_states(texts, self.subwords, self.window, self.window // 16, self._read, self)
        dropped: Tensor = self.dropout(states[None])
        return dropped[0]

    @property
    def batch_positions(self) -> int:
        """A CPU gains nothing from a batch that outgrows its cache, and pays for every position of padding."""
        return 384 if self.device.type == "cpu" else super().batch_positions

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        before = self.device
        super()._apply(fn, recurse)  # type: ignore[no-untyped-call]
        if self.device != before:
            self._built, self._cached, self._n_cached_bytes = {}, {}, 0
        return self

    def _new_upper(self, device: torch.device) -> Any:
        upper = frozen_encoder(self.folder, device).layers(self.first, self.last, is_top=True)
        linear = [name for name, module in upper.named_modules() if isinstance(module, nn.Linear)]
        shape = peft.LoraConfig(r=self.rank, lora_alpha=_SCALE * self.rank, target_modules=linear)
        return peft.inject_adapter_in_model(shape, upper).eval()

    def _halves(self) -> _Halves:
        """The networks that compute now. They are kept out of this module's tree, as their weights are not its own."""
        int8 = self.device.type == "cpu" and (cpu_trains_in_int8() if self.training else self._is_quantised)
        if int8 not in self._built:
            with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
                frozen = frozen_encoder(self.folder, self.device)
                halves = _Halves(frozen.layers(0, self.first, is_top=False), self._new_upper(self.device))
                for name in dict(_trainable(halves.upper)):
                    owner, _, leaf = name.rpartition(".")
                    setattr(halves.upper.get_submodule(owner), leaf, self.adapter[_own_name(name)])
                for half in halves if int8 else ():
                    frozen.quantise(half)
            self._built[int8] = halves
        return self._built[int8]

    def _read(self, rows: list[list[int]]) -> Tensor:
        lower, upper = self._halves()
        ids, mask = upload(self.subwords.framed(rows), self.device)
        with sdpa_kernel(ATTENTION):
            with torch.no_grad():
                below = self._from_cache(rows, lower) if self.training else lower(ids, mask).last_hidden_state
            states: Tensor = upper(inputs_embeds=self.dropout(below), attention_mask=mask).last_hidden_state
        return states

    def _from_cache(self, rows: list[list[int]], lower: Any) -> Tensor:
        keys = list(map(tuple, rows))
        found = {key: self._cached[key] for key in keys if key in self._cached}
        if new := [key for key in keys if key not in found]:
            ids, mask = upload(self.subwords.framed(new), self.device)
            n_special = len(self.subwords.before) + len(self.subwords.after)
            for key, states in zip(new, lower(ids, mask).last_hidden_state, strict=True):
                found[key] = states[: len(key) + n_special].half()
                if self._n_cached_bytes < _MAX_CACHED_BYTES:
                    self._cached[key] = found[key]
                    self._n_cached_bytes += found[key].nbytes
        return nn.utils.rnn.pad_sequence([found[key] for key in keys], batch_first=True).float()


def _trainable(network: nn.Module) -> list[tuple[str, nn.Parameter]]:
    return [(name, value) for name, value in network.named_parameters() if value.requires_grad]


def _own_name(name: str) -> str:
    return name.removesuffix(".default.weight").replace(".", "/")
