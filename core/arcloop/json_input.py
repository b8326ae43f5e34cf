"""JSON from outside: parsing it, and wording what is wrong with it without quoting it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from arcloop.errors import FormatError

MAX_DEPTH = 64
_NOT_SPACE = re.compile(r"\S")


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
