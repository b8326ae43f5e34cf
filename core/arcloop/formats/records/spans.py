"""Spans and arcs as other tools write them, made into a document's mentions and relations."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arcloop.attributes import SEPARATOR
from arcloop.document import CODE, FLAG, Document, Mention, Relation, Span, reading_order, tidy_fragments
from arcloop.formats.offsets import detect_counting, quotes_text
from arcloop.packs.known import translated_keys
from arcloop.problems.problem import Place, Problem
from arcloop.problems.records import Spans
from arcloop.text.labels import brat_name

OFFSET_KEYS = (("start", "end"), ("start_offset", "end_offset"), ("begin", "end"), ("start_char", "end_char"))
_CONCEPT_KEYS = ("cui", "kb_id", "concept_id", "concept_code", "sctid", "snomed")
_ICD_KEYS = ("icd", "icd10", "icd10_code", "icd_code", "icdo")
_LABEL_KEYS = ("label", "type", "entity", "labels", "entity_group")
_WORDS_KEYS = ("text", "word")
_KNOWN_KEYS = frozenset([*(key for pair in OFFSET_KEYS for key in pair), *_LABEL_KEYS, *_WORDS_KEYS, "fragments"]) | {
    "attributes",
    "attribute_scores",
    "score",
    "id",
    "line",
}
# What the tools keep for themselves.
_BOOKKEEPING = frozenset(
    re.findall(
        r"\w+",
        "token_start token_end input_hash source pattern rank priority answer user prob example document "
        "created_at updated_at index",
    )
)
_TAG = re.compile(r"([BIELSU])[-_](.+)")


@dataclass(frozen=True)
class _Given:
    """A span as its file gives it, with offsets that may be counted in another way."""

    fragments: tuple[Span, ...]
    value: str  # the words that it quotes
    label: str


def code_keys() -> tuple[str, ...]:
    """The names under which a span may have its code. The first that it has holds."""
    return CODE, "codes", *translated_keys(CODE), *_CONCEPT_KEYS, *_ICD_KEYS


def as_object(span: Any) -> Mapping[str, Any]:
    """A span with its keys in lower case. spaCy's are lists, with any code after the label."""
    if isinstance(span, list):
        return dict(zip(("start", "end", "label", "kb_id"), span, strict=False))
    return {key.lower(): value for key, value in span.items()} if isinstance(span, dict) else {}


def label_of(span: Mapping[str, Any]) -> str:
    """In Arcloop's spelling, or empty if it has none."""
    label = next((span[key] for key in _LABEL_KEYS if key in span), None)
    if isinstance(label, list) and len(label) == 1:
        label = label[0]
    return brat_name(str(label)) if isinstance(label, str | int) else ""


def code_of(span: Mapping[str, Any]) -> str | None:
    """Under whichever of the usual names it stands. Of several, as in DisTEMIST, a sum is made."""
    code = next((span[key] for key in code_keys() if span.get(key)), None)
    codes = [own for own in (code if isinstance(code, list) else [code]) if type(own) in (str, int)]
    return " ".join("+".join(map(str, codes)).split()) or None


def unknown_keys(spans: Iterable[Mapping[str, Any]]) -> list[str]:
    """The keys whose values would be lost."""
    lost: set[str] = set()
    for span in spans:
        filled = [key for key, value in span.items() if value not in (None, "", [], {})]
        codes = [key for key in code_keys() if key in filled]
        lost.update(key for key in filled if key not in _KNOWN_KEYS and key not in _BOOKKEEPING and key not in codes)
        lost.update(codes[1:] if code_of(span) else codes)
    return sorted(lost)


def is_tag(label: str) -> bool:
    """Whether a label could be one of a word's tags, such as B-Place."""
    return label == "O" or bool(_TAG.fullmatch(label))


def tags_among(labels: Collection[str]) -> set[str]:
    """Those of a file's labels that surely are tags. B-cell alone is not, but beside I-cell or B-tissue it is."""
    parts = {label: match for label in labels if (match := _TAG.fullmatch(label))}
    begun = {match[2] for match in parts.values() if match[1] == "B"}
    if begun and len(labels) > 1 and all(map(is_tag, labels)):
        return set(labels)
    continued = begun & {match[2] for match in parts.values() if match[1] in "IEL"}
    return {label for label, match in parts.items() if match[2] in continued}


def _whole(value: Any) -> int:
    """-1 for what is no offset."""
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 12:
        return int(value)
    return int(value) if type(value) is int or (type(value) is float and value.is_integer()) else -1


def _fragments(span: Mapping[str, Any]) -> tuple[Span, ...]:
    pairs = span.get("fragments") or [[span[a], span[b]] for a, b in OFFSET_KEYS if a in span and b in span][:1]
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        return ()
    fragments = tuple(Span(_whole(start), _whole(end)) for start, end in pairs)
    return fragments if all(0 <= start < end for start, end in fragments) else ()


def _given(span: Mapping[str, Any]) -> _Given:
    words = next((span[key] for key in _WORDS_KEYS if isinstance(span.get(key), str)), "")
    return _Given(_fragments(span), words, label_of(span))


def _attributes(span: Mapping[str, Any]) -> dict[str, str]:
    """A list of values is several, and true is a flag."""
    found = {}
    for name, value in given.items() if isinstance(given := span.get("attributes"), dict) else ():
        values = {brat_name(str(own)) for own in (value if isinstance(value, list) else [value]) if own is not None}
        values = {FLAG if own.lower() == FLAG else own for own in values if own.lower() not in ("", "false")}
        if values and name.strip():
            found[brat_name(name)] = SEPARATOR.join(sorted(values))
    return found


def with_spans(
    document: Document, spans: Sequence[Mapping[str, Any]], arcs: Iterable[Any] = (), tags: Collection[str] = ()
) -> tuple[Document, list[Problem]]:
    """The document with these annotations, and a problem for each that is left out. If all are, it stays unlabelled.

    Spans whose labels are among `tags` are words, and are joined into mentions.
    """
    reader = _Reader(document.text)
    reader.read_spans(spans)
    if _end_a_letter_early(document.text, reader.mentions):
        reader.problems.append(Spans.INCLUSIVE_ENDS.at())
    joined = reader.joined(tags)
    relations = {arc for item in arcs if (arc := reader.relation(item if isinstance(item, dict) else {}, joined))}
    if reader.mentions or not reader.problems:
        document = document.annotated(dict.fromkeys(joined.values()), relations)
    return document, reader.problems


def _end_a_letter_early(text: str, mentions: Collection[Mention]) -> bool:
    return len(mentions) > 1 and all(re.fullmatch(r"[^\W\d]{2}\W?", text[m.end - 1 : m.end + 2]) for m in mentions)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.problems: list[Problem] = []
        self.mentions: dict[Mention, Mention] = {}
        self.named: dict[object, Mention] = {}  # by whatever an arc may call it

    def read_spans(self, spans: Sequence[Mapping[str, Any]]) -> None:
        quotes = list(map(_given, spans))
        counting = detect_counting(self.text, quotes)
        for number, (span, given) in enumerate(zip(spans, quotes, strict=True), 1):
            place = Place(line=span["line"] if type(span.get("line")) is int else None)
            offsets = list(map(counting.to_text, given.fragments))
            if not offsets or not given.label:
                self.problems.append(Spans.INCOMPLETE.at(place, number=number))
            elif max(end for _, end in offsets) > len(self.text) or not tidy_fragments(self.text, offsets):
                self.problems.append(Spans.OUTSIDE.at(place, number=number, length=len(self.text)))
            elif not quotes_text(given, self.text, counting):
                self.problems.append(Spans.MOVED.at(place, number=number))
            elif not self.add(span, given, tidy_fragments(self.text, offsets)):
                self.problems.append(Spans.SECOND_CODE.at(place, number=number))

    def add(self, span: Mapping[str, Any], given: _Given, fragments: tuple[Span, ...]) -> bool:
        """A span that is given twice is one mention, with all that either says. False if they differ in its code."""
        mention = Mention(label=given.label, fragments=fragments)
        earlier, code = self.mentions.get(mention, mention), code_of(span)
        if code and code.split() == self.text[mention.start : mention.end].split() and "kb_id" in span:
            code = None  # the fourth item of a list, where some scripts put the words
        attributes = _attributes(span) | dict(earlier.attributes)
        self.mentions[mention] = replace(mention, code=earlier.code or code, attributes=attributes)
        self.named[given.fragments, given.label] = mention
        self.named.setdefault(given.fragments, mention)
        if "id" in span:
            self.named[str(span["id"])] = mention
        return not code or earlier.code in (None, code)

    def joined(self, tags: Collection[str]) -> dict[Mention, Mention]:
        """From each span to the mention that it is, or is a word of."""
        runs: list[list[Mention]] = []
        becomes, is_open = {}, False
        for word in sorted(self.mentions.values(), key=reading_order):
            if word.label not in tags:
                becomes[word] = word
                continue
            role, last = word.label[0], runs[-1][-1] if runs else word
            is_next = last.label[2:] == word.label[2:] and not self.text[last.end : word.start].strip()
            if is_open and role in "IEL" and is_next:
                runs[-1].append(word)
            elif role != "O":
                runs.append([word])
            is_open = role in "BI"
        for run in runs:
            whole = replace(run[0], label=run[0].label[2:], fragments=(Span(run[0].start, max(w.end for w in run)),))
            becomes |= dict.fromkeys(run, whole)
        return becomes

    def relation(self, arc: Mapping[str, Any], joined: Mapping[Mention, Mention]) -> Relation | None:
        """doccano names an arc's ends by their ids, and Prodigy repeats their spans."""

        def end(id_key: str, span_key: str) -> Mention | None:
            given = _given(as_object(arc.get(span_key)))
            names = (str(arc.get(id_key)), (given.fragments, given.label), given.fragments)
            return next((joined.get(self.named[name]) for name in names if name in self.named), None)

        source, target, label = end("from_id", "head_span"), end("to_id", "child_span"), label_of(arc)
        if source and target and source != target and label:
            return Relation(label=label, source=source, target=target)
        self.problems.append(Spans.LOOSE_ARC.at())
        return None
