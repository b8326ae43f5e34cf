"""What a language's pack knows of identifiers: the names, numbers, dates and places that point to a person."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from arcloop.document import Mention, Span

_PLAIN = str.maketrans("\xa0\u2009\u202f‐‑‒–−", "   -----")  # spaces and hyphens as word processors set them


@dataclass(frozen=True, kw_only=True, eq=False)
class Identifiers:
    """Words are in lower case without accents."""

    starter: str  # the model that finds them
    least_chance: float  # of lying in an identifier, at which a word is masked. It is low, as a miss costs most
    placeholders: Mapping[str, str]  # from each of its labels to the word that stands for such an identifier
    person: str  # the placeholder's word for a name
    name_labels: frozenset[str]  # those whose mentions may be a person's name
    # The labels of what many people share, such as an age. Another use of the same words may well be no identifier.
    common_labels: frozenset[str]
    patterns: Sequence[tuple[str, re.Pattern[str]]]  # each with its label; the identifier is its last matching group
    headings: Mapping[str, str]  # from a label to a pattern for the name of a column that holds such identifiers
    no_names: frozenset[str]  # words in such mentions that name nobody: particles, titles and kinds of relative
    ordinary_words: frozenset[str]  # names that are also everyday words
    continues_name: re.Pattern[str]  # all that stands between two parts of one person's name in a form
    # From a mention in a text to the whole proper name that it is a part of. For masking alone, as it may go too far.
    widened: Callable[[str, Mention], Span]
    is_eponym: Callable[[str, Span], bool]  # whether the name at this place of a text is that of a disease or a sign

    def matches(self, text: str) -> Iterator[Mention]:
        """What the patterns find, pattern by pattern. The mentions may overlap."""
        plain = text.translate(_PLAIN)
        for label, pattern in self.patterns:
            for match in pattern.finditer(plain):
                if not self.is_eponym(text, span := Span(*match.span(match.lastindex or 0))):
                    yield Mention(label=label, fragments=(span,))
