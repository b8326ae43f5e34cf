"""Equations on one line: MathML's, as in patents and web pages, and Word's."""

from arcloop.formats.sources.markup import Element, local_name
from arcloop.formats.sources.office import setting
from arcloop.formats.sources.typography import fraction, in_font, lowered, power, term


def mathml(element: Element) -> str:
    """The element's text, with the marks of `typography`."""
    tag = local_name(element).rpartition(":")[2]  # HTML's parser keeps a prefix such as mml:
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not len(element):
        text = element.text or ""
        return " " if tag == "mspace" else text if tag == "mtext" else text.strip()
    parts = [mathml(child) for child in element]
    first, second, third = [*parts, "", ""][:3]
    match tag:
        case "mfrac":
            return fraction(first, second)
        case "msup":
            return power(first, second)
        case "msub":
            return first + lowered(second)
        case "msubsup":
            return power(first + lowered(second), third)
        case "mmultiscripts":  # the base, pairs of sub- and superscripts, and then pairs that stand before the base
            tags = [local_name(child).rpartition(":")[2] for child in element]
            end = tags.index("mprescripts") if "mprescripts" in tags else len(parts)
            before, after = power("", "".join(parts[end + 2 :: 2])), lowered("".join(parts[1:end:2]))
            return before + power(first + after, "".join(parts[2:end:2]))
        case "msqrt":
            return f"√{term(''.join(parts))}"
        case "mroot":
            return f"{term(first)}^(1/{term(second)})"
        case "mfenced":
            return element.get("open", "(") + element.get("separators", ",")[:1].join(parts) + element.get("close", ")")
        case "mtable" | "mtr":
            return " ".join(parts)
    return (element.text or "").strip() + "".join(parts)


def office_formula(element: Element) -> str:
    """The same for Word's own markup."""
    tag = local_name(element)
    if tag == "t":
        return in_font(element.text or "")
    if tag == "del" or tag.endswith("pr"):  # deleted, or formatting
        return ""
    parts = [(local_name(child), office_formula(child)) for child in element]
    base, sub, sup, degree = (dict(parts).get(name, "") for name in ("e", "sub", "sup", "deg"))

    def sign(name: str, default: str) -> str:
        found = element.find(f"*/{{*}}{name}")
        return default if found is None else setting(found)

    match tag:
        case "f":
            return fraction(dict(parts).get("num", ""), dict(parts).get("den", ""))
        case "ssup" | "ssub" | "ssubsup":
            return power(base + lowered(sub), sup) if sup else base + lowered(sub)
        case "spre":
            return power("", sup) + base if sup else lowered(sub) + base
        case "rad":
            return f"{term(base)}^(1/{term(degree)})" if degree else f"√{term(base)}"
        case "d":
            inner = sign("sepChr", "|").join(text for name, text in parts if name == "e")
            return sign("begChr", "(") + inner + sign("endChr", ")")
        case "nary":
            return sign("chr", "∫") + (f"({sub}..{sup})" if sub or sup else "") + f" {base}"
        case "m" | "mr" | "eqarr" | "func":
            return " ".join(text for _, text in parts if text)
    return "".join(text for _, text in parts)
