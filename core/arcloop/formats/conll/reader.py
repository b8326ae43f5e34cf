"""Reading CoNLL: Arcloop's own five columns, or any file with a word and a tag on each line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel, ValidationError

from arcloop.document import Document, Mention, Span
from arcloop.formats.conll.rows import DOCSTART, Layout, fields_of, is_comment, layout_of
from arcloop.formats.sources import limits
from arcloop.formats.sources.source import Source
from arcloop.formats.tag_schemes import OUTSIDE, mentions_of, read_tags
from arcloop.problems.tables import Conll
from arcloop.text.words import Words

SENTENCES_PER_DOCUMENT = 20  # where the file marks no documents
_MAX_SENTENCES = 200  # under a lone -DOCSTART-, as Label Studio writes one for a whole project
_MAX_GAP = 100_000
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:\s+id\s*=\s*(.*))?")
_Sentence = list[tuple[int, str]]  # lines, with their numbers


class _Extras(BaseModel):
    metadata: dict[str, Any] = {}
    attributes: list[tuple[int, int, str, dict[str, str]]] = []
    unlabelled: bool = False


@dataclass
class _Part:
    """The lines of one document."""

    name: str = ""
    extras: _Extras = field(default_factory=_Extras)
    sentences: list[_Sentence] = field(default_factory=list)


def read_conll(source: Source) -> Iterator[Document]:
    """The text is rebuilt from the words. A line that makes no sense costs its tag."""
    lines, size = [], 0
    for number, line in source.lines():
        lines.append(line)
        size += len(line) + 1
        if number % 1000 == 0 or len(line) > limits.MB:
            limits.require_size(size, limits.MAX_CONLL)
            limits.require_sparse(number, source.file.packed_size)
    parts, n_marks = _parts(lines, source)
    has_words = any(part.sentences for part in parts)
    layout = layout_of(lines, source.options.tag_column) if has_words else Layout(width=2, tag=1)
    if len(parts) == 1 and not layout.offsets and not parts[0].name:
        parts = _divided(parts[0], _MAX_SENTENCES if n_marks else SENTENCES_PER_DOCUMENT, source)
    for ordinal, part in enumerate(parts, 1):
        source.progress(ordinal / len(parts))
        if document := _document(part, layout, source):
            name = part.name or source.numbered(ordinal)
            yield replace(document, name=name, metadata=part.extras.metadata, is_labelled=not part.extras.unlabelled)


def _parts(lines: list[str], source: Source) -> tuple[list[_Part], int]:
    """The documents, and the number of lines that mark the start of one."""
    parts, is_open = [_Part()], False
    for number, line in enumerate(lines, 1):
        if line.startswith(DOCSTART):
            parts.append(_opened_by(line, number, source))
        elif marked := _NEW_DOCUMENT.match(line):
            parts.append(_Part((marked[1] or "").strip()))
        elif is_comment(line):
            continue
        elif line.strip():
            if not is_open:
                parts[-1].sentences.append([])
            parts[-1].sentences[-1].append((number, line))
            is_open = True
            continue
        is_open = False
    return [part for part in parts if part.name or part.sentences], len(parts) - 1


def _opened_by(line: str, number: int, source: Source) -> _Part:
    _, *fields = line.rstrip().split("\t")
    if len(fields) == 2 and fields[1].startswith("{"):
        try:
            return _Part(fields[0], _Extras.model_validate_json(fields[1]))
        except ValidationError:
            source.warn(Conll.DAMAGED_EXTRAS.at(), number)
            return _Part(fields[0])
    return _Part(fields[0] if len(fields) == 1 and fields[0] not in (OUTSIDE, "-X-") else "")


def _divided(part: _Part, limit: int, source: Source) -> list[_Part]:
    """A whole corpus would make one task that nobody could open."""
    if len(part.sentences) <= limit:
        return [part]
    source.note(f"it marks no documents, so each {SENTENCES_PER_DOCUMENT} sentences make one.")
    starts = range(0, len(part.sentences), SENTENCES_PER_DOCUMENT)
    return [_Part(sentences=part.sentences[start : start + SENTENCES_PER_DOCUMENT]) for start in starts]


def _document(part: _Part, layout: Layout, source: Source) -> Document | None:
    pieces: list[str] = []
    mentions: set[Mention] = set()
    length = 0
    for sentence in part.sentences:  # a blank line ends any mention
        words, tags = Words([], [], []), []
        is_regular = len(sentence) > 1 and len({len(fields_of(line)) for _, line in sentence}) == 1
        for number, line in sentence:
            word, own, is_guess = layout.token(line, is_regular=is_regular)
            gap = " " if words.forms else "\n" if length else ""
            span = _offsets(line) if layout.offsets else Span(length + len(gap), length + len(gap) + len(word))
            if not length <= span.start <= length + _MAX_GAP or span.end - span.start != len(word) or not word:
                source.warn(Conll.WRONG_OFFSETS.at(), number)
                continue
            if not own or is_guess:
                source.warn(Conll.UNCLEAR_WORD.at(width=layout.width) if own else Conll.NO_TAG.at(), number)
            pieces.append(gap[: span.start - length].ljust(span.start - length) + word)
            length = span.end
            limits.require_size(length, limits.MAX_CONLL, source.file.packed_size)  # offsets may skip far ahead
            words.forms.append(word)
            words.starts.append(span.start)
            words.ends.append(span.end)
            tags.append(own)
        for layer in zip_longest(*tags, fillvalue=OUTSIDE):
            mentions.update(mentions_of(words, read_tags(layer)))
    if part.sentences and not pieces:
        return None
    values = {(start, end, label): own for start, end, label, own in part.extras.attributes}
    return Document(text="".join(pieces)).annotated(
        mention.with_attributes(values.get((mention.start, mention.end, mention.label), {})) for mention in mentions
    )


def _offsets(line: str) -> Span:
    fields = fields_of(line)
    is_number = len(fields) > 2 and all(re.fullmatch(r"[0-9]{1,12}", field) for field in fields[1:3])
    return Span(int(fields[1]), int(fields[2])) if is_number else Span(-1, -1)
