"""Likely mistakes in gold annotations, ranked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from arcloop.document import Document, Mention, Relation
from arcloop.errors import ModelError
from arcloop.models.config import Thresholds
from arcloop.predicting.suggester import Suggester
from arcloop.system.files import scratch_folder
from arcloop.text.mention_index import LeftmostOverlap
from arcloop.text.phrases import Phrase, PhrasedText, PhraseIndex, phrase_of
from arcloop.text.words import text_digest
from arcloop_projects.review.excerpts import quoted
from arcloop_trainer.training.fit import Step
from arcloop_trainer.training.members import train_members
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import Recipe

_LIGHT_DOUBT = Thresholds(mention=0.3, relation=0.3)
_LONGEST_PHRASE = 200  # characters. A longer mention is compared as it stands, which is quicker
_SURE = 0.7
_MAX_TRAINED = 5_000_000  # characters, for each fold's model
_PAGE = 500  # documents that are predicted at a time


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One likely mistake, in words for the person who will check it."""

    document: int  # its place among the audited documents
    kind: str
    score: float  # for ranking; it is not a probability
    message: str
    mentions: tuple[Mention, ...]  # the mention, or an arc's two ends; an annotated one first where there is one

    def as_json(self, documents: Sequence[Document]) -> dict[str, object]:
        """With its document's name and its offsets in place of the mentions."""
        where = {"name": documents[self.document].name, "start": self.mentions[0].start, "end": self.mentions[0].end}
        return {**where, "kind": self.kind, "score": round(self.score, 4), "message": self.message}


def inconsistencies(documents: Sequence[Document]) -> Iterator[Finding]:
    """A phrase whose label, code or attribute is not its usual one, or that is nearly always marked but not here."""
    uses: dict[Phrase, list[tuple[int, Mention]]] = defaultdict(list)
    for index, document in enumerate(documents):
        for mention in dict.fromkeys(document.mentions):
            words = document.text_of(mention)
            uses[phrase_of(words) if len(words) <= _LONGEST_PHRASE else (words,)].append((index, mention))
    for own in uses.values():
        for kind in ("label", "code"):
            counts = Counter(value for _, mention in own if (value := getattr(mention, kind)))
            for index, mention in own if len(counts) > 1 else ():
                (usual, n_usual), value = counts.most_common(1)[0], getattr(mention, kind)
                if value and value != usual and counts[value] <= max(1, n_usual // 4):
                    message = (
                        f"{quoted(documents[index], mention)} is {value} here, but {usual} {n_usual} time(s) elsewhere."
                    )
                    # Codes differ for good reasons more often than labels do.
                    score = n_usual / (counts.total() + 1) * (1 if kind == "label" else 0.9)
                    yield Finding(
                        document=index, kind=f"inconsistent {kind}", score=score, message=message, mentions=(mention,)
                    )
    yield from _unmarked(documents, {phrase: own for phrase, own in uses.items() if phrase and len(own) >= 4})
    for own in uses.values():
        yield from _odd_attributes(documents, own)


def _setting(name: str, value: str | None) -> str:
    return f"{name} = {value}" if value else f"no {name}"


def _odd_attributes(documents: Sequence[Document], uses: list[tuple[int, Mention]]) -> Iterator[Finding]:
    """An attribute depends on its context, so only uses of a phrase after the same two words are compared."""
    names = sorted({name for _, mention in uses for name in mention.attributes})
    alike: dict[tuple[object, ...], list[tuple[int, Mention]]] = defaultdict(list)
    for index, mention in uses if names else ():
        before = phrase_of(documents[index].text[max(0, mention.start - 40) : mention.start])[-2:]
        alike[before, mention.label].append((index, mention))
    for own, name in product(alike.values(), names):
        checked = [(index, mention) for index, mention in own if name not in documents[index].unchecked]
        counts = Counter(mention.attributes.get(name) for _, mention in checked)
        for index, mention in checked if len(counts) > 1 else ():
            (usual, n_usual), value = counts.most_common(1)[0], mention.attributes.get(name)
            if counts[value] <= n_usual // 3:
                message = (
                    f"{quoted(documents[index], mention)} has {_setting(name, value)} here, "
                    f"but {_setting(name, usual)} after the same words {n_usual} times elsewhere."
                )
                score = 0.9 * n_usual / (counts.total() + 1)
                yield Finding(
                    document=index, kind="inconsistent attribute", score=score, message=message, mentions=(mention,)
                )


def _other_attributes(index: int, gold: Document, predicted: Document) -> Iterator[Finding]:
    """Where the model finds the same mention, and is sure of a value that it lacks, or sees none that it has."""
    suggested = {mention: mention for mention in predicted.mentions}
    for mention in (mention for mention in gold.mentions if mention in suggested):
        theirs = suggested[mention]
        for name in sorted((mention.attributes.keys() | theirs.attributes.keys()) - gold.unchecked):
            ours, other = mention.attributes.get(name), theirs.attributes.get(name)
            score = theirs.attribute_scores.get(name, _SURE)
            if ours != other and score >= _SURE:
                message = f"{quoted(gold, mention)} has {_setting(name, ours)}; the model has {_setting(name, other)}."
                yield Finding(
                    document=index, kind="different attribute", score=score, message=message, mentions=(mention,)
                )


def _unmarked(documents: Sequence[Document], uses: dict[Phrase, list[tuple[int, Mention]]]) -> Iterator[Finding]:
    phrases = PhraseIndex((phrase, phrase) for phrase in uses)
    labels = {phrase: Counter(m.label for _, m in own).most_common(1)[0][0] for phrase, own in uses.items()}
    bare: dict[Phrase, list[tuple[int, Mention]]] = defaultdict(list)
    for index, document in enumerate(documents):
        text = PhrasedText(document.text)
        for first, last, (phrase,) in phrases.longest(text.without(document.mentions)):
            bare[phrase].append((index, Mention(label=labels[phrase], fragments=(text.words.span(first, last),))))
    for phrase, places in bare.items():
        n_marked = len(uses[phrase])
        for index, mention in places if len(places) <= n_marked // 4 else ():
            message = f"{quoted(documents[index], mention)} is not marked here, but is {n_marked} times elsewhere."
            score = 0.95 * n_marked / (n_marked + len(places) + 1)
            yield Finding(document=index, kind="unmarked phrase", score=score, message=message, mentions=(mention,))


def disagreements(index: int, gold: Document, predicted: Document, linked: Document) -> Iterator[Finding]:
    """Where a model that never saw the document is sure of something else. `linked` is on the gold mentions."""
    marked, suggested = set(gold.mentions), set(predicted.mentions)
    unmatched, all_suggested = LeftmostOverlap(marked - suggested), LeftmostOverlap(suggested)
    for mention in predicted.mentions:
        if mention not in marked and (score := mention.score or 0) >= _SURE and mention.label not in gold.unchecked:
            near = unmatched.of(mention)
            ours = f"{quoted(gold, mention)} as {mention.label}"
            message = (
                f"{quoted(gold, near)} is marked as {near.label}; the model has {ours}."
                if near
                else f"The model marks {ours}."
            )
            # Where a mention ends is often a matter of taste, so that counts for a little less.
            kind, score = ("different mention", 0.99 * score) if near else ("missing mention", score)
            yield Finding(
                document=index,
                kind=kind,
                score=score,
                message=message,
                mentions=(near, mention) if near else (mention,),
            )
    for mention in gold.mentions:
        if not all_suggested.of(mention):
            message = f"The model sees no mention in {quoted(gold, mention)}."
            yield Finding(document=index, kind="doubtful mention", score=0.8, message=message, mentions=(mention,))
    yield from _other_attributes(index, gold, predicted)
    arcs, drawn = set(gold.relations), {(arc.source, arc.target): arc for arc in gold.relations}
    for arc in linked.relations:
        if arc not in arcs and (arc.score or 0) >= _SURE and arc.label not in gold.unchecked:
            other = drawn.get((arc.source, arc.target)) or drawn.get((arc.target, arc.source))
            message = f"The model has {_arc(gold, arc)}" + (f", where {_arc(gold, other)} is drawn." if other else ".")
            kind, score = ("different arc", arc.score or 0) if other else ("missing arc", 0.995 * (arc.score or 0))
            yield Finding(document=index, kind=kind, score=score, message=message, mentions=(arc.source, arc.target))


def _arc(document: Document, arc: Relation) -> str:
    return f"{arc.label} from {quoted(document, arc.source)} to {quoted(document, arc.target)}"


def _sample(documents: Sequence[Document]) -> Sequence[Document]:
    """Documents from all over the corpus, and not many more characters than a short training can read."""
    return documents[:: 1 + sum(len(document.text) for document in documents) // _MAX_TRAINED]


def _cross_checked(
    documents: Sequence[Document], recipe: Recipe, n_folds: int, device: str, progress: Callable[[float], None]
) -> Iterator[Finding]:
    """Each fold is read by a model trained from nothing on the others: a starter may have seen the corpus."""
    digests = [text_digest(document.text) for document in documents]
    fold_of = {digest: place % n_folds for place, digest in enumerate(sorted(set(digests)))}

    def report(fold: int, n_members: int, member: int, step: Step) -> None:
        progress((fold + (member + step.fraction) / n_members) / n_folds)

    for fold in range(n_folds):
        own = [index for index, digest in enumerate(digests) if fold_of[digest] == fold]
        others = [d for d, digest in zip(documents, digests, strict=True) if fold_of[digest] != fold]
        try:
            plan = make_plan(recipe, _sample(others))
        except ModelError:
            continue  # the other folds hold no mention
        with scratch_folder() as work:
            model = train_members(plan, Path(work), device=device, report=partial(report, fold, len(plan.specs)))
        for start in range(0, len(own), _PAGE):
            page = own[start : start + _PAGE]
            unseen = [documents[index] for index in page]
            suggested = Suggester(model, _LIGHT_DOUBT).annotate(unseen)
            for found in zip(page, unseen, suggested, model.relate(unseen), strict=True):
                yield from disagreements(*found)


def audit(
    documents: Sequence[Document],
    recipe: Recipe | None,
    *,
    n_folds: int = 2,
    device: str = "auto",
    progress: Callable[[float], None] = lambda _: None,
) -> list[Finding]:
    """Without a recipe no model is trained, and only phrases are compared. One finding per place."""
    findings = [
        *inconsistencies(documents),
        *(_cross_checked(documents, recipe, n_folds, device, progress) if recipe else ()),
    ]
    best: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.score):
        best.setdefault(
            (finding.document, finding.mentions if finding.kind.endswith("arc") else finding.mentions[0]), finding
        )
    return list(best.values())
