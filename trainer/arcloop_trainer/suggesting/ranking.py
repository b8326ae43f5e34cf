"""Which unlabelled document is worth an annotator's time next."""

import heapq
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from arcloop.assessment import Assessment
from arcloop.settings import Order
from arcloop.words import count_words

_OPENING_COST = 30  # words: opening any task takes time, so the very shortest must not always win
_SKETCH_SIZE, _MAX_SHARERS = 32, 50
_UNRELATED = 0.3  # texts of one genre share about this much


def _sketch(text: str) -> list[int]:
    """The smallest hashes of three-word runs. Numbers are left out: patents repeat a procedure with new amounts."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    runs = {zlib.crc32(" ".join(words[at : at + 3]).encode()) for at in range(max(1, len(words) - 2))}
    return heapq.nsmallest(_SKETCH_SIZE, runs)


class _Seen:
    def __init__(self, texts: Iterable[str]) -> None:
        self.sharers: dict[int, list[int]] = defaultdict(list)
        self.count = 0
        for text in texts:
            self.add(text)

    def add(self, text: str) -> float:
        """Remember the text, and return its novelty: 1 if unlike any before, near 0 for a copy."""
        sketch = _sketch(text)
        shared = Counter(other for value in sketch for other in self.sharers[value][-_MAX_SHARERS:])
        self.count += 1
        for value in sketch:
            self.sharers[value].append(self.count)
        likeness = max(shared.values(), default=0) / len(sketch)
        return max(0.01, min(1.0, (1 - likeness) / (1 - _UNRELATED)))


def usefulness(pool: Sequence[Assessment], seen: Iterable[str], order: Order, *, seed: int = 0) -> list[float]:
    """Higher is sooner, and values from separate calls can be compared.

    Doubt is taken per word, since words are what annotation costs. It is then discounted by
    likeness to `seen` texts and to more useful ones in the pool, as those teach the same thing.
    """
    texts = [item.document.text for item in pool]
    if order in ("random", "sequential"):
        values = [zlib.crc32(f"{seed}/{text}".encode(errors="replace")) / 2**32 for text in texts]
    else:
        # A model of one member has no disagreement; its uncertainty stands in.
        amounts = [
            item.disagreement or 0.01 * item.uncertainty if order == "disagreement" else item.uncertainty
            for item in pool
        ]
        values = [
            10 * amount / (count_words(text) + _OPENING_COST) for amount, text in zip(amounts, texts, strict=True)
        ]
    before = _Seen(seen)
    for index in sorted(range(len(pool)), key=lambda index: -values[index]):
        values[index] *= before.add(texts[index])
    return values
