"""The papers' tag schemes: BIO, and BMEWO-V, whose second column marks nested mentions."""

import re
from collections.abc import Iterable, Sequence

from arcloop.document import Mention, Span
from arcloop.text.words import Words

OUTSIDE = "O"
_TAG = re.compile(r"([BIMEWVSLU])[-_](\S.*)|([BI])")
Chunk = tuple[int, int, str]  # half-open word range and label


def tag_of(field: str) -> str | None:
    """O, or a letter and a label as in B-Heat_source. A letter alone, as in corpora of one label, marks ENTITY."""
    if field in (OUTSIDE, "o"):
        return OUTSIDE
    if not (match := _TAG.fullmatch(field)):
        return None
    return f"{match[3]}-ENTITY" if match[3] else f"{match[1]}-{'_'.join(match[2].split())}"


def chunks_of(words: Words, mentions: Iterable[Mention]) -> tuple[list[Chunk], list[Chunk]]:
    """Outer and nested mentions, each as its covering span. Longer ones win; a third layer is lost."""
    layers: tuple[list[Chunk], list[Chunk]] = ([], [])
    taken: tuple[set[int], set[int]] = (set(), set())
    chunks = {(*words.covering(Span(mention.start, mention.end)), mention.label) for mention in mentions}
    for first, last, label in sorted(chunks, key=lambda chunk: (chunk[0] - chunk[1], chunk)):
        for layer, places in zip(layers, taken, strict=True):
            if first < last and places.isdisjoint(range(first, last)):
                layer.append((first, last, label))
                places.update(range(first, last))
                break
    return sorted(layers[0]), sorted(layers[1])


def write_tags(chunks: Iterable[Chunk], n_words: int, roles: str) -> list[str]:
    """`roles` spells the first, middle, last and only word: "BIIB", "BMEW" or "VVVV"."""
    tags = [OUTSIDE] * n_words
    for first, last, label in chunks:
        letters = roles[3] if last - first == 1 else roles[0] + roles[1] * (last - first - 2) + roles[2]
        tags[first:last] = [f"{letter}-{label}" for letter in letters]
    return tags


def read_tags(tags: Sequence[str]) -> list[Chunk]:
    """Read BIO, IOB1, BIOES, BMEWO or a V column. A tag that cannot continue a chunk starts one."""
    chunks: list[Chunk] = []
    is_open = False
    for place, tag in enumerate(tags):
        role, _, label = tag.partition("-")
        if tag != OUTSIDE:
            if is_open and role in "IMELV" and chunks[-1][2] == label:
                chunks[-1] = (chunks[-1][0], place + 1, label)
            else:
                chunks.append((place, place + 1, label))
        is_open = role in "BIMV"
    return chunks


def mentions_of(words: Words, chunks: Iterable[Chunk]) -> list[Mention]:
    """A mention for each chunk of words."""
    return [Mention(label=label, fragments=(words.span(first, last),)) for first, last, label in chunks]
