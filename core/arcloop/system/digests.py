"""A stand-in for a JSON value, by which to know it again."""

import hashlib
import json


def json_digest(value: object, length: int | None = None) -> str:
    """Hexadecimal, and the same in whatever order the keys stand. Stores keep these, so it must never change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]
