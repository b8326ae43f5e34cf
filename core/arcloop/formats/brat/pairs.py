"""Reading a .txt with the annotations beside it: an .ann, or BioNLP's .a1 and .a2, which together make one."""

import unicodedata
from collections.abc import Mapping
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.brat.folder import METADATA_KEY
from arcloop.formats.brat.remainder import read_ann
from arcloop.formats.sources import limits
from arcloop.formats.sources.source import Source
from arcloop.problems.brat import Brat
from arcloop.system.json_input import parse_json
from arcloop.text.decoding import BOM


def _content(source: Source) -> str:
    content = source.text(keep_bom=True)
    if source.file.suffix != ".txt":
        limits.require_count(n_lines := content.count("\n"), limits.MAX_ELEMENTS, "lines of annotations")
        limits.require_sparse(n_lines + content.count(";"), source.file.packed_size)
    return content


def read_pair(text: Source, beside: Mapping[str, Source], metadata: Mapping[str, Any]) -> Document:
    """`beside` holds the files of the same name, by suffix. Without any, the document is unlabelled."""
    parts = [beside[suffix] for suffix in (".a1", ".a2") if suffix in beside]
    if ".ann" in beside:
        for unused in parts:
            unused.warn(Brat.OUTRANKED.at())
        parts = [beside[".ann"]]
    if text.options.texts_only:
        parts = []
    content, anns = _content(text), [_content(part) for part in parts]
    if len(anns) == 2:
        anns = [anns[0].removesuffix("\n") + "\n" if anns[0] else "", anns[1].removeprefix(BOM)]
    place = (parts or [text])[0].place + ("+a2" if len(parts) == 2 else "")
    document = Document(name=text.file.stem, text=content, metadata=metadata, is_labelled=False)
    if not content.strip():
        text.note("it holds no text.")
    if parts:
        document, problems = read_ann(document, "".join(anns), place)
        text.report.problems += problems
    return document


def read_metadata(source: Source) -> dict[str, dict[str, Any]]:
    """From each document's name to its own columns, as a written folder's metadata.json holds them."""
    folder = source.file.stem.removesuffix(source.file.stem.rpartition("/")[2])
    limits.require_sparse(sum(map((content := source.text()).count, ",[{")), source.file.packed_size)
    try:
        documents = parse_json(content)[METADATA_KEY]
        return {folder + unicodedata.normalize("NFC", name): dict(columns) for name, columns in documents.items()}
    except (FormatError, TypeError, ValueError, KeyError, AttributeError) as error:
        raise Brat.DAMAGED_METADATA.error() from error
