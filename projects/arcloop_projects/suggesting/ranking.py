"""Which unlabelled document is worth an annotator's time next."""

import zlib
from collections.abc import Iterable, Sequence

from arcloop.predicting.predictor import ScoredDocument
from arcloop.settings import Order
from arcloop.text.near_copies import CopyIndex
from arcloop.text.words import count_words

_OPENING_COST = 30  # words: opening any task takes time, so the very shortest must not always win
_MAX_REMEMBERED = 10_000  # texts, which bounds the memory
_UNRELATED = 0.3  # texts of one genre share about this much


class Ranking:
    """Ranks documents, a pool at a time. It remembers each, since a text like an earlier one teaches the same."""

    def __init__(self, order: Order, seen: Iterable[str] = (), *, seed: int = 0) -> None:
        self._order, self._seed = order, seed
        self._seen = CopyIndex[None]()
        for text in seen:
            self._novelty(text)

    def usefulness(self, pool: Sequence[ScoredDocument]) -> list[float]:
        """Higher is sooner: doubt per word, discounted by likeness to earlier and to more useful texts."""
        values = [self._worth(item) for item in pool]
        for index in sorted(range(len(pool)), key=lambda index: -values[index]):
            values[index] *= self._novelty(pool[index].document.text)
        return values

    def _worth(self, item: ScoredDocument) -> float:
        text = item.document.text
        if self._order in ("random", "sequential"):
            return zlib.crc32(f"{self._seed}/{text}".encode(errors="replace")) / 2**32
        doubt = item.uncertainty
        if self._order == "disagreement":  # a model of one member has none, and its uncertainty stands in
            doubt = item.disagreement or 0.01 * item.uncertainty
        return 10 * doubt / (count_words(text) + _OPENING_COST)

    def _novelty(self, text: str) -> float:
        """Remember the text, and return 1 if it is unlike any before, or near 0 for a copy."""
        matches = self._seen.add(None, text) if len(self._seen) < _MAX_REMEMBERED else self._seen.matches(text)
        likeness = max((match.of_longer for match in matches), default=0)
        return max(0.01, min(1.0, (1 - likeness) / (1 - _UNRELATED)))


def usefulness(pool: Sequence[ScoredDocument], seen: Iterable[str], order: Order, *, seed: int = 0) -> list[float]:
    """Rank one pool beside the texts that were `seen` already. Values from separate calls can be compared."""
    return Ranking(order, seen, seed=seed).usefulness(pool)


def task_score(usefulness: float) -> float:
    """Label Studio's uncertainty sampling takes the lowest score first, and wants it between 0 and 1."""
    return round(1 / (1 + usefulness), 6)
