"""The pack `chemistry`."""

import re
from collections.abc import Sequence
from pathlib import Path

from arcloop.domains.chemistry.names import collapse_names
from arcloop.domains.chemistry.palette import PALETTE
from arcloop.domains.chemistry.sieves import sift
from arcloop.formats.chemu import ENTITY
from arcloop.packs.pack import Pack
from arcloop.text.lines import LineRules

_EXAMPLE = re.compile(  # as "Example 2:" or "Reference Example 1-3"
    r"[ \t\[(]*(?:[A-Z][A-Za-z]+[ \t]+){0,2}(?i:example|intermediate|preparation)[ \t]+(?:(?i:no)\.?[ \t]*)?"
    r"(?:[A-Z]{0,2}-?\d+[A-Za-z]?(?:[-.]\d+)*|[IVX]+|[A-Z])\b(?P<closed>[ \t]*(?:[:.)\]—–]|\r?$))?",
    re.MULTILINE,
)
_LOCANT = r"(?:[a-z]|tert|sec|iso|cis|trans|rac)-"  # as in n-Butyllithium, which may open a sentence
# An amount of a substance, which a concentration in blood is not, or a piece of a systematic name.
_SIGN = re.compile(r"\d\s*m?mol\b(?!\s*/)|[a-z]{2}yl[-)\]]|\d-(?:di|tri)?(?:[a-z]{2,}yl|amino|hydroxy|oxo|[a-z]+oro)")


def _is_chemistry(texts: Sequence[str]) -> bool:
    """Whether one text in ten has such a sign, or an example's heading."""
    n_found = sum(bool(_SIGN.search(text) or any(map(_EXAMPLE.match, text.splitlines()))) for text in texts)
    return 10 * n_found > len(texts)


PACK = Pack(
    name="chemistry",
    folder=Path(__file__).parent,
    recognises=_is_chemistry,
    lines=LineRules(lower_case_openings=(_LOCANT,), headings=(_EXAMPLE,)),
    collapse_names=collapse_names,
    sift=sift,
    common_labels=frozenset({ENTITY, "COREFERENCE", "CONTAINED"}),
    palettes=(PALETTE,),
    terms_of_use={"chemistry": "For research use: its corpus, ChEMU-Ref, has no stated licence."},
)
