"""The pack `english`."""

import re
from functools import partial
from pathlib import Path

from arcloop.packs.lexicon import Lexicon
from arcloop.packs.pack import Pack
from arcloop.packs.signs import are_common
from arcloop.text.lines import LineRules

# Lists of terms have few small words, so endings count too. Those are in lower case, which leaves out eponyms.
_SIGNS = re.compile(
    r"(?i:the|of|and|with|was|were|is|to|from|cells?|disease|group)|[a-z]+(?:tion|ing|ous|ic|[^aeiou]y)"
)
_ENDING = re.compile(r"(?<=\w{3})(?:[ei]?s|e)$")
_RESPELLINGS = (("ae", "e"), ("oe", "e"), ("our", "or"), ("ies", "y"))


def _stem(word: str) -> str:
    for old, new in _RESPELLINGS:
        word = word.replace(old, new)
    return _ENDING.sub("", word)


PACK = Pack(
    name="english",
    folder=Path(__file__).parent,
    recognises=partial(are_common, _SIGNS, share=0.05),
    is_language=True,
    lines=LineRules(leading_words=("the|and|with|from|into|using|over|through",)),
    lexicons=(
        Lexicon(
            stem=_stem,
            plural_endings=("s", "es"),
            fillers=frozenset({"of", "the", "and", "with", "type", "nos"}),  # NOS is "not otherwise specified"
            short_words=frozenset("a"),
            prepositions={word: word for word in ("of", "from", "to", "in", "with")},
            negations=frozenset({"no", "non"}),
        ),
    ),
    headings={
        "code": "codes?|id|cui|sctid|conceptid",
        "system": "icd|icdo",
        "label": "labels?",
        "kind": "type|category|class|tag",
        "phrase": "phrases?|patterns?|terms?|text|mentions?|words?|keywords?|entity|string",
        "name": r"name|descrip\w+|term|title",
        "synonym": r"synonym\w*|alias\w*|abbrevia\w*",
        "note": r"notes?|comment\w*|remarks?|date|status",
        "text": "text",
        "prose": "text|report|diagnosis|content|body|procedure|paragraph|sentence|description|narrative|note|abstract",
        "id": "id|identifier",
        "document": "doc|document|report|text|record|case|note",
    },
    references=("pp", "pg", "page", "fig", "table", "line", "ref", "vol", "sec"),
    months=("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"),
)
