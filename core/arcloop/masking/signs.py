"""Whether a document seems to hold identifiers, judged quickly and without a model."""

from collections import Counter

from arcloop.document import Document
from arcloop.packs.known import identifier_pack, is_in_other_language
from arcloop.predicting.identifiers import outside_placeholders, with_repeats


def is_maskable(text: str) -> bool:
    """Whether the text is in the language whose identifiers are known."""
    return identifier_pack()[0].recognises([text])


def signs_in(document: Document) -> Counter[str]:
    """How many identifiers its own mentions and the pack's patterns show, by the word of their placeholder."""
    (pack, rules), text = identifier_pack(), document.text
    if is_in_other_language(text, pack):
        return Counter()
    own = (mention for mention in document.mentions if mention.label in rules.placeholders)
    found = outside_placeholders(rules, text, [*own, *rules.matches(text)])
    return Counter(rules.placeholders[mention.label] for mention in (with_repeats(rules, text, found) if found else ()))
