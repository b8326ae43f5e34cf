"""A model's scores with bootstrap intervals, its calibration and its edits: accuracy.py MODEL CORPUS [TRAINING].

With the corpus that it was trained on, also its scores on the quarter of CORPUS that is least like that.
"""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arcloop.attributes import values_in_use
from arcloop.document import Document, Mention
from arcloop.models.calibration import Calibration, expected_calibration_error, outcomes
from arcloop.models.catalogue import find_model
from arcloop.models.encoders import pins_of
from arcloop.neural.folder import load_model
from arcloop.predicting.suggester import Suggester
from arcloop.scoring.metrics import (
    Counts,
    attribute_counts,
    bootstrap_f1,
    code_counts,
    evaluate,
    mention_counts,
    pooled_counts,
    relation_counts,
    total,
)
from arcloop_cli.corpora import labelled_documents

Pairs = Sequence[tuple[Document, Document]]


def is_hard(mention: Mention, document: Document) -> bool:
    """Discontinuous, or inside another mention."""
    around = (other for other in document.mentions if other != mention and other.overlaps(mention))
    return len(mention.fragments) > 1 or any(
        other.start <= mention.start and mention.end <= other.end for other in around
    )


def as_from_pdf(document: Document) -> Document:
    """Lines of about 70 characters, and no-break spaces after numbers. Offsets stay as they are."""
    wrapped = re.sub(r"(.{60,}?) ", "\\1\n", document.text.replace("\n", " "))
    return Document(text=re.sub(r"(?<=\d) ", "\xa0", wrapped))


def cross_calibrated(raw: Pairs) -> Pairs:
    """Each half of the documents gets the calibration fitted on the other."""
    halves = raw[::2], raw[1::2]
    fits = [Calibration().refitted(half) for half in reversed(halves)]
    return [(gold, fit.applied(found)) for half, fit in zip(halves, fits, strict=True) for gold, found in half]


def runs(text: str) -> set[tuple[str, ...]]:
    """Its runs of four words, numbers aside."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


def least_alike(pairs: Pairs, training: Sequence[Document]) -> Pairs:
    """The quarter of the documents with the smallest share of their runs in any one training document."""
    known = [runs(document.text) for document in training]

    def likeness(pair: tuple[Document, Document]) -> float:
        own = runs(pair[0].text)
        return max(len(own & other) for other in known) / max(1, len(own))

    return sorted(pairs, key=likeness)[: len(pairs) // 4]


def main(name: str, corpus: str, training: str | None = None) -> None:
    model, gold = load_model(find_model(name)), labelled_documents([Path(corpus)])
    model.decoding = model.decoding.model_copy(update={"calibration": Calibration()})
    unannotated = frozenset(model.schema.suggested_attributes) - set(values_in_use(gold))
    gold = [replace(document, unchecked=unannotated) for document in gold]
    pairs = list(zip(gold, Suggester(model).annotate(gold), strict=True))
    kinds = {
        "mentions": mention_counts,
        "relations": relation_counts,
        "codes": code_counts,
        "attributes": attribute_counts,
    }
    for kind, count in kinds.items():
        counts = [count(*pair) for pair in pairs]
        if (whole := sum(counts, Counts())).gold:
            low, high = bootstrap_f1(counts)
            print(f"{kind}: F1 {whole.f1:.4f} ({low:.3f} to {high:.3f}), P {whole.precision:.3f}, R {whole.recall:.3f}")
            if kind in ("mentions", "relations"):
                errors = (expected_calibration_error(outcomes(each, kind)) for each in (pairs, cross_calibrated(pairs)))
                print("  calibration error {:.3f} raw, {:.3f} calibrated on the other half".format(*errors))
    if training:
        unlike = least_alike(pairs, labelled_documents([Path(training)]))
        mentions, arcs = (total(count, unlike).f1 for count in (mention_counts, relation_counts))
        print(f"on the {len(unlike)} documents least like the training set: mentions {mentions:.3f}, arcs {arcs:.3f}")
    hard = [
        mention in found.mentions for wanted, found in pairs for mention in wanted.mentions if is_hard(mention, wanted)
    ]
    print(f"recall on {len(hard)} nested and discontinuous mentions: {sum(hard) / max(1, len(hard)):.3f}")
    print(
        "edits per document: {from_predictions:.1f}, against {from_nothing:.1f} from nothing".format_map(
            evaluate(pairs)["edits_per_document"]
        )
    )
    if pins_of(find_model(name)):  # with a large encoder, each further reading takes minutes
        return
    exact = Suggester(load_model(find_model(name), int8=False)).annotate(gold)
    print(
        "pooled F1 lost to 8-bit arithmetic: "
        f"{total(pooled_counts, zip(gold, exact, strict=True)).f1 - total(pooled_counts, pairs).f1:.4f}"
    )
    wrapped = zip(gold, Suggester(model).annotate(list(map(as_from_pdf, gold))), strict=True)
    print(
        "pooled F1 lost to hard wrapping and no-break spaces: "
        f"{total(pooled_counts, pairs).f1 - total(pooled_counts, wrapped).f1:.4f}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
