"""The identifiers that have a shape or follow a cue, and so are found whatever the model makes of them.

No check digit is tested, as a mistyped number identifies too. No pattern repeats without a bound.
"""

import re

from arcloop.domains.spanish.identifiers import labels

_START, _END = r"(?<!\w)(?<!\d[.,/])", r"(?!\w|[.,/]\d)"
_NO_UNIT = r"(?! ?(?:%|/|(?:[mµnk]?g|m?u\.?i?|m[lm]|cm|gy|copias|c[eé]l\w*|ufc|unidades|plaquetas|leucocitos)\b))"
_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_MONTH_NAME = "(?:enero|febrero|marzo|abril|mayo|junio|julio|agosto|sep?tiembre|octubre|noviembre|diciembre)"
_SHORT_MONTH = "(?:ene|feb|mar|abr|may|jun|jul|ago|sept?|set|oct|nov|dic)"
_OF_YEAR = rf"(?:,?\s(?:del?\s)?(?:año\s)?{_YEAR})"
_DATE = "|".join(
    (
        *(rf"{_DAY}{gap}(?:{_MONTH}|[ivx]{{1,4}}){gap}(?:{_YEAR}|\d\d)" for gap in ("/", "-", r"\.")),
        rf"{_DAY} ?[/.-] ?{_DAY} ?[/.-] ?{_YEAR}|{_YEAR}[/.-]{_MONTH}[/.-]{_DAY}(?:T[\d:]{{5,8}}Z?)?",
        rf"{_DAY}[/. -]?(?:{_MONTH_NAME}|{_SHORT_MONTH}\.?)[/.-]?(?:{_YEAR}|\d\d)",
        rf"{_DAY}º?\s(?:de\s)?{_MONTH_NAME}{_OF_YEAR}?|(?:{_DAY}\s(?:de\s)?)?(?:{_MONTH_NAME}|{_SHORT_MONTH}\.?){_OF_YEAR}",
    )
)
_PHONE = "|".join(
    (
        r"(?:\(\+\d{1,3}\)|\+\d{1,3}|0034)(?:[ .-]?\(?\d\)?){8,11}",
        r"[6-9]\d\d(?:[ .-]?\d{3}){2}|[6-9]\d\d(?:[ .-]\d\d){3}|[6-9]\d[ .-]\d{3}(?:[ .-]?\d\d){2}",
    )
)
_NATIONAL = "|".join(
    (
        r"[XYZ][ .-]?\d\.?\d{3}\.?\d{2,4}(?:-?[A-Z]|(?-i: [A-Z]))?",
        r"\d{1,2}\.\d{3}\.\d{3}(?:-[A-Z\d]|[A-TV-Z])|\d{7,9}(?:-?[A-Z]|(?-i: [B-DF-HJ-NP-TV-XZ]))",
        r"(?=(?:[OIL]{0,2}\d){6})[XYZ]?[\dOIL]{7,9}-?[A-Z]",  # a letter typed for 0 or 1
        r"[A-Z]{4}\d{6}[A-Z\d]{3,8}",  # health cards, and Mexico's CURP
    )
)
_NUMBER = r"\.?(?:\s?(?:n[.º°o]{1,2}|n[uú]m(?:ero|\.)?|es|nhc|[:#-])){0,3}\s{0,3}"
_SERIAL = r"((?=[A-Z./-]{0,5}(?:\d[ ./-]?){4})[A-Z\d](?:[A-Z\d]|[./-](?=[A-Z\d])|(?<=\d) (?=\d{2})){3,24})"
_NAME = r"(?-i:([A-ZÁÉÍÓÚÑ][a-záéíóúüñç]{2,20}))(?! ?:)"  # its first word; where it ends is for the model to say
_EMAIL = r"(?<![\w.+%-])(?:e-mail[.-])?(\w[\w.+%-]{0,63}(?: ?@ ?| arroba )[\w-]{1,63}(?:\.[\w-]{1,63}){1,5})"


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"{_START}(?:{pattern}){_END}", re.IGNORECASE)


def _after(cues: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{cues}){_NUMBER}{_SERIAL}{_END}", re.IGNORECASE)


PATTERNS = (
    (labels.EMAIL, re.compile(_EMAIL, re.IGNORECASE)),
    (
        labels.RECORD,
        _after(r"d\.?n\.?i|n\.?i\.?[ef]|n\.?h\.?c|cipa?|curp|rut|pasaporte|expediente|historia cl[ií]nica"),
    ),
    (labels.INSURANCE, _after(r"n[au]?ss|seguridad social|p[oó]liza")),
    (labels.LICENCE, _after(r"colegiad[oa]|n[.º°]{1,2} ?col")),
    (labels.PHONE, _after(r"tel[eé]fono|tel|tlfn?o?|tfno|m[oó]vil|celular")),
    (labels.RECORD, _whole(f"(?:{_NATIONAL}){_NO_UNIT}")),
    (labels.PHONE, _whole(rf"(?:{_PHONE})(?<!\.000){_NO_UNIT}")),
    (labels.DATE, re.compile(rf"(?<!\w)(?<!\d[.,/])(?:{_DATE}){_END}{_NO_UNIT}", re.IGNORECASE)),
    (labels.RECORD, _whole(rf"\d{{7,24}}(?<!000){_NO_UNIT}")),
    (labels.STAFF, _whole(rf"(?:dra?\.? ?|doctora? ){_NAME}")),
    (labels.PATIENT, _whole(rf"(?:sra?\.? |señora? |don |doña |dña\.? |(?:nombre|apellidos?) ?: {{0,3}}){_NAME}")),
)
