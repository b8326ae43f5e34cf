"""Training the classifier of assertions, and letting it go on from a corpus or a project's corrections."""

import gzip
import json
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from arcloop.attributes import values_in_use
from arcloop.document import Document, Mention
from arcloop.formats.jsonl import from_record
from arcloop.models.catalogue import classifier_file, starters
from arcloop.models.lineage import Lineage, read_lineage
from arcloop.neural.assertions.classifier import N_SPELLINGS, AssertionClassifier, label_row, load_classifier
from arcloop.neural.assertions.passages import Passage, plain
from arcloop.neural.folder import saved_classifier
from arcloop.packs.assertions import CERTAINTIES, CLASSIFIER_FILE, REHEARSAL_FILE, AssertionKind
from arcloop.predicting.assertion_names import Slots, slots_of
from arcloop_trainer.training.fit import fit
from arcloop_trainer.training.plan import Plan
from arcloop_trainer.training.recipe import Schedule

_GOING_ON = Schedule(epochs=8, max_steps=600, batch_words=400, learning_rate=1e-3, weight_decay=0.0)
_N_REPEATS = 4  # of a passage that it gets wrong, in each epoch
_LEAST_REHEARSED = 3000  # words in an epoch
_UNCUED_SHARE = 0.05  # of the qualified mentions, beyond which the texts have cues that the pack does not list
_HIDDEN_MENTIONS, _HIDDEN_WORDS, _HIDDEN_FEATURES, _HIDDEN_LABELS = 0.6, 0.04, 0.1, 0.1


class Answer(NamedTuple):
    """What the gold says of a mention. A schema that lacks a value leaves more than one certainty possible."""

    label: int
    certainties: tuple[bool, ...]  # whether it may be affirmed, and each of CERTAINTIES
    is_relatives: bool | None


@dataclass(frozen=True)
class Example:
    """A passage, with an answer for each of its mentions."""

    passage: Passage
    answers: list[Answer]

    @property
    def forms(self) -> Sequence[str]:
        """Its words."""
        return self.passage.forms


def usual_answer(mention: Mention) -> Answer:
    """For a mention that has its assertions under their usual names."""
    own = [mention.attributes.get(name) == value for name, value in (q.value for q in AssertionKind)]
    return Answer(label_row(mention.label), (not any(own[:-1]), *own[:-1]), own[-1])


def examples_in(
    classifier: AssertionClassifier, document: Document, answer: Callable[[Mention], Answer], *, every: bool = False
) -> list[Example]:
    """From the passages of a document that the classifier reads, or from `every` one."""
    return [
        Example(passage, [answer(document.mentions[place]) for place, _, _ in passage.mentions])
        for passage in classifier.passages(document.text, document.mentions, every=every)
    ]


@dataclass(frozen=True)
class Learner:
    """A mention's own words are mostly hidden, so that the answer must come from its context."""

    classifier: AssertionClassifier

    def loss(self, batch: Sequence[Example]) -> Tensor:
        """Summed over the mentions."""
        answers = [answer for example in batch for answer in example.answers]
        given = self.classifier.batch([example.passage for example in batch], [answer.label for answer in answers])
        shown = torch.rand(given.features.shape) >= _HIDDEN_FEATURES
        shown[:, N_SPELLINGS:] = True
        shown[torch.rand(len(shown)) < _HIDDEN_WORDS, :N_SPELLINGS] = False
        for first, last in given.ends[torch.rand(len(answers)) < _HIDDEN_MENTIONS].tolist():
            shown[first : last + 1, : N_SPELLINGS - 1] = False
        labels = given.labels * (torch.rand(len(answers)) >= _HIDDEN_LABELS)
        logits = self.classifier(given._replace(labels=labels), shown.float())
        possible = torch.tensor([answer.certainties for answer in answers])
        certainty: Tensor = -logits[:, :-1].log_softmax(1).masked_fill(~possible, -1e4).logsumexp(1).sum()
        is_known = torch.tensor([float(answer.is_relatives is not None) for answer in answers])
        wanted = torch.tensor([float(bool(answer.is_relatives)) for answer in answers])
        return certainty + functional.binary_cross_entropy_with_logits(logits[:, -1], wanted, is_known, reduction="sum")


def _gold_answer(slots: Slots, unchecked: frozenset[str], mention: Mention) -> Answer:
    """An attribute says which of its own kinds hold and which do not, and nothing of the others."""
    values = [(s, mention.attributes.get(s.name, "")) for s in slots.attributes if s.name not in unchecked]
    if (variants := slots.labels.get(mention.label.casefold())) and unchecked.isdisjoint(variants.meanings):
        values.append((variants, mention.label))
    holding, denied = set[AssertionKind](), set[AssertionKind]()
    for slot, value in values:
        holding |= (own := slot.kinds_of(value))
        # One value cannot say both "negated" and "a relative's", so one that says either is silent on the other.
        others = {each for other in slot.meanings for each in slot.kinds_of(other)}
        denied |= set() if own else others
    certain = [kind in holding for kind in CERTAINTIES]
    possible = (False, *certain) if any(certain) else (True, *(each not in denied for each in CERTAINTIES))
    is_relatives = AssertionKind.RELATIVE in holding if AssertionKind.RELATIVE in holding | denied else None
    return Answer(label_row(slots.base_of(mention.label)), possible, is_relatives)


def _is_qualified(answer: Answer) -> bool:
    return not answer.certainties[0] or bool(answer.is_relatives)


def _mistaken(classifier: AssertionClassifier, taught: Sequence[Example]) -> Iterator[Example]:
    for start in range(0, len(taught), 64):
        batch = taught[start : start + 64]
        labels = [answer.label for example in batch for answer in example.answers]
        with torch.no_grad():
            logits = classifier(classifier.batch([example.passage for example in batch], labels))
        guesses = zip(logits[:, :-1].argmax(1).tolist(), (logits[:, -1] > 0).tolist(), strict=True)
        for example in batch:
            pairs = list(zip(example.answers, guesses, strict=False))
            if any(not a.certainties[best] or a.is_relatives not in (None, whose) for a, (best, whose) in pairs):
                yield example


def _rehearsal(classifier: AssertionClassifier, labels: Sequence[int], rng: random.Random) -> list[Example]:
    """The pack's own texts, under the gold's labels, so that the network cannot tell the two apart by those."""
    lines = gzip.decompress((classifier.assertions.folder / REHEARSAL_FILE).read_bytes()).splitlines()
    return [
        example
        for line in lines
        for example in examples_in(
            classifier, from_record(json.loads(line)), lambda m: usual_answer(m)._replace(label=rng.choice(labels))
        )
    ]


def _disputed_cues(classifier: AssertionClassifier, gold: Sequence[Example], mistaken: Sequence[Example]) -> set[str]:
    """Those that the gold mostly reads in another way, and that the pack's texts must therefore not teach again."""
    n_all, n_mistaken = (
        Counter(cue for example in own for cue in set(map(plain, filter(classifier.wording.is_cue, example.forms))))
        for own in (gold, mistaken)
    )
    return {cue for cue, count in n_mistaken.items() if count > max(1, n_all[cue] / 2)}


def learnt_classifier(plan: Plan, seed: int) -> AssertionClassifier | None:
    """The classifier for the plan's model. It goes on from the first one only if the gold shows that to be wrong.

    None stands for the pack's own.
    """
    first = saved_classifier(plan.start, plan.labels)
    pack = next((pack for pack in plan.labels.packs.members if pack.assertions), None)
    if not pack or not (assertions := pack.assertions):
        return None
    # A corpus that never uses an attribute was not annotated for it.
    attributes = values_in_use(plan.train) if plan.offered is None else plan.offered
    if not (slots := slots_of(attributes, plan.labels.mention_labels, assertions)):
        return first
    classifier = first or load_classifier(assertions.folder / CLASSIFIER_FILE, assertions, pack.lines)
    path = classifier_file(plan.start, plan.labels)
    learnt = read_lineage(path.parent) if path and path.parent in starters().values() else Lineage()
    documents = [d for d in plan.train if d.mentions and not assertions.is_foreign(d.text) and d.text not in learnt]

    def taught(*, every: bool) -> list[Example]:
        answers = (partial(_gold_answer, slots, document.unchecked) for document in documents)
        return [
            x for d, own in zip(documents, answers, strict=True) for x in examples_in(classifier, d, own, every=every)
        ]

    gold, whole = taught(every=False), taught(every=True)
    n_read, n_all = (sum(_is_qualified(a) for example in own for a in example.answers) for own in (gold, whole))
    if n_all - n_read > max(1, _UNCUED_SHARE * n_all):
        gold = whole
        classifier.reads_all.fill_(value=True)
    if not (mistaken := list(_mistaken(classifier, gold))) and gold is not whole:
        return first
    _go_on(classifier, gold, mistaken, seed)
    return classifier


def _go_on(classifier: AssertionClassifier, gold: Sequence[Example], mistaken: Sequence[Example], seed: int) -> None:
    labels = [answer.label for example in gold for answer in example.answers if _is_qualified(answer)]
    disputed = _disputed_cues(classifier, gold, mistaken)
    rehearsal = [
        example
        for example in _rehearsal(classifier, labels or [0], random.Random(seed))
        if disputed.isdisjoint(map(plain, example.forms))
    ]

    def draw(rng: random.Random) -> list[Example]:
        drawn = [*gold, *(list(mistaken) * (_N_REPEATS - 1))]
        wanted = max(_LEAST_REHEARSED, sum(len(example.forms) for example in drawn) // 2)
        for example in rng.sample(rehearsal, len(rehearsal)):
            drawn.append(example)
            if (wanted := wanted - len(example.forms)) <= 0:
                break
        return drawn

    fit(classifier, Learner(classifier), draw, _GOING_ON, seed=seed)


def mean_classifier(classifiers: Sequence[AssertionClassifier]) -> AssertionClassifier:
    """Of several that went on from the same one. It reads every passage if any of them does."""
    states = [classifier.state_dict() for classifier in classifiers]
    mean = AssertionClassifier(classifiers[0].assertions, classifiers[0].lines)
    mean.load_state_dict({name: torch.stack([own[name] for own in states]).double().mean(0) for name in states[0]})
    return mean.eval()
