"""A workbook's number as its cell shows it: B-0001, 08-001, 35% or 1/2, where the file holds 1, 8001, 0.35 or 0.5."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|((?i:general)|[eE][-+]|[0#?.,%/@;])|(.)')
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(-?[\d.]+)\]")
_DIGITS = ("0", "#", "?")
_PRECISE = Context(prec=400, rounding=ROUND_HALF_UP)
_Tokens = list[tuple[str, str]]  # each is a code or a literal text, and the other is empty


@lru_cache(maxsize=256)
def _sections(code: str) -> list[tuple[re.Match[str] | None, _Tokens]]:
    """For positive numbers, negative ones, zero and text; unless they start with conditions of their own."""
    sections: list[tuple[re.Match[str] | None, _Tokens]] = [(None, [])]
    for token in _TOKEN.finditer(code[:255]):
        if token[4] == ";":
            sections.append((None, []))
        elif condition := _CONDITION.fullmatch(token[0]):
            sections[-1] = condition, sections[-1][1]
        else:
            sections[-1][1].append(((token[4] or "").lower(), token[1] or token[2] or token[3] or token[5] or ""))
    return sections


def shown_number(value: float, code: str) -> str:
    """The decimal mark is a point, since the file does not say what its reader's is. Nothing is hidden."""
    plain = f"{value:.15g}"
    if code in ("", "General", "@"):
        return plain
    sections = _sections(code)[:3]
    if any(condition for condition, _ in sections):
        tokens = next((own for condition, own in sections if not condition or _holds(condition, value)), [])
        sign = "-" * (value < 0)
    else:
        place = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
        tokens, sign = sections[place][1], "-" * (value < 0 and place == 0)
    return (sign + _filled(Decimal(plain).copy_abs(), tokens)).strip() or plain


def _holds(condition: re.Match[str], value: float) -> bool:
    relation = "<" if value < float(condition[2]) else ">" if value > float(condition[2]) else "="
    return relation in condition[1]


def _filled(number: Decimal, tokens: _Tokens) -> str:
    codes = [code for code, _ in tokens]
    places = [place for place, code in enumerate(codes) if code in _DIGITS]
    number = number.scaleb(2 * codes.count("%"))
    if not places:
        return "".join(f"{number:f}" if code in ("general", "@") else code + text for code, text in tokens)
    if "/" in codes[places[0] :] and "?" in codes:
        return _as_fraction(number, tokens, places[0], codes.index("/"))
    suffix = ""
    if mark := next((code for code in codes if code in ("e+", "e-")), None):
        end, exponent = codes.index(mark), number.adjusted() if number else 0
        suffix = f"E{exponent:+0{codes[end:].count('0') + 1}d}"
        number, tokens, codes = number.scaleb(-exponent), tokens[:end], codes[:end]
    point = codes.index(".") if "." in codes else len(codes)
    pattern = "".join(codes)
    number = number.scaleb(-3 * len("".join(re.findall(r"(?<=[0#?]),+(?![0#?,])", pattern))))  # in thousands
    decimals = [code for code in codes[point:] if code in _DIGITS]
    rounded = number.quantize(Decimal(1).scaleb(-len(decimals)), context=_PRECISE)
    whole, _, part = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(codes[:point].count("0"))
    if re.search(r"[0#?],[0#?]", pattern):
        whole = re.sub(r"(?<=\d)(?=(?:\d{3})+\Z)", ",", whole)
    part = part.rstrip("0").ljust(decimals.count("0"), "0")
    after = _laid_out(part, tokens[point + 1 :])
    return _laid_out(whole[::-1], tokens[:point][::-1], backwards=True) + "." * bool(part) + after + suffix


def _laid_out(digits: str, tokens: _Tokens, *, backwards: bool = False) -> str:
    """A digit in each of the pattern's places, outwards from the point. The last place takes all that are left."""
    n_places, pieces = sum(code in _DIGITS for code, _ in tokens), []
    if not n_places:
        pieces.append(digits)
    for code, text in tokens:
        if code in _DIGITS:
            n_places -= 1
            taken, digits = (digits[:1], digits[1:]) if n_places else (digits, "")
            pieces.append(taken)
        elif code != ",":
            pieces.append((code + text)[:: -1 if backwards else 1])
    return "".join(pieces)[:: -1 if backwards else 1]


def _as_fraction(number: Decimal, tokens: _Tokens, first: int, bar: int) -> str:
    written = [code + text for code, text in tokens]
    below = re.match(r"([1-9]\d*|[0#?]*)(.*)", "".join(written[bar + 1 :]))
    places, rest = below.groups() if below else ("", "")
    if places[:1] in (*_DIGITS, ""):
        numerator, denominator = Fraction(number).limit_denominator(10 ** max(1, len(places)) - 1).as_integer_ratio()
    else:
        numerator, denominator = round(number * int(places)), int(places)
    whole, numerator = divmod(numerator, denominator) if " " in written[first:bar] else (0, numerator)
    parts = [str(whole) if whole or not numerator else "", f"{numerator}/{denominator}" if numerator else ""]
    return "".join(written[:first]) + " ".join(filter(None, parts)) + rest


def shown_text(text: str, code: str) -> str:
    """A text, with what its format puts round it."""
    tokens = _sections(code)[-1][1] if "@" in code and text else []
    return "".join(text if own == "@" else own + literal for own, literal in tokens) if ("@", "") in tokens else text
