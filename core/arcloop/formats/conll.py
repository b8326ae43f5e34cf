"""CoNLL-2003 columns with offsets and BMEWO-V tags: word, start, end, nested tag, tag."""

import re
from collections.abc import Iterable, Iterator

from arcloop.document import Document, Span
from arcloop.errors import FormatError, Problem
from arcloop.formats.brat.writer import write_ann
from arcloop.formats.entry import Entry
from arcloop.formats.tag_schemes import OUTSIDE, chunks_of, mentions_of, read_tags, write_tags
from arcloop.words import Words, sentence_starts, split_words

_DOCSTART = "-DOCSTART-"
_TAG = re.compile(r"O|[BIMEWVSLU]-\S+")
_MAX_GAP = 100_000
_Rows = list[tuple[int, list[str]]]


def write_conll(entries: Iterable[Entry], problems: list[Problem]) -> Iterator[str]:
    """What the columns cannot hold is counted in `problems`."""
    for entry in entries:
        standoff = entry.standoff()
        words, mentions = split_words(entry.text), standoff.document.mentions
        outer, nested = chunks_of(words, mentions)
        tags, nested_tags = write_tags(outer, len(words), "BMEW"), write_tags(nested, len(words), "VVVV")
        n_changed = len(set(mentions) - set(mentions_of(words, read_tags(tags) + read_tags(nested_tags))))
        n_other = sum(1 for line in standoff.lines if line.raw.strip() and line.number not in standoff.mentions)
        if n_changed or n_other:
            cause = f"CoNLL cannot hold {n_other} line(s) of arcs, codes or notes, nor {n_changed} mention(s) exactly."
            problems.append(Problem(entry.name, cause))
        yield f"{_DOCSTART}\t{' '.join(entry.name.split())}\n"
        breaks = set(sentence_starts(words.forms)) - {p for first, last, _ in outer for p in range(first + 1, last)}
        for place, (start, end) in enumerate(zip(words.starts, words.ends, strict=True)):
            yield (
                "\n" * (place in breaks)
                + f"{entry.text[start:end]}\t{start}\t{end}\t{nested_tags[place]}\t{tags[place]}\n"
            )
        yield "\n"


def read_conll(content: str, place: str, stem: str, problems: list[Problem]) -> Iterator[Entry]:
    """Also reads plain CoNLL-2003: the word first and a BIO tag last. The text is rebuilt from the words."""
    documents: list[tuple[str, _Rows]] = [("", [])]
    for number, line in enumerate(content.removeprefix("\ufeff").splitlines(), 1):
        if line.startswith(_DOCSTART):
            fields = line.rstrip().split("\t")
            documents.append((fields[1] if len(fields) == 2 else "", []))
        else:
            documents[-1][1].append((number, line.split()))
    filled = [(name, rows) for name, rows in documents if name or any(fields for _, fields in rows)]
    for index, (name, rows) in enumerate(filled, 1):
        try:
            document = _document(rows)
        except FormatError as error:
            where, _, cause = str(error).partition(" ")
            problems.append(Problem(f"{place}:{where}", cause, skipped=True))
        else:
            yield Entry(name=name or f"{stem}-{index:05}", text=document.text, ann=write_ann(document)[0])


def _document(rows: _Rows) -> Document:
    words, parts, tags, nested = Words([], [], []), [], [], []
    gap = ""
    for number, fields in rows:
        if not fields:
            gap = gap and "\n"
            continue
        if len(fields) < 2 or not _TAG.fullmatch(fields[-1]):
            raise FormatError(f"{number} expected a word first, and last a tag such as O or B-LABEL.")
        length = words.ends[-1] if words.ends else 0
        has_offsets = len(fields) == 5 and all(re.fullmatch(r"[0-9]{1,12}", field) for field in fields[1:3])
        span = (
            Span(*map(int, fields[1:3])) if has_offsets else Span(length + len(gap), length + len(gap) + len(fields[0]))
        )
        if not length <= span.start <= length + _MAX_GAP or span.end - span.start != len(fields[0]):
            raise FormatError(f"{number} the offsets must follow those of the word before, and fit the word's length.")
        parts.append(gap[: span.start - length].ljust(span.start - length) + fields[0])
        words.forms.append(fields[0])
        words.starts.append(span.start)
        words.ends.append(span.end)
        tags.append(fields[-1])
        nested.append(fields[3] if has_offsets and _TAG.fullmatch(fields[3]) else OUTSIDE)
        gap = " "
    return Document(text="".join(parts)).annotated(set(mentions_of(words, read_tags(tags) + read_tags(nested))))
