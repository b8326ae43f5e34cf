"""Names that a model gave to arcs which a person drew without one.

The store keeps the person's own result, and the guesses beside it. The copy that is written to Label Studio has the
names filled in and carries a stamp, by which `unstamped` undoes that when it comes back.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from arcloop.system.digests import json_digest
from arcloop_labelstudio.records import Guess

_STAMP = "arcloop"  # a key of the result's first item. The editor drops it when a person saves.
_DIGEST_LENGTH = 16

Ends = tuple[str, str, str]  # an arc's from_id, to_id and direction


class Stamp(NamedTuple):
    """What a stamped result was made from."""

    result: list[Any]
    saved: float  # when the person saved it
    guesses: list[Guess]


def ends_of(arc: Any) -> Ends:
    """Of an arc in a result, or of a guess."""
    return str(arc.get("from_id")), str(arc.get("to_id")), str(arc.get("direction") or "right")


def _is_arc(item: object) -> bool:
    return isinstance(item, dict) and item.get("type") == "relation"


def unnamed_arcs(result: Sequence[Any]) -> Iterator[Ends]:
    """The arcs of a result that have no name."""
    return (ends_of(item) for item in result if _is_arc(item) and not item.get("labels"))


def with_names(result: Sequence[Any], names: dict[Ends, str]) -> list[Any]:
    """The result with these names on those of its arcs that have none."""

    def is_wanted(item: Any) -> bool:
        return _is_arc(item) and not item.get("labels") and ends_of(item) in names

    return [{**item, "labels": [names[ends_of(item)]]} if is_wanted(item) else item for item in result]


def names_of(guesses: Sequence[Guess]) -> dict[Ends, str]:
    """From each guess's arc to its name, as results hold it."""
    return {ends_of(guess): guess["label"] for guess in guesses}


def without_names(result: Sequence[Any], names: dict[Ends, str]) -> list[Any]:
    """The result without these names, where its arcs still have them: a person who left one did not choose it."""

    def is_guessed(item: Any) -> bool:
        return _is_arc(item) and ends_of(item) in names and item.get("labels") == [names[ends_of(item)]]

    return [{**item, "labels": []} if is_guessed(item) else item for item in result]


def stamped(result: Sequence[Any], saved: float, guesses: Sequence[Guess]) -> list[Any]:
    """What to write to Label Studio for a person's result."""
    named = with_names(result, names_of(guesses))
    if not named or not isinstance(named[0], dict):
        return named
    originals = [[index, item] for index, item in enumerate(result) if item is not named[index]]
    stamp = {"saved": saved, "guesses": list(guesses), "originals": originals}
    return [{**named[0], _STAMP: {**stamp, "digest": json_digest([named, stamp], _DIGEST_LENGTH)}}, *named[1:]]


def unstamped(result: Sequence[Any]) -> Stamp | None:
    """The reverse of `stamped`. None for any other result, and for a stamped one that was changed afterwards."""
    if not result or not isinstance(result[0], dict) or not isinstance(result[0].get(_STAMP), dict):
        return None
    first = dict(result[0])
    stamp = dict(first.pop(_STAMP))
    restored = [first, *result[1:]]
    if stamp.pop("digest", None) != json_digest([restored, stamp], _DIGEST_LENGTH):
        return None
    for index, item in stamp["originals"]:
        restored[index] = item
    return Stamp(restored, stamp["saved"], stamp["guesses"])
