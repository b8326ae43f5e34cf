"""CANTEMIST's one label."""

from pathlib import Path

from arcloop.attributes import ASSERTION, NEGATED, SPECULATED
from arcloop.domains.oncology.icdo import ICD_O
from arcloop.packs.assertions import USUAL_ATTRIBUTES
from arcloop.packs.palette import Palette

PALETTE = Palette(
    name="oncology-es",
    folder=Path(__file__).parent,
    title="Oncología: morfología tumoral",
    marks=frozenset({"MORFOLOGIA_NEOPLASIA"}),
    span_values={NEGATED: ASSERTION, SPECULATED: ASSERTION},
    attributes=USUAL_ATTRIBUTES,
    code_system=ICD_O.name,
)
