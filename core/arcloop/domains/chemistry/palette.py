"""ChEMU-Ref's one label and five arcs."""

from pathlib import Path

from arcloop.formats.chemu import ENTITY, RELATIONS
from arcloop.packs.palette import Palette

PALETTE = Palette(
    name="chemistry",
    folder=Path(__file__).parent,
    title="Chemistry: patent anaphora",
    marks=frozenset({ENTITY}),
    needs_arcs=True,
    # The editor colours an arc by the length of its name, so each of these has another.
    arcs={
        "contains": "CONTAINED",
        "same": "COREFERENCE",
        "rxn": "REACTION_ASSOCIATED",
        "changed": "TRANSFORMED",
        "workup": "WORK_UP",
    },
    former_arcs=dict(zip(("coref", "transf", "react", "workup", "in"), RELATIONS, strict=True)),
)
