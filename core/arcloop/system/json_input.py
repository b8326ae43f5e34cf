"""JSON from outside: parsing it, and wording what is wrong with it without quoting it."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from pydantic import ValidationError

from arcloop.errors import FormatError

MAX_DEPTH = 64
_NOT_SPACE = re.compile(r"\S")
_LONGEST_WORD = 16  # of JSON's own, such as -Infinity or a pair of escapes: a fault is reported at such a word's start


def parse_json(source: str | bytes) -> Any:
    """The value, in which NaN and Infinity are None. Raises FormatError for anything but JSON of a sane depth."""
    with _worded():
        return _shallow(json.loads(source, parse_constant=lambda _: None))


def parse_items(source: str) -> Iterator[Any]:
    """The items of a JSON list one at a time, or else each of the values that follow one another."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)

    def after_space(position: int) -> int:
        found = _NOT_SPACE.search(source, position)
        return found.start() if found else len(source)

    position = after_space(0)
    if source.startswith("[", position):
        position = after_space(position + 1)
        while not source.startswith("]", position):
            with _worded():
                value, position = decoder.raw_decode(source, position)
                position = after_space(position)
                if not source.startswith((",", "]"), position):
                    raise json.JSONDecodeError("Expecting ',' or ']'", source, position)
            yield _shallow(value)
            if source[position] == ",":
                position = after_space(position + 1)
        if after_space(position + 1) < len(source):
            raise FormatError("not valid JSON: something follows the list.")
        return
    while position < len(source):
        with _worded():
            value, end = decoder.raw_decode(source, position)
        yield _shallow(value)
        position = after_space(end)


class JsonWindow:
    """Steps through JSON that is too large to hold. It always sees `reach` characters ahead, and seldom many more."""

    def __init__(self, source: IO[str], reach: int) -> None:
        self._source, self._reach = source, reach
        self._decoder = json.JSONDecoder(parse_constant=lambda _: None)
        self._text, self._place, self._n_passed, self._is_last = "", 0, 0, False

    def _skip_space(self) -> None:
        while True:
            found = _NOT_SPACE.search(self._text, self._place)
            self._place = found.start() if found else len(self._text)
            if self._is_last or len(self._text) - self._place > self._reach + _LONGEST_WORD:
                return
            with _worded():
                more = self._source.read(self._reach // 4 + 1)
            self._n_passed += self._place
            self._text, self._place, self._is_last = self._text[self._place :] + more, 0, not more

    def take(self, mark: str) -> bool:
        """Step over this punctuation mark, if it comes next."""
        self._skip_space()
        is_next = self._text.startswith(mark, self._place)
        self._place += is_next
        return is_next

    def until(self, closing: str) -> Iterator[int]:
        """Counts the members of the list or object just opened. The caller reads each, and this reads the commas."""
        for number in itertools.count():
            if self.take(closing):
                return
            if number and not self.take(","):
                raise self.fault(f"Expecting ',' or '{closing}'")
            yield number

    def value(self) -> tuple[Any, int] | None:
        """The next value with its length in characters, or None if that is more than `reach`."""
        self._skip_space()
        with _worded():
            try:
                value, end = self._decoder.raw_decode(self._text, self._place)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") and not self._is_last
                if is_cut or error.pos - self._place > self._reach:
                    return None
                self._place = error.pos
                raise self.fault(error.msg) from None
        size, self._place = end - self._place, end
        return (_shallow(value), size) if size <= self._reach else None

    def require_end(self) -> None:
        """Raises FormatError if anything but space is left."""
        self._skip_space()
        if self._place < len(self._text):
            raise self.fault("Extra data")

    def fault(self, cause: str) -> FormatError:
        """An error that names the present place."""
        return FormatError(f"not valid JSON: {cause} at character {self._n_passed + self._place + 1}.")


@contextmanager
def _worded() -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise FormatError(f"not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}.") from error
    except UnicodeDecodeError as error:
        raise FormatError(f"not valid JSON: byte {error.start} is not UTF-8.") from error
    except ValueError as error:
        raise FormatError("not valid JSON: a number is too long.") from error
    except RecursionError:
        raise FormatError(f"the JSON is nested more than {MAX_DEPTH} levels deep.") from None


def _shallow(value: Any) -> Any:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return value
    raise FormatError(f"the JSON is nested more than {MAX_DEPTH} levels deep.")


def first_fault(error: ValidationError) -> str:
    """The place and cause of the first thing that is wrong, without the value."""
    fault = error.errors(include_input=False)[0]
    cause = "expected an object" if fault["type"] == "model_type" else fault["msg"]
    return f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {cause}."
