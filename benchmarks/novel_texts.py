"""The unlabelled texts that bring the most new words for their length: novel_texts.py OUT.jsonl TEXTS... --known CORPUS

A large teacher is slow on a CPU, so its time goes to the words that a light model has not met.
"""

import argparse
import heapq
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from arcloop.models.lineage import Lineage
from arcloop.text.words import count_words, fold
from arcloop_cli.corpora import plain_texts
from tumour_sentences import SENTENCE_END

_SHORT = 12  # words; a shorter text counts as this long, or lists of bare terms would be all that is chosen


def _words(text: str) -> set[str]:
    return set(map(fold, re.findall(r"[^\W\d_]{3,}", text)))


def most_novel(texts: Sequence[str], known: Sequence[str]) -> Iterator[str]:
    """The best first. A word is worth more the commoner it is among the texts, and half as much each time it is met."""
    uses, met = (Counter(word for text in own for word in _words(text)) for own in (texts, known))

    def worth(text: str) -> float:
        return math.fsum(math.log(uses[word]) * 0.5 ** met[word] for word in _words(text)) / max(
            _SHORT, count_words(text)
        )

    waiting = sorted((-worth(text), text) for text in texts)
    while waiting:
        _, text = heapq.heappop(waiting)
        if waiting and -worth(text) > waiting[0][0]:  # what was chosen meanwhile has lowered it
            heapq.heappush(waiting, (-worth(text), text))
        else:
            met.update(_words(text))
            yield text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("texts", nargs="+", type=Path)
    parser.add_argument("--known", nargs="+", type=Path, required=True, help="the gold that the model has learnt from")
    parser.add_argument("--valid", type=Path, required=True, help="texts that nearly copy one of these are left out")
    parser.add_argument("--words", type=int, default=200_000)
    parser.add_argument("--sentences", action="store_true", help="choose sentences, and not whole texts")
    given = parser.parse_args()
    too_like = Lineage.of(plain_texts([given.valid]))
    pool = [text for text in plain_texts(given.texts) if text not in too_like]
    pool = [part.strip() for text in pool for part in SENTENCE_END.split(text)] if given.sentences else pool
    n_words, lines = 0, []
    for text in most_novel(sorted(set(filter(None, pool))), plain_texts(given.known)):
        if (n_words := n_words + count_words(text)) > given.words:
            break
        lines.append(json.dumps({"text": text}) + "\n")
    given.out.write_text("".join(lines))
