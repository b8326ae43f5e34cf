"""The light encoder: a BiLSTM over hashed features, so it stores no word list."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np
import torch
from torch import Tensor, nn

from arcloop.models.config import NetworkConfig
from arcloop.neural.batches import Rows, upload
from arcloop.neural.encoders.base import Encoder, read_in_windows
from arcloop.neural.layers import BiLstm, Dropout

N_FEATURES = 7
_WINDOW, _MARGIN = 320, 24


def stable_hash(key: str) -> bytes:
    """Four bytes that are the same in every process and release."""
    return blake2b(key.encode("utf-8", "surrogatepass"), digest_size=4).digest()


def fold(word: str) -> str:
    """Lower case without accents, which clinicians often leave out."""
    return "".join(char for char in unicodedata.normalize("NFD", word.lower()) if not unicodedata.combining(char))


@lru_cache(maxsize=1 << 16)
def _features(word: str) -> bytes:
    folded = re.sub(r"\d", "0", word) if len(word) > 1 and word[0].isdigit() else fold(word)
    kinds = "".join("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word[:24])
    shape = re.sub(r"(.)\1{4,}", r"\1\1\1\1", kinds)
    keys = (folded, folded[:7], folded[:5], folded[:3], folded[-2:], folded[-4:], shape)
    return b"".join(stable_hash(f"{slot}{key}") for slot, key in enumerate(keys))


def feature_rows(texts: Sequence[Sequence[str]], n_rows: int) -> Tensor:
    """(words, N_FEATURES) row numbers."""
    hashes = np.frombuffer(b"".join([_features(word) for words in texts for word in words]), dtype="<u4")
    return torch.from_numpy((hashes % n_rows).astype(np.int64)).view(-1, N_FEATURES)


class LightEncoder(Encoder):
    """Each word is the hashes of its spelling, affixes and shape; BiLSTMs then read them in context."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.width = 2 * config.hidden_width
        self.table = nn.Embedding(config.n_rows, config.feature_width)
        nn.init.normal_(self.table.weight, std=config.feature_scale)
        self.norm = nn.LayerNorm(N_FEATURES * config.feature_width)
        widths = [N_FEATURES * config.feature_width] + [self.width] * (config.n_layers - 1)
        self.layers = nn.ModuleList(BiLstm(width, config.hidden_width, config.recurrent_dropout) for width in widths)
        self.dropout = Dropout(config.dropout, shared=config.shared_dropout)

    @property
    def device(self) -> torch.device:
        """Where its weights are."""
        return self.table.weight.device

    def embed(self, features: Tensor) -> Tensor:
        """(windows, words, N_FEATURES) to (windows, words, N_FEATURES * feature_width)."""
        vectors = self.table(features)
        if self.training:
            keep = torch.rand(features.shape, device=features.device) >= self.config.feature_dropout
            keep[..., :-1] &= torch.rand(*features.shape[:2], 1, device=features.device) >= self.config.word_dropout
            vectors = vectors * keep[..., None]
        normal: Tensor = self.norm(vectors.flatten(2))
        return normal

    def forward(self, features: Tensor, rows: Rows, *, one_text: bool = False) -> Tensor:
        """(windows, words, N_FEATURES) to (windows, words, width). `one_text` is as for BiLstm."""
        states = self.embed(features)
        for depth, layer in enumerate(self.layers):
            outputs = layer(self.dropout(states), rows, one_text=one_text)
            states = states + outputs if depth else outputs
        dropped: Tensor = self.dropout(states)
        return dropped

    def encode(self, texts: Sequence[Sequence[str]]) -> Tensor:
        """The states of all the texts' words, one text after another: (words, width)."""
        if len(texts) > 1 and self.layers[0].is_quantised:  # texts that were rounded together would sway each other
            return torch.cat([self.encode([words]) for words in texts if words])
        features, device = feature_rows(texts, self.config.n_rows), self.device

        def read(ranges: list[tuple[int, int]]) -> Tensor:
            padded = nn.utils.rnn.pad_sequence([features[start:end] for start, end in ranges], batch_first=True)
            rows = Rows.of([end - start for start, end in ranges])
            states: Tensor = self(*upload((padded, rows), device), one_text=len(texts) == 1)
            return states

        states, order = read_in_windows(list(map(len, texts)), _WINDOW, _MARGIN, read, self.batch_positions)
        return states.index_select(0, upload(order, device))
