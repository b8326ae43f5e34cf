"""The user's terminology: the codes that may be given, and the terms that name them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from arcloop.codes.grades import stated_grade
from arcloop.codes.icdo import METASTATIC, UNNAMED, broader_codes, parse_morphology
from arcloop.codes.scored import TAUGHT, Coded
from arcloop.codes.spelling import METASTASIS, is_grade, stems
from arcloop.codes.terms import Match, TermIndex
from arcloop.problems.problem import Problem

# How often a term's code is right. The first is just below a taught phrase's score: a correction outranks the list.
_IF_EXACT = TAUGHT - 0.01
_IF_CONTAINED, _IF_ALL_EXPLAINED = 0.3, 0.75  # for a term within a longer phrase, from explaining none of it to all
_LEAST = 0.2  # a term that is less likely than this says nothing


class Terminology:
    """Codes, each with its name and then its synonyms. A code may have no term at all."""

    def __init__(
        self,
        terms: Mapping[str, Sequence[str]],
        labels: Mapping[str, str] | None = None,
        problems: Iterable[Problem] = (),
    ) -> None:
        self.labels = dict(labels or {})  # the mention label of a code's terms, where the user gave one
        self.terms = {code: tuple(own) for code, own in terms.items()}
        self.problems = tuple(problems)  # what was wrong in its file
        self.usual_labels: dict[tuple[str, ...], str] = {}  # a `TermFinder` keeps its choice among these labels here
        self._nearest = lru_cache(maxsize=1 << 12)(lambda phrase: self.index.nearest(phrase))

    def __contains__(self, code: object) -> bool:
        return code in self.terms

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def index(self) -> TermIndex:
        """Built at its first use."""
        return TermIndex(self.terms)

    def code(self, phrase: str, guess: Coded | None = None) -> Coded | None:
        """The likelier of a model's guess and the nearest term's code. It is always one of the list."""
        listed = self._listed(guess.code) if guess else None
        own = Coded(listed, guess.score) if guess and listed else None
        match = self._nearest(phrase)
        if not match or (chance := _chance(match)) < _LEAST:
            return own
        named = Coded(self._qualified(match, phrase, guess), chance)
        if not own:
            return named
        if own.code == named.code:
            return Coded(own.code, max(own.score, named.score))
        if not match.is_exact and _are_one_tumour(own.code, named.code):
            return own  # the model knows what the other words add
        winner, loser = sorted((own, named), key=lambda coded: -coded.score)
        # They cannot both be right, so the winner's chance is what remains of it once that case is ruled out.
        return Coded(winner.code, winner.score * (1 - loser.score) / (1 - winner.score * loser.score))

    def is_term(self, phrase: str) -> bool:
        """Whether the phrase is one of the terms, however it is spelt."""
        return bool((match := self._nearest(phrase)) and match.is_exact)

    def _listed(self, code: str) -> str | None:
        return next((wider for wider in broader_codes(code) if wider in self), None)

    def _qualified(self, match: Match, phrase: str, guess: Coded | None) -> str:
        """The term's code, with any metastasis and grade that the phrase adds and the list allows."""
        parts = parse_morphology(match.term.code)
        if not parts:
            return match.term.code
        own = stems(phrase)
        guessed = parse_morphology(guess.code) if guess and not match.is_exact else None
        has_spread = METASTASIS in own or bool(
            guessed and guessed.behaviour == METASTATIC and guessed.cell_type != UNNAMED
        )
        if has_spread and (spread := self._listed(str(parts._replace(behaviour=METASTATIC)))):
            parts = parse_morphology(spread) or parts
        if parts.takes_grade and not parts.grade and not any(map(is_grade, match.term.stems)):
            parts = parts._replace(grade=stated_grade(own))
        return self._listed(str(parts)) or match.term.code


def _chance(match: Match) -> float:
    if match.is_exact:
        return _IF_EXACT / (1 + match.n_rivals)
    return match.covered**2 * (_IF_CONTAINED + (_IF_ALL_EXPLAINED - _IF_CONTAINED) * match.explained)


def _are_one_tumour(code: str, other: str) -> bool:
    """Whether two ICD-O codes differ at most in grade and "/H"."""
    return broader_codes(code)[-1] == broader_codes(other)[-1]
