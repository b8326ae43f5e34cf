"""Give a model the lineage of one corpus alone: lineage.py MODEL CORPUS

The hashes of 20,000 made-up notes would be three times the size of the weights, and no model is ever judged on those.
"""

import hashlib
import json
import sys
from pathlib import Path

from arcloop.models.lineage import LINEAGE, Lineage, write_lineage
from arcloop.models.manifest import MANIFEST
from arcloop_cli.corpora import plain_texts

if __name__ == "__main__":
    model, corpus = map(Path, sys.argv[1:])
    write_lineage(Lineage.of(plain_texts([corpus])), model)
    manifest = json.loads((model / MANIFEST).read_bytes())
    manifest["checksums"][LINEAGE] = hashlib.sha256((model / LINEAGE).read_bytes()).hexdigest()
    (model / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
