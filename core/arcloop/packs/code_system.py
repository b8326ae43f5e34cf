"""What a pack knows of a system of codes. The base class is the system of codes of which nothing is known."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

NearestListed = Callable[[str], str | None]  # from a code to the nearest one that a terminology has, if any


class CodeSystem:
    """A code's standard spelling is the one that every method takes and gives, unless it says otherwise."""

    name = ""  # as a labelling config's code box gives it
    examples = ""  # of right codes, for a message

    def standard(self, typed: str) -> str | None:
        """The standard spelling of a code in any usual one. None if it is no code of this system."""
        return None

    def canonical(self, typed: str) -> str:
        """The same for any two spellings of one code, whether or not that is of this system."""
        return self.standard(typed) or "".join(typed.split()).upper()

    def is_possible(self, code: str) -> bool:
        """Whether the system could have the code, in this very spelling."""
        return True

    def lists(self, typed: Collection[str]) -> bool:
        """Whether a terminology with these codes, in its own spelling, is one of this system."""
        return False

    def broader(self, code: str) -> list[str]:
        """The code, then what it is with less and less detail."""
        return [code]

    def names(self) -> Mapping[str, Sequence[str]]:
        """The names that the pack ships, by code."""
        return {}

    # With a terminology. Cues are the stems of a phrase's statements, and its modifiers: see `Lexicon`.

    def refined(self, code: str, cues: Collection[str], guess: str | None, listed: NearestListed) -> str:
        """A term's code with what the phrase adds to the term. `guess` is a model's code for the phrase."""
        return code

    def takes_statement(self, code: str, *, has_one: bool) -> bool:
        """Whether a statement further on in the line could change the code. `has_one`: its phrase ends in one."""
        return False

    def with_statements(self, code: str, cues: Collection[str]) -> str:
        """The code of a phrase that runs on to such statements. The cues are those of all of it."""
        return code

    # In the coder, which chooses a code part by part.

    n_parts = 1
    n_spelt_parts = 1  # the first so many depend on how the words are spelt, and not only on which they are
    vague_code: str | None = None  # that of words which mostly stand alone, and must not outvote a name beside them

    def parts(self, code: str) -> tuple[str, ...]:
        """`n_parts` that join to give the code. One of another system is whole in the first, and the rest are ""."""
        return (code,)

    def features(self, stems: Sequence[str], n_copies: int) -> Iterable[str]:
        """What else of a phrase bears on its code. A feature that weighs as much as a stem has `n_copies`."""
        return ()

    def unlikely(self, phrase: str, chosen: Sequence[str]) -> Collection[str]:
        """The values of the next part that the phrase gives no ground for."""
        return ()

    def joined(self, chosen: Sequence[str], stems: Sequence[str]) -> str:
        """The code of the chosen parts, for a phrase with these stems."""
        return "".join(chosen)


ANY_CODES = CodeSystem()
