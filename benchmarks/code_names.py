"""Write the short names of codes that Arcloop ships, from CANTEMIST's mentions: code_names.py CORPUS..."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from arcloop.codes.codebook import SHORT_NAMES
from arcloop.codes.spelling import fold
from arcloop.document import Document
from arcloop_cli.corpora import labelled_documents

CREDIT = """\
# For each ICD-O code, the mention that CANTEMIST's train and dev1 sets most often give it. They are not ICD-O's names.
# CANTEMIST: Miranda-Escalada, Farré and Krallinger, IberLEF 2020, zenodo.org/record/3978041. CC BY 4.0.
"""
SHORTEST, LONGEST = 5, 80  # characters; what is shorter is an abbreviation


def short_names(documents: Sequence[Document]) -> dict[str, str]:
    """Each code's commonest mention, among those that more often have this code than another."""
    codes: dict[str, Counter[str]] = defaultdict(Counter)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for mention in document.mentions:
            phrase = " ".join(document.text_of(mention).split())
            if mention.code and SHORTEST <= len(phrase) <= LONGEST:
                codes[fold(phrase)][mention.code] += 1
                spellings[fold(phrase)][phrase] += 1
    names: dict[str, str] = {}
    for phrase in sorted(codes, key=lambda phrase: (-codes[phrase].total(), len(phrase), phrase)):
        spelling = spellings[phrase].most_common(1)[0][0]
        names.setdefault(codes[phrase].most_common(1)[0][0], spelling[0].upper() + spelling[1:])
    return dict(sorted(names.items()))


if __name__ == "__main__":
    found = short_names(labelled_documents(map(Path, sys.argv[1:])))
    SHORT_NAMES.write_text(CREDIT + "".join(f"{code}\t{name}\n" for code, name in found.items()), encoding="utf-8")
