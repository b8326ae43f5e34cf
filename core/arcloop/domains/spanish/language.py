"""What Arcloop knows of the language itself."""

import re
from collections.abc import Sequence

from arcloop.packs.lexicon import Lexicon
from arcloop.packs.signs import are_common
from arcloop.text.lines import LineRules

# "De", "la" and "en" are no signs, since French has them too. Its other neighbours are told by words that it lacks.
_SIGNS = re.compile(r"(?i)el|los|las|del|con|sin|por|para|una|fue|hay|tras|(?-i:y)|\w+(?:[cs]i[oó]nes|ón|dad)|\w*ñ\w*")
_FOREIGN = re.compile(r"the|of|and|with|des|du|et|est|une|à|il|di|che|della|è|amb|els|per|do|da|em|com|não|um|uma")
_SAMPLED_LENGTH = 300
_ENDING = re.compile(r"(?<=\w{3})(?:[aeo]s?)$")  # of gender and number
_RESPELLINGS = (("ph", "f"), ("y", "i"), ("pseudo", "seudo"))
_DOUBLED_LETTER = re.compile(r"([b-hj-z])\1")
_NEXT_WORD = re.compile(r"[\s/(]+(\w+)")
_CONJUNCTION_BEFORE = {"e": re.compile(r"(?i)h?[ií]"), "u": re.compile(r"(?i)h?[oó]")}
_NAMED_BY_LETTER = re.compile(
    r"(?i)\b(?:(?:cromosoma|\w*grupo)\s+y|(?:\w*grupo|sangu[ií]neo|\w*tipo|ant[ií]geno)\s+o)\Z"
)

LINES = LineRules(
    leading_words=(
        "del|las?|los|una|con|sin|por|para",
        "(?:observa|identifica|aprecia|evidencia|descarta)[nr]?|probables?|posibles?",
    )
)


def is_spanish(texts: Sequence[str]) -> bool:
    """Whether the texts are mostly in Spanish."""
    return are_common(_SIGNS, texts, 0.03, against=_FOREIGN)


def is_foreign(text: str) -> bool:
    """Whether a text is plainly in a neighbouring language. A short one, or a list, is in none."""
    return are_common(_FOREIGN, [text[:_SAMPLED_LENGTH]], 0.03, against=_SIGNS)


def _stem(word: str) -> str:
    for old, new in _RESPELLINGS:
        word = word.replace(old, new)
    return _ENDING.sub("", _DOUBLED_LETTER.sub(r"\1", word))


def _is_letter(text: str, place: int) -> bool:
    """Whether an e, o, u or y is no conjunction: "hepatitis E", but "cabeza y cuello"."""
    letter, before = text[place], text[max(0, place - 20) : place]
    if not (following := _NEXT_WORD.match(text, place + 1)):
        return True
    if letter.isupper() and (following[1].islower() or "".join(before.split()[-1:]).islower()):
        return True
    if sound := _CONJUNCTION_BEFORE.get(letter.lower()):
        return not sound.match(following[1])
    return bool(_NAMED_BY_LETTER.search(before + letter))


LEXICON = Lexicon(
    stem=_stem,
    plural_endings=("s", "es"),
    # SAI means "not otherwise specified".
    fillers=frozenset(
        {"de", "del", "el", "la", "los", "las", "al", "en", "con", "y", "e", "o", "u", "por", "un", "una", "que", "su"}
        | {"tipo", "subtipo", "variante", "variedad", "patron", "sai"}
    ),
    is_letter=_is_letter,
    short_words=frozenset("a"),
    prepositions={"del": "de", "al": "a"} | {word: word for word in ("de", "a", "en", "con", "por")},
    accented_words=frozenset({"año", "años", "uña", "uñas", "mamá", "papá"}),
    negations=frozenset({"no", "sin"}),
    abbreviations={"enf": "enfermedad", "sd": "sindrome", "sdr": "sindrome"},
)
