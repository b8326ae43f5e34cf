"""JSON from outside: parsing it, and wording what is wrong with it without quoting it."""

import json
from typing import Any

from pydantic import ValidationError

from arcloop.problems.records import Json

MAX_DEPTH = 64


def parse_json(source: str | bytes) -> Any:
    """The value, in which NaN and Infinity are None. Raises FormatError for anything but JSON of a sane depth."""
    try:
        return _shallow(json.loads(source, parse_constant=lambda _: None))
    except json.JSONDecodeError as error:
        raise Json.INVALID.error(reason=error.msg, line=error.lineno, column=error.colno) from error
    except UnicodeDecodeError as error:
        raise Json.NOT_UTF8.error(start=error.start) from error
    except ValueError as error:
        raise Json.LONG_NUMBER.error() from error
    except RecursionError:
        raise Json.TOO_DEEP.error(limit=MAX_DEPTH) from None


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
    raise Json.TOO_DEEP.error(limit=MAX_DEPTH)


def first_fault(error: ValidationError) -> str:
    """The place and cause of the first thing that is wrong, without the value."""
    fault = error.errors(include_input=False)[0]
    cause = "expected an object" if fault["type"] == "model_type" else fault["msg"]
    return f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {cause}."
