"""What serving an adapter costs on one core: adapter_costs.py MODEL CORPUS [N_DOCUMENTS]

MODEL is made by `arcloop train --recipe adapter`, and CORPUS is gold that it has not learnt from. The bare encoder is
the same public one, whole, in 32-bit PyTorch, reading each text once in windows of 510 subwords.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import psutil
import torch

from arcloop.models.encoders import encoder_folder, pins_of
from arcloop.neural.folder import load_model
from arcloop.scoring.metrics import mention_counts, relation_counts, total
from arcloop_cli.corpora import labelled_documents
from timing import bare_encoder, seconds

if __name__ == "__main__":
    torch.set_num_threads(1)
    folder, gold = Path(sys.argv[1]), labelled_documents([Path(sys.argv[2])])[: int((*sys.argv[3:], 60)[0])]
    with tempfile.TemporaryDirectory() as scratch:
        models, sizes = [], []
        for number in range(10):
            models.append(load_model(shutil.copytree(folder, Path(scratch, str(number))), "cpu"))
            models[-1].annotate(gold[:1])
            sizes.append(psutil.Process().memory_info().rss)
    print(f"Ten projects' models take {sizes[-1] / sizes[0]:.2f} times the memory of one, {sizes[0] / 1e9:.1f} GB")
    bare = bare_encoder(str(encoder_folder(pins_of(folder)[0])), torch.device("cpu"))
    found, ours, theirs = [], 0.0, 0.0
    for document in gold:  # in turn, so that both meet the same load
        ours += seconds(lambda document=document: found.extend(models[0].annotate([document])))
        theirs += seconds(lambda document=document: bare([document]))
    print(f"The adapter member is {theirs / ours:.2f} times as fast as the bare encoder")
    exact = load_model(folder, "cpu", int8=False).annotate(gold)
    for name, count in (("mentions", mention_counts), ("arcs", relation_counts)):
        rounded, whole = (total(count, zip(gold, own, strict=True)).f1 for own in (found, exact))
        print(f"F1 of {name} in 8 bits less in 32: {rounded - whole:+.4f}")
