"""Made-up documents whose annotation a small model can learn in seconds."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from arcloop.document import Document, Mention, Relation, Span
from arcloop.formats.brat.writer import write_ann
from arcloop_labelstudio.config.writer import write_config

ROOT = Path(__file__).resolve().parents[2]
CORPORA = ROOT.parent / "shared" / "corpora"
needs_corpora = pytest.mark.skipif(not CORPORA.is_dir(), reason="../shared/corpora, the real corpora, is absent")
ARCS = ["REACTION_ASSOCIATED", "TRANSFORMED", "WORK_UP", "COREFERENCE", "CONTAINED"]
CHEMISTRY = write_config(["ENTITY"], ARCS)
GARDEN = write_config(["PLANT", "TOOL"], ["CUTS"], codes=True)
PLANTS = {"rose": "1001/3", "willow": "1002/3", "ivy": "1003/6", "hazel": "1004/31", "fern": "1005/0"}


def marked(source, arcs=(), name=""):
    """From "[text|LABEL|key|code]" marks. Marks that share a key are one mention's fragments; arcs name keys."""
    text, found = "", {}
    for number, part in enumerate(re.split(r"(\[[^\]]*\|[^\]]*\])", source)):
        if number % 2:
            part, label, key, code = [*part[1:-1].split("|"), None, None][:4]
            found.setdefault(key or number, (label, code, []))[2].append(Span(len(text), len(text) + len(part)))
        text += part
    mentions = {
        key: Mention(label=label, fragments=tuple(spans), code=code) for key, (label, code, spans) in found.items()
    }
    relations = [Relation(label=label, source=mentions[a], target=mentions[b]) for label, a, b in arcs]
    return Document(name=name, text=text).annotated(mentions.values(), relations)


def garden(count, seed=0):
    """Each has an arc, codes, and in every third a discontinuous mention."""
    rng, documents = random.Random(seed), []
    for number in range(count):
        plant, other = rng.sample(sorted(PLANTS), 2)
        tool, day = rng.choice(["shears", "saw", "knife"]), rng.choice(["Monday", "Friday", "Sunday"])
        split = "[old|PLANT|p|{0}] (we think) [{1}|PLANT|p]" if number % 3 == 0 else "[{1}|PLANT|p|{0}]"
        source = (
            f"On {day} {seed}-{number} we found our {split.format(PLANTS[plant], plant)} too tall. "
            f"It was trimmed with [the {tool}|TOOL|t] while our [{other}|PLANT|o|{PLANTS[other]}] got water."
        )
        documents.append(marked(source, [("CUTS", "t", "p")], name=f"note-{seed}-{number}"))
    return documents


def procedures(count, seed=0):
    """Chemistry that the starter can read, with a label that it has never seen."""
    rng, documents = random.Random(seed), []
    for number in range(count):
        reagent = rng.choice(["Aniline", "Benzylamine", "Morpholine", "Piperidine", "Phenol"])
        solvent, wash = rng.choice(["toluene", "methanol", "THF"]), rng.choice(["water", "brine"])
        source = (
            f"[{reagent} ({seed + 1}.{number} g)|ENTITY|a] was dissolved in "
            f"[{solvent} ({rng.randint(5, 90)} mL)|ENTITY|b]. "
            f"[The mixture|ENTITY|c] was stirred for [{rng.randint(2, 48)} "
            f"{rng.choice(['h', 'min'])}|TIME], washed with "
            f"[{wash}|ENTITY|d] and concentrated to give [the title compound ({rng.randint(100, 900)} mg)|ENTITY|e]."
        )
        arcs = [(ARCS[0], "c", "a"), (ARCS[0], "c", "b"), ("WORK_UP", "e", "c"), ("WORK_UP", "e", "d")]
        documents.append(marked(source, arcs, name=f"procedure-{seed}-{number}"))
    return documents


def scrambled(documents, seed=0):
    """The same texts with mentions on random words, and random labels and arcs."""
    rng, spoilt = random.Random(seed), []
    for document in documents:
        words = rng.sample(
            [Span(*match.span()) for match in re.finditer(r"\w+", document.text)], len(document.mentions)
        )
        mentions = [
            Mention(label=mention.label, fragments=(span,))
            for mention, span in zip(document.mentions, words, strict=True)
        ]
        arcs = [replace(arc, source=a, target=b) for arc in document.relations for a, b in [rng.sample(mentions, 2)]]
        spoilt.append(document.annotated(mentions, arcs))
    return spoilt


def write_brat(documents, folder):
    folder.mkdir(parents=True)
    for document in documents:
        (folder / f"{document.name}.txt").write_bytes(document.text.encode())
        (folder / f"{document.name}.ann").write_bytes(write_ann(document)[0].encode())
    return folder


def content(document):
    """What two documents must share to be the same, codes included."""
    return document.text, {(mention, mention.code) for mention in document.mentions}, set(document.relations)


def files_of(folder, pattern="*"):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}
