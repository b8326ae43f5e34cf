"""A language model as a predictor: what it has answered ahead of time. Nothing here waits for it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from arcloop.document import Document
from arcloop.llm.prompt import passages, shifted
from arcloop.llm.quotes import SCORE
from arcloop.models.config import Schema, Thresholds
from arcloop.predicting.predictor import Blank, Predictor, ScoredDocument, entropy


@dataclass(frozen=True)
class Answers:
    """Where a passage has no answer yet, the mentions are those of `otherwise`."""

    schema: Schema
    look_up: Callable[[Collection[str]], Mapping[str, Document]]  # from passages to those that have been answered
    otherwise: Predictor = field(default_factory=Blank)

    def is_answered(self, text: str) -> bool:
        """Whether all of it is."""
        parts = {text[start:end] for start, end in passages(text)}
        return len(self.look_up(parts)) == len(parts)

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """An answered text counts as unsure, so that it comes before those that have nothing to show."""
        cuts = [{span: d.text[span.start : span.end] for span in passages(d.text)} for d in documents]
        known = self.look_up({part for cut in cuts for part in cut.values()})
        lacking = [place for place, cut in enumerate(cuts) if not known.keys() >= set(cut.values())]
        others = dict(zip(lacking, self.otherwise.predict([documents[at] for at in lacking], thresholds), strict=True))
        scored = []
        for place, (document, cut) in enumerate(zip(documents, cuts, strict=True)):
            answered = [span for span, part in cut.items() if part in known]
            own = [m for span in answered for m in shifted(known[cut[span]], span.start, document.text).mentions]
            rest = others[place].document.mentions if place in others else ()
            mentions = [*own, *(m for m in rest if not any(map(m.fragments[0].overlaps, answered)))]
            scored.append(
                ScoredDocument(document=document.annotated(mentions), uncertainty=entropy(SCORE for _ in own))
            )
        return scored

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """It is asked for none."""
        return list(documents)
