"""Where a record keeps its annotations, and whether they are all that its text has."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from arcloop.document import CODE, Document
from arcloop.errors import FormatError
from arcloop.formats.brat.remainder import read_ann, reunited
from arcloop.formats.jsonl import from_record, plainly_named
from arcloop.formats.records.spans import as_object, code_of, is_tag, label_of, tags_among, unknown_keys, with_spans
from arcloop.formats.sources.files import UNREADABLE
from arcloop.formats.sources.source import Source
from arcloop.problems.problem import Place, Problem
from arcloop.problems.records import Record, Spans

_OWN_KEYS = ("mentions", "relations", "brat")
_SPAN_KEYS = ("label", "labels", "entities", "spans", "annotations", "ents", "mentions")
# What the tools keep for themselves: it is neither the user's data nor an annotation.
_BOOKKEEPING = ("tokens", "sents", "_input_hash", "_task_hash", "_view_id", "_is_binary", "_is_finished", "answer")
_MARKING_KEYS = frozenset({"start", "start_offset", "begin", "start_char", "offset", "answer_start", "from_id", "head"})
_MANUAL_VIEWS = ("ner_manual", "spans_manual", "relations")  # Prodigy's, in which a whole text is marked up


def holds_annotations(value: Any) -> bool:
    """Whether a JSON value has something like a span, an arc or a sequence of tags in it, at any depth."""
    if isinstance(value, dict):
        is_marked = len(value) > 1 and any(type(value[key]) is int for key in _MARKING_KEYS.intersection(value))
        return (is_marked and set(value) != {"start", "end"}) or any(map(holds_annotations, value.values()))
    if not isinstance(value, list):
        return False
    kinds = [type(item) for item in value[:4]]
    is_span = len(value) in (3, 4) and kinds.count(int) == 2 and kinds.count(str) == len(value) - 2
    is_tags = "O" in value or any(isinstance(item, str) and item.startswith("B-") for item in value)
    return is_span or is_tags or any(map(holds_annotations, value))


def _span_keys(record: Mapping[str, Any]) -> list[str]:
    """A list of words is a class of the whole document, and travels as a column."""
    lists = (key for key in _SPAN_KEYS if isinstance(record.get(key), list))
    return [key for key in lists if all(isinstance(item, dict | list) for item in record[key])]


def _spans(record: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [as_object(span) for key in _span_keys(record) for span in record[key]]


def is_yes_or_no(record: Mapping[str, Any]) -> bool:
    """Whether Prodigy showed its spans for someone to accept or reject. Then the text may well have others."""
    if record.get("_view_id") in _MANUAL_VIEWS:
        return False
    if record.get("_is_binary") or any("answer" in span for span in _spans(record)):
        return True
    if "answer" not in record or not (spans := _spans(record)):
        return False
    is_asked = "_view_id" not in record and len(spans) == 1 and bool({"score", "rank", "priority"} & set(spans[0]))
    return is_asked or record.get("_view_id") in ("ner", "spans", "classification", "choice", "dep")


class Annotations:
    """Reads those of one file's records. `records` gives them all again, for what one record leaves open."""

    def __init__(self, source: Source, records: Callable[[], Iterable[Any]]) -> None:
        self._source, self._records = source, records
        self._reported: set[Problem] = set()
        self.n_empty = 0  # records whose list of spans is empty

    @cached_property
    def labels(self) -> set[str]:
        """Of all the file's spans."""
        labels: set[str] = set()
        with suppress(FormatError, *UNREADABLE):  # reported when the reading gets there
            for record in self._records():
                labels.update(map(label_of, _spans(record) if isinstance(record, dict) else ()))
        return labels

    def _warn_once(self, problem: Problem, number: int) -> None:
        if problem not in self._reported:
            self._reported.add(problem)
            self._source.warn(problem, number)

    def read(self, document: Document, record: dict[str, Any], number: int) -> tuple[Document, set[str]]:
        """The document with the record's annotations, if it has any, and the keys that are now accounted for."""
        spans, keys = _spans(record), _span_keys(record)
        if unknown := unknown_keys(spans):
            self._warn_once(Spans.UNKNOWN_KEYS.at(keys=unknown), number)
        mentions = record.get("mentions")
        is_foreign = "mentions" in keys and any("fragments" not in span for span in spans)
        if record.get("brat") is not None or (mentions is not None and not is_foreign):
            return self._own(document, record, number), set(_OWN_KEYS)
        is_prodigy = "_input_hash" in record or record.get("answer") in ("accept", "reject", "ignore")
        is_finished = is_prodigy or "_is_finished" in record
        used = {*keys, *(_BOOKKEEPING if is_finished or {"spans", "ents"} & set(keys) else ())}
        arcs = record.get("relations")
        if arcs is None or (isinstance(arcs, list) and (keys or not arcs)):
            used.add("relations")
        problems = []
        if is_yes_or_no(record):
            problems = [Record.YES_OR_NO.at()]
        elif is_prodigy and record.get("answer", "accept") != "accept":
            problems = [Record.NOT_ACCEPTED.at()]
        elif spans:
            document, problems = with_spans(document, spans, arcs if isinstance(arcs, list) else (), self._tags(spans))
        elif is_finished and (keys or record.get("_view_id") in _MANUAL_VIEWS):  # Prodigy writes no empty `spans`
            document = document.annotated(())
        elif keys:
            self.n_empty += 1
            document = document.annotated(()) if self.labels else document
        for problem in dict.fromkeys(problems):
            self._source.warn(problem, number)
        return document, used

    def _tags(self, spans: list[Mapping[str, Any]]) -> set[str]:
        if not any(is_tag(label_of(span)) for span in spans):
            return set()
        if len(self.labels) == 1 and (label := min(self.labels)).startswith("B-"):
            self._warn_once(Spans.MAYBE_TAGS.at(label=label), 0)
        return tags_among(self.labels)

    def _own(self, document: Document, record: dict[str, Any], number: int) -> Document:
        own = {key: record[key] for key in _OWN_KEYS if record.get(key) is not None}
        if "mentions" in _span_keys(record):
            own["mentions"] = [{**span, "code": code_of(span)} for span in map(as_object, own["mentions"])]
        read = plainly_named(from_record(own | {"text": document.text}))
        document = document.annotated(read.mentions, read.relations)
        if "brat" not in own:
            return document
        if "mentions" not in own:
            document, problems = read_ann(document, own["brat"], f"{self._source.place}:{number}: brat line")
            self._source.report.problems += problems
            return document
        # A stored record whose mentions have no attribute at all may have those in `brat` alone.
        has_attributes = any(mention.attributes for mention in document.mentions)
        whole, lost = reunited(document, own["brat"], lambda name, _: has_attributes or name == CODE)
        for problem in lost:
            self._source.warn(replace(problem, place=Place()), number)
        has_scores = any(mention.score is not None for mention in document.mentions)  # which BRAT cannot hold
        return replace(document, remainder=whole.remainder) if has_scores else whole
