"""What a file says by its looks, written as plain text: powers, fractions, and the signs of the Symbol font.

Every laid-out format comes through here, so that 10⁶ is never 106, 5 µg never 5 mg, and ½ never 12. A reader marks
stretches with `raised`, `lowered` and `fraction`, joins them with their neighbours, and has the whole `resolved`.
"""

import re
import unicodedata

UNKNOWN = "\ufffd"
_UP, _DOWN, _END_UP, _END_DOWN, _FRACTION = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"  # Unicode keeps these out of texts
_MARKS = re.compile(f"[{_UP}-{_FRACTION}]")
_TYPED_FRACTION = re.compile(f"{_UP}(\\d+){_END_UP}[/⁄]{_DOWN}(\\d+){_END_DOWN}")
_POWER = re.compile(
    f"(?<=\\d){_UP}(?=[-+−–]?\\d|[-−–]?[nx]{_END_UP})"  # 10^6 and 2^n, but 1H, cm2 and 2nd
    f"|(?<=\\d{_END_DOWN}){_UP}(?=\\d+[-+−–]{_END_UP})"  # the charge of SO4^2-
    f"|(?<=\\b10) {_UP}(?=[-−–]?\\d+{_END_UP}(?!\\w))"
)
_BETWEEN_NUMBERS = re.compile(f"(?<=\\d)(?:{_FRACTION}|[{_END_UP}{_END_DOWN}](?=\\d))")  # 1 1/2 and log10 5
_ONE_TERM = re.compile(r"[\w.,]+|\([^()]*\)")

# The Symbol font draws other signs for the same bytes. Office may store them as they are, or with 0xF000 added.
_SYMBOL = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@\\^"
        "\xa2\xa3\xa4\xa5\xab\xac\xad\xae\xaf\xb0\xb1\xb2\xb3\xb4\xb5\xb6\xb7\xb8\xb9\xba\xbb\xbc\xbe"
        "\xc6\xd2\xd3\xd4\xd6\xd7\xdb\xde\xe2\xe3\xe4\xe5",
        "αβχδεφγηιϕκλµνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ≅∴⊥′≤⁄∞↔←↑→↓°±″≥×∝∂•÷≠≡≈…—∅®©™√·⇔⇒®©™∑",
        strict=True,
    )
) | {same: same for same in " !#%&()*+,-./0123456789:;<=>?[]_{|}~\t\r\n\xa0"}
_WINGDINGS = dict(zip("\xfc\xfb\xfe\xfdxo\xa8ql\x9fn\xa7\xd8\xe0\xe8 ", "✓✗☑☒☒☐☐☐●•■▪➢→➔ ", strict=True))
_FONTS = {"symbol": _SYMBOL, "symbolmt": _SYMBOL, "wingdings": _WINGDINGS}
_FONTS |= {name: {} for name in ("wingdings2", "wingdings3", "webdings")}  # none of whose signs is known
_PRIVATE = 0xF000
# Pasted out of Word, a sign loses its font. No one types these in any other font that uses the same numbers.
_LOOSE_SYMBOLS = {_PRIVATE + ord(byte): _SYMBOL[byte] for byte in "abdgmD\xa3\xb0\xb1\xb3\xb4\xb7"}


def raised(text: str) -> str:
    """A superscript."""
    return f"{_UP}{text}{_END_UP}" if text.strip() else text


def lowered(text: str) -> str:
    """A subscript."""
    return f"{_DOWN}{text}{_END_DOWN}" if text.strip() else text


def term(text: str) -> str:
    """A part of a formula, in brackets unless it is one word or number."""
    text = resolved(text).strip()
    return text if not text or _ONE_TERM.fullmatch(text) else f"({text})"


def fraction(numerator: str, denominator: str) -> str:
    """One over the other. After a whole number, it is parted from that by a space."""
    return f"{_FRACTION}{term(numerator)}/{term(denominator)}"


def power(base: str, exponent: str) -> str:
    """A formula's superscript. A number or a charge is written as in running text, and more than that after a ^."""
    is_plain = re.fullmatch(r"[-+−–]?[\d.]*[-+−–]?|[′″'°∘*]+", exponent.strip()) and not base.endswith(")")
    return base + raised(exponent.strip()) if is_plain or not base else f"{base}^{term(exponent)}"


def resolved(text: str) -> str:
    """The text without marks: K2CO3 and 1H, but 10^5 and 1 1/2."""
    if not _MARKS.search(text):
        return text
    text = text.replace(_END_UP + _UP, "").replace(_END_DOWN + _DOWN, "")  # one number may be cut into several runs
    text = _POWER.sub("^", _TYPED_FRACTION.sub(rf"{_FRACTION}\1/\2", text))
    return _MARKS.sub("", _BETWEEN_NUMBERS.sub(" ", text))


def _font_key(font: str) -> str:
    """PDF puts a subset's tag before a font's name, and its style after it."""
    return re.sub(r"\A[a-z]{6}\+|[-,].*|[\s'\"]", "", font.lower())


def is_picture_font(font: str) -> bool:
    """Whether the font draws other signs than its characters' numbers say."""
    return _font_key(font) in _FONTS


def in_font(text: str, font: str = "") -> str:
    """The text as the font draws it, a character for a character. A picture font's other signs become UNKNOWN."""
    if not font or (signs := _FONTS.get(_font_key(font))) is None:
        return text if text.isascii() else text.translate(_LOOSE_SYMBOLS)
    plain = (chr(ord(sign) - _PRIVATE) if 0 <= ord(sign) - _PRIVATE <= 0xFF else sign for sign in text)
    return "".join(signs.get(sign, sign if ord(sign) > 0xFF or sign.isspace() else UNKNOWN) for sign in plain)


def as_typed(text: str) -> str:
    """One line as a person would type it: plain spaces and digits, and no ligatures or invisible characters."""
    if not text.isascii():
        text = re.sub("[\u2080-\u2089\ufb00-\ufb06]", lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = re.sub("[\u00ad\u200b\u2060-\u2063\ufeff]", "", resolved(text))
    return " ".join(text.split())
