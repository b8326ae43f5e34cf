"""Arcloop as a step of a spaCy pipeline: `nlp.add_pipe("arcloop", config={"model": "chemistry"})`.

spaCy imports this module whenever it makes a pipeline, so torch waits until a text is annotated.
"""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from arcloop.document import Document, Mention
from arcloop.errors import ModelError
from arcloop.formats.jsonl import from_record, to_record
from arcloop.models.catalogue import find_model

if TYPE_CHECKING:
    from arcloop.api import Annotator

_KEY = "arcloop/"  # in `user_data`, before a span group's name: its mentions and arcs, as JSON


class Arc(NamedTuple):
    """In anaphora the source is the anaphor, and the target its antecedent."""

    label: str
    source: Span
    target: Span
    score: float | None


@lru_cache(maxsize=8)
def _document(record: str) -> Document:
    return from_record(json.loads(record))


def _span(doc: Doc, mention: Mention, id_: str) -> Any:
    """Of whole tokens, and over any gap."""
    return doc.char_span(mention.start, mention.end, mention.label, mention.code or 0, None, "expand", id_)


def _mention(span: Span) -> Mention | None:
    """By the span's id: spaCy's own store for extensions has one value for all spans with the same edges."""
    group, _, place = span.id_.rpartition("/")
    record = span.doc.user_data.get(_KEY + group)
    return _document(record).mentions[int(place)] if record else None


def _arcs(doc: Doc) -> list[Arc]:
    arcs = []
    for key, record in doc.user_data.items():
        if isinstance(key, str) and key.startswith(_KEY):
            document, group = _document(record), key.removeprefix(_KEY)
            spans = {m: _span(doc, m, f"{group}/{place}") for place, m in enumerate(document.mentions)}
            arcs += [Arc(arc.label, spans[arc.source], spans[arc.target], arc.score) for arc in document.relations]
    return arcs


def _field(name: str) -> Callable[[Span], Any]:
    return lambda span: getattr(_mention(span), name, None)


def _add_extensions() -> None:
    """Each is also there as arcloop_NAME, in case another library has the plain name."""
    fields = ("code", "attributes", "attribute_scores", "score", "fragments")
    getters: list[tuple[Any, str, Callable[[Any], Any]]] = [(Span, name, _field(name)) for name in fields]
    getters += [(Doc, "arcs", _arcs), (Span, "arcs", lambda s: [a for a in _arcs(s.doc) if a.source.id == s.id])]
    for kind, name, getter in getters:
        for spelling in (name, f"arcloop_{name}"):
            if not kind.has_extension(spelling):
                kind.set_extension(spelling, getter=getter)


class Component:
    """Fills a span group. A pipeline that is saved holds a copy of the model."""

    def __init__(self, model: str, spans_key: str, ents: bool, options: dict[str, Any]) -> None:
        self.model, self.spans_key, self.ents, self.options = model, spans_key, ents, options
        with suppress(ModelError):  # `from_disk` may yet bring it
            self.model = str(find_model(model).resolve())
        _add_extensions()

    @cached_property
    def annotator(self) -> "Annotator":
        """Loaded on first use."""
        from arcloop.api import load

        return load(self.model, **self.options)

    def __getstate__(self) -> dict[str, Any]:
        """Each of `nlp.pipe`'s processes loads the model for itself."""
        return {name: value for name, value in vars(self).items() if name != "annotator"}

    def __call__(self, doc: Doc) -> Doc:
        """Annotate one document."""
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        """Annotate many, which is faster."""
        waiting = iter(docs)
        while batch := list(islice(waiting, batch_size)):
            for doc, document in zip(batch, self.annotator.annotate_all(doc.text for doc in batch), strict=True):
                spans = [_span(doc, m, f"{self.spans_key}/{place}") for place, m in enumerate(document.mentions)]
                doc.spans[self.spans_key] = spans
                doc.user_data[_KEY + self.spans_key] = json.dumps(to_record(document))
                if self.ents:
                    doc.ents = filter_spans([*spans, *doc.ents])
                yield doc

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        """Copy the model, and any terminology, into the pipeline's folder."""
        source, target, terms = find_model(self.model), Path(path, "model").resolve(), self.options["terminology"]
        if source != target:
            shutil.rmtree(path, ignore_errors=True)
            shutil.copytree(source, target)
            if terms:
                Path(path, "terminology").mkdir()
                shutil.copyfile(terms, Path(path, "terminology", Path(terms).name))

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> "Component":
        """Use the copy that `to_disk` made."""
        self.model = str(Path(path, "model").resolve())
        if terms := self.options["terminology"]:
            self.options["terminology"] = Path(path, "terminology", Path(terms).name).resolve()
        return self


_DEFAULTS = {"mention_threshold": None, "relation_threshold": None, "terminology": None, "encoding": None}


@Language.factory(
    "arcloop", default_config={"spans_key": "sc", "ents": False, "device": "auto", **_DEFAULTS}, assigns=["doc.spans"]
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    spans_key: str,
    ents: bool,
    device: str,
    mention_threshold: float | None,
    relation_threshold: float | None,
    terminology: str | None,
    encoding: str | None,
) -> Component:
    """With `ents`, the longest of overlapping mentions also go into `doc.ents`. The rest is as for `api.load`."""
    thresholds = {"mention_threshold": mention_threshold, "relation_threshold": relation_threshold}
    options = {"device": device, "terminology": terminology, "encoding": encoding, **thresholds}
    return Component(model, spans_key, ents, options)
