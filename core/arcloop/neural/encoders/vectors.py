"""Static word vectors from word2vec or fastText text files."""

import gzip
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from arcloop.errors import FormatError
from arcloop.neural.batches import upload
from arcloop.neural.encoders.light import stable_hash

MAX_WORDS = 500_000  # these files list the commonest words first
_WORDS = "vector-words.json"


def read_vectors(path: Path) -> tuple[list[str], Tensor]:
    """The header line is optional. Of sense keys such as `célula|NOUN`, a word's first is kept."""
    if not path.is_file():
        raise FormatError(f"{path} does not exist. --vectors takes a word2vec or fastText text file.")
    rows: dict[str, np.ndarray] = {}
    width = 0
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            key, *values = line.strip(" \t\r\n").replace("\t", " ").split(" ")
            if not key or (number == 1 and len(values) == 1 and key.isdigit()):
                continue
            width = width or len(values)
            try:
                vector = np.array(values, dtype=np.float32)
            except ValueError:
                vector = np.zeros(0, dtype=np.float32)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                raise FormatError(
                    f"{path}:{number}: expected a word and {width or 'its'} numbers. "
                    "Binary files must be saved as text first."
                )
            rows.setdefault(key.rpartition("|")[0] or key, vector)
            if len(rows) == MAX_WORDS:
                break
    if not rows:
        raise FormatError(f"{path} holds no vectors.")
    return list(rows), torch.from_numpy(np.stack(list(rows.values())))


class StaticVectors(nn.Module):
    """A fixed vector for each word of a list."""

    table: Tensor

    def __init__(self, words: Sequence[str], table: Tensor) -> None:
        super().__init__()
        self.rows = {word: row for row, word in enumerate(words)}
        self.width = table.shape[1]
        self.register_buffer("table", table)

    @classmethod
    def from_files(cls, folder: Path) -> "StaticVectors":
        """The table is filled when the member's weights are read."""
        saved = json.loads((folder / _WORDS).read_bytes())
        return cls(saved["words"], torch.zeros(len(saved["words"]), saved["width"]))

    def save_files(self, folder: Path) -> None:
        """Write the words; their vectors are among the member's weights."""
        (folder / _WORDS).write_text(json.dumps({"width": self.width, "words": list(self.rows)}))

    def forward(self, forms: Sequence[str]) -> Tensor:
        """(words, width). An unknown word gets a random vector, the same one each time."""
        rows = [self.rows.get(form, self.rows.get(form.lower(), -1)) for form in forms]
        noise = np.zeros((len(forms), self.width), dtype=np.float32)
        for place, row in enumerate(rows):
            if row < 0:
                noise[place] = np.random.default_rng(list(stable_hash(forms[place].lower()))).normal(size=self.width)
        places, unknown = upload((torch.tensor(rows), torch.from_numpy(noise)), self.table.device)
        return torch.where(places[:, None] < 0, unknown * self.table[:1000].std(correction=0), self.table[places])
