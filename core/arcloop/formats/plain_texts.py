"""Unlabelled text for pretraining: any corpus, and Dublin Core XML."""

from pathlib import Path
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException, ElementTree

from arcloop.errors import FormatError, Problem
from arcloop.formats.corpus import files_in, read_bytes, read_corpus, split_name

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def read_dublin_core(data: bytes, language: str | None) -> list[str]:
    """Titles and descriptions (Rivera-Zavala and Martínez 2020, section 2.1), less those marked as another language."""
    texts = []
    for element in ElementTree.fromstring(data).iter():
        name = element.get("element") or element.tag.rpartition("}")[2]  # DSpace names it in an attribute
        marked = (element.get(_LANGUAGE) or element.get("lang") or element.get("language") or "").lower()
        wanted = not language or not marked or marked.replace("spa", "es")[:2] == language[:2].lower()
        if name.lower() in ("title", "description", "abstract") and wanted:
            texts.append("".join(element.itertext()).strip())
    return [text for text in texts if text]


def read_texts(path: Path, problems: list[Problem], *, language: str | None = None) -> list[str]:
    texts = []
    with files_in(path) as (files, root):
        records = [name for name in files if split_name(name)[1] == ".xml"]
        for name in records:
            try:
                texts += read_dublin_core(read_bytes(files, name, root), language)
            except (ParseError, DefusedXmlException, LookupError, ValueError, FormatError) as error:
                problems.append(Problem(str(root / name), f"not readable as XML: {error}", skipped=True))
    try:
        corpus = read_corpus(path)
    except FormatError:
        if not records:
            raise
    else:
        problems += corpus.problems
        texts += [entry.text for entry in corpus.entries]
    return texts
