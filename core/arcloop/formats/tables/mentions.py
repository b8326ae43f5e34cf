"""A corpus as three tables: a row per mention, a row per arc, and a row per document."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from arcloop.document import CODE, Document, Mention
from arcloop.formats.brat.remainder import notes_of
from arcloop.formats.options import Progress, WriteOptions, column_key
from arcloop.system.spool import Spool

Cell = str | int | float | None
_DOCUMENT = "document"
_MENTION = ("start", "end", "mention", "label", CODE)
_MENTION_END = ("mention_id", "fragments")
_ARC = ("label", *(f"{end}{part}" for end in ("source", "target") for part in ("", "_start", "_end", "_id")), "score")


class OutputTable(NamedTuple):
    """The first of `rows` is the header."""

    name: str
    rows: Iterator[list[Cell]]


@contextmanager
def tables_of(documents: Iterable[Document], options: WriteOptions) -> Iterator[list[OutputTable]]:
    """Mentions, arcs and documents. A document without mentions has a row among them too, with no offsets."""
    own: dict[str, None] = {}
    attributes: set[str] = set()
    scored: set[str] = set()
    has_notes = False
    with Spool() as spool:
        for document in documents:
            own |= dict.fromkeys(document.metadata)
            attributes.update(name for mention in document.mentions for name in mention.attributes)
            scored.update(name for mention in document.mentions for name in mention.attribute_scores)
            notes = notes_of(document)
            has_notes |= bool(notes)
            options.report_unshown(document, "a table", sum(map(len, notes.values())))
            spool.append(_cells(document, notes))
        layout = _Layout(spool, list(own), sorted(attributes), sorted(scored), has_notes, options.progress)
        yield [
            OutputTable("mentions", layout.mentions()),
            OutputTable("arcs", layout.arcs()),
            OutputTable("documents", layout.documents()),
        ]


def _cells(document: Document, notes: Mapping[str | None, list[str]]) -> dict[str, Any]:
    ids = {(mention.id, mention): f"M{number}" for number, mention in enumerate(document.mentions, 1)}

    def end_of_arc(mention: Mention) -> list[Cell]:
        return [document.text_of(mention), mention.start, mention.end, ids[mention.id, mention]]

    mentions = [
        {
            "first": [mention.start, mention.end, document.text_of(mention), mention.label, mention.code],
            "attributes": dict(mention.attributes),
            "score": _rounded(mention.score),
            "scores": {name: _rounded(score) for name, score in mention.attribute_scores.items()},
            "last": [ids[mention.id, mention], _gaps(mention)],
            "note": "\n".join(notes.get(mention.id, ())) or None,
        }
        for mention in document.mentions
    ]
    arcs = [[a.label, *end_of_arc(a.source), *end_of_arc(a.target), _rounded(a.score)] for a in document.relations]
    return {
        "name": document.name,
        "own": {name: _plain(value) for name, value in document.metadata.items()},
        "mentions": mentions,
        "arcs": arcs,
        "summary": [*((len(mentions), len(arcs)) if document.is_labelled else (None, None)), document.text],
    }


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 4)


def _gaps(mention: Mention) -> str | None:
    """The offsets of a mention in several fragments, as BRAT writes them."""
    return ";".join(f"{start} {end}" for start, end in mention.fragments) if len(mention.fragments) > 1 else None


def _plain(value: Any) -> Cell:
    """A spreadsheet keeps only 15 digits of a number, so a longer one becomes text."""
    if value is None or isinstance(value, str | float) or (type(value) is int and abs(value) < 10**15):
        return value
    return json.dumps(value, ensure_ascii=False)


class _Layout(NamedTuple):
    spool: Spool
    own: list[str]
    attributes: list[str]
    scored: list[str]
    has_notes: bool
    progress: Progress

    def header(self, ours: Iterable[str]) -> list[Cell]:
        """A column of the user's that is called like one of ours gets "own_" before its name."""
        ours = list(ours)
        reserved = {column_key(name) for name in (_DOCUMENT, *ours)}
        names: list[str] = []
        for name in self.own:
            while column_key(name) in reserved or name in names:
                name = f"own_{name}"
            names.append(name)
        return [_DOCUMENT, *names, *ours]

    def records(self) -> Iterator[tuple[list[Cell], dict[str, Any]]]:
        for done, record in enumerate(self.spool):
            self.progress(done / len(self.spool))
            yield [record["name"], *map(record["own"].get, self.own)], record

    def mentions(self) -> Iterator[list[Cell]]:
        note = ["note"] * self.has_notes
        fixed = {*_MENTION, *note, "score", *_MENTION_END, _DOCUMENT}
        attributes = [f"attribute_{name}" if name in fixed else name for name in self.attributes]
        scores = ["score", *(f"{name}_score" for name in self.scored)]
        header = self.header([*_MENTION, *attributes, *scores, *_MENTION_END, *note])
        yield header
        for own, record in self.records():
            for mention in record["mentions"]:
                values = [*map(mention["attributes"].get, self.attributes), mention["score"]]
                last = [*mention["last"], *map(mention.get, note)]
                yield [*own, *mention["first"], *values, *map(mention["scores"].get, self.scored), *last]
            if not record["mentions"]:
                yield own + [None] * (len(header) - len(own))

    def arcs(self) -> Iterator[list[Cell]]:
        yield self.header(_ARC)
        for own, record in self.records():
            yield from (own + arc for arc in record["arcs"])

    def documents(self) -> Iterator[list[Cell]]:
        yield self.header(["mentions", "arcs", "text"])
        yield from (own + record["summary"] for own, record in self.records())
