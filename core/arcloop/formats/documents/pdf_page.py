"""One page of a PDF: its text as it is drawn, and whether it is only a picture of a text."""

import ctypes
import math
import re
from enum import Enum, auto
from typing import Any, NamedTuple

from pypdfium2 import raw

from arcloop.formats.sources.typography import in_font, is_picture_font

_LEAST_CHARACTERS = 20  # beside a picture, or on top of one that fills the page: fewer are a stamp
_FEW_CHARACTERS = 200  # on top of such a picture; they may be a long stamp, or a short letter on headed paper
_MARGIN = 0.12  # of the page, where scanners and fax machines put their stamps
_SMALLER = 0.92  # a superscript's size, at most, beside that of its line
# Where PDFium's plain text may misread: a break in the line, and a digit before what could be an exponent.
_JOINT = re.compile(r"(?<=\S)[ ]?\r\n[ ]?(?=\S)|(?<=\d)[ ]?(?=[-+−–]?\d)")
_MARKS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE)


class Scan(Enum):
    """Whether a page's words are in a picture."""

    NO = auto()
    MAYBE = auto()
    YES = auto()


class _Glyph(NamedTuple):
    """Where a character starts on its baseline, measured along its own line and up from it."""

    along: float
    up: float
    size: float


class Page:
    """`n_marks` counts the comments and highlights that readers have left on it."""

    def __init__(self, page: Any) -> None:
        self._page, self._text_page = page, page.get_textpage()
        self._plain: str = self._text_page.get_text_range()
        marks = [raw.FPDFPage_GetAnnot(page, place) for place in range(raw.FPDFPage_GetAnnotCount(page))]
        self.n_marks = sum(raw.FPDFAnnot_GetSubtype(mark) in _MARKS for mark in marks)
        fields = [mark for mark in marks if raw.FPDFAnnot_GetSubtype(mark) == raw.FPDF_ANNOT_WIDGET]
        self._filled = list(dict.fromkeys(filter(None, map(self._field, fields))))
        for mark in marks:
            raw.FPDFPage_CloseAnnot(mark)

    def _field(self, widget: Any) -> str:
        def string(getter: Any) -> str:
            size = getter(self._page.formenv, widget, None, 0)
            buffer = (ctypes.c_ushort * (size // 2 + 1))()
            getter(self._page.formenv, widget, buffer, size)
            return bytes(buffer).decode("utf-16-le", "replace").strip("\0 ")

        if not self._page.formenv or (value := string(raw.FPDFAnnot_GetFormFieldValue)) in ("", "Off"):
            return ""
        return f"{string(raw.FPDFAnnot_GetFormFieldAlternateName) or string(raw.FPDFAnnot_GetFormFieldName)}: {value}"

    def text(self) -> str:
        """With its powers, fractions and signs, and then a line for each field of a form that is filled in."""
        # PDFium counts UTF-16 units, so each gets a character of its own until the end.
        units = re.sub("[^\0-\uffff]", lambda match: _halves(match[0]), self._plain)
        text = _JOINT.sub(self._joint, self._in_their_fonts(units))
        return "\n".join([text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), *self._filled])

    def _index(self, place: int) -> int:
        return int(raw.FPDFText_GetCharIndexFromTextIndex(self._text_page, place))

    def _in_their_fonts(self, text: str) -> str:
        """PDFium knows the standard Symbol font, but not a copy of it that calls its µ an m."""
        name = ctypes.create_string_buffer(200)

        def font_of(item: Any) -> str:
            raw.FPDFFont_GetBaseFontName(raw.FPDFTextObj_GetFont(item), name, len(name))
            return name.value.decode("latin-1")

        def drawn(match: re.Match[str]) -> str:
            raw.FPDFText_GetFontInfo(self._text_page, self._index(match.start()), name, len(name), None)
            return in_font(match[0], name.value.decode("latin-1"))

        if not any(map(is_picture_font, set(map(font_of, self._page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))))):
            return in_font(text)
        return re.sub("[A-Za-z\uf020-\uf0ff]", drawn, text)

    def _glyph(self, place: int) -> _Glyph:
        index, matrix, x, y = self._index(place), raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetMatrix(self._text_page, index, matrix)
        raw.FPDFText_GetCharOrigin(self._text_page, index, x, y)
        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        size = raw.FPDFText_GetFontSize(self._text_page, index) * math.hypot(matrix.c, matrix.d)
        return _Glyph(x.value * cos + y.value * sin, y.value * cos - x.value * sin, abs(size) or 1)

    def _joint(self, match: re.Match[str]) -> str:
        """What really stands between two characters, by their places and sizes."""
        text, start, end = match.string, match.start(), match.end()
        before, after = self._glyph(start - 1), self._glyph(end)
        size = max(before.size, after.size)
        rise, step = (after.up - before.up) / size, (after.along - before.along) / size
        if text[start - 1].isdigit() and text[end].isdigit() and self._is_stacked(text, start, before, after):
            return "/"
        if not (0.1 < abs(rise) < 0.7 and 0 < step < 1.5 and min(before.size, after.size) < _SMALLER * size):
            return match[0]
        if rise > 0 and after.size < before.size and text[start - 1].isdigit():
            if re.match(r"\d+[/⁄]\d", text[end : end + 8]) or self._opens_stack(text, end):
                return " "  # the whole number before a fraction
            if re.match(r"[-+−–]?\d", text[end : end + 2]) and " " not in match[0]:
                return "^"
        return " " if " " in match[0] else ""

    def _opens_stack(self, text: str, place: int) -> bool:
        found = re.match(r"(\d+)\s*\d", text[place : place + 8])
        end = place + found.end(1) if found else 0
        return bool(found and self._is_stacked(text, end, self._glyph(end - 1), self._glyph(place + found.end() - 1)))

    def _is_stacked(self, text: str, end: int, above: _Glyph, below: _Glyph) -> bool:
        """Whether one small number stands over another, with the baseline of the words before them in between."""
        if not (0.6 < (above.up - below.up) / above.size < 1.8 and abs(above.along - below.along) < 1.5 * above.size):
            return False
        earlier = [self._glyph(place) for place in range(max(0, end - 8), end - 1) if not text[place].isspace()]
        line = next((glyph for glyph in reversed(earlier) if abs(glyph.up - above.up) > 0.1 * above.size), None)
        if not line or above.size > _SMALLER * line.size:  # as in a table, beside a cell that spans two rows
            return False
        return below.up < line.up < above.up and 0 < above.along - line.along < 3 * line.size

    def scan(self) -> Scan:
        """A scanner may stamp a date on its picture, and OCR lays an invisible text over it."""
        page, kinds = self._page, [raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM]
        pictures = [
            item.get_bounds()
            for item in page.get_objects(kinds, max_depth=1)
            if item.type == kinds[0] or any(True for _ in page.get_objects(kinds[:1], form=item))
        ]
        if not pictures or self._filled:
            return Scan.NO
        if len(self._plain.strip()) < _LEAST_CHARACTERS:
            return Scan.YES
        left, bottom, right, top = page.get_bbox()
        if 2 * sum((box[2] - box[0]) * (box[3] - box[1]) for box in pictures) < (right - left) * (top - bottom):
            return Scan.NO
        modes = map(raw.FPDFTextObj_GetTextRenderMode, page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
        if raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes:
            return Scan.NO
        across, down = _MARGIN * (right - left), _MARGIN * (top - bottom)
        body = self._text_page.get_text_bounded(left + across, bottom + down, right - across, top - down).strip()
        return Scan.YES if len(body) < _LEAST_CHARACTERS else Scan.MAYBE if len(body) < _FEW_CHARACTERS else Scan.NO


def _halves(character: str) -> str:
    high, low = divmod(ord(character) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
