"""spaCy's DocBin, the .spacy file that it trains from."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from arcloop.document import Document, Span
from arcloop.formats.jsonl import whole_record
from arcloop.formats.libraries.extras import library
from arcloop.formats.options import WriteOptions
from arcloop.formats.records.other_tools import PROBLEMS
from arcloop.formats.records.reader import read_records
from arcloop.formats.sources import limits
from arcloop.formats.sources.source import Source
from arcloop.problems.output import Output
from arcloop.problems.records import Record

SPANS = "sc"  # the span group that spaCy's span categorizer reads by default
_OWN = "arcloop"  # in `user_data`: the name, columns, arcs, gaps and attributes, for which spaCy has no place


def write_docbin(documents: Iterable[Document], path: Path, options: WriteOptions) -> None:
    """Every mention is in the span group, with its code as `kb_id`. Of those that overlap, `ents` has the longest."""
    spacy = library("spacy")
    tokenizer, docs = spacy.blank("xx").tokenizer, spacy.tokens.DocBin(store_user_data=True)
    for document in documents:
        options.report_unshown(document, "spaCy")
        doc = _tokenised(document, tokenizer, spacy)
        if document.is_labelled:
            doc.spans[SPANS] = [doc.char_span(m.start, m.end, m.label, m.code or 0) for m in document.mentions]
            doc.ents = spacy.util.filter_spans(doc.spans[SPANS])
        record = {key: value for key, value in whole_record(document).items() if key not in ("text", "brat")}
        doc.user_data[_OWN] = json.dumps(record)
        docs.add(doc)
        n_gaps = sum(len(mention.fragments) > 1 for mention in document.mentions)
        if n_gaps:
            options.problems.append(Output.GAPS_FILLED.at(document.name, count=n_gaps))
    docs.to_disk(path)


def _tokenised(document: Document, tokenizer: Any, spacy: Any) -> Any:
    """In spaCy's own tokens, which are also cut wherever a mention starts or ends inside one."""
    text, tokens = document.text, tokenizer(document.text)
    cuts = {offset for mention in document.mentions for offset in (mention.start, mention.end)}
    words, spaces = [], []
    for token in tokens:
        start, end = token.idx, token.idx + len(token)
        inside = [offset for offset in range(start + 1, end) if offset in cuts]
        words += [text[a:b] for a, b in pairwise([start, *inside, end])]
        spaces += [*[False] * len(inside), bool(token.whitespace_)]
    return spacy.tokens.Doc(tokens.vocab, words, spaces)


def read_docbin(source: Source) -> Iterator[Document]:
    """The entities and all span groups. A document that spaCy holds to be unannotated is unlabelled."""
    spacy, data = library("spacy"), source.whole()
    try:
        size = len(zlib.decompressobj().decompress(data, min(limits.MAX_UNPACKED, limits.most_unpacked(len(data))) + 1))
    except zlib.error as error:
        raise Record.DAMAGED.error(format="a DocBin of spaCy") from error
    limits.require_size(size, limits.MAX_UNPACKED, len(data))

    def records(own: Source) -> Iterator[tuple[int, dict[str, Any]]]:
        try:
            docs = spacy.tokens.DocBin().from_bytes(data)
            for number, doc in enumerate(docs.get_docs(spacy.vocab.Vocab()), 1):
                own.progress(number / len(docs))
                yield number, _record(doc)
        except (ValueError, TypeError, LookupError, AssertionError) as error:
            raise Record.DAMAGED.error(format="a DocBin of spaCy") from error

    return read_records(records, source)


def _record(doc: Any) -> dict[str, Any]:
    """What Arcloop once wrote beside the spans holds for as long as nobody has changed them."""
    spans = [*doc.ents, *(span for group in doc.spans.values() for span in group)]
    marked = {(Span(span.start_char, span.end_char), span.label_, span.kb_id_) for span in spans}
    own: dict[str, Any] = {}
    with suppress(KeyError, TypeError, ValueError):
        own = dict(json.loads(doc.user_data[_OWN]))
        mentions = own.get("mentions", ())
        if marked == {((m["fragments"][0][0], m["fragments"][-1][1]), m["label"], m.get("code", "")) for m in mentions}:
            return own | {"text": doc.text}
    record = {key: own[key] for key in ("name", "metadata") if key in own} | {"text": doc.text}
    record |= {"cats": doc.cats} if doc.cats else {}
    if doc.spans or doc.has_annotation("ENT_IOB", require_complete=True):
        items = [
            {"start": start, "end": end, "label": label, "code": code} for (start, end), label, code in sorted(marked)
        ]
        return record | {"spans": items, "_is_finished": True}
    return record | {PROBLEMS: [Record.PARTLY_TAGGED.at()] if marked else []}
