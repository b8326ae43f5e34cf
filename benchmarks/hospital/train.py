"""Trains the classifiers of assertions into OUT, on one core: train.py CORPORA OUT

A first one learns from the templates, with CANTEMIST's words. OUT/spanish, which has the files of
core/arcloop/domains/spanish/assertions, goes on from it with NUBes. OUT/clinical-es, that starter's own, goes on from
it with CT-EBM-SP. None sees both corpora, since each asks that what is made of it be shared on its own terms.
A step whose file is in OUT is not done again.
"""

import gzip
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import nubes
import torch
from grammar import Grammar
from terms import common_phrases, diseases_by_ending
from torch import Tensor, nn

from arcloop.document import Document, Mention, Span
from arcloop.domains.spanish.assertions.wording import ASSERTIONS
from arcloop.domains.spanish.language import LINES
from arcloop.formats.jsonl import to_record
from arcloop.neural.assertions.classifier import HIDDEN_WIDTH, AssertionClassifier, label_row, load_classifier
from arcloop.neural.assertions.passages import Passage, plain
from arcloop.neural.encoders.light import stable_hash
from arcloop.packs.assertions import CLASSIFIER_FILE, REHEARSAL_FILE
from arcloop.text.words import split_words
from arcloop_cli.corpora import labelled_documents, plain_texts
from arcloop_trainer.training.assertions import Answer, Example, Learner, examples_in, usual_answer
from arcloop_trainer.training.fit import fit
from arcloop_trainer.training.recipe import Schedule

N_NOTES, N_REHEARSED = 20_000, 1500
N_COMMON, N_BUCKETS, STRETCH = 640, 384, 40
CLINICAL_LABELS = {"DRUG": "CHEM", "TEST": "PROC", "KIN": "LIVB", "KINS": "LIVB", "WORD": "CONC"}


class LanguageModel(nn.Module):
    """The first layer predicts each word's neighbours, and so learns the parts of speech of words that are rare."""

    def __init__(self, classifier: AssertionClassifier, forms: Sequence[str]) -> None:
        super().__init__()
        self.classifier, self.predict = classifier, nn.Linear(HIDDEN_WIDTH, 2 * (N_COMMON + N_BUCKETS))
        common = {word: rank for rank, (word, _) in enumerate(Counter(map(str.lower, forms)).most_common(N_COMMON))}
        self.classes = {
            form: common.get(form.lower(), N_COMMON + int.from_bytes(stable_hash(plain(form)[-3:])) % N_BUCKETS)
            for form in set(forms)
        }

    def loss(self, batch: Sequence[Passage]) -> Tensor:
        wanted = torch.tensor([[self.classes[form] for form in passage.forms] for passage in batch])
        rightward, leftward = self.classifier.first_states(self.classifier.batch(batch, [])).chunk(2, 2)
        halves = (rightward[:, :-1], wanted[:, 1:]), (leftward[:, 1:], wanted[:, :-1])
        return sum(
            nn.functional.cross_entropy(nn.functional.linear(states.flatten(0, 1), weight, bias), classes.flatten())
            for (states, classes), weight, bias in zip(
                halves, self.predict.weight.chunk(2), self.predict.bias.chunk(2), strict=True
            )
        ) * len(batch)


def pretrain(corpora: Path) -> AssertionClassifier:
    texts = plain_texts([corpora / name for name in ("cantemist/unlabelled.jsonl.gz", "cantemist/train")])
    forms = [form for text in texts for form in split_words(text).forms]
    model = LanguageModel(AssertionClassifier(ASSERTIONS, LINES), forms)

    def draw(rng: random.Random) -> list[Passage]:
        starts = range(rng.randrange(STRETCH), len(forms) - STRETCH, STRETCH)
        return [Passage(forms[start : start + STRETCH], []) for start in starts]

    fit(model, model, draw, Schedule(epochs=1, batch_size=48, learning_rate=8e-3, weight_decay=0.02), seed=0)
    return model.classifier


class Notes:
    """Draws notes from the templates, with CANTEMIST's words in them, and those of any NUBes `records`."""

    def __init__(self, corpora: Path, records: Sequence[Document] = ()) -> None:
        self.records = records
        cases = labelled_documents([corpora / "cantemist/train"])
        self.tumours = common_phrases(cases, "MORFOLOGIA_NEOPLASIA")
        self.findings = [p for p in common_phrases(records, "DISO") if not any(map(nubes.WORDING.is_cue, p.split()))]
        self.cueless = nubes.cueless_sentences(cases, random.Random(0))
        headings = re.findall(r"(?m)^\W*(\w[\w ]{2,40}):", "\n".join(case.text for case in cases))
        self.headings = sorted({each for each in headings if not any(map(nubes.WORDING.is_cue, each.split()))})
        self.diseases = diseases_by_ending(plain_texts([corpora / "cantemist/unlabelled.jsonl.gz"]))

    def examples_in(
        self, classifier: AssertionClassifier, n_notes: int, answer: Callable[[Mention], Answer], rng: random.Random
    ) -> list[Example]:
        grammar = Grammar()
        if self.records:
            cued, short = nubes.sentences(self.records, self.findings + self.tumours, rng)
            grammar.mix_in("real", cued, 1.0)
            grammar.mix_in("plain", short, 0.2)
            grammar.mix_in("SYMPTOM", self.findings, 0.25)
        else:
            grammar.define("real", "<negated> ; <mixed> ; <false_negation> ; <speculated> ; <relative>")
        grammar.mix_in("real_plain", self.cueless, 1.0)
        grammar.mix_in("real_words", self.headings, 0.9)
        grammar.mix_in("DISEASE", self.diseases, 0.15)
        grammar.mix_in("TUMOUR", self.tumours, 0.4)
        notes = (with_parts(grammar.draw("note", rng), rng) for _ in range(n_notes))
        # It sees some passages without a cue too, as one that has gone on learning may be given them.
        return [
            example for note in notes for example in examples_in(classifier, note, answer, every=rng.random() < 0.1)
        ]


def with_parts(note: Document, rng: random.Random) -> Document:
    """A predictor may mark only a term's first word, or the term with the words that follow it."""

    def varied(mention: Mention) -> Mention:
        if (chance := rng.random()) < 0.1:
            end = re.compile(r"\w*").match(note.text, mention.start + 1, mention.end).end()
        else:
            longer = re.compile(r" (?:de )?([^\W\d]{4,})").match(note.text, mention.end)
            end = longer.end() if longer and chance < 0.4 and not nubes.WORDING.kind_of(longer[1]) else mention.end
        return replace(mention, fragments=(Span(mention.start, end),))

    return note.annotated(map(varied, note.mentions))


def unlabelled_answer(mention: Mention) -> Answer:
    return usual_answer(mention)._replace(label=0)


def clinical_answer(mention: Mention) -> Answer:
    label = 0 if mention.label == "REAL" else label_row(CLINICAL_LABELS.get(mention.label, "DISO"))
    return usual_answer(mention)._replace(label=label)


def trial_answer(mention: Mention) -> Answer:
    """CT-EBM-SP says by a mention's Status that it is a relative's."""
    answer = usual_answer(mention)
    return answer._replace(is_relatives=answer.is_relatives or mention.attributes.get("Status") == "Family_history_of")


def trained(
    classifier: AssertionClassifier, draw: Callable[[random.Random], list[Example]], epochs: int, rate: float
) -> AssertionClassifier:
    schedule = Schedule(epochs=epochs, batch_words=1600, learning_rate=rate, weight_decay=0.03, averaging=0.15)
    fit(classifier, Learner(classifier), draw, schedule, seed=0)
    return classifier


def general(notes: Notes, start: AssertionClassifier, epochs: int, rate: float) -> AssertionClassifier:
    return trained(start, lambda rng: notes.examples_in(start, N_NOTES, unlabelled_answer, rng), epochs, rate)


def with_records(notes: Notes, start: AssertionClassifier) -> AssertionClassifier:
    """It ends on NUBes's sentences as they stand, with fewer notes beside them."""

    def draw(rng: random.Random) -> list[Example]:
        sentences = (
            example for d in notes.records for example in examples_in(start, nubes.labelled(d, rng), unlabelled_answer)
        )
        return [*sentences, *notes.examples_in(start, N_NOTES // 3, unlabelled_answer, rng)]

    return trained(start, draw, 3, 1.5e-3)


def clinical(notes: Notes, start: AssertionClassifier, corpora: Path) -> AssertionClassifier:
    trials = labelled_documents([corpora / "ct-ebm-sp/train"])
    gold = [example for document in trials for example in examples_in(start, document, trial_answer)]
    trained(start, lambda rng: gold + notes.examples_in(start, N_NOTES // 3, clinical_answer, rng), 12, 3e-3)
    start.output.bias.data[-1] -= 1.5  # relatives are far rarer in real texts than in the templates
    return start


def write_rehearsal(path: Path) -> None:
    """From the templates alone, as no corpus's text is shipped."""
    grammar, rng = Grammar(), random.Random(0)
    grammar.define("real", "<negated> ; <mixed>")
    lines = (json.dumps(to_record(grammar.draw("note", rng)), ensure_ascii=False) + "\n" for _ in range(N_REHEARSED))
    path.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


def main(corpora: Path, out: Path) -> None:
    def step(name: str, train: Callable[[], AssertionClassifier]) -> AssertionClassifier:
        if not (path := out / name / CLASSIFIER_FILE).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.manual_seed(0)
            train().save(path)
        return load_classifier(path, ASSERTIONS, LINES)

    torch.set_num_threads(1)
    notes = Notes(corpora)

    def first() -> AssertionClassifier:
        return step("templates", lambda: general(notes, step("pretrained", lambda: pretrain(corpora)), 10, 5e-3))

    step("clinical-es", lambda: clinical(notes, first(), corpora))
    records = Notes(corpora, labelled_documents([corpora / "nubes/train"]))
    step("spanish", lambda: with_records(records, step("mixed", lambda: general(records, first(), 6, 4e-3))))
    write_rehearsal(out / "spanish" / REHEARSAL_FILE)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
