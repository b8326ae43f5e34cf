"""ICD-O's morphology codes, such as 8500/32. In its fourth edition the cell type has five digits, as in 81400/3."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from arcloop.domains.oncology.grades import stated_grade, stated_grades
from arcloop.domains.oncology.lexicon import METASTASIS, hints_at_spread, states_spread
from arcloop.packs.code_system import CodeSystem, NearestListed
from arcloop.text.words import fold

SHORT_NAMES = Path(__file__).with_name("short-names.tsv")
METASTATIC = "6"
_UNNAMED = "8000"  # the cell type of a neoplasm of which no more is said
_BEHAVIOURS = "012369"
_EXACT = re.compile(r"([0-9]{4,5})/([0-9])([0-9]?)(/H|)")
# As registries also write it: M8500/3, M-85003, 8500-3, 8500 / 3. Five digits are a cell type only before a mark.
_AS_TYPED = re.compile(
    r"(?:M ?-? ?)?([0-9]{5}(?= ?[-/.] ?[0-9])|[0-9]{4}) ?[-/.]? ?([0-9]) ?/? ?([0-9]?) ?(/ ?H|)", re.IGNORECASE
)
_TOPOGRAPHY = re.compile(r"(?<=\A[A-Z][0-9]{2})\.(?=[0-9])")  # the dot of C50.9, which registries often leave out
_PARTS = re.compile(r"(\d{4})(/\d)(\d?)(/H|)")


class Morphology(NamedTuple):
    """The parts of an ICD-O code. `str` puts them together again."""

    cell_type: str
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


def parse_morphology(code: str, form: re.Pattern[str] = _EXACT) -> Morphology | None:
    """The parts of a code that has exactly ICD-O's form."""
    match = form.fullmatch(code)
    return Morphology(match[1], match[2], match[3], bool(match[4])) if match else None


@cache
def _short_names() -> dict[str, list[str]]:
    lines = SHORT_NAMES.read_text(encoding="utf-8").splitlines()
    return {code: terms for code, *terms in (line.split("\t") for line in lines if not line.startswith("#"))}


class IcdO(CodeSystem):
    """A coder chooses the cell type, the behaviour, the grade and "/H" in turn."""

    name = "ICD-O"
    examples = "8500/3 or 8500/32"
    n_parts, n_spelt_parts = 4, 2
    vague_code = f"{_UNNAMED}/{METASTATIC}"  # else "metástasis" would outvote the rarer word in "metástasis de sarcoma"

    def standard(self, typed: str) -> str | None:
        """Six bare digits that would be a graded benign tumour are more likely of the fourth edition, so they stay."""
        parts = parse_morphology(typed.strip(), _AS_TYPED)
        is_doubtful = parts and parts.behaviour == "0" and parts.grade and not re.search(r"[0-9] ?[-/.]", typed)
        return str(parts) if parts and not is_doubtful else None

    def canonical(self, typed: str) -> str:
        """Of topography codes too."""
        return _TOPOGRAPHY.sub("", super().canonical(typed))

    def is_possible(self, code: str) -> bool:
        """Whether or not any edition lists it."""
        return bool((parts := parse_morphology(code)) and parts.is_possible)

    def lists(self, typed: Collection[str]) -> bool:
        """Bare numbers may be of another system, such as CPT, so of those nearly all must be possible."""
        possible = [code for code in typed if self.is_possible(self.standard(code) or "")]
        return 2 * sum(not code.isdigit() for code in possible) > len(typed) or len(possible) > 0.95 * len(typed)

    def broader(self, code: str) -> list[str]:
        """Without its "/H", then without its grade too."""
        if not (parts := parse_morphology(code)):
            return [code]
        unmodified = parts._replace(has_modifier=False)
        return list(dict.fromkeys([code, str(unmodified), str(unmodified._replace(grade=""))]))

    def names(self) -> Mapping[str, Sequence[str]]:
        """Short ones, made from CANTEMIST's mentions."""
        return _short_names()

    def refined(self, code: str, cues: Collection[str], guess: str | None, listed: NearestListed) -> str:
        """With any metastasis and grade."""
        if not (parts := parse_morphology(code)):
            return code
        guessed = parse_morphology(guess or "")
        if METASTASIS in cues or (guessed and guessed.behaviour == METASTATIC and guessed.cell_type != _UNNAMED):
            parts = parse_morphology(listed(str(parts._replace(behaviour=METASTATIC))) or "") or parts
        return self.with_statements(str(parts), cues)

    def takes_statement(self, code: str, *, has_one: bool) -> bool:
        """A grade, or after a grade a higher one."""
        return bool((parts := parse_morphology(code)) and parts.takes_grade and (has_one or not parts.grade))

    def with_statements(self, code: str, cues: Collection[str]) -> str:
        """With the highest grade."""
        parts = parse_morphology(code)
        return str(parts._replace(grade=max(parts.grade, stated_grade(cues)))) if parts and parts.takes_grade else code

    def parts(self, code: str) -> tuple[str, ...]:
        """A code of the fourth edition is whole."""
        match = _PARTS.fullmatch(code)
        return match.groups() if match else (code, "", "", "")

    def features(self, stems: Sequence[str], n_copies: int) -> Iterable[str]:
        """Its grade, and any sign of spread."""
        yield from (f"{copy}#{stated_grade(stems)}" for copy in range(n_copies))
        yield from (f"+{part}" for stem in stems if stem.isalnum() for part in re.findall(r"[a-z]\d", stem))  # T2N0M1
        yield from (f"{copy}!" for copy in range(n_copies) if states_spread(stems))

    def unlikely(self, phrase: str, chosen: Sequence[str]) -> Collection[str]:
        """Case reports are of advanced disease, so a site alone would often make a primary tumour metastatic."""
        is_primary = len(chosen) == 1 and chosen[0] != _UNNAMED and not hints_at_spread(fold(phrase))
        return [f"/{METASTATIC}"] if is_primary else []

    def joined(self, chosen: Sequence[str], stems: Sequence[str]) -> str:
        """ICD-O grades no benign tumour, though reports speak of a "meningioma grado I"."""
        if not (parts := parse_morphology(code := "".join(chosen))) or len(chosen) == 1:
            return code
        if parts.behaviour == "0":
            return str(parts._replace(grade=""))
        return self.with_statements(code, stems) if len(stated_grades(stems)) > 1 else code


ICD_O = IcdO()
