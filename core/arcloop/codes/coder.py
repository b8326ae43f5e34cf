"""The coder: a mention's code from its words, with the chance that the code is right.

A phrase that it was taught gets the code that it was taught. For any other, a sparse logistic regression chooses each
part of the code, so parts combine in ways that were never seen. It keeps the phrases, as hashes, and is fitted anew
whenever they change: nothing is forgotten, and one correction is one phrase among all the others.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load, save

from arcloop.codes.acronyms import with_acronyms_coded
from arcloop.codes.features import MAX_STEMS, Features, features, hashes, phrase_key
from arcloop.codes.linear import Hashes, Linear, fit_linear
from arcloop.codes.scored import TAUGHT, Coded, with_code
from arcloop.codes.stems import Stemmer
from arcloop.document import CODE, Document
from arcloop.packs.known import Packs

CODER_FILE = "coder.safetensors"
_UNLIKELY = 0.01  # times the chance of a part that the phrase gives no ground for
_SHORT_NAME = 2  # stems

# A taught phrase's score is the share of its uses that had the code, as if it had one more use of this worth.
_BENEFIT_OF_DOUBT = 2 * TAUGHT - 1
# A guess's score is a logistic regression on its `Evidence`. `benchmarks/codes.py calibrate` gives these numbers.
_EVIDENCE_WEIGHTS, _INTERCEPT = (0.7, -1.38), -0.32


class TaughtPhrase(NamedTuple):
    """What was taught of one phrase."""

    code: str  # the commonest
    n_agreeing: int
    n_uses: int
    features: Features


class Evidence(NamedTuple):
    """What speaks for a guessed code."""

    log_odds: float  # by the regressions
    novelty: float  # the share of the phrase's stems that no phrase of that first part has; rare ones weigh most


class Coder:
    """Codes of any kind. Those of its packs' code system are chosen part by part, and any other is chosen whole."""

    def __init__(
        self, packs: Packs, taught: Mapping[int, TaughtPhrase] | None = None, regressions: Sequence[Linear] = ()
    ) -> None:
        self._system, self._stemmer = packs.code_system, Stemmer(packs.lexicons)
        self._know(dict(taught or {}))
        self._regressions = list(regressions)
        if self._taught and len(regressions) != self._system.n_parts:  # its model has gained a code system
            self._fit()

    def _know(self, taught: dict[int, TaughtPhrase]) -> None:
        self._taught = taught
        parts = [self._system.parts(phrase.code) for phrase in taught.values()]
        self._whole_codes = {own[0] for own in parts if not _has(own, 1)}
        self._values = [sorted({own[part] for own in parts if _has(own, part)}) for part in range(self._system.n_parts)]
        self._stems_by_first_part: dict[str, list[Hashes]] = defaultdict(list)
        self._n_phrases_with: Counter[int] = Counter()
        for phrase, own in zip(taught.values(), parts, strict=True):
            self._stems_by_first_part[own[0]].append(phrase.features.stems)
            self._n_phrases_with.update(phrase.features.stems.tolist())
        self._guessed = lru_cache(maxsize=1 << 12)(self.guess)

    def coded(self, document: Document, labels: Collection[str]) -> Document:
        """The document with a scored code on each mention of these labels that has none."""
        wanted = [mention for mention in document.mentions if mention.label in labels and not mention.code]
        if not wanted or not self._taught:
            return document
        coded = {mention: with_code(mention, self.code(document.text_of(mention))) for mention in wanted}
        return with_acronyms_coded(document.with_mentions(coded))

    def code(self, phrase: str) -> Coded:
        """The phrase's code. The coder must have learnt something."""
        if known := self._taught.get(phrase_key(phrase)):
            return Coded(known.code, (known.n_agreeing + _BENEFIT_OF_DOUBT) / (known.n_uses + 1))
        code, evidence = self._guessed(phrase)
        return Coded(code, 1 / (1 + math.exp(-_INTERCEPT - np.dot(_EVIDENCE_WEIGHTS, evidence))))

    def guess(self, phrase: str) -> tuple[str, Evidence]:
        """The code that the regressions give the phrase, whether or not it was taught."""
        words = self._stemmer.stems(phrase)[:MAX_STEMS]
        own, chance = features(words, self._system), 1.0
        parts: list[str] = []
        for values, regression in zip(self._values, self._regressions, strict=True):
            chances = regression.chances(self._inputs(own, parts), len(values))
            if unlikely := self._system.unlikely(phrase, parts):
                chances[[value in unlikely for value in values]] *= _UNLIKELY
            parts.append(values[chances.argmax()])
            chance *= float(chances.max())
            if parts[0] in self._whole_codes:
                break
        stems = own.stems.tolist()
        rarities = np.log((len(self._taught) + 2) / np.array([self._n_phrases_with[stem] + 1 for stem in stems]))
        is_novel = np.isin(own.stems, np.concatenate(self._stems_by_first_part[parts[0]]), invert=True)
        return self._system.joined(parts, words), Evidence(
            log_odds=math.log(chance / max(1 - chance, 1e-4)),
            novelty=float(rarities[is_novel].sum() / rarities.sum()) if stems else 1.0,
        )

    def learn(self, coded: Iterable[tuple[str, str]]) -> None:
        """Take in (phrase, code) pairs. They replace whatever was taught of the same phrases before."""
        uses: dict[int, Counter[str]] = defaultdict(Counter)
        phrases: dict[int, str] = {}
        for phrase, code in coded:
            uses[key := phrase_key(phrase)][code] += 1
            phrases.setdefault(key, phrase)
        if uses:
            new = {
                key: TaughtPhrase(*own.most_common(1)[0], own.total(), self._features(phrases[key]))
                for key, own in uses.items()
            }
            self._know(self._taught | new)
            self._fit()

    def _features(self, phrase: str) -> Features:
        return features(self._stemmer.stems(phrase)[:MAX_STEMS], self._system)

    def _fit(self) -> None:
        self._regressions = [self._fitted(part) for part in range(self._system.n_parts)]

    def _fitted(self, part: int) -> Linear:
        classes = {value: index for index, value in enumerate(self._values[part])}
        if len(classes) < 2:
            return Linear.empty()
        taught = [phrase for phrase in self._taught.values() if _has(self._system.parts(phrase.code), part)]
        parts = [self._system.parts(phrase.code) for phrase in taught]
        examples = [self._inputs(phrase.features, own[:part]) for phrase, own in zip(taught, parts, strict=True)]
        counts, wanted = [phrase.n_agreeing for phrase in taught], [classes[own[part]] for own in parts]
        for features_of_both, first_part in self._synthetic_examples(taught) if part == 0 else ():
            examples.append(features_of_both)
            counts.append(1)
            wanted.append(classes[first_part])
        return fit_linear(examples, wanted, counts, len(classes))

    def _inputs(self, own: Features, earlier_parts: Sequence[str]) -> Hashes:
        """What the next part is chosen from."""
        chosen = hashes(f"{copy}@{place}{value}" for place, value in enumerate(earlier_parts) for copy in range(2))
        is_spelt = len(earlier_parts) < self._system.n_spelt_parts
        return np.concatenate([own.wording, chosen, *([own.spelling] if is_spelt else [])])

    def _synthetic_examples(self, taught: Sequence[TaughtPhrase]) -> Iterator[tuple[Hashes, str]]:
        """Made-up phrases, each a short name beside a phrase of the system's vague code, with the name's first part."""
        vague = [phrase for phrase in taught if phrase.code == self._system.vague_code]
        for phrase in taught if vague else ():
            parts, is_short = self._system.parts(phrase.code), len(phrase.features.stems) <= _SHORT_NAME
            if is_short and _has(parts, 1) and parts[0] != self._system.parts(vague[0].code)[0]:
                other = vague[int(phrase.features.wording.sum()) % len(vague)]
                yield np.union1d(self._inputs(phrase.features, ()), self._inputs(other.features, ())), parts[0]

    def save(self, folder: Path) -> None:
        """Write CODER_FILE into the folder."""
        phrases = self._taught.values()
        sets = [own for phrase in phrases for own in phrase.features]
        arrays: dict[str, np.ndarray] = {
            "keys": np.array(list(self._taught), dtype=np.int64),
            "codes": np.frombuffer(json.dumps([phrase.code for phrase in phrases]).encode(), dtype=np.uint8),
            "counts": np.array([(phrase.n_agreeing, phrase.n_uses) for phrase in phrases], dtype=np.int32),
            "hashes": np.concatenate([hashes(()), *sets]),
            "bounds": np.cumsum([0, *map(len, sets)], dtype=np.int32),
        }
        for part, regression in enumerate(self._regressions):
            arrays |= {f"{part}.{name}": array for name, array in regression._asdict().items()}
        (folder / CODER_FILE).write_bytes(save(arrays))


def load_coder(folder: Path, packs: Packs) -> Coder:
    """The coder that `Coder.save` wrote there."""
    arrays = load((folder / CODER_FILE).read_bytes())
    sets = (arrays["hashes"][start:end] for start, end in pairwise(arrays["bounds"].tolist()))
    taught = zip(arrays["keys"].tolist(), json.loads(arrays["codes"].tobytes()), arrays["counts"].tolist(), strict=True)
    phrases = {
        key: TaughtPhrase(code, n_agreeing, n_uses, Features(*(next(sets) for _ in Features._fields)))
        for key, code, (n_agreeing, n_uses) in taught
    }
    n_parts = sum(name.endswith(".weights") for name in arrays)
    regressions = [Linear(*(arrays[f"{part}.{name}"] for name in Linear._fields)) for part in range(n_parts)]
    return Coder(packs, phrases, regressions)


def gold_codes(documents: Iterable[Document]) -> list[tuple[str, str]]:
    """(phrase, code) of each coded mention. A code with a score is some model's guess, and is left out."""
    return [
        (document.text_of(mention), mention.code)
        for document in documents
        for mention in document.mentions
        if mention.code and CODE not in mention.attribute_scores
    ]


def _has(parts: Sequence[str], part: int) -> bool:
    """A whole code has only its first part."""
    return part == 0 or any(parts[1:])
