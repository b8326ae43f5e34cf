"""Writing Markdown that holds users' labels and titles."""

import re
from collections.abc import Iterable, Sequence

# An underscore inside a word, as in WORK_UP, is no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|&]|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    """On one line, and with nothing that would be read as Markdown or HTML."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells of the rows are escaped."""
    lines = (f"| {' | '.join(map(escaped, row))} |" for row in rows)
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines])
