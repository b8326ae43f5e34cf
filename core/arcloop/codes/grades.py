"""How Spanish pathology reports state a tumour's grade. Patterns are for text in lower case without accents."""

import re
from collections.abc import Collection

_NUMBERS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "uno": "1", "dos": "2", "tres": "3", "cuatro": "4"}
_NUMBER = r"(?:[1-4][ab]?|iv|i{1,3}|uno|dos|tres|cuatro)"
_SCALE = r"(?:oms|who|figo|isup|fnclcc|f[uhr]{3,4}mann?|nottingham|edmondson|broders|sbr|(?:scarff-)?bloom\S*)"
_DIFFERENTIATED = r"\s*dif(?:erenciad[oa]s?|\b)"

# The group that matches is the kind of statement, and `grade_cue` reads its value.
GRADE_STATEMENT = "|".join(
    [
        r"(?P<gleason>(?:grado\s+(?:\w+\s+){0,3})?gleason\W{1,3}(?:de\s+)?\d+(?:\s*\+\s*\d)?(?:\s*[=(]\s*[\d +]+\)?)?)",
        rf"(?P<number>(?:grado\s+(?:(?:histologico|nuclear|de|la|{_SCALE})\s+){{0,3}}|g[-.]?\s?|{_SCALE}\s+)"
        rf"(?:{_NUMBER}[-/])??(?P<value>{_NUMBER})(?![-/]{_NUMBER}\b)\b(?:[\s(]+(?:de\s+)?(?:la\s+)?{_SCALE}\b)?)",
        rf"(?P<well>bien{_DIFFERENTIATED})",
        rf"(?P<moderately>(?:moderadamente|medianamente|mod\.?){_DIFFERENTIATED})",
        rf"(?P<poorly>(?:pobremente|poco|mal|escasamente|pob\.?){_DIFFERENTIATED})",
        r"(?P<undifferentiated>indiferenciad[oa]s?)",
        r"(?P<low>bajo\s+grado|grado\s+bajo)",
        r"(?P<intermediate>grado\s+intermedio)",
        r"(?P<high>alto\s+grado|grado\s+alto)",
    ]
)

# ICD-O's grade digit for each cue, as CANTEMIST gives it. Where a phrase has several cues, the earlier one counts.
DIGITS = {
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


def grade_cue(statement: re.Match[str]) -> str:
    """The key in DIGITS that stands for a match of GRADE_STATEMENT, however it was worded."""
    if statement["number"]:
        return f"#grade {_NUMBERS.get(statement['value'], statement['value'][0])}"
    if statement["gleason"]:
        first_figure = re.search(r"(\d\d?)(?:\s*\+\s*(\d))?", statement["gleason"].partition("gleason")[2])
        total = sum(int(number) for number in first_figure.groups("0")) if first_figure else 0
        return "#gleason low" if total < 7 else "#gleason 7" if total == 7 else "#gleason high"
    return f"#{statement.lastgroup}"


def stated_grade(stems: Collection[str]) -> str:
    """ICD-O's digit for the grade that these stems state, or "" if they state none."""
    return next((digit for cue, digit in DIGITS.items() if cue in stems), "")
