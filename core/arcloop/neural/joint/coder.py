"""Which coder a joint member holds."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from arcloop.codes.coder import CODER_FILE, Coder, load_coder
from arcloop.models.config import Schema
from arcloop.neural.joint.dense_coder import DenseCoder
from arcloop.neural.weights import inherit

AnyCoder = Coder | DenseCoder
_DENSE = "coder."  # what the names of a dense coder's weights begin with


def saved_coder(folder: Path, weights: Mapping[str, Tensor], schema: Schema) -> AnyCoder:
    """The coder of the member in that folder, grown to this schema; an untaught one if the member had none."""
    if (folder / CODER_FILE).is_file():
        return load_coder(folder)
    own = {name.removeprefix(_DENSE): tensor for name, tensor in weights.items() if name.startswith(_DENSE)}
    if not own:
        return Coder()
    dense = DenseCoder(schema)
    inherit(dense, own)
    return dense
