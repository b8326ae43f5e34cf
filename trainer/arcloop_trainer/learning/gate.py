"""Which documents are held out, and whether a candidate may replace the serving model."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from arcloop.document import Document
from arcloop.scoring.metrics import code_counts, count_edits, mention_counts, pooled_counts, relation_counts, total

HELD_OUT_SHARE = 0.2
EARLY_DOCUMENTS = 10  # with fewer held out, a tie is too likely to be luck
MARGIN = 0.01
WEAK_F1, WEAK_MARGIN = 0.5, 0.05  # two poor scores differ by chance, as they do on scrambled labels


def assign_splits(known: Mapping[str, bool], digests: Collection[str]) -> dict[str, bool]:
    """Whether to hold out each new text. An assignment never changes, so nothing held out was ever trained on."""
    new = sorted(set(digests) - set(known))  # by hash, which is as good as at random
    wanted = math.floor(HELD_OUT_SHARE * len(set(digests)) + 0.5) - sum(
        known.get(digest, False) for digest in set(digests)
    )
    return {digest: place < min(wanted, math.ceil(len(new) / 2)) for place, digest in enumerate(new)}


def restricted(document: Document, labels: Collection[str]) -> Document:
    mentions = [mention for mention in document.mentions if mention.label in labels]
    return document.annotated(mentions, [arc for arc in document.relations if arc.label in labels])


def score(gold: Sequence[Document], predicted: Sequence[Document], labels: frozenset[str]) -> dict[str, Any]:
    """Strict F1 on what the project's config offers, and offered when each document was annotated."""
    pairs = [(g, restricted(p, labels - g.unchecked)) for g, p in zip(gold, predicted, strict=True)]
    kinds = {"f1": pooled_counts, "mentions": mention_counts, "relations": relation_counts, "codes": code_counts}
    counts = {name: total(count, pairs) for name, count in kinds.items()}
    edits = sum(count_edits(*pair) for pair in pairs) / len(pairs) if pairs else None
    return {name: found.f1 if found.gold else None for name, found in counts.items()} | {"edits": edits}


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str


def judge(
    candidate: float | None, serving: float | None, *, n_held_out: int, has_model: bool, learnt_labels: bool
) -> Verdict:
    """The scores are F1 on the held-out documents, or None if those hold nothing to find."""
    if not has_model:
        if candidate == 0:
            return Verdict(False, "it found nothing right in the held-out documents")
        return Verdict(True, "no model was serving")
    if candidate is None or serving is None:
        return Verdict(False, "no held-out document has a mention to compare on yet")
    scores = f"F1 {candidate:.3f} against {serving:.3f} on {n_held_out} held-out document{'s' * (n_held_out != 1)}"
    if candidate < serving:
        return Verdict(False, f"worse: {scores}")
    if candidate < WEAK_F1 and candidate < serving + WEAK_MARGIN:
        return Verdict(False, f"{scores}; below {WEAK_F1} a gain of {WEAK_MARGIN} is needed")
    if n_held_out < EARLY_DOCUMENTS and not learnt_labels and candidate < serving + MARGIN:
        return Verdict(False, f"{scores}; with so few a gain of {MARGIN} is needed")
    return Verdict(True, scores)
