"""How Spanish pathology reports state a tumour's grade. Patterns are for text in lower case without accents."""

import re
from collections.abc import Collection

from arcloop.packs.lexicon import Statements

_NUMBERS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "uno": "1", "dos": "2", "tres": "3", "cuatro": "4"}
_NUMBER = r"(?:[1-4][ab]?|iv|i{1,3}|uno|dos|tres|cuatro)"
_SCALE = r"(?:oms|who|figo|isup|fnclcc|f[uhr]{3,4}mann?|nottingham|edmondson|broders|sbr|(?:scarff-)?bloom\S*)"
_DIFFERENTIATED = r"\s*dif(?:erenciad[oa]s?|\b)"
_DEGREE = r"(?:bien|moderada(?:mente)?|medianamente|mod\.?)"
_POORLY = r"(?:pobremente|poco|mal|escasamente|pob\.?)"
_TO = r"(?:\s*[-–/]\s*|\s+[ayo]\s+)"
# The far end of "grado 1 a 2". Another number may count something else, as in "grado 1 a 2 cm del borde".
_UP_TO = rf"(?:\s*[-–]\s*|\s+[ayo]\s+)(?P<up_to>{_NUMBER})\b(?![.,]\d|[ \t]*(?!(?:de|con|y|en|sin|{_SCALE})\b)[\w%])"

# The group that matches is the kind of statement, and `_cue` reads its value.
_STATEMENT = "|".join(
    [
        r"(?P<gleason>(?:grado\s+(?:\w+\s+){0,3})?gleason\W{1,3}(?:de\s+)?\d+(?:\s*\+\s*\d)?(?:\s*[=(]\s*[\d +]+\)?)?)",
        rf"(?P<number>(?:grado\s+(?:(?:histologico|nuclear|de|la|{_SCALE})\s+){{0,3}}|g[-.]?\s?|{_SCALE}\s+)"
        rf"(?:(?P<start>{_NUMBER})[-/])??(?P<value>{_NUMBER})(?![-/]{_NUMBER}\b)\b(?:{_UP_TO})?"
        rf"(?:[\s(]+(?:de\s+)?(?:la\s+)?{_SCALE}\b)?)",
        rf"(?P<well>bien{_DIFFERENTIATED})",
        rf"(?P<moderately>(?:moderadamente|medianamente|mod\.?)(?:{_TO}bien)?{_DIFFERENTIATED})",
        rf"(?P<poorly>(?:{_POORLY}|(?:{_POORLY}|pobre|escasa){_TO}{_DEGREE}){_DIFFERENTIATED})",
        r"(?P<undifferentiated>indiferenciad[oa]s?)",
        r"(?P<low>bajo\s+grado|grado\s+bajo)",
        r"(?P<intermediate>grado\s+intermedio)",
        r"(?P<high>alto\s+grado|grado\s+alto)",
    ]
)

# ICD-O's grade digit for each cue, as CANTEMIST gives it.
_DIGITS = {
    **{f"#grade {digit}": digit for digit in "1234"},
    "#gleason low": "1",
    "#gleason 7": "2",
    "#gleason high": "3",
    "#undifferentiated": "4",
    "#high": "4",
    "#poorly": "3",
    "#moderately": "2",
    "#intermediate": "2",
    "#well": "1",
    "#low": "1",
}


def _cue(statement: re.Match[str]) -> str:
    """The key in _DIGITS that stands for a match of _STATEMENT, however it was worded."""
    if statement["number"]:
        numbers = filter(None, statement.group("start", "value", "up_to"))
        return f"#grade {max(_NUMBERS.get(number, number[0]) for number in numbers)}"
    if statement["gleason"]:
        first_figure = re.search(r"(\d\d?)(?:\s*\+\s*(\d))?", statement["gleason"].partition("gleason")[2])
        total = sum(int(number) for number in first_figure.groups("0")) if first_figure else 0
        return "#gleason low" if total < 7 else "#gleason 7" if total == 7 else "#gleason high"
    return f"#{statement.lastgroup}"


GRADES = Statements(
    pattern=_STATEMENT,
    cue=_cue,
    other_finding=re.compile(r"\b(?:con|y|e|sin|sobre|asociad[oa])\b"),
    same_finding=re.compile(r"[\s,()/–-]*(?:(?:[ayeo]|con)\s+)?(?:(?:foco|area|zona|componente)s?\s+)?(?:de\s+)?"),
)


def stated_grades(cues: Collection[str]) -> set[str]:
    """ICD-O's digits for the grades that these stems state. Beside "grade 3", "high" only says that again."""
    return {_DIGITS[cue] for cue in cues if cue in _DIGITS and not (cue == "#high" and "#grade 3" in cues)}


def stated_grade(cues: Collection[str]) -> str:
    """The highest of them, as ICD-O's Rule G has it, or "" if they state none."""
    return max(stated_grades(cues), default="")
