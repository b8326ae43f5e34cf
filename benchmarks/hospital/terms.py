"""Names of diseases and tumours that a corpus has, to fill the templates with."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from arcloop.document import Document

_DISEASE = re.compile(
    r"\w{3,}(?:itis|[^i]osis|iasis|algias?|odinia|patías?|plej[ií]a|paresia|rragias?|rrea|megalias?|penia|fobia|plasia|"
    r"trofia|ectasias?|opsias|estesias?|cardia|pnea|cele|malacia|cinesia|fagia|fasia|tonía)|(?:hiper|hipo)\w{3,}(?:emia|uria|ismo)"
)
# These have such an ending, and are tumours or no disease.
_NO_DISEASE = re.compile(
    r"mitosis|apoptosis|dosis|anastomosis|gnosis|eupnea|neoplasia|matosis|carcin|cit[oó]sis|miosis|mielo"
)
_TUMOUR = re.compile(
    r"\w*(?:carcin|sarc|blast|linf|aden|fibr|angi|gli|cit|lip|[oi]mi|condr|oste|melan|teli|papil|terat)omas?"
)


def common_phrases(documents: Sequence[Document], label: str, longest: int = 5) -> list[str]:
    """A corpus's short, plain mentions. One that it marks often comes up more often, but not in proportion."""
    counts: dict[str, int] = {}
    for document in documents:
        for mention in document.mentions:
            phrase = document.text_of(mention)
            if mention.label == label and len(mention.fragments) == 1 and re.fullmatch(r"\w[\w -]+\w", phrase):
                phrase = phrase[0].lower() + phrase[1:] if phrase[1:].islower() else phrase
                counts[phrase] = counts.get(phrase, 0) + 1
    short = ((phrase, count) for phrase, count in sorted(counts.items()) if len(phrase.split()) <= longest)
    return [phrase for phrase, count in short for _ in range(round(count**0.5))]


def _words(texts: Iterable[str]) -> list[str]:
    counts = Counter(word for text in texts for word in re.findall(r"\b[a-záéíóúñ]{6,}\b", text))
    return sorted(word for word, count in counts.items() if count > 1)


def diseases_by_ending(texts: Iterable[str]) -> list[str]:
    """The words of unlabelled texts that end as the name of a disease or a symptom does."""
    return [word for word in _words(texts) if _DISEASE.fullmatch(word) and not _NO_DISEASE.search(word)]


def tumours_by_ending(texts: Iterable[str]) -> list[str]:
    """Those that end as a tumour's name does."""
    return list(filter(_TUMOUR.fullmatch, _words(texts)))
