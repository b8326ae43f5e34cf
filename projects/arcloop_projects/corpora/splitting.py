"""Dividing a corpus into train, dev and test, so that no part holds a near-copy of a text in another."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from arcloop.errors import FormatError
from arcloop.problems.problem import Problem
from arcloop.problems.splitting import Split
from arcloop.text.near_copies import copy_groups
from arcloop.text.words import text_digest


def read_shares(split: str) -> list[float]:
    """The shares of a split as a person types it: 80,10,10 or 80/20."""
    try:
        shares = [float(share) for share in split.replace("/", ",").replace(":", ",").split(",")]
    except ValueError:
        shares = []
    if len(shares) not in (2, 3) or min(shares) < 0 or not 0 < sum(shares) < math.inf:
        raise FormatError("A split needs two or three shares, such as 80,10,10.")
    return shares


def split_of(
    texts: Iterable[tuple[int, str]], shares: Sequence[float], seed: int
) -> tuple[dict[int, str], list[Problem]]:
    """From each text's id to its part. Exact copies count once. A part with under half its due is reported."""
    random_keys: list[tuple[int, bytes]] = []

    def noted() -> Iterator[str]:
        for id_, text in texts:
            random_keys.append((id_, hashlib.sha256(f"{seed}/{text_digest(text)}".encode()).digest()))
            yield text

    leaders = copy_groups(noted())
    groups: dict[int, set[bytes]] = defaultdict(set)
    for leader, (_, key) in zip(leaders, random_keys, strict=True):
        groups[leader].add(key)
    n_texts = sum(map(len, groups.values()))
    ends = [round(n_texts * reached / sum(shares)) for reached in accumulate(shares)]
    room = {
        name: end - start
        for name, start, end in zip(
            ("train", "dev", "test") if len(shares) == 3 else ("train", "test"), [0, *ends], ends, strict=False
        )
    }
    wanted, part_of = dict(room), {}
    smallest = min(filter(None, room.values()), default=0)

    def order(leader: int) -> tuple[int, bytes]:
        """At random, but first the groups that not every part has room for."""
        return -len(groups[leader]) * (len(groups[leader]) > smallest), min(groups[leader])

    for leader in sorted(groups, key=order):
        size = len(groups[leader])
        part_of[leader] = next((name for name in room if room[name] >= size), None) or max(room, key=room.__getitem__)
        room[part_of[leader]] -= size
    largest = max(map(len, groups.values()), default=0)
    problems = [
        Split.UNEVEN.at(part=name, count=due - room[name], wanted=due, largest=largest)
        for name, due in wanted.items()
        if 2 * room[name] > due
    ]
    return {id_: part_of[leader] for leader, (id_, _) in zip(leaders, random_keys, strict=True)}, problems
