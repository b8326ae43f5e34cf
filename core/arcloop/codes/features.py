"""What the coder keeps of a phrase: hashes of its words and their parts, never the words themselves."""

import re
import zlib
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arcloop.codes.linear import Hashes
from arcloop.codes.stems import is_statement
from arcloop.packs.code_system import CodeSystem
from arcloop.text.words import fold

MAX_STEMS = 40  # of a phrase; what follows them is not read
_RUN = 5  # letters
_STEM_COPIES = 3  # a word has many runs of letters, which would otherwise outvote it


class Features(NamedTuple):
    """Sets of hashes. Each is sorted."""

    stems: Hashes
    wording: Hashes  # its stems, neighbouring pairs of them, and what the code system adds
    spelling: Hashes  # its runs of letters, which carry over to unknown words, and its first stem


def phrase_key(phrase: str) -> int:
    """A 63-bit hash that two phrases share if only capitals, accents, spaces and brackets part them."""
    plain = " ".join(re.findall(r"[^\W_]+|[+<>]|-(?!\w)", fold(phrase)))
    return int.from_bytes(blake2b(plain.encode(errors="replace"), digest_size=8).digest()) >> 1


def hashes(keys: Iterable[str]) -> Hashes:
    """The distinct hashes, sorted. They are the same in every process and release."""
    return np.array(sorted({zlib.crc32(key.encode(errors="replace")) for key in keys}), dtype=np.uint32)


def features(own: Sequence[str], system: CodeSystem) -> Features:
    """The features of a phrase with these stems."""
    words = [stem for stem in own if stem.isalnum()]  # a negated word must share nothing with the word itself
    wording = [
        "",  # in every phrase, it serves as the intercept
        *(f"{copy}:{stem}" for stem in own for copy in range(_STEM_COPIES)),
        *(f"{first} {second}" for first, second in pairwise(own)),
        *system.features(own, _STEM_COPIES),
    ]
    spelling = [
        f"={' '.join(sorted(set(own)))}",
        *(f"^{stem}" for stem in own[:1]),
        *(f"~{f'<{word}>'[start : start + _RUN]}" for word in words for start in range(len(word) + 3 - _RUN)),
    ]
    return Features(hashes(stem for stem in own if not is_statement(stem)), hashes(wording), hashes(spelling))
