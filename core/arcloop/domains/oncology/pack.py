"""The pack `oncology`."""

import re
from functools import partial
from pathlib import Path

from arcloop.domains.oncology.icdo import ICD_O
from arcloop.domains.oncology.lexicon import LEXICONS
from arcloop.domains.oncology.palette import PALETTE
from arcloop.packs.pack import Pack
from arcloop.packs.signs import are_common

_SIGNS = re.compile(r"(?i)\w*(?:carcinom|sarcom|blastom|melanom|l[iy](?:nf|mph)om|tumou?r|neoplas|met[aá]st[aá]s)\w*")

PACK = Pack(
    name="oncology",
    folder=Path(__file__).parent,
    recognises=partial(are_common, _SIGNS, share=0.005),
    lexicons=LEXICONS,
    code_system=ICD_O,
    palettes=(PALETTE,),
    terms_of_use={"oncology-es": "Credit its corpora: CANTEMIST (CC BY 4.0) and NUBes (CC BY-SA 3.0 ES)."},
    code_tags=("mor(?:f|ph)o",),
)
