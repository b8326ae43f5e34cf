"""JSON from outside: parsing it, and wording what is wrong with it without quoting it."""

import json
from typing import Any

from pydantic import ValidationError

from arcloop.errors import FormatError

MAX_DEPTH = 64


def parse_json(source: str | bytes) -> Any:
    try:
        value = json.loads(source, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise FormatError(f"not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}.") from error
    except UnicodeDecodeError as error:
        raise FormatError(f"not valid JSON: byte {error.start} is not UTF-8.") from error
    except ValueError as error:
        raise FormatError("not valid JSON: a number is too long.") from error
    except RecursionError:
        raise FormatError(f"the JSON is nested more than {MAX_DEPTH} levels deep.") from None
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
    fault = error.errors(include_input=False)[0]
    cause = "expected an object" if fault["type"] == "model_type" else fault["msg"]
    return f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {cause}."
