"""The Spanish starters on hospital-style text, and their assertions.

score.py notes SPLIT [--clinical MODEL] [--oncology MODEL] [--errors]
score.py nubes FOLDER [--oncology MODEL]

SPLIT is dev or test. A language model wrote and labelled the texts in blind/ without sight of the templates. Study the
errors of dev alone. In those files `---` parts the texts, and a mention is ⟦its words|what is true of it⟧.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import nubes

from arcloop.api import load
from arcloop.attributes import ASSERTION, EXPERIENCER, FAMILY_MEMBER, HYPOTHETICAL, NEGATED, SPECULATED
from arcloop.document import Document, Mention, Span
from arcloop.predicting.suggester import Suggester
from arcloop.scoring.metrics import Counts, attribute_counts, bootstrap_f1, by_value
from arcloop_cli.corpora import labelled_documents

BLIND = Path(__file__).with_name("blind")
KINDS = ("affirmed", "negated", "speculated", "relative")
Note = tuple[Document, dict[Mention, frozenset[str]]]


def _wrapped(text: str) -> str:
    return re.sub(r"(?m)(.{1,48})(?: |$)", lambda match: match[1] + "\n" * (len(match[0]) > len(match[1])), text)


# None of these moves a mention.
STYLES: dict[str, Callable[[str], str]] = {"as written": str, "in capitals": str.upper, "wrapped at 48": _wrapped}


def read_notes(path: Path, newline: str = "\n") -> list[Note]:
    notes = []
    for source in path.read_text("utf-8").strip().split("\n---\n"):
        text, truths = "", {}
        for place, part in enumerate(re.split("[⟦⟧]", source.replace("\n", newline))):
            words, _, kinds = part.rpartition("|") if place % 2 else (part, "", "")
            if kinds:
                span = Span(len(text), len(text) + len(words))
                truths[Mention(label="FINDING", fragments=(span,))] = frozenset(re.split("[,+]", kinds))
            text += words
        notes.append((Document(text=text).annotated(truths), truths))
    return notes


def said_of(mention: Mention) -> frozenset[str]:
    """The texts call a condition speculated, and `clinical-es` calls it hypothetical."""
    names = {NEGATED: "negated", SPECULATED: "speculated", HYPOTHETICAL: "speculated", FAMILY_MEMBER: "relative"}
    values = (mention.attributes.get(name) for name in (ASSERTION, EXPERIENCER))
    return frozenset(names.get(value, value) for value in values if value and value != "Patient") or frozenset(
        KINDS[:1]
    )


def match_of(wanted: Mention, found: Document, label: str | None) -> Mention | None:
    """The suggestion that shares most with it, unless that runs on into another line of a list."""
    own = (m for m in found.mentions if m.overlaps(wanted) and label in (None, m.label))
    fair = (m for m in own if found.text_of(m).count("\n") <= found.text_of(wanted).count("\n") + 1)
    return max(fair, key=lambda m: (min(m.end, wanted.end) - max(m.start, wanted.start), m.start - m.end), default=None)


def report(
    title: str, notes: Sequence[Note], found: Iterable[Document], label: str | None, only: str, errors: bool
) -> None:
    right, met, n_wanted, n_found = Counter[str](), Counter[str](), 0, 0
    for (_, truths), document in zip(notes, found, strict=True):
        for mention, truth in truths.items():
            if only and only not in truth:
                continue
            match, truth = match_of(mention, document, label), truth.intersection(KINDS)
            n_wanted, n_found = n_wanted + 1, n_found + bool(match)
            met.update(truth if match else ())
            right.update(truth if match and said_of(match) == truth else ())
            if errors and not (match and said_of(match) == truth):
                before, after = document.text[: mention.start][-90:], document.text[mention.end :][:40]
                print(f"    {sorted(said_of(match)) if match else 'missed'} for {sorted(truth)}:", end=" ")
                print(repr(f"{before}⟦{document.text_of(mention)}⟧{after}" if match else document.text_of(mention)))
    shares = (f"{kind} {right[kind] / met[kind]:.3f} ({right[kind]}/{met[kind]})" for kind in KINDS if met[kind])
    print(f"{title}: found {n_found / n_wanted:.3f} of {n_wanted};", ", ".join(shares))


def score_notes(split: str, clinical: str, oncology: str, errors: bool) -> None:
    errors = errors and split == "dev"
    notes, alone = read_notes(BLIND / f"assertions-{split}.txt"), Suggester(domains=("spanish",))
    ways = {name: [(replace(d, text=style(d.text)), truths) for d, truths in notes] for name, style in STYLES.items()}
    ways["with CRLF"] = read_notes(BLIND / f"assertions-{split}.txt", "\r\n")
    for name, own in ways.items():
        found = alone.predict_attributes([document for document, _ in own])
        report(f"given mentions, {name}", own, found, None, "", errors and name == "as written")
    documents, tumours = [document for document, _ in notes], load(oncology).suggester
    report("clinical-es, as DISO", notes, load(clinical).suggester.annotate(documents), "DISO", "", errors)
    report("oncology-es", notes, tumours.annotate(documents), None, "tumour", errors)
    score_lists(read_notes(BLIND / f"tumours-{split}.txt"), tumours, errors)


def score_lists(lists: Sequence[Note], suggester: Suggester, errors: bool) -> None:
    """A tumour is found if a mention overlaps it and keeps to its line."""
    for name, style in {"as written": str, "in capitals": str.upper, "in lower case": str.lower}.items():
        found = suggester.annotate([Document(text=style(document.text)) for document, _ in lists])
        pairs = [(mention, own) for (_, truths), own in zip(lists, found, strict=True) for mention in truths]
        missed = [
            own.text_of(mention)
            for mention, own in pairs
            if not any(m.overlaps(mention) and "\n" not in own.text_of(m) for m in own.mentions)
        ]
        n_exact = sum(any(m.fragments == mention.fragments for m in own.mentions) for mention, own in pairs)
        n_others = sum(
            not any(map(m.overlaps, t)) for (_, t), own in zip(lists, found, strict=True) for m in own.mentions
        )
        print(
            f"tumours one to a line, {name}: found {1 - len(missed) / len(pairs):.3f} of {len(pairs)},",
            f"{n_exact / len(pairs):.3f} with the same edges, and {n_others} other mentions",
            *(missed if errors else ()),
        )


def _with_scopes(document: Document, marked: Document) -> Document:
    """Each mention with the assertion of the smallest scope that holds its first word."""
    pairs, mentions = nubes.scopes(marked), []
    for mention in document.mentions:
        values = [
            NEGATED if m.label.startswith("Neg") else SPECULATED for m in nubes.markers_over(mention.start, pairs)
        ]
        mentions.append(replace(mention, attributes={ASSERTION: values[0]} if values else {}))
    return replace(document.annotated(mentions), unchecked=frozenset({EXPERIENCER}))


def score_nubes(folder: str, oncology: str) -> None:
    """NUBes does not mark tumours, so first the mentions are the starter's own. Then they are given."""
    gold, rng = labelled_documents([Path(folder)]), random.Random(0)
    spans = ([span for _, states in nubes.labelled_lines(d, rng) for span in states] for d in gold)
    given = [d.annotated(Mention(label="X", fragments=(s,)) for s in own) for d, own in zip(gold, spans, strict=True)]
    suggester = load(oncology).suggester
    ways = {"tumours found": suggester.annotate(gold), "events and other words": suggester.predict_attributes(given)}
    for name, found in ways.items():
        pairs = [(_with_scopes(own, marked), own) for marked, own in zip(gold, found, strict=True)]
        counts = [attribute_counts(*pair) for pair in pairs]
        low, high = bootstrap_f1(counts)
        print(f"{sum(len(own.mentions) for own in found)} {name}; 95% interval {low:.3f} to {high:.3f}")
        for kind, count in {"flags": sum(counts, Counts()), **by_value(pairs)}.items():
            print(f"  {kind}: F1 {count.f1:.3f}, P {count.precision:.3f}, R {count.recall:.3f}, of {count.gold}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["notes", "nubes"])
    parser.add_argument("where")
    parser.add_argument("--clinical", default="clinical-es")
    parser.add_argument("--oncology", default="oncology-es")
    parser.add_argument("--errors", action="store_true")
    given = parser.parse_args()
    if given.what == "notes":
        score_notes(given.where, given.clinical, given.oncology, given.errors)
    else:
        score_nubes(given.where, given.oncology)
