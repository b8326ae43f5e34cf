"""Varied training text for deid-es: training_text.py CORPORA OUT.jsonl SEED

MEDDOCAN's identifiers sit in regular headers. This adds its training cases with other names, and notes that are made
from grammar.txt, Faker's names and sentences without identifiers, some in capitals, in lower case or without accents.
"""

import json
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from arcloop.document import Document, Mention, Span
from arcloop.formats.jsonl import to_record
from arcloop_cli.corpora import labelled_documents

Piece = tuple[str, str | None]  # some text, and its label if it is an identifier
N_NOTES = 20_000
SENTENCE_END = re.compile(r"(?<=\.) +(?=[A-ZÁÉÍÓÚ])|\n")
# The other corpora's identifiers are not labelled, so a sentence that may hold one is not used.
MAY_IDENTIFY = re.compile(
    r"(?i)\b(?:(?:19|20)\d\d|\d{1,2} ?[/-] ?\d{1,2}|\d+\.\d+\.\d+|\d{5,}|enero|febrero|marzo|abril|mayo|junio|julio|"
    r"agosto|sep?tiembre|octubre|noviembre|diciembre|(?<!hace \d )(?<!hace \d\d )años?|edad|var[oó]n|mujer|hombre|"
    r"niñ[oa]|vive|"
    r"masculin.|femenin.|[mp]adres?|(?:hij|herman|abuel|t[ií]|prim|espos|niet|sobrin)[oa]s?|marido|pareja|familia|"
    r"dra?|doctora?|sra?|hospital|h|cl[ií]nica (?-i:[A-Z])\w+|residencia|trabaj\w+|profesi[oó]n|jubilad.|natural)\b"
)
VERB = re.compile(
    r"(?:no )?(?:refiere|presenta|acude|niega|ingresa|consulta|recibe|inicia|comenta|tiene|ha|había|fue|es|está|toma|"
    r"permanece|precisa|sigue|mantiene|\w+ó) "
)
NO_ACCENTS = str.maketrans("áéíóúüÁÉÍÓÚÜ", "aeiouuAEIOUU")
SWAPPED = {
    "NOMBRE_PERSONAL_SANITARIO": "{first} {surname} {surname}",
    "CALLE": "{STREET}",
    "HOSPITAL": "Hospital {title}",
    "PAIS": "{COUNTRY}",
    "PROFESION": "{JOB}",
}


def faker_words(kind: str, locales: str, *lists: str) -> list[str]:
    """Those of Faker's lists that each locale has."""
    providers = [import_module(f"faker.providers.{kind}.{locale}").Provider for locale in locales.split()]
    tables = [vars(provider).get(name, ()) for provider in providers for name in lists]
    entries = [e for table in tables for e in (table.values() if type(table) is dict else table)]
    words = [entry if isinstance(entry, str) else entry[1] for entry in entries]
    if kind == "address":
        words += [e for table in tables if isinstance(table, dict) for e in table.values() if isinstance(e, str)]
    return sorted(
        {word for word in words if re.fullmatch(r"[^\W\d_][^\W\d_]+(?: [^\W\d_]+)*", word) and not word.isupper()}
    )


def plain_sentences(corpora: Path, cases: list[Document], names: set[str]) -> list[list[str]]:
    """Of each corpus, the sentences that seem to hold no identifier."""
    others = [
        [re.sub(r" (?=[.,;:)])|(?<=\() ", "", d.text) for d in labelled_documents([corpora / "nubes/train"])],
        [d.text for d in labelled_documents([corpora / "cantemist/train", corpora / "cantemist/dev1"])],
        [line for d in cases for line in d.text.splitlines() if not any(d.text_of(m) in line for m in d.mentions)],
    ]
    counts = Counter(re.findall(r"\w+", " ".join(text for texts in others for text in texts)))
    names = {name.lower() for name in names if counts[name.lower()] <= counts[name]}
    return [
        [
            sentence.strip()
            for sentence in dict.fromkeys(own for text in texts for own in SENTENCE_END.split(text))
            if 2 <= len(sentence.split()) <= 26
            and not MAY_IDENTIFY.search(sentence)
            and names.isdisjoint(re.findall(r"\w+", sentence.lower()))
        ]
        for texts in others
    ]


class Grammar:
    """Writes from the rules of grammar.txt."""

    def __init__(self, corpora: Path, cases: list[Document], rng: random.Random) -> None:
        self.rng = rng
        self.rules: dict[str, list[str]] = {}
        self.labels: dict[str, str | None] = {}
        for line in Path(__file__).with_name("grammar.txt").read_text(encoding="utf-8").splitlines():
            if heading := re.fullmatch(r"\[(\w+) ?(\w+)?\]", line):
                choices = self.rules[heading[1]] = []
                self.labels[heading[1]] = heading[2]
            elif line and not line.startswith("# "):
                choices += line.split(" ; ")
        spanish, given = "es_ES es_MX es_CO es_CL es_AR es_CA", ("first_names_male", "first_names_female")
        first, last = faker_words("person", spanish, *given), faker_words("person", spanish[:-6], "last_names")
        foreign = faker_words("person", "ro_RO pt_BR fr_DZ it_IT en_GB", *given, "last_names")
        towns = faker_words("address", spanish[:-6], "states", "municipalities", "departments", "communes", "provinces")
        countries = faker_words("address", "es", "countries")
        jobs = [job.lower() for job in faker_words("job", "es", "jobs") if len(job.split()) <= 3]
        stock = [name for name in first + last + towns if " " not in name and len(name) > 4]
        self.sentences = plain_sentences(
            corpora, cases, {*first, *last, *towns, *countries, *self.rules["spanish_town"]}
        )
        clauses = [s[0].lower() + s[1:].rstrip(".") for own in self.sentences for s in own if len(s.split()) < 13]
        clauses = [clause for clause in clauses if clause[1].islower() or clause[1] == " "]
        verb_clauses = [own for c in clauses if VERB.match(own := re.sub(r"^(?:el|la) paciente ", "", c))]

        def invented() -> str:
            one, other = rng.choice(stock), rng.choice(stock)
            return rng.choice(foreign) if rng.random() < 0.3 else one[: rng.randint(2, 5)] + other[-rng.randint(3, 5) :]

        self.words: dict[str, Callable[[], str]] = {
            "first": lambda: rng.choice(first),
            "last": lambda: rng.choice(last),
            "faker_town": lambda: rng.choice(towns),
            "faker_country": lambda: rng.choice(countries),
            "faker_job": lambda: rng.choice(jobs),
            "invented": invented,
            "word": lambda: invented().lower().translate(NO_ACCENTS).replace(" ", ""),
            "clause": lambda: rng.choice(clauses),
            "verb_clause": lambda: rng.choice(verb_clauses),
        }

    def write(self, wording: str) -> Iterator[Piece]:
        """One of the texts that the wording stands for."""
        rng, n_changed = self.rng, 1
        while n_changed:
            wording, n_changed = re.subn(r"<([^<>]*)>", lambda match: rng.choice(match[1].split("|")), wording)
        for place, part in enumerate(re.split(r"\{([\w-]+)\}", wording)):
            if place % 2 == 0:
                yield re.sub("[#@_&]", self._sign, part), None
            elif part in self.words:
                yield self.words[part](), None
            elif part not in self.rules:
                yield str(rng.randint(*map(int, part.split("-")))), None
            elif label := self.labels[part]:
                yield self.text(rng.choice(self.rules[part])), label
            else:
                yield from self.write(rng.choice(self.rules[part]))

    def _sign(self, match: re.Match[str]) -> str:
        return self.rng.choice({"#": "0123456789", "@": "ABCDEFGHJLMNPRSTVXYZ", "_": " ", "&": "@"}[match[0]])

    def text(self, wording: str) -> str:
        """The same without labels."""
        return " ".join("".join(text for text, _ in self.write(wording)).split())

    def note(self) -> Iterator[Piece]:
        """A few sentences, of which about half hold identifiers."""
        rng = self.rng
        kinds = rng.choices(["{sentence}", "{plain}", None], [5, 1.6, 3], k=rng.randint(3, 9))
        stop = rng.choices([". ", ".\n", "\n", ", "], [12, 2, 1.5, 0.5])[0]
        for kind in ["{opening}"] * (rng.random() < 0.5) + kinds + ["{closing}"] * (rng.random() < 0.5):
            source = rng.choices(self.sentences, [5, 2, 2])[0]
            pieces = list(self.write(kind)) if kind else [(rng.choice(source), None)]
            (text, label), *rest = [piece for piece in pieces if piece[0].strip() or piece[0] == " "]
            text = text.lstrip()
            pieces = [(text if stop == ", " else text[:1].upper() + text[1:], label), *rest]
            if not pieces[-1][1]:
                pieces[-1] = (pieces[-1][0].rstrip(", "), None)
            yield from pieces
            yield " " if pieces[-1][0].endswith((".", ":", "?")) else stop, None

    def case(self, document: Document) -> Iterator[Piece]:
        """A MEDDOCAN case with other identifiers."""
        done = 0
        for mention in document.mentions:
            if mention.start >= done:
                text, wording = document.text_of(mention), SWAPPED.get(mention.label)
                if mention.label == "NOMBRE_SUJETO_ASISTENCIA":
                    wording = "{surnames}" if "Apellidos" in document.text[done : mention.start] else "{given}"
                elif mention.label == "TERRITORIO" and text.isalpha():
                    wording = "{town}"
                yield document.text[done : mention.start], None
                yield self.text(wording) if wording and self.rng.random() < 0.4 else text, mention.label
                done = mention.end
        yield document.text[done:], None


def as_document(name: str, pieces: Iterator[Piece], *styles: Callable[[str], str]) -> Document:
    """The pieces end to end, each in these styles."""
    text, mentions = "", []
    for label, group in groupby(pieces, key=itemgetter(1)):
        piece = re.sub(r"\b(a|de) el\b", lambda m: "al" if m[1] == "a" else "del", "".join(own for own, _ in group))
        for style in styles:
            piece = style(piece)
        if label:
            mentions.append(Mention(label=label, fragments=(Span(len(text), len(text) + len(piece)),)))
        text += piece
    return Document(name=name, text=text).annotated(mentions)


def documents(corpora: Path, seed: int) -> Iterator[Document]:
    """The cases twice over, and the notes."""
    rng = random.Random(seed)
    cases = labelled_documents([corpora / "meddocan/train"])
    grammar = Grammar(corpora, cases, rng)
    for number, case in enumerate(cases * 2):
        yield as_document(f"case-{number}", grammar.case(case), *rng.choices([str, str.upper, str.lower], [10, 1, 1]))
    for number in range(N_NOTES):
        (style,) = rng.choices([str, str.upper, str.lower], [6, 2, 2])
        has_accents = rng.random() < (0.9 if style is str else 0.4)
        yield as_document(
            f"note-{number}", grammar.note(), style, str if has_accents else lambda t: t.translate(NO_ACCENTS)
        )


if __name__ == "__main__":
    written = documents(Path(sys.argv[1]), int(sys.argv[3]))
    Path(sys.argv[2]).write_text("".join(json.dumps(to_record(document)) + "\n" for document in written))
