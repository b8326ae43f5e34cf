"""Dublin Core XML, whose titles and abstracts are unlabelled text for pretraining."""

from collections.abc import Iterator

from arcloop.document import Document
from arcloop.formats.known import Format
from arcloop.formats.sources.markup import Element, as_declared, local_name, parse_xml
from arcloop.formats.sources.source import Source
from arcloop.problems.documents import Markup

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def dublin_core(language: str | None) -> Format:
    """A last row for the table of formats, which takes XML other than patents for Dublin Core records."""

    def read(source: Source) -> Iterator[Document]:
        root, _ = parse_xml(as_declared(source).text(), source.file.packed_size)
        if not (fields := [element for element in root.iter() if _is_text_field(element)]):
            raise Markup.NO_DUBLIN_CORE.error()
        for element in fields:
            if _is_in(language, element) and (text := "".join(map(str, element.itertext())).strip()):
                yield source.document(text)

    return Format("Dublin Core", (".xml",), read)


def _is_text_field(element: Element) -> bool:
    """Titles and descriptions (Rivera-Zavala and Martínez 2020, section 2.1). DSpace names them in an attribute."""
    return (element.get("element") or local_name(element)).lower() in ("title", "description", "abstract")


def _is_in(language: str | None, element: Element) -> bool:
    marked = (element.get(_LANGUAGE) or element.get("lang") or element.get("language") or "").lower()
    return not language or not marked or marked.replace("spa", "es")[:2] == language[:2].lower()
