"""The starters beside spaCy and dutt2021 on one core, in CPU seconds: speed.py CORPORA WORK.

Needs `pip install spacy`. spaCy's recognisers are trained into WORK once, and kept.
"""

import random
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import spacy
import torch
from spacy.training import Example

from arcloop.api import load
from arcloop.document import Document, Mention, Span
from arcloop.models.catalogue import find_model
from arcloop.neural.folder import load_model
from arcloop.scoring.metrics import mention_counts, total
from arcloop_cli.corpora import labelled_documents
from timing import dutt_pipeline, seconds

SPLITS = {  # language, training splits, timed split, spaCy's epochs, documents timed
    "chemistry": ("en", ["chemu-ref/train"], "chemu-ref/valid", 4, 120),
    "oncology-es": ("es", ["cantemist/train", "cantemist/dev1"], "cantemist/dev2", 1, 40),
}


def trained_spacy(language: str, documents: Sequence[Document], n_epochs: int, folder: Path) -> spacy.Language:
    """Its default CPU recogniser. A few epochs are enough, since its speed does not depend on them."""
    if not folder.exists():
        spacy.util.fix_random_seed(0)
        nlp, examples = spacy.blank(language), []
        nlp.add_pipe("ner")
        for document in documents:
            reference = nlp.make_doc(document.text)
            spans = (reference.char_span(*m.fragments[0], m.label, alignment_mode="expand") for m in document.mentions)
            reference.ents = spacy.util.filter_spans(span for span in spans if span)
            examples.append(Example(nlp.make_doc(document.text), reference))
        optimizer = nlp.initialize(lambda: examples)
        for _ in range(n_epochs):
            random.shuffle(examples)
            for batch in spacy.util.minibatch(examples, 2):
                nlp.update(batch, sgd=optimizer, drop=0.1)
        nlp.to_disk(folder)
    return spacy.load(folder)


def compare(name: str, corpora: Path, work: Path) -> None:
    language, train, valid, n_epochs, n_timed = SPLITS[name]
    nlp = trained_spacy(
        language, labelled_documents(corpora / part for part in train), n_epochs, work / f"spacy-{name}"
    )
    annotator, gold = load(name, device="cpu"), labelled_documents([corpora / valid])[:n_timed]
    texts = [document.text for document in gold]
    found = [
        d.annotated(Mention(label=e.label_, fragments=(Span(e.start_char, e.end_char),)) for e in parsed.ents)
        for d, parsed in zip(gold, nlp.pipe(texts), strict=True)
    ]
    print(
        f"{name}: spaCy's mention F1 after {n_epochs} epoch(s) is "
        f"{total(mention_counts, zip(gold, found, strict=True)).f1:.3f}"
    )
    exact = load_model(find_model(name), "cpu", int8=False)
    annotator.annotate_all(texts)
    ways = {
        "in batches": (
            lambda: annotator.annotate_all(texts),
            lambda: list(nlp.pipe(texts, batch_size=32)),
            lambda: exact.annotate(gold),
        ),
        "one by one": (
            lambda: list(map(annotator.annotate, texts)),
            lambda: list(map(nlp, texts)),
            lambda: [exact.annotate([document]) for document in gold],
        ),
    }
    for way, systems in ways.items():
        turns = [[seconds(system) / len(texts) for system in systems] for _ in range(3)]
        ours, theirs, unrounded = map(median, zip(*turns, strict=True))
        print(
            f"  {way}: {1000 * ours:.1f} ms a document, spaCy {1000 * theirs:.1f} ms, ratio {ours / theirs:.2f} "
            f"({unrounded / theirs:.2f} without 8-bit arithmetic)",
            flush=True,
        )
    if name == "chemistry":
        few = sorted(gold, key=lambda document: len(document.text))[len(gold) // 4 :: len(gold) // 4][:3]
        pipeline = dutt_pipeline("google-bert/bert-base-uncased", annotator.model.schema, torch.device("cpu"))
        theirs = seconds(lambda: pipeline(few))
        ours = median(seconds(lambda: annotator.model.annotate(few)) for _ in range(5))
        print(
            f"  dutt2021 at BERT-base size: {theirs / 3:.1f} s a document, {theirs / ours:.0f} times as long",
            flush=True,
        )


if __name__ == "__main__":
    torch.set_num_threads(1)
    for starter in SPLITS:
        compare(starter, Path(sys.argv[1]), Path(sys.argv[2]))
