"""Write the short names of codes that Arcloop ships, from CANTEMIST's mentions: code_names.py CORPUS..."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from arcloop.codes.coder import gold_codes
from arcloop.codes.stems import Stemmer, is_statement
from arcloop.document import Document
from arcloop.domains.oncology.icdo import ICD_O, METASTATIC, SHORT_NAMES, parse_morphology
from arcloop.packs.known import packs_named
from arcloop.text.words import fold
from arcloop_cli.corpora import labelled_documents

CREDIT = """\
# For each ICD-O code, a mention that CANTEMIST's train and dev1 sets often give it. They are not ICD-O's names.
# CANTEMIST: Miranda-Escalada, Farré and Krallinger, IberLEF 2020, zenodo.org/record/3978041. CC BY 4.0.
"""
STEMMER = Stemmer(packs_named(("spanish", "oncology")).lexicons)
SHORTEST, LONGEST = 5, 60  # characters; what is shorter is an abbreviation
ONE_CASE = re.compile(r"\d\d|t\d|[(:]|estadi|derech|izquierd|probable|recaida|recidiva")  # says more than any code
# These codes stand for any tumour that the text does not name, so no one mention describes them.
UNSPECIFIC = {
    "8000/0": "Tumor benigno, sin más datos",
    "8000/1": "Tumor, sin más datos",
    "8000/3": "Cáncer o malignidad, sin más datos",
}
RENAMED = {"9650/3": "Linfoma de Hodgkin"}  # the corpus has only the name that has gone out of use


def _plain(phrase: str) -> str:
    """The phrase up to any statement of grade."""
    end = next((token.start for token in STEMMER.tokens(phrase) if is_statement(token.stem)), len(phrase))
    return re.sub(r"([\s,(]+|\bde\b|\bcon\b)+$", "", phrase[:end])


def mention_names(documents: Sequence[Document]) -> dict[str, str]:
    """For codes without grade or "/H", the commonest mention of those that have this code more than another."""
    codes: dict[str, Counter[str]] = defaultdict(Counter)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for phrase, code in gold_codes(documents):
        wider = ICD_O.broader(code.removesuffix("/H"))
        phrase = " ".join((_plain(phrase) if len(wider) > 1 else phrase).split())
        if SHORTEST <= len(phrase) <= LONGEST and not ONE_CASE.search(fold(phrase)) and not code.endswith("/H"):
            codes[fold(phrase)][wider[-1]] += 1
            spellings[fold(phrase)][phrase.lower() if phrase.isupper() else phrase] += 1
    names = UNSPECIFIC | RENAMED
    for phrase in sorted(codes, key=lambda phrase: (-codes[phrase].total(), len(phrase), phrase)):
        spelling = spellings[phrase].most_common(1)[0][0]
        names.setdefault(codes[phrase].most_common(1)[0][0], spelling[0].upper() + spelling[1:])
    return names


def short_names(documents: Sequence[Document]) -> dict[str, str]:
    """A metastasis is named after its primary tumour, and a graded code after the ungraded one."""
    names, found = mention_names(documents), {}
    for code in sorted({code for _, code in gold_codes(documents)} | set(names)):
        if not (parts := parse_morphology(code)) or parts.has_modifier:
            continue
        name = names.get(ICD_O.broader(code)[-1])
        if parts.behaviour == METASTATIC and parts.cell_type != "8000":
            primary = names.get(f"{parts.cell_type}/3")
            name = f"{primary}, metástasis" if primary else name
        if name:
            found[code] = f"{name}, grado {parts.grade}" if "1" <= parts.grade <= "4" else name
    return found


if __name__ == "__main__":
    found = short_names(labelled_documents(map(Path, sys.argv[1:])))
    SHORT_NAMES.write_text(CREDIT + "".join(f"{code}\t{name}\n" for code, name in found.items()), encoding="utf-8")
