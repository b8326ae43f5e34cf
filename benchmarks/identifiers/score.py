"""How well identifiers are found and masked: score.py [--model FOLDER] [--show] CORPUS...

A CORPUS has MEDDOCAN's labels: BRAT, or a .txt of notes parted by lines of ---, with each identifier as ⟦words|LABEL⟧.
An identifier counts as masked only if none of its letters or digits is left. For any other gold corpus, this checks
that masking keeps its mentions and arcs. --show prints what was missed or masked in vain.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from arcloop.api import load
from arcloop.document import Document, Mention, Span
from arcloop.masking.deidentifier import Deidentifier
from arcloop.masking.documents import Mask
from arcloop.masking.finding import model_finder
from arcloop.masking.options import MaskOptions
from arcloop.masking.signs import signs_in
from arcloop.packs.known import identifier_pack
from arcloop.scoring.metrics import mention_counts, total
from arcloop_cli.corpora import labelled_documents

RULES = identifier_pack()[1]


def marked_notes(path: Path) -> Iterator[Document]:
    for note in re.split(r"(?m)^---\s*$", path.read_text(encoding="utf-8")):
        text, mentions = "", []
        for plain, words, label in re.findall(r"([^⟦]*)(?:⟦([^|⟧]+)\|(\w+)⟧|\Z)", note.strip()):
            text += plain + words
            mentions += [Mention(label=label, fragments=(Span(len(text) - len(words), len(text)),))] if label else []
        if text:
            yield Document(text=text).annotated(mentions)


def places_of(mentions: list[Mention] | tuple[Mention, ...]) -> set[int]:
    return {place for mention in mentions for place in range(mention.start, mention.end)}


def score_masking(gold: list[Document], model: str, *, show: bool) -> None:
    strict = total(mention_counts, zip(gold, load(model).suggester.annotate(gold), strict=True))
    print(f"  strict F1 {strict.f1:.3f} (precision {strict.precision:.3f}, recall {strict.recall:.3f})")
    find = model_finder(RULES, model)
    wanted, missed, words = Counter[str](), Counter[str](), Counter[bool]()
    for document in gold:
        text = document.text
        masked = places_of(Mask(RULES, text, find(text)).identifiers)
        for mention in document.mentions:
            wanted[mention.label] += 1
            if any(text[place].isalnum() for place in places_of([mention]) - masked):
                missed[mention.label] += 1
                if show:
                    left = "".join("_" if p in masked else text[p] for p in range(mention.start, mention.end))
                    print(f"    left: {text[max(0, mention.start - 25) : mention.start]!r} {left!r} {mention.label}")
        identifiers = places_of(document.mentions)
        for word in re.finditer(r"\w+", text):
            if identifiers.isdisjoint(range(*word.span())):
                words[is_masked := not masked.isdisjoint(range(*word.span()))] += 1
                if show and is_masked:
                    print(f"    in vain: {text[max(0, word.start() - 25) : word.start()]!r} {word[0]!r}")
    print(f"  identifiers masked {1 - missed.total() / wanted.total():.3f} of {wanted.total():,}; left: {dict(missed)}")
    print(f"  other words masked {words[True] / words.total():.2%} of {words.total():,}")
    print(f"  the checklist lists {sum(bool(signs_in(d.bare())) for d in gold)} of {len(gold)} documents")


def check_gold(gold: list[Document]) -> None:
    masker, n_changed = Deidentifier(MaskOptions()), 0
    for document in gold:
        masked, mask = masker.masked(document)
        after, identifiers = {m.id: m for m in masked.mentions}, places_of(mask.identifiers)
        for mention in document.mentions:
            same = after.get(mention.id)
            if identifiers.isdisjoint(places_of([mention])):
                was = mention.label, document.text_of(mention), mention.all_attributes
                n_changed += not same or was != (same.label, masked.text_of(same), same.all_attributes)
        arcs = [{(a.label, a.source.id, a.target.id) for a in own.relations} for own in (document, masked)]
        n_changed += len({arc for arc in arcs[0] if arc[1] in after and arc[2] in after} ^ arcs[1])
    print(f"  {sum(len(d.mentions) for d in gold):,} mentions and {sum(len(d.relations) for d in gold):,} arcs")
    print("  " + " ".join(masker.tally.sentences()[:2]), f"Any other that changed: {n_changed}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--model", default=RULES.starter)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    for path in arguments.corpora:
        print(path.name)
        documents = list(marked_notes(path)) if path.suffix == ".txt" else labelled_documents([path])
        if any(mention.label in RULES.placeholders for document in documents for mention in document.mentions):
            score_masking(documents, arguments.model, show=arguments.show)
        else:
            check_gold(documents)
