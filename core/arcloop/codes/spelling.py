"""Words without the differences that do not matter to a term."""

import unicodedata
from functools import lru_cache


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """Lower case without accents, which clinicians often leave out."""
    if word.isascii():
        return word.lower()
    return "".join(char for char in unicodedata.normalize("NFD", word.lower()) if not unicodedata.combining(char))
