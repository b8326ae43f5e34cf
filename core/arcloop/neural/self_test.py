"""Checking that a device computes a model as a CPU did, by the results that are stored in the model's folder."""

import json
from collections.abc import Sequence
from pathlib import Path

from arcloop.document import Document, Mention, Relation
from arcloop.errors import ModelError
from arcloop.formats.jsonl import from_record, to_record
from arcloop.neural.folder import load_model

CPU_RESULTS = "cpu-results.json"
TOLERANCE = 0.02  # of the scores' mean difference; rounding to 8 or 16 bits causes a few thousandths


def store_cpu_results(folder: Path, documents: Sequence[Document]) -> None:
    """Write what the model finds in these texts, in full precision. The folder must then be sealed again."""
    found = load_model(folder, "cpu", int8=False).annotate(documents)
    (folder / CPU_RESULTS).write_text(json.dumps(list(map(to_record, found))) + "\n")


def _scores(documents: Sequence[Document]) -> dict[tuple[str, Mention | Relation], float]:
    return {(d.text, item): item.score or 0 for d in documents for own in (d.mentions, d.relations) for item in own}


def difference_from_cpu(folder: Path, device: str) -> float:
    """The mean difference between the scores of the mentions and arcs. What one side did not find counts as 0 there."""
    model = load_model(folder, device)
    stored = list(map(from_record, json.loads((folder / CPU_RESULTS).read_bytes())))
    wanted, found = _scores(stored), _scores(model.annotate(stored))
    items = wanted.keys() | found.keys()
    return sum(abs(wanted.get(item, 0) - found.get(item, 0)) for item in items) / len(items)


def self_test(folder: Path, device: str) -> None:
    """Raises an ArcloopError unless the model loads on that device, and finds there what is stored."""
    if not (difference := difference_from_cpu(folder, device)) <= TOLERANCE:
        raise ModelError(
            f"On {device}, its scores differ from a CPU's by {difference:.2f} on average, and at most {TOLERANCE} is "
            "allowed. The driver or the build of PyTorch may be at fault: run `arcloop doctor`."
        )
