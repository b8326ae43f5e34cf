"""The installed packs, and several of them as one. Nothing else imports a pack."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, reduce
from importlib import import_module
from operator import or_

from arcloop.errors import FormatError
from arcloop.packs.code_system import ANY_CODES, CodeSystem
from arcloop.packs.identifiers import Identifiers
from arcloop.packs.lexicon import Lexicon
from arcloop.packs.pack import Pack
from arcloop.packs.palette import Palette
from arcloop.system.sampling import even_sample
from arcloop.text.lines import LineRules
from arcloop.text.words import Words, split_words

# Where two packs of one model have a part of which only one can hold, such as a stemmer, the earlier one's does.
KNOWN = [
    "arcloop.domains.spanish",
    "arcloop.domains.english",
    "arcloop.domains.chemistry",
    "arcloop.domains.oncology",
]
_N_SAMPLED_TEXTS, _SAMPLED_LENGTH = 100, 2000
_TELLING_LENGTH = 1000  # characters, in which a text shows its language however tersely it is written


@cache
def _pack(package: str) -> Pack:
    pack: Pack = import_module(f"{package}.pack").PACK
    return pack


def all_packs() -> list[Pack]:
    """In the order of KNOWN."""
    return list(map(_pack, KNOWN))


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Each name once, in the order of KNOWN. Raises FormatError for one that is no pack's."""
    wanted, known = set(names), [pack.name for pack in all_packs()]
    if unknown := wanted.difference(known):
        raise FormatError(f"There is no domain {min(unknown)!r}. The domains are: {', '.join(sorted(known))}.")
    return tuple(name for name in known if name in wanted)


def recognised(texts: Sequence[str]) -> tuple[str, ...]:
    """The packs that these texts belong to, judged by an even sample of them."""
    sample = [text[:_SAMPLED_LENGTH] for text in even_sample(texts, _N_SAMPLED_TEXTS)]
    return tuple(pack.name for pack in all_packs() if pack.recognises(sample))


def is_in_other_language(text: str, pack: Pack) -> bool:
    """Whether the text is plainly not in this pack's language. A few words may be in any."""
    sample = [text[: 5 * _SAMPLED_LENGTH]]
    others = (other for other in all_packs() if other.is_language and other is not pack)
    return not pack.recognises(sample) and (len(text) > _TELLING_LENGTH or any(o.recognises(sample) for o in others))


def identifier_pack() -> tuple[Pack, Identifiers]:
    """The first pack that knows identifiers, and what it knows."""
    return next((pack, pack.identifiers) for pack in all_packs() if pack.identifiers)


@cache
def heading_of(content: str) -> re.Pattern[str]:
    """The word that heads a column of this content, in any pack's language. `Pack.headings` lists the contents."""
    words = "|".join(pack.headings[content] for pack in all_packs() if content in pack.headings)
    return re.compile(rf"\b(?:{words})\b")


@cache
def translated_keys(key: str) -> tuple[str, ...]:
    """What the packs' languages call a span's field of this name."""
    return tuple(pack.span_keys[key] for pack in all_packs() if key in pack.span_keys)


def all_palettes() -> list[Palette]:
    """Those of every pack."""
    return [palette for pack in all_packs() for palette in pack.palettes]


def code_systems() -> dict[str, CodeSystem]:
    """From the name of each pack that has a code system to that system."""
    return {pack.name: pack.code_system for pack in all_packs() if pack.code_system}


def code_system_named(name: str | None) -> CodeSystem:
    """ANY_CODES if no pack has it."""
    return next((system for system in code_systems().values() if system.name == name), ANY_CODES)


def code_system_of(codes: Collection[str]) -> CodeSystem:
    """The system that most of these codes belong to in the very spelling that they have, or else ANY_CODES."""
    fitting = (system for system in code_systems().values() if 2 * sum(map(system.is_possible, codes)) > len(codes))
    return next(fitting, ANY_CODES)


@lru_cache(maxsize=1 << 14)
def canonical_code(code: str) -> str:
    """The one spelling in which codes are compared. It is never shown or stored."""
    for system in code_systems().values():
        code = system.canonical(code)
    return ANY_CODES.canonical(code)


@dataclass(frozen=True)
class Packs:
    """The packs of one model or one terminology. Get them with `packs_named`."""

    members: tuple[Pack, ...]

    @cached_property
    def lines(self) -> LineRules:
        """All their rules for lines and sections."""
        return reduce(or_, (pack.lines for pack in self.members), LineRules())

    @cached_property
    def lexicons(self) -> list[Lexicon]:
        """Those that hold in their languages."""
        languages = {None, *(pack.name for pack in self.members)}
        return [lexicon for pack in self.members for lexicon in pack.lexicons if lexicon.language in languages]

    @cached_property
    def code_system(self) -> CodeSystem:
        """The one whose codes a coder chooses part by part."""
        return next((pack.code_system for pack in self.members if pack.code_system), ANY_CODES)

    def words(self, text: str, *, collapse_names: bool) -> Words:
        """The text's words. Long names are collapsed only if a pack knows them."""
        for pack in self.members if collapse_names else ():
            if pack.collapse_names:
                return pack.collapse_names(text, self.lines.line_starts(text))
        return split_words(text)


@cache
def packs_named(names: tuple[str, ...]) -> Packs:
    """Raises FormatError for a name that is no pack's."""
    wanted = in_order(names)
    return Packs(tuple(pack for pack in all_packs() if pack.name in wanted))
