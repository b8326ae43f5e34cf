"""Timing shared by the speed benchmarks."""

import time
from collections.abc import Callable, Sequence

import torch

from arcloop.document import Document
from arcloop.models.config import MemberSpec, Schema
from arcloop.neural.devices import mixed_precision
from arcloop.neural.folder import build_member


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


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
