"""Counting the signs by which a pack recognises its texts."""

import re
from collections.abc import Sequence

_WORD = re.compile(r"[^\W\d_]+")


def are_common(
    signs: re.Pattern[str], texts: Sequence[str], share: float, against: re.Pattern[str] | None = None
) -> bool:
    """Whether whole words that match `signs` are more than one, this share of all, and more than those `against`."""
    words = [word for text in texts for word in _WORD.findall(text.lower() if text.isupper() else text)]
    n_for, n_against = (sum(1 for word in words if own and own.fullmatch(word)) for own in (signs, against))
    return n_for > max(1, n_against) and n_for >= share * len(words)
