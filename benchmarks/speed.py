"""The starters beside spaCy and dutt2021 on one core, in CPU seconds: speed.py CORPORA WORK [NAME[=MODEL]|dutt2021]...

Needs `pip install spacy`. Its recognisers are trained briefly on the same splits, into WORK, and kept. Each figure is
the median of nine turns. The starters also give arcs or codes, which spaCy does not.
"""

import random
import sys
from pathlib import Path
from statistics import median

import spacy
import torch
from spacy.training import Example

from arcloop.api import load
from arcloop.models.catalogue import light_starters
from arcloop_cli.corpora import labelled_documents
from timing import dutt_pipeline, seconds

SPLITS = {  # language, training split, timed split, documents timed
    "chemistry": ("en", "chemu-ref/train", "chemu-ref/valid", 60),
    "oncology-es": ("es", "cantemist/train", "cantemist/dev2", 20),
    "clinical-es": ("es", "ct-ebm-sp/train", "ct-ebm-sp/dev", 30),
}
SPACY_CHARACTERS = 120_000


def trained_spacy(language: str, corpus: Path, folder: Path) -> spacy.Language:
    """Its default CPU recogniser. One pass over a sample is enough, since more training does not change its speed."""
    if not folder.exists():
        documents = labelled_documents([corpus])
        documents = documents[:: 1 + sum(len(document.text) for document in documents) // SPACY_CHARACTERS]
        spacy.util.fix_random_seed(0)
        nlp, examples = spacy.blank(language), []
        nlp.add_pipe("ner")
        for document in documents:
            reference = nlp.make_doc(document.text)
            spans = (reference.char_span(*m.fragments[0], m.label, alignment_mode="expand") for m in document.mentions)
            reference.ents = spacy.util.filter_spans(span for span in spans if span)
            examples.append(Example(nlp.make_doc(document.text), reference))
        optimizer = nlp.initialize(lambda: examples)
        random.Random(0).shuffle(examples)
        for example in examples:
            nlp.update([example], sgd=optimizer, drop=0.1)
        folder.parent.mkdir(parents=True, exist_ok=True)
        nlp.to_disk(folder)
    return spacy.load(folder)


def compare(name: str, model: str, corpora: Path, work: Path) -> None:
    """Ours and spaCy take turns, so that whatever else the machine does slows both."""
    language, train, valid, n_timed = SPLITS[name]
    nlp, annotator = trained_spacy(language, corpora / train, work / f"spacy-{name}"), load(model, device="cpu")
    texts = [document.text for document in labelled_documents([corpora / valid])[:n_timed]]
    ways = {
        "one by one": (lambda: list(map(annotator.annotate, texts)), lambda: list(map(nlp, texts))),
        "in batches": (lambda: annotator.annotate_all(texts), lambda: list(nlp.pipe(texts, batch_size=32))),
    }
    for way, systems in ways.items():
        _, *turns = ([seconds(system) / len(texts) for system in systems] for _ in range(10))  # the first warms up
        ours, theirs = map(median, zip(*turns, strict=True))
        print(
            f"{name}, {way}: {1000 * ours:.1f} ms a document, spaCy {1000 * theirs:.1f} ms, ratio {ours / theirs:.2f}"
        )


def compare_with_dutt(corpora: Path) -> None:
    """On three snippets of middling length."""
    gold, model = labelled_documents([corpora / "chemu-ref/valid"]), load("chemistry", device="cpu").suggester
    few = sorted(gold, key=lambda document: len(document.text))[len(gold) // 4 :: len(gold) // 4][:3]
    pipeline = dutt_pipeline("google-bert/bert-base-uncased", model.predictor.schema, torch.device("cpu"))
    theirs, ours = seconds(lambda: pipeline(few)), median(seconds(lambda: model.annotate(few)) for _ in range(5))
    print(f"dutt2021 at BERT-base size: {theirs / 3:.1f} s a document, {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    torch.set_num_threads(1)
    for choice in sys.argv[3:] or [*light_starters(), "dutt2021"]:
        starter, _, folder = choice.partition("=")
        if starter == "dutt2021":
            compare_with_dutt(Path(sys.argv[1]))
        else:
            compare(starter, folder or starter, Path(sys.argv[1]), Path(sys.argv[2]))
