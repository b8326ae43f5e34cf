"""What the coder keeps of a phrase: hashes of its words and their parts, never the words themselves."""

import re
import zlib
from collections.abc import Iterable
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arcloop.codes.grades import stated_grade
from arcloop.codes.linear import Hashes
from arcloop.codes.spelling import is_grade, stems
from arcloop.text.words import fold

_MAX_STEMS = 40  # of a phrase; what follows them is not read
_RUN = 5  # letters
_STEM_COPIES = 3  # a word has many runs of letters, which would otherwise outvote it
_SPREAD = re.compile(r"m ?1|metasta|implant|\biv\b")  # the ways to say that a tumour has spread share one feature


class Features(NamedTuple):
    """Sets of hashes. Each is sorted."""

    stems: Hashes
    wording: Hashes  # its stems, neighbouring pairs of them, and any grade or spread that it states
    spelling: Hashes  # its runs of letters, which carry over to unknown words, and its first stem


def phrase_key(phrase: str) -> int:
    """A 63-bit hash that two phrases share if only capitals, accents, spaces and brackets part them."""
    plain = " ".join(re.findall(r"[^\W_]+|[+<>]|-(?!\w)", fold(phrase)))
    return int.from_bytes(blake2b(plain.encode(errors="replace"), digest_size=8).digest()) >> 1


def hashes(keys: Iterable[str]) -> Hashes:
    """The distinct hashes, sorted. They are the same in every process and release."""
    return np.array(sorted({zlib.crc32(key.encode(errors="replace")) for key in keys}), dtype=np.uint32)


def features(phrase: str) -> Features:
    """The features of a phrase of any length."""
    own = stems(phrase)[:_MAX_STEMS]
    words = [stem for stem in own if stem.isalnum()]  # "no Hodgkin" must share nothing with "Hodgkin"
    wording = [
        "",  # in every phrase, it serves as the intercept
        *(f"{copy}:{stem}" for stem in own for copy in range(_STEM_COPIES)),
        *(f"{copy}#{stated_grade(own)}" for copy in range(_STEM_COPIES)),
        *(f"{first} {second}" for first, second in pairwise(own)),
        *(f"+{part}" for word in words for part in re.findall(r"[a-z]\d", word)),  # the M1 of T2N0M1
        *(f"{copy}!" for copy in range(_STEM_COPIES) if _SPREAD.search(" ".join(own))),
    ]
    spelling = [
        f"={' '.join(sorted(set(own)))}",
        *(f"^{stem}" for stem in own[:1]),
        *(f"~{f'<{word}>'[start : start + _RUN]}" for word in words for start in range(len(word) + 3 - _RUN)),
    ]
    return Features(hashes(stem for stem in own if not is_grade(stem)), hashes(wording), hashes(spelling))
