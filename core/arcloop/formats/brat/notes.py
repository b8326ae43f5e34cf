"""Which notes are codes. BRAT has no place for a code, so corpora put it in an annotator's note."""

import re
from functools import cache

from arcloop.packs.known import all_packs

NOTE = "AnnotatorNotes"
CODE_NOTE = "Code"  # a note of this type is a code whatever it says. It is written where a plain note would be prose

_WORD_WITH_DIGIT = re.compile(r"(?=.*\d)[\w./:+-]{1,40}")
_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0[1-9]|1[0-2])", r"(?:19|20)\d\d"


@cache
def _no_code() -> re.Pattern[str]:
    """In the words of every pack's language."""
    month = f"(?:{'|'.join(name for pack in all_packs() for name in pack.months)})[a-z]*"
    reference = "|".join(word for pack in all_packs() for word in pack.references)
    return re.compile(
        rf"{_DAY}([./-]){_DAY}\1(?:{_YEAR}|\d\d)|{_YEAR}([./-]){_MONTH}(?:\2\d\d(?:T[\d:.+Z-]+)?)?|{_MONTH}[./-]{_YEAR}"
        rf"|[0-3]\d/{_MONTH}|(?:{_DAY}[./-]?)?{month}[./-]?(?:{_YEAR}|\d\d)|{_DAY}[./-]?{month}"  # dates
        r"|\d\d?:\d\d(?::\d\d)?(?:h|[ap]m)?"  # times
        rf"|(?:[plnv]\.|(?:{reference})[.:]?)\d.*"  # pages
        r"|\d[\d.]*(?-i:[mµμk]?g|m[lLm]|cm|min|st|nd|rd|th)"  # amounts and ordinals
        r"|(?:\w+://|www\.).*|.*\.(?:txt|ann|pdf|docx?|xlsx?|csv)",  # addresses and files
        re.IGNORECASE,
    )


def is_word_with_digit(note: str) -> bool:
    """Tasks that were imported before 0.3.0 show every such note as a code."""
    return bool(_WORD_WITH_DIGIT.fullmatch(note))


def reads_as_code(note: str) -> bool:
    """Whether a plain note is a code: one word with a digit, and no date, time, page, amount or address."""
    return is_word_with_digit(note) and not _no_code().fullmatch(note)
