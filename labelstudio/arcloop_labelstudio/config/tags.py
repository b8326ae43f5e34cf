"""A config's XML, in which Label Studio ignores the letter case of tags and of their attributes."""

from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from arcloop.errors import FormatError


def parse(xml: str) -> Element:
    """The root, with comments kept."""
    if not xml:
        raise FormatError("The project's labelling config is not known yet. Run `arcloop connect`.")
    parser = DefusedXMLParser(target=TreeBuilder(insert_comments=True))
    try:
        parser.feed(xml.removeprefix("\ufeff").strip())
        root: Element = parser.close()
    except (ParseError, DefusedXmlException, ValueError) as error:
        raise FormatError(f"The labelling config is not valid XML: {error}.") from error
    return root


def is_tag(element: Element, name: str) -> bool:
    """`name` is in lower case, here and below."""
    return isinstance(element.tag, str) and element.tag.lower() == name


def tags(root: Element, name: str) -> list[Element]:
    """Every tag of this name at any depth, in order."""
    return [element for element in root.iter() if is_tag(element, name)]


def setting(element: Element, name: str) -> str:
    """The value of one of the tag's XML attributes, or "" if it has none."""
    return next((value for key, value in element.items() if key.lower() == name), "")


def put(element: Element, name: str, value: str) -> None:
    """Set an XML attribute, in the spelling that the tag has for it already, if any."""
    element.set(next((key for key, _ in element.items() if key.lower() == name.lower()), name), value)


def is_on(element: Element, name: str) -> bool:
    """Whether the tag has this XML attribute set to true."""
    return setting(element, name).lower() == "true"


def stored_name(option: Element) -> str:
    """What results hold for a Label or a Choice."""
    return setting(option, "alias") or setting(option, "value")


def parent_of(root: Element, child: Element) -> Element:
    """The tag that holds the child."""
    return next(element for element in root.iter() if child in list(element))


def targets(control: Element) -> list[str]:
    """The names of the texts that a tag points to."""
    return setting(control, "toname").replace(",", " ").split()
