"""Parsing XML and HTML within the limits. Nothing is ever fetched, and no entity of a file's own is expanded."""

import re
import unicodedata
from html.entities import html5

from lxml import etree

from arcloop.errors import FormatError
from arcloop.formats.sources import limits

Element = etree._Element

# The USPTO's older files spell Greek letters as ISO 8879 does: &agr; is alpha, and &Dgr; a capital delta.
_GREEK_NAMES = [
    "a",
    "b",
    "g",
    "d",
    "e",
    "z",
    "ee",
    "th",
    "i",
    "k",
    "l",
    "m",
    "n",
    "x",
    "o",
    "p",
    "r",
    "sf",
    "s",
    "t",
    "u",
    "ph",
    "kh",
    "ps",
    "oh",
]
_GREEK = {f"{name}gr": chr(ord("α") + place) for place, name in enumerate(_GREEK_NAMES)}
_ENTITIES = {
    **{name.removesuffix(";"): text for name, text in html5.items()},
    **_GREEK,
    **{name[:-2].upper() + "gr": letter.upper() for name, letter in _GREEK.items()},
    "Circlesolid": "●",
    "Brketopenst": "[",
    "Brketclosest": "]",
}
_ENTITY_OR_CDATA = re.compile(r"&([A-Za-z_][\w.-]{0,60});|<!\[CDATA\[.*?(?:\]\]>|\Z)", re.DOTALL)
_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")


def _require_few_elements(content: str, place: str) -> None:
    if content.count("<") > limits.MAX_ELEMENTS:
        raise FormatError(f"{place}: it has more than {limits.MAX_ELEMENTS:,} tags, which is the limit.")


def _too_deep(place: str) -> FormatError:
    return FormatError(f"{place}: its elements are nested more than {limits.MAX_DEPTH} deep, which is the limit.")


def parse_xml(content: str, place: str) -> tuple[Element, set[str]]:
    """The root, and the names of any unknown entities, which stay in the text as they were written.

    The standard entities are replaced here, because the DTD that defines them is never read.
    """
    _require_few_elements(content, place)
    unknown: set[str] = set()

    def spelled_out(match: re.Match[str]) -> str:
        if not (name := match[1]):
            return match[0]
        if name in _ENTITIES:
            return "".join(f"&#{ord(char)};" for char in _ENTITIES[name])
        unknown.add(name)
        return f"&#38;{name};"

    plain = _ENTITY_OR_CDATA.sub(spelled_out, _DECLARATION.sub("", content))
    if unknown & set(re.findall(r"<!ENTITY\s+([\w.-]+)", content)):
        raise FormatError(f"{place}: it uses entities of its own, which are never expanded or fetched.")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(plain, parser), unknown
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise _too_deep(place) from error
        # libxml2's own message may quote the text.
        raise FormatError(f"{place}: it is not valid XML, or is cut short (at its line {error.lineno}).") from error


def parse_html(content: str, place: str) -> Element:
    """The root. Like a browser, this takes any markup; only a page past the limits is refused."""
    _require_few_elements(content, place)
    parser = etree.HTMLParser(no_network=True, remove_comments=True, remove_pis=True, encoding="utf-8")
    root = etree.fromstring(content.encode() or b" ", parser)
    for error in parser.error_log:  # libxml2 would stop here, and keep the part that it has read
        if "depth" in error.message:
            raise _too_deep(place)
        if error.type_name in ("ERR_RESOURCE_LIMIT", "ERR_NO_MEMORY"):
            raise FormatError(f"{place}: one text or attribute in it has more than 10 MB, which is the limit.")
    return etree.Element("html") if root is None else root


def local_name(element: Element) -> str:
    """The tag without its namespace, in lower case."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def as_typed(text: str) -> str:
    """One line as a person would type it: plain spaces and digits, and no ligatures or invisible characters."""
    if not text.isascii():
        text = re.sub("[\u2080-\u2089\ufb00-\ufb06]", lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = re.sub("[\u00ad\u200b\u2060-\u2063\ufeff]", "", text)
    return " ".join(text.split())
