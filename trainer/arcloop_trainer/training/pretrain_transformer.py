"""Masked language modelling: a domain encoder, continued from another or made from nothing.

Rivera-Zavala and Martínez used `--vocabulary-size 200000 --batch-size 128 --epochs 40`, and a next-sentence task that
is left out here.
"""

import io
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers
import torch
import transformers
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel

from arcloop.errors import ModelError
from arcloop.models.config import Config
from arcloop.neural.batches import upload
from arcloop.neural.devices import choose_device
from arcloop.neural.encoders.transformer import ATTENTION, Subwords, load_pretrained, window_size
from arcloop.system.files import new_folder
from arcloop.text.words import split_words
from arcloop_trainer.training.fit import Step, fit
from arcloop_trainer.training.recipe import Schedule

_SPECIAL = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}


class Shape(Config):
    """A new encoder's size. The defaults are Rivera-Zavala and Martínez's, section 2.2."""

    n_layers: int = 12
    width: int = 768
    vocabulary_size: int = 200_000  # at most; a small corpus gives fewer
    dropout: float = 0.15


@dataclass(frozen=True)
class _Stretch:
    forms: Sequence[int]


class _MaskedModel(nn.Module):
    def __init__(self, transformer: Any, subwords: Subwords) -> None:
        super().__init__()
        self.transformer, self.subwords = transformer, subwords

    def loss(self, batch: Sequence[_Stretch]) -> Tensor:
        """BERT's recipe: of 15% of the subwords, 80% are masked, 10% swapped and 10% left."""
        ids, attention = self.subwords.framed([stretch.forms for stretch in batch])
        places = torch.arange(ids.shape[1]) - len(self.subwords.before)
        lengths = torch.tensor([len(stretch.forms) for stretch in batch])[:, None]
        draw = torch.rand(ids.shape).masked_fill((places < 0) | (places >= lengths), 1)
        chosen = draw <= draw.min().clamp(min=0.15)
        shown = torch.where(draw < 0.135, torch.randint_like(ids, len(self.subwords.tokenizer)), ids)
        shown = shown.masked_fill(draw < 0.12, self.subwords.tokenizer.mask_token_id)
        shown, attention, wanted = upload((shown, attention, ids.masked_fill(~chosen, -100)), self.transformer.device)
        with sdpa_kernel(ATTENTION):
            loss: Tensor = self.transformer(input_ids=shown, attention_mask=attention, labels=wanted).loss
        return loss * 10 * len(batch)


def _new_tokenizer(texts: Sequence[Sequence[str]], vocabulary_size: int) -> Any:
    trained = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(" ".join(forms[at : at + 100]) for forms in texts for at in range(0, len(forms), 100)),
            model_writer=trained,
            vocab_size=vocabulary_size,
            hard_vocab_limit=False,
            bos_id=-1,
            eos_id=-1,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise ModelError(
            f"SentencePiece could not make a vocabulary; try a larger --vocabulary-size. {error}"
        ) from error
    model = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
    vocabulary = [(token, 0.0) for token in _SPECIAL.values()]
    vocabulary += [(model.id_to_piece(index), model.get_score(index)) for index in range(1, model.get_piece_size())]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(vocabulary, unk_id=1, byte_fallback=False))
    tokenizer.normalizer = tokenizers.normalizers.NFKC()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.decoder = tokenizers.decoders.Metaspace()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=512, **_SPECIAL)


def _new_network(shape: Shape, n_subwords: int) -> Any:
    if shape.width % 64:
        raise ModelError(f"--width must be a multiple of 64, the size of one attention head, not {shape.width}.")
    config = transformers.AutoConfig.for_model(
        "bert",
        vocab_size=n_subwords,
        hidden_size=shape.width,
        num_hidden_layers=shape.n_layers,
        num_attention_heads=shape.width // 64,
        intermediate_size=4 * shape.width,
        hidden_dropout_prob=shape.dropout,
        attention_probs_dropout_prob=shape.dropout,
    )
    return transformers.AutoModelForMaskedLM.from_config(config)


def pretrain(
    texts: Sequence[str],
    out: Path,
    start: str | Shape,
    schedule: Schedule,
    *,
    seed: int = 0,
    device: str = "auto",
    checkpoint: Path | None = None,
    report: Callable[[Step], None] = lambda step: None,
) -> None:
    """`start` is an encoder to continue, or the shape of a new one. `out` is a Hugging Face folder."""
    split = [forms for text in texts if (forms := split_words(text.encode(errors="replace").decode()).forms)]
    if not split:
        raise ModelError("These files hold no text to learn from.")
    torch.manual_seed(seed)
    if isinstance(start, Shape):
        tokenizer = _new_tokenizer(split, start.vocabulary_size)
        network = _new_network(start, len(tokenizer))
    else:
        network, tokenizer = load_pretrained(start, transformers.AutoModelForMaskedLM)
    subwords, length = Subwords(tokenizer), min(126, window_size(network, tokenizer))
    documents = [[subword for word in subwords.of(forms) for subword in word] for forms in split]

    def draw(rng: random.Random) -> list[_Stretch]:
        cuts = ((ids, -rng.randrange(length) if len(ids) > length else 0) for ids in documents)
        return [_Stretch(ids[max(0, at) : at + length]) for ids, first in cuts for at in range(first, len(ids), length)]

    model = _MaskedModel(network.to(choose_device(device)), subwords)
    fit(model, model, draw, schedule, seed=seed, checkpoint=checkpoint, report=report)
    with new_folder(out) as staging:
        network.save_pretrained(staging)
        tokenizer.save_pretrained(staging)
