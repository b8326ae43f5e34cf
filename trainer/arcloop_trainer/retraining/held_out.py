"""Which documents are kept out of training, so that models can be judged on them."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from arcloop.models.lineage import Lineage, read_lineage
from arcloop.text.near_copies import sketch
from arcloop.text.words import text_digest
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.suggesting.choice import Served, first_model

HELD_OUT_SHARE = 0.2
MAX_HELD_OUT = 300  # more would sharpen no verdict, and are worth more as training


def seen_by(serving: Served, config: LabelConfig) -> Lineage:
    """The gold behind the serving model. A version of model format 1 recorded none, so its first model's stands in."""
    own = read_lineage(serving.folder)
    return own if own or not serving.is_trained else read_lineage(first_model(serving, config).folder)


def assign_sides(
    known: Mapping[str, bool], texts: Sequence[str], seen: Lineage, blind: Collection[str] = ()
) -> dict[str, bool]:
    """Whether to hold out each new text, by its digest. A text that was trained on is never held out later.

    A text is no test of a model that has `seen` it or a near-copy, so those are trained on. Texts that were annotated
    `blind` are the fairest test, and are held out first.
    """
    by_digest = {text_digest(text): text for text in texts}
    new = sorted(by_digest.keys() - known.keys())  # by hash, which is as good as at random
    n_held = sum(known.get(digest, False) for digest in by_digest)
    wanted = min(MAX_HELD_OUT, math.floor(HELD_OUT_SHARE * len(by_digest) + 0.5)) - n_held
    wanted = min(wanted, math.ceil(len(new) / 2))
    sketches = {digest: sketch(text) for digest, text in by_digest.items()}
    n_sharers, everything = Counter(sketches.values()), Lineage(sketches.values())
    blind_digests = set(map(text_digest, blind))
    held: set[str] = set()
    for digest in sorted(new, key=lambda digest: digest not in blind_digests):
        if len(held) >= wanted:
            break
        text, own = by_digest[digest], sketches[digest]
        if n_sharers[own] == 1 and set(everything.sources_of(text)) <= {own} and text not in seen:
            held.add(digest)
    return {digest: digest in held for digest in new}
