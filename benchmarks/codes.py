"""The figures on codes.

codes.py accuracy CORPUS TERMINOLOGY [MODEL]   a model on a corpus, the list's own names, and diagnoses.tsv
codes.py calibrate CORPUS...                   the weights of the coder's evidence, by cross-validation
codes.py refit MODEL OUT CORPUS...             the model with a new coder from this gold; its networks stay
codes.py scale                                 a terminology and a coder of 50,000 made-up codes
"""

import random
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from arcloop.codes.coder import Coder, gold_codes, load_coder
from arcloop.codes.features import phrase_key
from arcloop.codes.reader import read_terminology
from arcloop.codes.terminology import Terminology
from arcloop.document import CODE, Document
from arcloop.domains.oncology.icdo import parse_morphology
from arcloop.models.calibration import expected_calibration_error
from arcloop.packs.known import packs_named
from arcloop.scoring.metrics import ALL, evaluate
from arcloop_cli.corpora import labelled_documents

Line = tuple[str, list[str]]  # a text, and the codes that count as right

PACKS = packs_named(("spanish", "english", "oncology"))
N_FOLDS, N_CODES = 5, 50_000
FRAMES = ("Diagnóstico: {}.", "{}", "La biopsia confirma {} con márgenes libres.", "DIAGNÓSTICO ANATOMOPATOLÓGICO: {}.")


def plain_names(terminology: Terminology) -> list[Line]:
    """The name of each code without a grade or metastasis, less its ", SAI", in one of FRAMES."""
    rng, lines = random.Random(0), []
    for code, terms in terminology.terms.items():
        if terms and (parts := parse_morphology(code)) and not parts.grade and parts.behaviour in "0123":
            line = (frame := rng.choice(FRAMES)).format(re.sub(r",? SAI\b", "", terms[0]))
            lines.append((line.upper() if frame.isupper() else line, [code]))
    return lines


def diagnoses(part: str) -> list[Line]:
    """The lines of diagnoses.tsv that are in this part."""
    rows = (line.split("\t") for line in Path(__file__).with_name("diagnoses.tsv").read_text("utf-8").splitlines())
    return [(row[1], row[2].split()) for row in rows if row[0] == part]


def given_code(document: Document) -> str | None:
    """The code of a line's longest mention, without CANTEMIST's "/H", which registries do not use."""
    longest = max(document.mentions, key=lambda mention: mention.end - mention.start, default=None)
    return longest.code.removesuffix("/H") if longest and longest.code else None


def _report_lines(title: str, lines: Sequence[Line], found: Sequence[Document]) -> None:
    from arcloop.drawing.doubt import doubtful

    wrong = [document for document, (_, right) in zip(found, lines, strict=True) if given_code(document) not in right]
    n_silent = sum(bool(document.mentions) and not doubtful(document) for document in wrong)
    print(f"  {title}: {1 - len(wrong) / len(lines):.3f} of {len(lines)}; wrong and not marked doubtful: {n_silent}")


def _report_corpus(pairs: Sequence[tuple[Document, Document]]) -> None:
    report, outcomes = evaluate(pairs), []
    for gold, found in pairs:
        codes = {mention: mention.code for mention in gold.mentions}
        outcomes += [(m.attribute_scores[CODE], m.code == codes[m]) for m in found.mentions if m.code and m in codes]
    mentions, coded = (report[kind]["strict"][ALL]["f1"] for kind in ("mentions", "codes"))
    print(f"  corpus: mention F1 {mentions:.4f}, with its code {coded:.4f}")
    low = [is_right for score, is_right in outcomes if score < 0.5]
    print(f"  codes of right spans: {np.mean([is_right for _, is_right in outcomes]):.3f} right,", end=" ")
    print(f"calibration error {expected_calibration_error(outcomes):.3f}; below 0.5: {np.mean(low):.2f} of {len(low)}")


def accuracy(corpus: str, terminology: str, model: str = "oncology-es") -> None:
    """Without the terminology, and with it."""
    from arcloop.api import load

    bare, terms, gold = load(model).suggester, read_terminology(Path(terminology)), labelled_documents([Path(corpus)])
    sets = {
        "plain names": plain_names(terms),
        "diagnoses, tune": diagnoses("tune"),
        "diagnoses, test": diagnoses("test"),
    }
    for title, suggester in (("without", bare), ("with", replace(bare, terminology=terms))):
        print(title, "the terminology")
        _report_corpus(list(zip(gold, suggester.annotate(gold), strict=True)))
        for name, lines in sets.items():
            if lines:
                _report_lines(name, lines, suggester.annotate([Document(text=text) for text, _ in lines]))


def calibrate(*corpora: str) -> None:
    """A logistic regression of whether a guess is right, on phrases of held-out documents that were not taught."""
    documents = labelled_documents(map(Path, corpora))
    rows, outcomes = [], []
    for fold in range(N_FOLDS):
        taught = gold_codes(document for place, document in enumerate(documents) if place % N_FOLDS != fold)
        (coder := Coder(PACKS)).learn(taught)
        known = {phrase_key(phrase) for phrase, _ in taught}
        for phrase, code in gold_codes(documents[fold::N_FOLDS]):
            if phrase_key(phrase) not in known:
                guess, evidence = coder.guess(phrase)
                rows.append([*evidence, 1.0])
                outcomes.append(guess == code)
    before = {
        phrase: coder.code(phrase).code
        for phrase, _ in gold_codes(documents)
        if phrase_key(phrase) != phrase_key("carcinoma")
    }
    coder.learn([("carcinoma", "8070/3")])
    n_changed = sum(coder.code(phrase).code != code for phrase, code in before.items())
    n_untaught = sum(phrase_key(phrase) not in known for phrase in before)
    print(f'Correcting "carcinoma" recodes {n_changed} of {len(before)} others; {n_untaught} are untaught.')
    inputs, weights = np.array(rows), np.zeros(len(rows[0]))
    for _ in range(30):  # Newton's method
        fit = 1 / (1 + np.exp(-inputs @ weights))
        weights -= np.linalg.solve((inputs.T * fit * (1 - fit)) @ inputs, inputs.T @ (fit - outcomes))
    print(f"{np.mean(outcomes):.3f} of {len(outcomes)} guesses are right. Weights, then intercept: {weights.round(2)}")


def refit(model: str, out: str, *corpora: str) -> None:
    """The weights are written in 8 bits, as a starter's are."""
    from arcloop.models.lineage import read_lineage
    from arcloop.models.manifest import read_manifest
    from arcloop.neural.folder import load_model, save_model

    folder = Path(model)
    network = load_model(folder, "cpu", int8=False)
    member = next(member for member in network.members if member.coder)
    member.coder = Coder(network.schema.packs)
    member.finish(labelled_documents(map(Path, corpora)))
    save_model(network, Path(out), about=read_manifest(folder).about, compact=True, lineage=read_lineage(folder))


def made_up_names() -> dict[str, list[str]]:
    """N_CODES codes with three names each, of two to seven words from a vocabulary with Zipf's frequencies."""
    rng = random.Random(0)
    syllables = [consonant + vowel for consonant in "bcdfglmnprstvz" for vowel in "aeiou"]
    words = ["".join(rng.choices(syllables, k=rng.randint(3, 6))) for _ in range(20_000)]
    sums = np.cumsum(1 / np.arange(1, len(words) + 1)).tolist()
    return {
        f"C{number:06}": [" ".join(rng.choices(words, cum_weights=sums, k=rng.randint(2, 7))) for _ in range(3)]
        for number in range(N_CODES)
    }


@contextmanager
def _measured(title: str) -> Iterator[None]:
    process = psutil.Process()
    before, started = process.memory_info().rss, time.process_time()
    yield
    print(f"{title}: {time.process_time() - started:.1f} s, {(process.memory_info().rss - before) / 1e6:+.0f} MB")


def scale() -> None:
    """Processor time, and the growth of the process."""
    names = made_up_names()
    sample = [(terms[0], code) for code, terms in names.items()][::50]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "terms.tsv").write_text("".join("\t".join([code, *own]) + "\n" for code, own in names.items()))
        with _measured("reading and indexing the terminology"):
            terminology = read_terminology(folder / "terms.tsv")
            listed = terminology.coder(["spanish"])
        with _measured(f"coding {len(sample)} of its names with a word added"):
            found = [listed.code(f"{name} derecho") for name, _ in sample]
        print("  right:", sum(bool(own) and own.code == code for own, (_, code) in zip(found, sample, strict=True)))
        with _measured("teaching a coder one name of each code"):
            (coder := Coder(PACKS)).learn((terms[0], code) for code, terms in names.items())
        coder.save(folder)
        with _measured(f"loading that coder of {(folder / 'coder.safetensors').stat().st_size / 1e6:.0f} MB"):
            loaded = load_coder(folder, PACKS)
        with _measured(f"coding {len(sample)} of its names with a word added"):
            print("  right:", sum(loaded.code(f"{name} derecho").code == code for name, code in sample))


if __name__ == "__main__":
    {"accuracy": accuracy, "calibrate": calibrate, "refit": refit, "scale": scale}[sys.argv[1]](*sys.argv[2:])
