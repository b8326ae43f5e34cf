"""The user's terminology: the codes that may be given, and the terms that name them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from arcloop.codes.scored import TAUGHT, Coded
from arcloop.codes.stems import Stemmer, is_statement
from arcloop.codes.terms import Match, TermIndex
from arcloop.packs.code_system import ANY_CODES, CodeSystem
from arcloop.packs.known import all_packs, code_systems, in_order, packs_named, recognised
from arcloop.problems.problem import Problem
from arcloop.system.sampling import even_sample
from arcloop.text.phrases import PhraseIndex, phrase_of
from arcloop.text.words import fold

MAX_CODE_LENGTH = 64
# How often a term's code is right. The first is just below a taught phrase's score: a correction outranks the list.
_IF_EXACT = TAUGHT - 0.01
_IF_CONTAINED, _IF_ALL_EXPLAINED = 0.3, 0.75  # for a term within a longer phrase, from explaining none of it to all
_LEAST = 0.2  # a term that is less likely than this says nothing
_N_SAMPLED = 2000  # codes or names, by which a list is judged


def listed_system(codes: Sequence[str]) -> CodeSystem:
    """The system of a terminology with these codes, however it spells them."""
    sample = even_sample(codes, _N_SAMPLED)
    return next((system for system in code_systems().values() if system.lists(sample)), ANY_CODES)


class Listed(NamedTuple):
    """A phrase that the user has given a mention label."""

    phrase: str
    label: str


class Terminology:
    """Codes in the list's own spelling, each with its name and then its synonyms. A code may have no term at all.

    A term list has `phrases`. If it has no code at all it is false, and limits no code.
    """

    def __init__(
        self,
        terms: Mapping[str, Sequence[str]],
        labels: Mapping[str, str] | None = None,
        problems: Iterable[Problem] = (),
        phrases: Iterable[Listed] = (),
    ) -> None:
        self.phrases = tuple(phrases)
        self.listed_labels = tuple(dict.fromkeys(label for _, label in self.phrases))
        self.labels = dict(labels or {})  # the mention label of a code's terms, where the user gave one
        self.terms = {code: tuple(own) for code, own in terms.items()}
        self.problems = tuple(problems)  # what was wrong in its file
        self.system = listed_system(list(self.terms))
        self.usual_labels: dict[tuple[str, ...], str] = {}  # a `TermFinder` keeps its choice among these labels here
        self._coders: dict[tuple[str, ...], TermCoder] = {}

    def __contains__(self, code: object) -> bool:
        return code in self.terms

    def __len__(self) -> int:
        return len(self.terms)

    def standard(self, code: str) -> str:
        """The code as its system spells it."""
        return self.system.standard(code) or code

    def spelling(self, code: str) -> str | None:
        """The code as the list spells it, if the list has it."""
        return code if code in self.terms else self._spellings.get(self.system.canonical(code))

    def listed(self, code: str) -> str | None:
        """The same, or else the nearest broader code that the list has."""
        return next(filter(None, map(self.spelling, self.system.broader(self.standard(code)))), None)

    def coder(self, domains: Iterable[str] = ()) -> "TermCoder":
        """For a model with these packs. The list is read in its own language, or if that does not show in the model's.

        Failing that too, the words of every language count.
        """
        languages = {pack.name for pack in all_packs() if pack.is_language}
        language = self._domains & languages or languages.intersection(domains) or languages
        names = in_order(language | (self._domains.union(domains) - languages))
        if names not in self._coders:
            self._coders[names] = TermCoder(self, names)
        return self._coders[names]

    @cached_property
    def phrase_index(self) -> PhraseIndex[Listed]:
        """Of the `phrases`."""
        return PhraseIndex((phrase_of(listed.phrase), listed) for listed in self.phrases)

    @cached_property
    def _domains(self) -> set[str]:
        names = even_sample([term for own in self.terms.values() for term in own], _N_SAMPLED)
        texts = ["\n".join(names[start : start + 40]) for start in range(0, len(names), 40)]
        return {*recognised(texts), *(name for name, system in code_systems().items() if system is self.system)}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {self.system.canonical(code): code for code in reversed(self.terms)}


class TermCoder:
    """Gives phrases a terminology's codes, by the words that some packs know."""

    def __init__(self, terminology: Terminology, domains: tuple[str, ...]) -> None:
        self.terminology, self._system = terminology, terminology.system
        # Outside a pack's own system, a list that has "Ca" as a term may well mean something else by it.
        own_words = {fold(term) for own in terminology.terms.values() for term in own if len(term) < 8}
        self.stemmer = Stemmer(
            packs_named(domains).lexicons, keeps_letters=True, own_words=own_words if self._system is ANY_CODES else ()
        )
        self.index = TermIndex(terminology.terms, self.stemmer)
        self._nearest = lru_cache(maxsize=1 << 12)(self.index.nearest)

    def code(self, phrase: str, guess: Coded | None = None) -> Coded | None:
        """The likelier of a model's guess and the nearest term's code. It is always one of the list."""
        listed = self.terminology.listed(guess.code) if guess else None
        own = Coded(listed, guess.score) if guess and listed else None
        match = self._nearest(phrase)
        if not match or (chance := _chance(match)) < _LEAST:
            return own
        named = Coded(self._refined(match, phrase, guess), chance)
        if not own:
            return named
        if own.code == named.code:
            return Coded(own.code, max(own.score, named.score))
        if not match.is_exact and self._broadest(own.code) == self._broadest(named.code):
            return own  # the model knows what the other words add
        winner, loser = sorted((own, named), key=lambda coded: -coded.score)
        # They cannot both be right, so the winner's chance is what remains of it once that case is ruled out.
        return Coded(winner.code, winner.score * (1 - loser.score) / (1 - winner.score * loser.score))

    def is_term(self, phrase: str) -> bool:
        """Whether the phrase is one of the terms, however it is spelt."""
        return bool((match := self._nearest(phrase)) and match.is_exact)

    def run_on(self, phrase: str, code: str, rest: str, *, may_reach: bool) -> tuple[int, str] | None:
        """How many characters of the `rest` a coded phrase takes in, to end at statements that change its code, and
        the new code. Unless it `may_reach` over other words, those must follow straight on a statement of its own.
        """
        code, stems = self.terminology.standard(code), self.stemmer.stems(phrase)
        has_one = bool(stems) and is_statement(stems[-1])
        if not (has_one or may_reach) or not self._system.takes_statement(code, has_one=has_one):
            return None
        ahead = self.index.statements_ahead(rest, follows_one=has_one)
        changed = self._system.with_statements(code, self.stemmer.cues([*stems, *(token.stem for token in ahead)]))
        listed = self.terminology.spelling(changed) if ahead and changed != code else None
        return (ahead[-1].end, listed) if listed else None

    def _broadest(self, code: str) -> str:
        return self._system.broader(self.terminology.standard(code))[-1]

    def _refined(self, match: Match, phrase: str, guess: Coded | None) -> str:
        """The term's code, with what the phrase adds and the list allows."""
        terminology, stems = self.terminology, self.stemmer.stems(phrase)
        stated, in_term = (set(filter(is_statement, own)) for own in (stems, match.term.stems))
        if in_term and not stated > in_term:  # the list has chosen the code for such a statement
            stems = [stem for stem in stems if stem not in stated]
        refined = self._system.refined(
            terminology.standard(match.term.code),
            self.stemmer.cues(stems),
            terminology.standard(guess.code) if guess and not match.is_exact else None,
            lambda code: (listed := terminology.listed(code)) and terminology.standard(listed),
        )
        return terminology.listed(refined) or match.term.code


def _chance(match: Match) -> float:
    if match.is_exact:
        return _IF_EXACT / (1 + match.n_rivals)
    return match.covered**2 * (_IF_CONTAINED + (_IF_ALL_EXPLAINED - _IF_CONTAINED) * match.explained)
