"""One domain pack: all that is particular to a language or a field. Every part but the first three is optional."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arcloop.document import Mention
from arcloop.packs.assertions import Assertions
from arcloop.packs.code_system import CodeSystem
from arcloop.packs.identifiers import Identifiers
from arcloop.packs.lexicon import Lexicon
from arcloop.packs.palette import Palette
from arcloop.text.lines import LineRules
from arcloop.text.words import Words


@dataclass(frozen=True, kw_only=True)
class Pack:
    """A pack's `pack.py` has one, called PACK."""

    name: str
    folder: Path  # its starters are the model folders in starters/
    recognises: Callable[[Sequence[str]], bool]  # whether a sample of texts is of this domain
    is_language: bool = False

    lines: LineRules = field(default_factory=LineRules)
    # A text's words with each long name as few, given the offsets at which its lines start.
    collapse_names: Callable[[str, Sequence[int]], Words] | None = None
    sift: Callable[[str, Sequence[Mention]], list[Mention]] | None = None  # mends the edges that a BIO tagger gives
    assertions: Assertions | None = None

    identifiers: Identifiers | None = None

    lexicons: tuple[Lexicon, ...] = ()
    code_system: CodeSystem | None = None
    # Patterns, in lower case without accents, for what heads a column of each content.
    # In a terminology: "code", "system" (codes too, under their system's name), "label", "name", "synonym" and "note".
    # In a term list also "phrase" and "kind" (a label).
    # In a table of documents: "text" (surely), "prose" (likely), "id", and "document" (as in "report id").
    headings: Mapping[str, str] = field(default_factory=dict)
    span_keys: Mapping[str, str] = field(default_factory=dict)  # its word for "start", "end", "label", "text" or "code"
    references: tuple[str, ...] = ()  # patterns for what goes before the number of a page or a figure
    months: tuple[str, ...] = ()  # as spreadsheets shorten them

    palettes: tuple[Palette, ...] = ()
    terms_of_use: Mapping[str, str] = field(default_factory=dict)  # by starter; they pass to what is built on it
    code_tags: tuple[str, ...] = ()  # patterns that, found in a tag's name in a labelling config, make it a code box
    common_labels: frozenset[str] = frozenset()  # those of its starters that other schemas use for other things
