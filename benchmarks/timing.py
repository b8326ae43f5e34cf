"""Timing shared by the speed benchmarks."""

import time
from collections.abc import Callable, Sequence
from functools import cache

import torch

from arcloop.document import Document
from arcloop.models.config import MemberSpec, Schema
from arcloop.neural.devices import mixed_precision
from arcloop.neural.encoders.transformer import load_pretrained
from arcloop.neural.folder import build_member
from arcloop.text.words import batches_by_length


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def bare_encoder(folder: str, device: torch.device) -> Callable[[Sequence[Document]], None]:
    """The encoder's forward passes alone, through all its layers, in windows of 510 subwords.

    Texts are split and batched only the first time that they are given. On a CPU, which pays for padding, each window
    is read alone.
    """
    network, tokenizer = load_pretrained(folder)
    network.to(device).eval()

    @cache
    def batches(texts: tuple[str, ...]) -> list[dict[str, torch.Tensor]]:
        rows = tokenizer(list(texts), truncation=True, max_length=512, return_overflowing_tokens=True)["input_ids"]
        groups = batches_by_length(list(map(len, rows)), 1 if device.type == "cpu" else 65536)
        return [tokenizer.pad({"input_ids": [rows[i] for i in own]}, return_tensors="pt").to(device) for own in groups]

    def run(documents: Sequence[Document]) -> None:
        with torch.inference_mode(), mixed_precision(device):
            for batch in batches(tuple(document.text for document in documents)):
                network(**batch).last_hidden_state[0, 0, 0].item()

    return run


def dutt_pipeline(encoder: str, schema: Schema, device: torch.device) -> Callable[[Sequence[Document]], None]:
    """The work of dutt2021's five taggers and five pair classifiers.

    Time does not depend on the weights, so the heads are untrained, one network stands for each
    five, and the pairs are those of the documents' own mentions.
    """
    tagger, classifier = (
        build_member(MemberSpec(kind=kind, encoder=encoder), schema).to(device).eval() for kind in ("bio", "pair")
    )

    def run(documents: Sequence[Document]) -> None:
        with torch.inference_mode(), mixed_precision(device):
            for _ in range(5):
                tagger.tag(documents)
                classifier.link(documents)

    return run
