"""What a pack knows of words, by which phrases that mean the same get the same code."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

NEGATION_PREFIX = "no "  # begins the one stem of a negation and the word after it


@dataclass(frozen=True, kw_only=True)
class Statements:
    """A kind of wording, such as a grade, that adds to a term without making it another term.

    The patterns are for text in lower case without accents.
    """

    pattern: str  # the names of its groups must be no other pack's
    cue: Callable[[re.Match[str]], str]  # one stem for all the ways to say the same; it begins with "#"
    other_finding: re.Pattern[str]  # found between a term and a statement, it makes the statement another's
    same_finding: re.Pattern[str]  # as all that is between two statements, it makes both the same term's


@dataclass(frozen=True, kw_only=True)
class Lexicon:
    """Words are in lower case, without accents.

    Trained coders hold hashes of stems, so a change here makes them forget the phrases that it touches.
    """

    language: str | None = None  # the pack of the one language in which it holds
    stem: Callable[[str], str] | None = None  # of a word of four letters or more
    plural_endings: tuple[str, ...] = ()
    fillers: frozenset[str] = frozenset()  # they never tell one term from another
    # Whether the filler of one letter at this offset of a text is the letter itself, as in "vitamin E".
    is_letter: Callable[[str, int], bool] | None = None
    short_words: frozenset[str] = frozenset()  # other words of one letter, which in lower case end no term
    # Prepositions, each with its plain form. Words that have swapped theirs make another term: "from A to B".
    prepositions: Mapping[str, str] = field(default_factory=dict)
    accented_words: frozenset[str] = frozenset()  # with their accents, without which they would be other words
    negations: frozenset[str] = frozenset()
    abbreviations: Mapping[str, str] = field(default_factory=dict)
    synonyms: Mapping[str, str] = field(default_factory=dict)  # to what terminologies usually say
    idle_words: frozenset[str] = frozenset()  # fillers, except as a phrase's first word
    modifiers: frozenset[str] = frozenset()  # they add to a term as a statement does, and may stand before it
    statements: Statements | None = None
