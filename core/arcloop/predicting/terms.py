"""A terminology on top of a model: its terms are found, and every code comes from its list.

Plain string matching would cost the model's own mentions, so a term gives way to them. It becomes a mention only where
the model marked nothing, or only a part of it.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from arcloop.codes.acronyms import with_acronyms_coded
from arcloop.codes.scored import TAUGHT, Coded, code_of, with_code
from arcloop.codes.terminology import Terminology
from arcloop.document import CODE, Document, Mention, Span
from arcloop.models.config import Thresholds
from arcloop.predicting.predictor import Predictor
from arcloop.system.sampling import even_sample
from arcloop.text.labels import Spellings
from arcloop.text.mention_index import MentionIndex

_SHORT_LINE = 160  # characters: a diagnosis, and not running text
# The scores of a term that the model did not mark. In running text, one word is often a department's or a drug's name.
_IN_SHORT_LINE, _SEVERAL_WORDS, _ONE_WORD = 0.9, 0.7, 0.5
_LATE_STATEMENT = 0.8  # the chance that a statement, such as a grade, later in a mention's sentence is its own
_N_SAMPLED_NAMES = 200


@dataclass(frozen=True)
class TermFinder:
    """The terminology's stage. `labels` are those that a term may get where there is no model."""

    terminology: Terminology
    labels: Sequence[str] = ()
    thresholds: Thresholds = field(default_factory=Thresholds)
    domains: tuple[str, ...] = ()
    is_listed: Callable[[str], bool] = lambda label: True  # whether terms of that label are added

    def apply(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """The suggestions, with the terms that they lack and with no code from outside the list."""
        return _Finder(self, earlier).applied(documents, self.thresholds.mention or 0.0)

    def apply_to_attributes(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """The same mentions, each with the likeliest code of the list, or with none."""
        return list(map(_Finder(self, earlier).coded, documents))


class _Finder:
    """A terminology beside one model."""

    def __init__(self, stage: TermFinder, model: Predictor) -> None:
        self._terminology, self._coder, self._model = stage.terminology, stage.terminology.coder(stage.domains), model
        self._labels = model.schema.mention_labels or tuple(stage.labels)
        self._is_listed = stage.is_listed
        self._coded_labels = model.schema.coded_labels
        self._spellings = Spellings(self._labels)

    def applied(self, documents: Sequence[Document], least: float) -> list[Document]:
        found = [
            document.annotated(term for term in self._terms(document) if (term.score or 1) >= least)
            for document in documents
        ]
        return [self._run_on(self.coded(document)) for document in with_terms(documents, found, self._model)]

    def coded(self, document: Document) -> Document:
        return with_acronyms_coded(document.with_mentions({m: self._coded(document, m) for m in document.mentions}))

    def _coded(self, document: Document, mention: Mention) -> Mention:
        phrase, guess = document.text_of(mention), code_of(mention)
        coded = self._coder.code(phrase, guess)
        if coded and not guess and mention.label != self._label_of(coded.code):
            # The model took it for another kind of thing, so only the term's very words may overrule that.
            is_free = coded.code not in self._terminology.labels and not self._coded_labels
            coded = coded if is_free and self._coder.is_term(phrase) else None
        if coded and mention.score and mention.score < _IN_SHORT_LINE and self._coder.is_term(phrase):
            mention = replace(mention, score=max(mention.score, _score(document.text, mention.fragments[0])))
        return with_code(mention, coded)

    def _run_on(self, document: Document) -> Document:
        """A mention runs on to a later statement that changes its code. Only in a short line may words come between."""
        longer = {}
        limits = [*(mention.start for mention in document.mentions), len(document.text)][1:]
        for mention, limit in zip(document.mentions, limits, strict=True):
            if not mention.code or len(mention.fragments) > 1:
                continue
            rest = document.text[mention.end : min(limit, mention.end + _SHORT_LINE)]
            may_reach = _is_in_short_line(document.text, mention.fragments[0])
            if found := self._coder.run_on(document.text_of(mention), mention.code, rest, may_reach=may_reach):
                whole = replace(mention, fragments=(Span(mention.start, mention.end + found[0]),))
                longer[mention] = with_code(
                    whole, Coded(found[1], min(mention.attribute_scores[CODE], _LATE_STATEMENT))
                )
        return document.with_mentions(longer) if longer else document

    def _terms(self, document: Document) -> list[Mention]:
        """Each term in the text that is not within one of the document's mentions."""
        starts = [mention.start for mention in document.mentions]
        furthest = list(accumulate((mention.end for mention in document.mentions), max))
        terms = []
        for span in self._coder.index.spans(document.text):
            n_begun = bisect_left(starts, span.start + 1)
            if n_begun and furthest[n_begun - 1] >= span.end:
                continue
            coded = self._coder.code(document.text[span.start : span.end])
            if coded and (label := self._label_of(coded.code)) and self._is_listed(label):
                terms.append(Mention(label=label, fragments=(span,), score=_score(document.text, span)))
        return terms

    def _label_of(self, code: str) -> str | None:
        given = self._terminology.labels.get(code)
        return self._spellings.respelled(given) if given else self._usual_label

    @cached_property
    def _usual_label(self) -> str | None:
        """The one label that can be meant, or else the one that the model most often gives to the list's names."""
        possible = self._coded_labels or self._labels
        if len(possible) < 2 or not self._model.schema.mention_labels:
            return possible[0] if len(possible) == 1 else None
        if possible not in self._terminology.usual_labels:
            votes = self._label_votes()
            self._terminology.usual_labels[possible] = max(possible, key=votes.__getitem__)
        return self._terminology.usual_labels[possible]

    def _label_votes(self) -> Counter[str]:
        names = [terms[0] for terms in self._terminology.terms.values() if terms]
        sample = [Document(text=name) for name in even_sample(names, _N_SAMPLED_NAMES)]
        votes: Counter[str] = Counter()
        for item in self._model.predict(sample):
            for mention in item.document.mentions:
                votes[mention.label] += mention.end - mention.start
        return votes


def _is_in_short_line(text: str, span: Span) -> bool:
    before = text[max(0, span.start - _SHORT_LINE) : span.start].rpartition("\n")[2]
    after = text[span.end : span.end + _SHORT_LINE].partition("\n")[0]
    return len(before) + len(after) < _SHORT_LINE - min(span.end - span.start, _SHORT_LINE // 2)


def _score(text: str, span: Span) -> float:
    if _is_in_short_line(text, span):
        return _IN_SHORT_LINE
    return _SEVERAL_WORDS if len(text[span.start : span.end].split()) > 1 else _ONE_WORD


def with_terms(documents: Sequence[Document], terms: Sequence[Document], model: Predictor) -> list[Document]:
    """Each document with the mentions of its `terms` added, which the model first gives their attributes."""
    completed = iter(
        model.predict_attributes([own for own in terms if own.mentions]) if any(t.mentions for t in terms) else ()
    )
    return [
        _merged(d, next(completed).mentions) if own.mentions else d for d, own in zip(documents, terms, strict=True)
    ]


def _merged(document: Document, terms: Sequence[Mention]) -> Document:
    """The document with the terms added. A term takes the place, and the arcs, of the parts of it that were marked."""
    marked = MentionIndex(document.mentions)
    becomes: dict[Mention, Mention | None] = {}
    added = []
    for term in terms:
        touched = marked.overlapping(term)
        is_in_running_text = not _is_in_short_line(document.text, term.fragments[0])
        if is_in_running_text and term.attribute_scores.get(CODE, 0) >= TAUGHT and not touched:
            continue  # the model knows the phrase, so its silence is a judgement
        if any(mention.start < term.start or mention.end > term.end for mention in touched):
            if is_in_running_text:
                continue
            term = _joined(term, touched)
        if parts := [mention for mention in touched if mention.label == term.label]:
            becomes |= dict.fromkeys(parts, term)
        elif not touched or not is_in_running_text:
            added.append(term)
    merged = document.with_mentions(becomes)
    return merged.annotated([*merged.mentions, *added], merged.relations)


def _joined(term: Mention, touched: Sequence[Mention]) -> Mention:
    """One mention over a term and the mentions of its label that run out of it."""
    own = [term, *(mention for mention in touched if mention.label == term.label)]
    return replace(term, fragments=(Span(min(m.start for m in own), max(m.end for m in own)),))
