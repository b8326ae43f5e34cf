"""JSON that is too large to hold, a value at a time. It gives what `parse_json` would, through ijson."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from typing import Any

import ijson

from arcloop.errors import FormatError
from arcloop.problems.records import Json
from arcloop.system.json_input import MAX_DEPTH

Event = tuple[str, Any]
OBJECT, LIST = ("start_map", None), ("start_array", None)
_OBJECT_END, _LIST_END = ("end_map", None), ("end_array", None)
# Python writes NaN, and JavaScript half of a surrogate pair. ijson refuses the first and garbles the second.
_ODD = re.compile(rb"NaN|Infinity|\\u[dD]")
_STRING_OR_WORD = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)|(\d+)', re.DOTALL)
_MAX_DIGITS = 640  # Python may refuse to convert more, and then ijson's C parser crashes
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][\da-f]{2})|\\.", re.IGNORECASE)


class JsonStream:
    """The caller takes the `events` that open objects and lists, and has each member that it wants built as a `value`.

    `count` is told of every batch of events, and may raise.
    """

    def __init__(self, chunks: Iterable[bytes], count: Callable[[int], None] = lambda n_events: None) -> None:
        self.events: Iterator[Event] = chain.from_iterable(_batches(_standard(chunks), count))

    def keys(self) -> Iterator[str]:
        """Of the object that was just opened. The caller reads each key's value before it asks for the next."""
        return (key for _, key in iter(self.events.__next__, _OBJECT_END))

    def items(self) -> Iterator[Any]:
        """Of the list that was just opened."""
        return (self.value(event, 2) for event in iter(self.events.__next__, _LIST_END))

    def value(self, event: Event, depth: int = 1) -> Any:
        """The value that starts with this event."""
        kind, value = event
        if value is not None or kind == "null":
            return float(value) if type(value) is Decimal else value
        if depth > MAX_DEPTH:
            raise Json.TOO_DEEP.error(limit=MAX_DEPTH)
        take = self.events.__next__
        if kind == "start_map":
            return {key: self.value(take(), depth + 1) for _, key in iter(take, _OBJECT_END)}
        return [self.value(item, depth + 1) for item in iter(take, _LIST_END)]

    def top_items(self) -> Iterator[Any]:
        """The items of a list, or else each of the values that follow one another."""
        for event in self.events:
            yield from self.items() if event == LIST else [self.value(event)]


def top_keys(start: str) -> set[str]:
    """The keys of the object that a text starts with, as far as the text goes."""
    keys, depth = set(), 0
    with suppress(FormatError):
        for kind, value in JsonStream([start.encode(errors="replace")]).events:
            depth += kind.startswith("start") - kind.startswith("end")
            if depth == 1 and kind == "map_key":
                keys.add(value)
    return keys


def _batches(blocks: Iterable[bytes], count: Callable[[int], None]) -> Iterator[list[Event]]:
    """The parser is fed by the line, since it does not say where a fault is."""
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    number, fault = 1, None
    try:
        for block in blocks:
            for line in block.splitlines(keepends=True):
                parser.send(line)
                number += line.endswith(b"\n")
            count(len(events))
            yield events
            events.clear()
        parser.close()
    except ijson.JSONError as error:
        reason = re.search(r"error: ([\w ]*\w)", str(error))  # what follows quotes the text
        fault = Json.INVALID_IN_LINE.error(reason=reason[1] if reason else "it is cut short", line=number)
    except UnicodeDecodeError:
        fault = Json.INVALID_IN_LINE.error(reason="a string is not UTF-8", line=number)
    except ArithmeticError:
        fault = Json.LONG_NUMBER.error()
    yield events
    if fault:
        raise fault


def _standard(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """With null for NaN and Infinity, and U+FFFD for half a pair. No block ends inside one of these."""
    pending: list[bytes] = []
    in_string = False
    for chunk in chain(filter(None, chunks), [b""]):
        end = 1 + max(map(chunk.rfind, b'"' if in_string else b'"[]{}, \n'))
        if chunk and not end:
            pending.append(chunk)
            continue
        block, pending = b"".join([*pending, chunk[:end]]), [chunk[end:]]
        if _ODD.search(block) or b"0" * _MAX_DIGITS in block.translate(_ZEROS):
            block = _STRING_OR_WORD.sub(_standard_word, b'"' * in_string + block)[in_string:]
            block = _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], block)
        in_string ^= block.replace(rb"\\", b"").replace(rb"\"", b"").count(b'"') % 2 == 1
        yield block
    yield b"\0" * in_string  # or else a string that is cut short would pass unnoticed after a whole value


def _standard_word(match: re.Match[bytes]) -> bytes:
    if match[2] and len(match[2]) >= _MAX_DIGITS:
        raise Json.LONG_NUMBER.error()
    return b"null" if match[1] else match[0]
