"""The form of an ICD-O morphology code, such as 8500/32."""

import re
from typing import NamedTuple

_EXACT = re.compile(r"([0-9]{4})/([0-9])([0-9]?)(/H|)")
# As registries also write it: M8500/3, M-85003, 8500-3, 8500 / 3.
_AS_TYPED = re.compile(r"(?:M[- ]?)?([0-9]{4}) ?[-/.]? ?([0-9]) ?/? ?([0-9]?) ?(/ ?H|)", re.IGNORECASE)
_BEHAVIOURS = "012369"
METASTATIC = "6"
UNNAMED = "8000"  # the cell type of a neoplasm of which no more is said


class Morphology(NamedTuple):
    """The parts of an ICD-O code. `str` puts them together again."""

    cell_type: str  # four digits
    behaviour: str  # 0 benign, 1 uncertain, 2 in situ, 3 malignant, 6 metastatic, 9 primary or metastatic
    grade: str = ""  # 1 to 4; 5 to 8 for a lymphoma's lineage; 9 not determined
    has_modifier: bool = False  # CANTEMIST's "/H": the mention says more than the code can

    def __str__(self) -> str:
        return f"{self.cell_type}/{self.behaviour}{self.grade}{'/H' if self.has_modifier else ''}"

    @property
    def is_possible(self) -> bool:
        """Whether ICD-O has such a cell type, behaviour and grade."""
        return self.cell_type >= "8000" and self.behaviour in _BEHAVIOURS and self.grade != "0"

    @property
    def takes_grade(self) -> bool:
        """Only malignant tumours are graded, and for lymphomas and leukaemias the digit is the lineage."""
        return self.behaviour >= "2" and self.cell_type < "9590"


def parse_morphology(code: str) -> Morphology | None:
    """The parts of a code that has exactly ICD-O's form."""
    match = _EXACT.fullmatch(code)
    return Morphology(match[1], match[2], match[3], bool(match[4])) if match else None


def typed_morphology(typed: str) -> Morphology | None:
    """The parts of an ICD-O code in any of its usual spellings."""
    match = _AS_TYPED.fullmatch(typed)
    return Morphology(match[1], match[2], match[3], bool(match[4])) if match else None


def broader_codes(code: str) -> list[str]:
    """The code, then what it is without its "/H", then without its grade too."""
    parts = parse_morphology(code)
    if not parts:
        return [code]
    unmodified = parts._replace(has_modifier=False)
    return list(dict.fromkeys([code, str(unmodified), str(unmodified._replace(grade=""))]))
