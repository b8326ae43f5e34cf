"""A small BiLSTM over hashed words, their kinds and the layout. It is read once for all the mentions of a passage."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from arcloop.document import Mention
from arcloop.neural.assertions.passages import Passage, Wording, passages, plain, wording_of
from arcloop.neural.batches import Rows
from arcloop.neural.encoders.light import stable_hash
from arcloop.neural.layers import BiLstm, Dropout, gelu
from arcloop.neural.weights import read_tensors, write_tensors
from arcloop.packs.assertions import CERTAINTIES, AssertionKind, Assertions, Chances
from arcloop.text.lines import LineRules

N_SPELLINGS, N_FEATURES = 3, 5  # a word, its start and its end; then its kind and its shape
_N_ROWS, _N_TRAIT_ROWS, _N_LABEL_ROWS = 16384, 1021, 1021
_WIDTH, _TRAIT_WIDTH, _LABEL_WIDTH, HIDDEN_WIDTH, _HEAD_WIDTH = 48, 16, 16, 64, 96
_BATCH = 64  # passages


def _row(key: str, n_rows: int) -> int:
    return int.from_bytes(stable_hash(key)) % n_rows


def label_row(label: str) -> int:
    """Where a label's vector lies. That of a label which it has not learnt from is zero, and so is row 0."""
    return 1 + _row(label.casefold(), _N_LABEL_ROWS - 1)


@cache
def _featuriser(wording: Wording) -> Callable[[str], bytes]:
    @lru_cache(maxsize=1 << 16)
    def features(form: str) -> bytes:
        word = re.sub("[1-9]", "9", plain(form))
        case = "X" if form.isupper() else "Xx" if form[0].isupper() else "x" if form.isalpha() else word[:3]
        shape = f"{case} {min(len(form), 4)} {form.isascii()}" if form.isalpha() else case
        spellings = (_row(key, _N_ROWS) for key in (f"={word}", f"<{word[:5]}", f">{word[-3:]}"))
        traits = (_row(key, _N_TRAIT_ROWS) for key in (f"kind {wording.kind_of(form)}", f"shape {shape}"))
        return np.array([*spellings, *traits], np.int64).tobytes()

    return features


class Batch(NamedTuple):
    """Passages as tensors, laid end to end."""

    features: Tensor  # (words, N_FEATURES)
    rows: Rows
    ends: Tensor  # (mentions, 2): each one's first and last word
    labels: Tensor  # (mentions,)


class AssertionClassifier(nn.Module):
    """A `Classifier`. It knows a mention's label only if it has gone on learning from mentions with that label."""

    reads_all: Tensor  # whether it has met cues that the pack does not list, and so passes over no passage

    def __init__(self, assertions: Assertions, lines: LineRules) -> None:
        super().__init__()
        self.assertions, self.lines, self.wording = assertions, lines, wording_of(assertions)
        self.spellings = nn.EmbeddingBag(_N_ROWS, _WIDTH, mode="sum")
        self.traits = nn.EmbeddingBag(_N_TRAIT_ROWS, _TRAIT_WIDTH, mode="sum")
        self.labels = nn.Embedding(_N_LABEL_ROWS, _LABEL_WIDTH, padding_idx=0)
        nn.init.normal_(self.spellings.weight, std=0.03)
        nn.init.normal_(self.traits.weight, std=0.1)
        nn.init.zeros_(self.labels.weight)
        self.norm = nn.LayerNorm(_WIDTH + _TRAIT_WIDTH)
        self.layers = nn.ModuleList(BiLstm(width, HIDDEN_WIDTH) for width in (_WIDTH + _TRAIT_WIDTH, 2 * HIDDEN_WIDTH))
        self.dropout = Dropout(0.15, shared=False)
        self.describe = nn.Linear(4 * HIDDEN_WIDTH + _LABEL_WIDTH, _HEAD_WIDTH)
        self.output = nn.Linear(_HEAD_WIDTH, 2 + len(CERTAINTIES))
        self.register_buffer("reads_all", torch.tensor(False))

    def passages(self, text: str, mentions: Sequence[Mention], *, every: bool = False) -> list[Passage]:
        """Those that it reads of the text, or `every` one with a mention."""
        return list(passages(text, mentions, self.wording, self.lines, every=every or bool(self.reads_all)))

    def batch(self, read: Sequence[Passage], labels: Sequence[int]) -> Batch:
        """`labels` has the row of each of the passages' mentions."""
        features = _featuriser(self.wording)
        rows = np.frombuffer(bytearray().join([features(form) for each in read for form in each.forms]), np.int64)
        ends, shift = [], 0
        for passage in read:
            ends += [(first + shift, last + shift) for _, first, last in passage.mentions]
            shift += len(passage.forms)
        return Batch(
            torch.from_numpy(rows).view(-1, N_FEATURES),
            Rows.of([len(passage.forms) for passage in read]),
            torch.from_numpy(np.array(ends, np.int64)),
            torch.tensor(labels),
        )

    def first_states(self, batch: Batch, shown: Tensor | None = None) -> Tensor:
        """(passages, words, 2 * HIDDEN_WIDTH). `shown` is (words, N_FEATURES), and 0 for each that is hidden."""
        parts = (self.spellings, slice(N_SPELLINGS)), (self.traits, slice(N_SPELLINGS, None))
        vectors = [
            table(batch.features[:, own], None, None if shown is None else shown[:, own]) for table, own in parts
        ]
        states: Tensor = self.layers[0](self.dropout(batch.rows.pad(self.norm(torch.cat(vectors, 1)))), batch.rows)
        return states

    def forward(self, batch: Batch, shown: Tensor | None = None) -> Tensor:
        """Logits for each mention: of being affirmed, of each of CERTAINTIES, and last of being a relative's."""
        states = self.first_states(batch, shown)
        states = batch.rows.unpad(states + self.layers[1](self.dropout(states), batch.rows))
        described = torch.cat([self.dropout(states[batch.ends]).flatten(1), self.labels(batch.labels)], 1)
        logits: Tensor = self.output(gelu(self.describe(described)))
        return logits

    def classify(self, text: str, mentions: Sequence[Mention]) -> list[Chances]:
        """A mention that has no cue near it gets no chances."""
        found: list[Chances] = [{}] * len(mentions)
        read = self.passages(text, mentions) if mentions else []
        for start in range(0, len(read), _BATCH):
            places = [place for passage in read[start : start + _BATCH] for place, _, _ in passage.mentions]
            batch = self.batch(read[start : start + _BATCH], [_label_row(mentions[place].label) for place in places])
            with torch.inference_mode():
                logits = self(batch)
                chances = torch.cat([logits[:, :-1].softmax(1)[:, 1:], logits[:, -1:].sigmoid()], 1).tolist()
            for place, own in zip(places, chances, strict=True):
                found[place] = dict(zip(_OUTPUTS, own, strict=True))
        return found

    def relabel(self, learnt_as: Mapping[str, str]) -> None:
        """Give each of these labels what it has learnt of the other name."""
        vectors = self.labels.weight.data
        vectors[[*map(label_row, learnt_as)]] = vectors[[*map(label_row, learnt_as.values())]]

    def save(self, path: Path) -> None:
        """In 8 bits."""
        write_tensors(self.state_dict(), path, compact=True)


_OUTPUTS = (*CERTAINTIES, AssertionKind.RELATIVE)
_label_row = lru_cache(maxsize=1024)(label_row)


def load_classifier(path: Path, assertions: Assertions, lines: LineRules) -> AssertionClassifier:
    """It runs on the CPU, in 8 bits until it is trained again."""
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
        classifier = AssertionClassifier(assertions, lines)
    classifier.load_state_dict(read_tensors(path))
    for layer in classifier.eval().modules():
        if isinstance(layer, BiLstm):
            layer.quantise()
    return classifier
