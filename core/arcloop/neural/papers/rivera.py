"""The tagger of Rivera-Zavala and Martínez 2020: characters and context, a word BiLSTM, a CRF.

It was made for IberLEF 2020, has BMEWO-V tags, and predicts mentions only. We differ from the paper in that:

- the V column has a CRF of its own, and two nested mentions that touch become one;
- sense-keyed vectors (`word|NOUN`) use each word's first sense, as there is no part-of-speech tagger;
- words and sentences are split by our rules, not spaCy's;
- the encoder is frozen, and the hidden width, dropout and optimiser are ours, since the paper gives none;
- the default encoder is the paper's best public one, not its own.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from arcloop.document import Document
from arcloop.models.config import MemberSpec, Schema
from arcloop.neural.batches import Rows, upload
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.encoders.vectors import StaticVectors, read_vectors
from arcloop.neural.layers import BiLstm, Dropout
from arcloop.neural.member import Epochs
from arcloop.neural.papers.tagger import SentenceTagger

_N_CHARACTERS, _MAX_CHARACTERS = 1024, 24
_MAX_REMEMBERED = 2**30  # numbers, at two bytes each


class BmewovMember(SentenceTagger):
    """Tags outer mentions in BMEWO, and nested ones in a column of V."""

    def __init__(self, spec: MemberSpec, schema: Schema, encoder: Encoder, saved: Path | None = None) -> None:
        config = spec.network
        super().__init__(spec, schema, encoder, 2 * config.hidden_width, ["BMEW", "VVVV"])
        self.vectors = None
        if spec.vectors:
            self.vectors = (
                StaticVectors.from_files(saved) if saved else StaticVectors(*read_vectors(Path(spec.vectors)))
            )
        self.characters = nn.Embedding(_N_CHARACTERS, config.char_width)
        self.spelling = BiLstm(config.char_width, config.char_width)
        self.norm = nn.LayerNorm(encoder.width)
        width = 2 * config.char_width + encoder.width + (self.vectors.width if self.vectors else 0)
        self.sentence = BiLstm(width, config.hidden_width)
        self.dropout = Dropout(config.dropout, shared=config.shared_dropout)
        if config.freeze_encoder:
            encoder.requires_grad_(False)
        self._remembered: dict[tuple[str, ...], Tensor] = {}
        self._room = 0

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        """From now on a frozen encoder's states are remembered, so that it reads each sentence only once."""
        self._room = _MAX_REMEMBERED
        return super().prepare(documents)

    def save_files(self, folder: Path) -> None:
        """Write the encoder's files, and the words that have static vectors."""
        super().save_files(folder)
        if self.vectors:
            self.vectors.save_files(folder)

    def _contextual(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        if not self.spec.network.freeze_encoder:
            return self.encoder.encode(sentences)
        keys = [tuple(forms) for forms in sentences]
        fresh: dict[tuple[str, ...], Tensor] = {}
        if unread := [key for key in dict.fromkeys(keys) if key not in self._remembered]:
            states = self.encoder.eval().encode(unread).half().cpu()
            fresh = dict(zip(unread, states.split([len(key) for key in unread]), strict=True))
            if self._room > 0:
                self._room -= states.numel()
                self._remembered |= fresh
        states = torch.cat([fresh[key] if key in fresh else self._remembered[key] for key in keys])
        return states.to(self.encoder.device).float()

    def _spell(self, forms: Sequence[str]) -> Tensor:
        """(words, 2 * char_width): the last state of each direction."""
        place = {form: index for index, form in enumerate(dict.fromkeys(forms))}
        rows = Rows.of([min(len(form), _MAX_CHARACTERS) for form in place])
        codes = torch.tensor([ord(char) % _N_CHARACTERS for form in place for char in form[:_MAX_CHARACTERS]])
        uses = torch.tensor([place[form] for form in forms])
        rows, codes, uses = upload((rows, codes, uses), self.encoder.device)
        rightward, leftward = self.spelling(self.characters(rows.pad(codes)), rows).chunk(2, 2)
        return torch.cat([rightward[uses, rows.sizes[uses] - 1], leftward[uses, 0]], 1)

    def read(self, sentences: Sequence[Sequence[str]], rows: Rows) -> Tensor:
        """(sentences, words, 2 * hidden_width)."""
        forms = [form for sentence in sentences for form in sentence]
        parts = [
            self._spell(forms),
            self.norm(self._contextual(sentences)),
            *([self.vectors(forms)] if self.vectors else []),
        ]
        states: Tensor = self.dropout(self.sentence(self.dropout(rows.pad(torch.cat(parts, 1))), rows))
        return states
