"""Parsing XML and HTML within the limits. Nothing is ever fetched, and no entity of a file's own is expanded."""

import re
from dataclasses import replace
from html.entities import html5

from lxml import etree

from arcloop.errors import FormatError
from arcloop.formats.sources import limits
from arcloop.formats.sources.source import Source
from arcloop.problems.documents import Markup
from arcloop.problems.files import Limits
from arcloop.text.decoding import checked_encoding

Element = etree._Element

# The USPTO's older files spell Greek letters as ISO 8879 does: &agr; is alpha, and &Dgr; a capital delta.
_GREEK_NAMES = re.findall(r"\w+", "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh")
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
_DECLARED_ENCODING = re.compile(r"""(?i)<(?:\?xml|meta)\s[^<>]{0,200}?(?:encoding|charset)\s*=\s*["']?([\w-]+)""")


def declared_encoding(start: str) -> str | None:
    """What a page or an XML file names as its encoding, unless that is Unicode's. As in browsers, Latin-1 is 1252."""
    found = _DECLARED_ENCODING.search(start)
    if not found or found[1].lower().startswith(("utf", "us-ascii")):
        return None
    try:
        return "cp1252" if found[1].lower() in ("iso-8859-1", "latin1") else checked_encoding(found[1])
    except FormatError:
        return None


def as_declared(source: Source) -> Source:
    """The file with the encoding that it names for itself, if any, in place of the user's."""
    encoding = declared_encoding(source.head()) or source.options.encoding
    return replace(source, options=replace(source.options, encoding=encoding))


def count_parts(content: str) -> int:
    """About how many tags and attributes there are, without parsing them."""
    return content.count("<") + content.count("=")


def _require_few_elements(content: str, packed_size: int | None) -> None:
    limits.require_count(content.count("<"), limits.MAX_ELEMENTS, "tags")
    limits.require_sparse(count_parts(content), packed_size or len(content))


def parse_xml(content: str, packed_size: int | None = None) -> tuple[Element, set[str]]:
    """The root, and the names of any unknown entities, which stay in the text as they were written.

    The standard entities are replaced here, because the DTD that defines them is never read.
    """
    _require_few_elements(content, packed_size)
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
        raise Markup.OWN_ENTITIES.error()
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(plain, parser), unknown
    except etree.XMLSyntaxError as error:
        _require_within_limits(parser)
        raise Markup.NO_XML.error(line=error.lineno) from error  # libxml2's own message may quote the text


def parse_html(content: str, packed_size: int | None = None) -> Element:
    """The root. Like a browser, this takes any markup; only a page past the limits is refused."""
    _require_few_elements(content, packed_size)
    parser = etree.HTMLParser(no_network=True, remove_comments=True, remove_pis=True, encoding="utf-8")
    root = etree.fromstring(content.encode() or b" ", parser)
    _require_within_limits(parser)  # libxml2 would stop there, and keep the part that it has read
    return etree.Element("html") if root is None else root


def _require_within_limits(parser: etree.XMLParser | etree.HTMLParser) -> None:
    for error in parser.error_log:
        if "depth" in error.message:  # libxml2 has one code for all of its limits
            raise Limits.DEPTH.error(things="elements", limit=limits.MAX_DEPTH)
        if error.type_name in ("ERR_RESOURCE_LIMIT", "ERR_NO_MEMORY"):
            raise Limits.LONG_PART.error(part="text or attribute", limit=10)


def local_name(element: Element) -> str:
    """The tag without its namespace, in lower case."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""
