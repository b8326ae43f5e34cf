"""NUBes's scopes of negation and doubt, as examples for a model and as its test.

assertions.py examples NUBES OUT.jsonl TUMOURS...   write examples for `--attributes-from`
assertions.py score MODEL NUBES                     score the model's flags on the mentions that it finds
"""

import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from arcloop.attributes import ASSERTION, NEGATED, SPECULATED
from arcloop.document import Document, Mention, Span
from arcloop.formats.jsonl import to_record
from arcloop.scoring.metrics import Counts, attribute_counts, bootstrap_f1, by_value
from arcloop_cli.corpora import labelled_documents

LABEL = "MORFOLOGIA_NEOPLASIA"
REPORT_LINES, N_REPORTS = Path(__file__).with_name("report_lines.txt"), 120
SPECIMENS = (
    "[Ganglio centinela|El ganglio centinela|Ganglios linfáticos|Márgenes|Los márgenes quirúrgicos|Bordes de resección|"
    "Citología|La biopsia|Biopsia de colon|Médula ósea|La ecografía|El TAC|Líquido pleural|Piel de espalda|La pieza]"
)
GENERAL_NAMES = ("tumor", "neoplasia", "metástasis", "micrometástasis", "malignidad", "células tumorales", "carcinoma")
SLOTS = {"": {}, "N": {ASSERTION: NEGATED}, "S": {ASSERTION: SPECULATED}}
AFTER_A_SHORT_WORD = re.compile(r"(?<!\S)(?:de|por|con|sin|una?|la|el|[yo,:]|ni) (\w{4,}(?: \w{4,})?)")
ANY_WORD = re.compile(r"(?<!\S)([^\W\d]{5,})")


def assertion_of(span: Span, document: Document) -> dict[str, str]:
    """By the smallest scope that holds the span's first word."""
    scopes = [
        (arc.target.end - arc.target.start, NEGATED if arc.source.label.startswith("Neg") else SPECULATED)
        for arc in document.relations
        if arc.label in ("Scope", "DiscScope") and arc.source.label.endswith("Marker")
        if arc.target.start <= span.start < arc.target.end
    ]
    return {ASSERTION: min(scopes)[1]} if scopes else {}


def sentences(document: Document, phrases: Sequence[str], rng: random.Random) -> Iterator[tuple[str, list[Mention]]]:
    """Sentences with examples in them: tumours, disorders in a scope, and other words in or out of one.

    NUBes marks nothing outside a scope, so without those other words every example would be flagged.
    """
    tumour = re.compile(rf"\b({'|'.join(map(re.escape, sorted(set(phrases), key=lambda p: (-len(p), p))))})\b", re.I)
    for line in re.finditer(r".+", document.text):
        marked = [m for m in document.mentions if line.start() <= m.start and m.end <= line.end()]
        tumours, nouns, words = (
            [Span(*match.span(1)) for match in pattern.finditer(document.text, *line.span())]
            for pattern in (tumour, AFTER_A_SHORT_WORD, ANY_WORD)
        )
        if not marked and not tumours and rng.random() > 0.12:
            continue
        disorders = [m.fragments[0] for m in marked if m.label == "DISO"]
        taken = [m.fragments[0] for m in marked if m.label.endswith("Marker")]
        spans = []
        for span in (
            *tumours,
            *disorders,
            *rng.sample(nouns, min(3, len(nouns))),
            *rng.sample(words, min(1, len(words))),
        ):
            if not any(map(span.overlaps, (*taken, *spans))):
                spans.append(span)
        text, mentions, done = "", [], line.start()
        for span in sorted(spans):
            text += document.text[done : span.start]
            # Some become a tumour's name, in and out of scopes, so that the name alone tells nothing.
            is_swapped = span not in tumours and rng.random() < 0.3
            phrase = rng.choice(phrases) if is_swapped else document.text[slice(*span)]
            fragment = Span(len(text), len(text) + len(phrase))
            mentions.append(Mention(label=LABEL, fragments=(fragment,), attributes=assertion_of(span, document)))
            text, done = text + phrase, span.end
        yield text + document.text[done : line.end()] + "\n", mentions


def report_lines(phrases: Sequence[str], rng: random.Random) -> Iterator[tuple[str, list[Mention]]]:
    """Each of report_lines.txt once, in a random order, with tumours in its slots. Half are in capitals."""
    frames = [line for line in REPORT_LINES.read_text("utf-8").splitlines() if not line.startswith("#")]
    for frame in rng.sample(frames, len(frames)):
        drawn = re.sub(r"\[(.*?)\]", lambda match: rng.choice(match[1].split("|")), frame.replace("@", SPECIMENS))
        text, mentions = "", []
        for place, part in enumerate(re.split(r"\{(\w?)\}", " ".join(drawn.split()))):
            if place % 2:
                span = Span(len(text), len(text := text + rng.choice(rng.choice([phrases, phrases, GENERAL_NAMES]))))
                mentions.append(Mention(label=LABEL, fragments=(span,), attributes=SLOTS[part]))
            else:
                text += part
        yield (text.upper() if rng.random() < 0.5 else text[0].upper() + text[1:]) + ".\n", mentions


def _record(name: str, lines: Iterator[tuple[str, list[Mention]]]) -> str:
    text, mentions = "", []
    for line, own in lines:
        mentions += [replace(m, fragments=(Span(m.start + len(text), m.end + len(text)),)) for m in own]
        text += line
    return json.dumps(to_record(Document(name=name, text=text).annotated(mentions))) + "\n" if mentions else ""


def examples(nubes: str, out: str, *tumours: str) -> None:
    """A document of examples for each of NUBes's files, and then some of report lines."""
    counts = Counter(d.text_of(m).lower() for d in labelled_documents(map(Path, tumours)) for m in d.mentions)
    phrases = [p for p, count in sorted(counts.items()) if count > 1 and len(p) > 4 for _ in range(round(count**0.5))]
    rng = random.Random(0)
    records = [_record(d.name, sentences(d, phrases, rng)) for d in labelled_documents([Path(nubes)])]
    records += [_record(f"lines-{number}", report_lines(phrases, rng)) for number in range(N_REPORTS)]
    Path(out).write_text("".join(records))


def score(model: str, nubes: str) -> None:
    """NUBes does not mark tumours, so the mentions are the model's own, and only their flags are scored."""
    from arcloop.api import load

    gold, loaded = labelled_documents([Path(nubes)]), load(model).suggester
    pairs = [
        (found.annotated(replace(m, attributes=assertion_of(m.fragments[0], marked)) for m in found.mentions), found)
        for marked, found in zip(gold, loaded.annotate(gold), strict=True)
    ]
    counts = [attribute_counts(*pair) for pair in pairs]
    print(
        f"{sum(len(found.mentions) for _, found in pairs)} mentions; 95% interval",
        *map("{:.3f}".format, bootstrap_f1(counts)),
    )
    for name, count in {"flags": sum(counts, Counts()), **by_value(pairs)}.items():
        print(f"{name}: F1 {count.f1:.3f}, P {count.precision:.3f}, R {count.recall:.3f}, of {count.gold}")


if __name__ == "__main__":
    {"examples": examples, "score": score}[sys.argv[1]](*sys.argv[2:])
