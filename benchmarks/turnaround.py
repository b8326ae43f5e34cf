"""From 50 chemistry corrections to fresh suggestions, with Label Studio and Redis: turnaround.py CORPORA.

The corrections come from chemu-ref/valid, which the starter has not seen; no score is reported.
They also bring a new label, as otherwise 50 documents seldom beat a model trained on 780.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

from annotators import with_times
from arcloop_cli.corpora import labelled_documents
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.writer import write_result

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from samples import ARCS
from servers import Stack, Studio, stop, wait_for

CONFIG = write_config(["ENTITY", "TIME"], ARCS)


def main(corpora: Path, scratch: Path) -> None:
    documents = list(map(with_times, labelled_documents([corpora / "chemu-ref/valid"])))
    studio = Studio(scratch / "studio")
    project = studio.new_project(CONFIG, [document.text for document in documents])
    with Stack(scratch, workers=1, quiet_seconds=None, lease_seconds=None) as stack:
        stack.connect(studio, project)
        wait_for(lambda: studio.api.project(project)["model_version"].startswith("chemistry"))
        for task, document in zip(studio.tasks(project)[:50], documents, strict=False):
            studio.submit(task["id"], write_result(document, read_config(CONFIG)))
        start = time.monotonic()
        found = stack.settled(project, 1, seconds=900)
        wait_for(lambda: not found["serving"] or studio.api.project(project)["model_version"] == "arcloop-v1")
        print(found["runs"][0]["outcome"])
        print(
            f"{time.monotonic() - start:.0f} s from the last correction to the end, quiet period included; "
            f"{len(documents) - 50} tasks open"
        )
        print(*re.findall(r"The \w+ job|took .*", stack.logs()))
    stop(studio.part)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
