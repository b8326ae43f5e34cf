"""The coder: a mention's code from its words, with the chance that the code is right.

A phrase that it was taught gets the code that it was taught. For any other, a sparse logistic regression chooses each
part of the code, so parts combine in ways that were never seen. It keeps its lessons, as hashes, and is fitted anew
whenever they change: nothing is forgotten, and one correction is one lesson among all the others.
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
from arcloop.codes.features import Features, features, hashes, phrase_key
from arcloop.codes.icdo import METASTATIC, UNNAMED, parse_morphology
from arcloop.codes.linear import Hashes, Linear, fit_linear
from arcloop.codes.scored import TAUGHT, Coded, with_code
from arcloop.codes.spanish import SIGNS_OF_SPREAD
from arcloop.document import CODE, Document
from arcloop.models.config import code_parts
from arcloop.text.words import fold

CODER_FILE = "coder.safetensors"
_PARTS = range(4)  # as `code_parts` gives them; the last is "/H"
_CELL_TYPE, _BEHAVIOUR, _GRADE = _PARTS[:3]
_SHORT_NAME = 2  # stems

# A taught phrase's score is the share of its uses that had the code, as if it had one more use of this worth.
_BENEFIT_OF_DOUBT = 2 * TAUGHT - 1
# A guess's score is a logistic regression on its `Evidence`. `benchmarks/codes.py calibrate` gives these numbers.
_EVIDENCE_WEIGHTS, _INTERCEPT = (0.7, -1.38), -0.32


class Lesson(NamedTuple):
    """What was taught of one phrase."""

    code: str  # the commonest
    n_agreeing: int
    n_uses: int
    features: Features


class Evidence(NamedTuple):
    """What speaks for a guessed code."""

    log_odds: float  # by the regressions
    strangeness: float  # the share of the phrase's stems that no lesson of that cell type has; rare ones weigh most


class Coder:
    """Codes of any kind. One that is not ICD-O's is a single part, which stands where the cell type would."""

    def __init__(self, lessons: Mapping[int, Lesson] | None = None, regressions: Sequence[Linear] = ()) -> None:
        self._know(dict(lessons or {}))
        self._regressions = list(regressions)

    def _know(self, lessons: dict[int, Lesson]) -> None:
        self._lessons = lessons
        parts = [code_parts(lesson.code) for lesson in lessons.values()]
        self._whole_codes = {own[_CELL_TYPE] for own in parts if not own[_BEHAVIOUR]}
        self._values = [sorted({own[part] for own in parts if _has(own, part)}) for part in _PARTS]
        self._stems_by_cell_type: dict[str, list[Hashes]] = defaultdict(list)
        self._n_lessons_with: Counter[int] = Counter()
        for lesson, own in zip(lessons.values(), parts, strict=True):
            self._stems_by_cell_type[own[_CELL_TYPE]].append(lesson.features.stems)
            self._n_lessons_with.update(lesson.features.stems.tolist())
        self._guessed = lru_cache(maxsize=1 << 12)(self.guess)

    def coded(self, document: Document, labels: Collection[str]) -> Document:
        """The document with a scored code on each mention of these labels that has none."""
        wanted = [mention for mention in document.mentions if mention.label in labels and not mention.code]
        if not wanted or not self._lessons:
            return document
        coded = {mention: with_code(mention, self.code(document.text_of(mention))) for mention in wanted}
        return with_acronyms_coded(document.with_mentions(coded))

    def code(self, phrase: str) -> Coded:
        """The phrase's code. The coder must have learnt something."""
        if lesson := self._lessons.get(phrase_key(phrase)):
            return Coded(lesson.code, (lesson.n_agreeing + _BENEFIT_OF_DOUBT) / (lesson.n_uses + 1))
        code, evidence = self._guessed(phrase)
        return Coded(code, 1 / (1 + math.exp(-_INTERCEPT - np.dot(_EVIDENCE_WEIGHTS, evidence))))

    def guess(self, phrase: str) -> tuple[str, Evidence]:
        """The code that the regressions give the phrase, whether or not it was taught."""
        own, chance = features(phrase), 1.0
        parts: list[str] = []
        for part, (values, regression) in enumerate(zip(self._values, self._regressions, strict=True)):
            chances = regression.chances(_inputs(own, parts), len(values))
            if part == _BEHAVIOUR and parts[_CELL_TYPE] != UNNAMED and not SIGNS_OF_SPREAD.search(fold(phrase)):
                # Case reports are of advanced disease, so a site alone would often make a primary tumour metastatic.
                chances[[value == f"/{METASTATIC}" for value in values]] *= 0.01
            parts.append(values[chances.argmax()])
            chance *= float(chances.max())
            if part == _CELL_TYPE and parts[part] in self._whole_codes:
                break
        if parts[_BEHAVIOUR:_GRADE] == ["/0"]:
            parts[_GRADE] = ""  # ICD-O grades no benign tumour, though reports speak of a "meningioma grado I"
        stems = own.stems.tolist()
        rarities = np.log((len(self._lessons) + 2) / np.array([self._n_lessons_with[stem] + 1 for stem in stems]))
        is_strange = np.isin(own.stems, np.concatenate(self._stems_by_cell_type[parts[_CELL_TYPE]]), invert=True)
        return "".join(parts), Evidence(
            log_odds=math.log(chance / max(1 - chance, 1e-4)),
            strangeness=float(rarities[is_strange].sum() / rarities.sum()) if stems else 1.0,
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
                key: Lesson(*own.most_common(1)[0], own.total(), features(phrases[key])) for key, own in uses.items()
            }
            self._know(self._lessons | new)
            self._regressions = [self._fitted(part) for part in _PARTS]

    def _fitted(self, part: int) -> Linear:
        classes = {value: index for index, value in enumerate(self._values[part])}
        if len(classes) < 2:
            return Linear.empty()
        lessons = [lesson for lesson in self._lessons.values() if _has(code_parts(lesson.code), part)]
        parts = [code_parts(lesson.code) for lesson in lessons]
        examples = [_inputs(lesson.features, own[:part]) for lesson, own in zip(lessons, parts, strict=True)]
        counts, wanted = [lesson.n_agreeing for lesson in lessons], [classes[own[part]] for own in parts]
        for features_of_both, cell_type in _spread_examples(lessons) if part == _CELL_TYPE else ():
            examples.append(features_of_both)
            counts.append(1)
            wanted.append(classes[cell_type])
        return fit_linear(examples, wanted, counts, len(classes))

    def save(self, folder: Path) -> None:
        """Write CODER_FILE into the folder."""
        lessons = self._lessons.values()
        sets = [own for lesson in lessons for own in lesson.features]
        arrays: dict[str, np.ndarray] = {
            "keys": np.array(list(self._lessons), dtype=np.int64),
            "codes": np.frombuffer(json.dumps([lesson.code for lesson in lessons]).encode(), dtype=np.uint8),
            "counts": np.array([(lesson.n_agreeing, lesson.n_uses) for lesson in lessons], dtype=np.int32),
            "hashes": np.concatenate([hashes(()), *sets]),
            "bounds": np.cumsum([0, *map(len, sets)], dtype=np.int32),
        }
        for part, regression in enumerate(self._regressions):
            arrays |= {f"{part}.{name}": array for name, array in regression._asdict().items()}
        (folder / CODER_FILE).write_bytes(save(arrays))


def load_coder(folder: Path) -> Coder:
    """The coder that `Coder.save` wrote there."""
    arrays = load((folder / CODER_FILE).read_bytes())
    sets = (arrays["hashes"][start:end] for start, end in pairwise(arrays["bounds"].tolist()))
    taught = zip(arrays["keys"].tolist(), json.loads(arrays["codes"].tobytes()), arrays["counts"].tolist(), strict=True)
    lessons = {
        key: Lesson(code, n_agreeing, n_uses, Features(*(next(sets) for _ in Features._fields)))
        for key, code, (n_agreeing, n_uses) in taught
    }
    regressions = [Linear(*(arrays[f"{part}.{name}"] for name in Linear._fields)) for part in _PARTS if lessons]
    return Coder(lessons, regressions)


def gold_codes(documents: Iterable[Document]) -> list[tuple[str, str]]:
    """(phrase, code) of each coded mention. A code with a score is some model's guess, and is left out."""
    return [
        (document.text_of(mention), mention.code)
        for document in documents
        for mention in document.mentions
        if mention.code and CODE not in mention.attribute_scores
    ]


def _has(parts: Sequence[str], part: int) -> bool:
    return part == _CELL_TYPE or bool(parts[_BEHAVIOUR])


def _inputs(own: Features, earlier_parts: Sequence[str]) -> Hashes:
    """What the next part is chosen from. The grade and "/H" depend on the tumour, and not on how it is spelt."""
    chosen = hashes(f"{copy}@{place}{value}" for place, value in enumerate(earlier_parts) for copy in range(2))
    return np.concatenate([own.wording, chosen, *([own.spelling] if len(earlier_parts) < _GRADE else [])])


def _spread_examples(lessons: Sequence[Lesson]) -> Iterator[tuple[Hashes, str]]:
    """Made-up phrases, each a tumour's short name beside a phrase for an unnamed metastasis, with its cell type.

    "Metástasis" mostly stands alone. Without these it would outvote the rarer word in "metástasis de sarcoma".
    """
    unnamed = [lesson for lesson in lessons if lesson.code == f"{UNNAMED}/{METASTATIC}"]
    for lesson in lessons if unnamed else ():
        parts = parse_morphology(lesson.code)
        if parts and parts.cell_type != UNNAMED and len(lesson.features.stems) <= _SHORT_NAME:
            other = unnamed[int(lesson.features.wording.sum()) % len(unnamed)]
            yield np.union1d(_inputs(lesson.features, ()), _inputs(other.features, ())), parts.cell_type
