"""Any Hugging Face encoder, read in overlapping windows and pooled to words."""

import logging
import os
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from arcloop.errors import EncoderUnavailable, ModelError
from arcloop.neural.batches import Ranges, upload
from arcloop.neural.encoders.base import Encoder, read_in_windows
from arcloop.text.words import NAME_MIDDLE

# Read when transformers first builds a network. Without the first, training on CUDA fetches kernels from the hub,
# and fails offline. Without the second, an encoder with only .bin weights contacts a conversion service.
os.environ.setdefault("USE_HUB_KERNELS", "NO")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")

# All but cuDNN's attention, which plans anew for each shape of batch, and ours all differ.
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
LONG_TOKEN = "[LONG]"
_MAX_SUBWORDS = 16  # per word
_UNSPACED = frozenset(",.;:)]}%?!")
_FOLDER = "encoder"


def load_pretrained(name: str, kind: Any = None, *, cased: bool = False) -> tuple[Any, Any]:
    """The network, in full precision, and the tokenizer of a hub id or a folder.

    `cased` is for a BERT without a tokenizer config, whose text would else lose its capitals and accents.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        network = (kind or transformers.AutoModel).from_pretrained(name, dtype=torch.float32)
        return network, transformers.AutoTokenizer.from_pretrained(name, **({"do_lower_case": False} if cased else {}))
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise EncoderUnavailable(
            f"The encoder {name} could not be downloaded or opened ({reason}) "
            "Choose another Hugging Face id or a local folder with --encoder."
        ) from error


class Subwords:
    """Splits words into a tokenizer's subwords, each word as if a space came before it."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        bare, spaced = tokenizer(["a", " a"], add_special_tokens=False)["input_ids"]
        self.space = " " if len(spaced) <= len(bare) else ""
        framed = tokenizer("a")["input_ids"]
        at = framed.index(bare[0], 1 if len(framed) > len(bare) + 1 else 0)
        self.before, self.after = framed[:at], framed[at + len(bare) :]
        self.blank: int = tokenizer.pad_token_id or 0

    def of(self, forms: Sequence[str]) -> list[list[int]]:
        """Each word's subword ids, of which there is at least one."""
        distinct = list(dict.fromkeys(forms))
        split = self._split([form.encode("utf-8", "replace").decode()[:200] for form in distinct])
        unknown = [self.tokenizer.unk_token_id or self.blank]
        known = {form: ids[:_MAX_SUBWORDS] or unknown for form, ids in zip(distinct, split, strict=True)}
        return [known[form] for form in forms]

    def _split(self, forms: Sequence[str]) -> list[list[int]]:
        spelled = [LONG_TOKEN if form == NAME_MIDDLE else self.space + form for form in forms]
        return list(self.tokenizer(spelled, add_special_tokens=False)["input_ids"])

    def framed(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Ids with the special tokens and padding, and the attention mask: both (rows, subwords)."""
        full = [torch.tensor([*self.before, *row, *self.after]) for row in rows]
        ids = torch.nn.utils.rnn.pad_sequence(full, batch_first=True, padding_value=self.blank)
        return ids, (torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in full])[:, None]).long()


class ProseSubwords(Subwords):
    """For a frozen encoder, which cannot learn a new token, and has never seen a space before a comma."""

    def _split(self, forms: Sequence[str]) -> list[list[int]]:
        spelled = ["…" if form == NAME_MIDDLE else form if form in _UNSPACED else self.space + form for form in forms]
        split = self.tokenizer(spelled, add_special_tokens=False)["input_ids"]
        space = self.tokenizer.convert_tokens_to_ids("▁")  # SentencePiece's, which it puts before any text
        return [ids[1:] if len(ids) > 1 and ids[0] == space else ids for ids in split]


def word_states(
    texts: Sequence[Sequence[str]],
    subwords: Subwords,
    window: int,
    margin: int,
    read: Callable[[list[list[int]]], Tensor],
    encoder: Encoder,
) -> Tensor:
    """(words, width): the mean of each word's subwords. `read` gives the states of rows of ids, once framed."""
    split = subwords.of([form for words in texts for form in words])
    ids = [subword for word in split for subword in word]
    bounds = list(accumulate(map(len, split), initial=0))
    lengths = [bounds[b] - bounds[a] for a, b in pairwise(accumulate(map(len, texts), initial=0))]

    def read_ranges(ranges: list[tuple[int, int]]) -> Tensor:
        return read([ids[a:b] for a, b in ranges])[:, len(subwords.before) :]

    states, order = read_in_windows(lengths, window, margin, read_ranges, encoder.batch_positions)
    return upload(Ranges(places=order, offsets=torch.tensor(bounds[:-1])), encoder.device).means(states)


def window_size(network: Any, tokenizer: Any) -> int:
    """Subwords per window, leaving room for special tokens and for RoBERTa's two unused positions."""
    return int(min(512, getattr(network.config, "max_position_embeddings", 512) - 2, tokenizer.model_max_length)) - 2


class TransformerEncoder(Encoder):
    """A word's state is the mean of its subwords' states."""

    def __init__(self, transformer: Any, tokenizer: Any) -> None:
        super().__init__()
        if getattr(transformer, "pooler", None) is not None:
            transformer.pooler = None
        self.transformer = transformer
        self.subwords = Subwords(tokenizer)
        self.width = transformer.config.hidden_size
        self.window = window_size(transformer, tokenizer)

    @classmethod
    def from_pretrained(cls, name: str, *, cased: bool = False) -> "TransformerEncoder":
        """From a hub id or a Hugging Face folder."""
        transformer, tokenizer = load_pretrained(name, cased=cased)
        if transformer.config.is_encoder_decoder:
            raise ModelError(f"{name} is an encoder-decoder model. Give --encoder a BERT-like one.")
        tokenizer.add_tokens([LONG_TOKEN], special_tokens=True)
        if len(tokenizer) > transformer.get_input_embeddings().num_embeddings:
            transformer.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        return cls(transformer, tokenizer)

    @classmethod
    def from_files(cls, folder: Path) -> "TransformerEncoder":
        """From a member's folder, offline. The member then reads the weights."""
        config = transformers.AutoConfig.from_pretrained(folder / _FOLDER, local_files_only=True)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder / _FOLDER, local_files_only=True)
        return cls(transformers.AutoModel.from_config(config), tokenizer)

    def save_files(self, folder: Path) -> None:
        """Write the network's shape and the tokenizer."""
        self.transformer.config.save_pretrained(folder / _FOLDER)
        self.subwords.tokenizer.save_pretrained(folder / _FOLDER)

    def encode(self, texts: Sequence[Sequence[str]]) -> Tensor:
        """The states of all the texts' words, one text after another: (words, width)."""
        return word_states(texts, self.subwords, self.window, self.window // 10, self._read, self)

    def _read(self, rows: list[list[int]]) -> Tensor:
        ids, mask = upload(self.subwords.framed(rows), self.device)
        with sdpa_kernel(ATTENTION):
            states: Tensor = self.transformer(input_ids=ids, attention_mask=mask).last_hidden_state
        return states
