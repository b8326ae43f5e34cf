"""Gold with a model's guesses at the attributes that it lacks: with_attributes.py MODEL OUT.jsonl CORPUS...

An adapter that is trained on it knows the same attributes as the model, so the two can be joined.
"""

import json
import sys
import tempfile
from pathlib import Path

from arcloop.formats.jsonl import to_record
from arcloop_cli.corpora import labelled_documents
from arcloop_trainer.training.teaching import Teacher, completed_gold

if __name__ == "__main__":
    model, out, *corpora = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as work:
        gold = completed_gold(Teacher([model]), labelled_documents(corpora), Path(work))
    out.write_text("".join(json.dumps(to_record(document)) + "\n" for document in gold))
