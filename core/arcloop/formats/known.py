"""The table of formats. Every command reads and writes through it.

BRAT has no row, because its documents are several files each: folders.py pairs them, and any target that no row claims
is a BRAT folder. Label Studio's row is added by arcloop_labelstudio.files.export_file.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from arcloop.document import Document
from arcloop.formats.conll.reader import read_conll
from arcloop.formats.conll.rows import is_conll
from arcloop.formats.conll.writer import write_conll
from arcloop.formats.documents.html import read_html
from arcloop.formats.documents.pdf import read_pdf
from arcloop.formats.documents.word import read_word
from arcloop.formats.jsonl import write_jsonl
from arcloop.formats.libraries.docbin import read_docbin, write_docbin
from arcloop.formats.libraries.parquet import read_parquet, write_parquet
from arcloop.formats.options import WriteOptions
from arcloop.formats.page import write_page
from arcloop.formats.patents.aps import is_aps, read_aps
from arcloop.formats.patents.office_xml import is_patent_xml, read_patent_xml
from arcloop.formats.records.reader import is_jsonl, read_jsonl
from arcloop.formats.sources.source import Source
from arcloop.formats.tables.reader import read_table
from arcloop.formats.tables.writer import write_separated, write_workbook
from arcloop.problems.files import Files
from arcloop.problems.output import Output

Reader = Callable[[Source], Iterator[Document]]
JointReader = Callable[[list[Source]], Iterator[Document]]
Writer = Callable[[Iterable[Document], Path, WriteOptions], None]


@dataclass(frozen=True)
class Format:
    """A reader raises FormatError for a file that it cannot read at all, and warns of anything less.

    `recognises` is given the start of a file whose name says too little, such as CoNLL in train.txt, or whose
    suffix a later row has too. A format with several files to a document has `read_together` in place of `read`.
    """

    name: str
    suffixes: tuple[str, ...]
    read: Reader | None
    write: Writer | None = None
    recognises: Callable[[str], bool] | None = None
    read_together: JointReader | None = None


def _refused(name: str, start: str, advice: str = "Bring it as BRAT, CoNLL or JSON Lines.") -> Format:
    """A format that holds annotations and that is not read, so that it is never taken for plain text."""
    pattern = re.compile(start, re.MULTILINE)

    def refuse(source: Source) -> Iterator[Document]:
        raise Files.ANNOTATIONS_NOT_READ.error(format=name, advice=advice)

    return Format(name, (), refuse, recognises=lambda head: bool(pattern.search(head)))


FORMATS = (
    _refused("WebAnno TSV", r"\A#FORMAT=WebAnno"),
    _refused("PubTator", r"\A\s*\w+\|t\|.*\n\w+\|a\|"),
    _refused("CoNLL-U", r"^1(?:\t[^\t\n]+){5}\t[\d_]+(?:\t[^\t\n]+){3}\n2\t"),
    _refused("BRAT standoff", r"\A\s*T\d+\t\S+ \d+ \d+[;\t]", "Name it .ann, and put its .txt beside it."),
    _refused("a list of Label Studio's tasks", r'\A\s*\[\s*\{[^\0]*"(?:annotations|from_name)"\s*:', "Name it .json."),
    _refused("text with inline tags", r"<(?:ENAMEX|TIMEX3?|NUMEX|START:\w+)[ >]"),
    Format("JSON Lines", (".jsonl", ".jsonlines", ".ndjson"), read_jsonl, write_jsonl, is_jsonl),
    Format("patent XML", (".xml",), read_patent_xml, recognises=is_patent_xml),
    Format("APS", (), read_aps, recognises=is_aps),
    Format("CoNLL", (".conll", ".iob", ".iob2", ".bio"), read_conll, write_conll, is_conll),
    Format("CSV", (".csv", ".tsv"), read_table, write_separated),
    Format("Excel", (".xlsx",), read_table, write_workbook),
    Format("Excel with macros", (".xlsm",), read_table),
    Format("HTML", (".html", ".htm", ".xhtml"), read_html, write_page),
    Format("PDF", (".pdf",), read_pdf),
    Format("Word", (".docx",), read_word),
    Format("spaCy", (".spacy",), read_docbin, write_docbin),
    Format("Parquet", (".parquet",), read_parquet, write_parquet),
)
_VAGUE_SUFFIXES = (".txt", ".tsv", ".csv")
_FILE_TYPE = re.compile(r"\.(?:[a-z]{2,10}|7z|a[12]|bz2|h5|hdf5|json5|sqlite3|tsv3|conll\d+)")  # and not .v2 or .2024
_FOLDER_WORD = re.compile(
    r"\.(?:brat|gold|train|dev|valid|test|pred\w*|final|draft|clean|fixed|new|old|copy|out|bak|tmp|en|es)"
)


def format_of(source: Source, formats: Sequence[Format]) -> Format | None:
    """By the file's suffix, and by its start where the suffix is vague or unknown. None for plain text too."""
    named = [format_ for format_ in formats if source.file.suffix in format_.suffixes]
    rivals = named[:-1] if named and source.file.suffix not in _VAGUE_SUFFIXES else formats
    head = source.head() if rivals else ""
    return next((row for row in rivals if row.recognises and row.recognises(head)), named[-1] if named else None)


def what_is_read(formats: Sequence[Format]) -> str:
    """A sentence for someone whose files are not."""
    suffixes = dict.fromkeys(format_.suffixes[0] for format_ in formats if format_.suffixes)
    return f"Arcloop reads .txt, .ann, {', '.join(suffixes)}, .gz and .zip."


def writer_for(target: Path, formats: Sequence[Format]) -> Writer | None:
    """None if the target is a BRAT folder. Refuses a name that asks for a kind of file which is not written."""
    written = [format_ for format_ in formats if format_.write]
    suffix = target.suffix.lower()
    if write := next((format_.write for format_ in written if suffix in format_.suffixes), None):
        return write
    if _FILE_TYPE.fullmatch(suffix) and not _FOLDER_WORD.fullmatch(suffix) and not target.is_dir():
        raise Output.UNKNOWN_FORMAT.error(str(target), suffix=suffix, suffixes=[row.suffixes[0] for row in written])
    return None
