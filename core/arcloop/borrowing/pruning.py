"""A joint member's weights, cut down to the labels that it lends. A project's training goes on from these.

Labels that stayed in unseen would keep their words from the project's own new labels. Where several become one, the
first gives its rows, and training teaches it the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from arcloop.attributes import Attribute
from arcloop.models.config import Schema
from arcloop.models.migrations import tensor_name
from arcloop.models.renaming import Renaming

_N_TAGS, _N_LAYERS = 4, 2  # for each label, as neural/joint/pieces.py has them
_HEAD = "attribute_head.outputs."


def _places(new: Sequence[str], own: Sequence[str], names: Mapping[str, str]) -> list[int]:
    first = {name: source for source, name in reversed(list(names.items()))}
    return [own.index(first[name]) for name in new]


def _attribute_rows(attribute: Attribute, own: Schema, renaming: Renaming) -> tuple[int, dict[str, int]]:
    """The place of the lender's attribute that gives most of its values, and the row there of each of those."""
    by_place: list[dict[str, int]] = []
    for source in own.attributes:
        rows = sorted(enumerate(source.values, 1), key=lambda pair: -len(pair[1]))  # so that a single value wins
        by_place.append(
            {new: row for row, v in rows if (new := renaming.values_for(source.name, v).get(attribute.name))}
        )
    return max(enumerate(by_place), key=lambda pair: len(pair[1]))


def pruned_schema(own: Schema, renaming: Renaming) -> Schema:
    """That of the pruned member. An attribute whose values come from several has only those of one."""
    schema = renaming.schema_for(own)
    attributes = (replace(a, values=tuple(sorted(_attribute_rows(a, own, renaming)[1]))) for a in schema.attributes)
    return schema.model_copy(update={"attributes": tuple(attributes)})


def prune(weights: Path, own: Schema, renaming: Renaming) -> None:
    """Rewrite the file. A matrix in 8 bits has a scale for each row, which goes with it."""
    schema = pruned_schema(own, renaming)
    mentions = _places(schema.mention_labels, own.mention_labels, renaming.mentions)
    labels = [0, *(1 + place for place in mentions)]  # the first is that of a mention's later pieces
    tags = [0, *(1 + _N_TAGS * label + tag for label in labels for tag in range(_N_TAGS))]
    rows = {
        "emit.": tags,
        "crfs.": tags,
        "pairs.kinds.": [_N_LAYERS * label + layer for label in labels for layer in range(_N_LAYERS)],
        "pairs.output.": [
            0,
            1,
            *(2 + at for at in _places(schema.relation_labels, own.relation_labels, renaming.arcs)),
        ],
        "attribute_head.labels.": mentions,
    }
    stored = {tensor_name(name): tensor for name, tensor in load(weights.read_bytes()).items()}
    kept = {}
    for name, tensor in stored.items():
        if not name.startswith(_HEAD):
            kept[name] = next((tensor[chosen] for start, chosen in rows.items() if name.startswith(start)), tensor)
        if name.startswith("crfs.") and name.endswith(".transitions"):
            kept[name] = np.ascontiguousarray(kept[name][:, tags])
    for new_place, attribute in enumerate(schema.attributes):
        place, row_of = _attribute_rows(attribute, own, renaming)
        for name in (name for name in stored if name.startswith(f"{_HEAD}{place}.")):
            new_name = name.replace(f"{_HEAD}{place}.", f"{_HEAD}{new_place}.")
            kept[new_name] = stored[name][[0, *(row_of[value] for value in attribute.values)]]
    weights.write_bytes(save(kept))
