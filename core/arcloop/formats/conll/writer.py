"""CoNLL-2003 columns with offsets and BMEWO-V tags: word, start, end, nested tag, tag."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from arcloop.document import Document
from arcloop.formats.conll.rows import DOCSTART
from arcloop.formats.options import WriteOptions
from arcloop.formats.tag_schemes import chunks_of, mentions_of, read_tags, write_tags
from arcloop.problems.output import Output
from arcloop.problems.problem import Problem
from arcloop.text.words import sentence_starts, split_words


def write_conll(documents: Iterable[Document], path: Path, options: WriteOptions) -> None:
    """A document's own columns, codes and attributes stand as JSON on its -DOCSTART- line, which other tools skip."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for document in documents:
            options.report_unshown(document, "CoNLL")
            file.writelines(_lines(document, options.problems))


def _lines(document: Document, problems: list[Problem]) -> Iterator[str]:
    words = split_words(document.text)
    outer, nested = chunks_of(words, document.mentions)
    tags, nested_tags = write_tags(outer, len(words), "BMEW"), write_tags(nested, len(words), "VVVV")
    exact = set(mentions_of(words, read_tags(tags) + read_tags(nested_tags)))
    if document.relations:
        problems.append(Output.NO_ARCS.at(document.name, format="CoNLL", count=len(document.relations)))
    if n_changed := len(set(document.mentions) - exact):
        problems.append(Output.INEXACT_MENTIONS.at(document.name, format="CoNLL", count=n_changed))
    extras = {
        "metadata": dict(document.metadata),
        "attributes": [[m.start, m.end, m.label, m.all_attributes] for m in document.mentions if m.all_attributes],
        "unlabelled": not document.is_labelled,
    }
    extras = {key: value for key, value in extras.items() if value}
    yield "\t".join([DOCSTART, " ".join(document.name.split()), *([json.dumps(extras)] if extras else [])]) + "\n"
    breaks = set(sentence_starts(words.forms)) - {p for first, last, _ in outer for p in range(first + 1, last)}
    for place, (start, end) in enumerate(zip(words.starts, words.ends, strict=True)):
        if place in breaks:
            yield "\n"
        yield f"{document.text[start:end]}\t{start}\t{end}\t{nested_tags[place]}\t{tags[place]}\n"
    yield "\n"
