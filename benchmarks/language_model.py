"""The language model against a real server: language_model.py CORPORA MODEL.gguf [--server llama-server] [--tasks N].

It starts llama.cpp's server on loopback, with a key. A project with three labels has ten corrected sentences of
CT-EBM-SP's train set, and the backend's own code asks about sentences of its dev set. It fails unless each is answered.
"""

import argparse
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from arcloop.document import Document, Span
from arcloop.llm import chat
from arcloop.llm.prompt import passages, shifted
from arcloop.models.renaming import Renaming
from arcloop.scoring import metrics
from arcloop_backend.background import asker
from arcloop_cli.up.supervisor import answers
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.files.export_file import read_any
from arcloop_projects.suggesting.language_model import answers_of

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from servers import free_port, wait_for
from team import Team

HINTS = {"ENFERMEDAD": "Enfermedad, signo o síntoma", "FARMACO": "Fármaco o sustancia", "PRUEBA": "Procedimiento"}
OURS = Renaming(mentions=dict(zip(("DISO", "CHEM", "PROC"), HINTS, strict=True)))
GUIDELINE = "Marca cada enfermedad, fármaco y procedimiento, sin artículos ni dosis."
_LENGTH = 200  # characters


def sentences(split: Path, count: int) -> list[Document]:
    """The second short passage of each of the first documents."""
    found = []
    for document in map(OURS.document, read_any(split).labelled()[:count]):
        start, end = span = passages(document.text, _LENGTH)[1]
        own = (m for m in document.mentions if span == Span(min(start, m.start), max(end, m.end)))
        found.append(shifted(document.annotated(own), -start, document.text[start:end]))
    return found


def trial(corpora: Path, url: str, key: str, n_tasks: int, home: Path) -> None:
    """Print what came of the calls."""
    config, test = write_config([*HINTS]), sentences(corpora / "ct-ebm-sp/dev", n_tasks)
    for label, hint in HINTS.items():
        config = config.replace(f'value="{label}"', f'value="{label}" hint="{hint}"')
    (home / "guideline.txt").write_text(GUIDELINE)
    team = Team(home, config, llm_url=url, llm_key=key, guideline=home / "guideline.txt")
    team.correct(sentences(corpora / "ct-ebm-sp/train", 10))
    team.add([document.text for document in test])
    asker.AHEAD, chat.MAX_TOKENS = n_tasks, 200  # a small model repeats itself until it is cut off
    thread = asker.Asker(team.service)
    known, deadline = answers_of(team.database, team.project.key, read_config(config)), time.monotonic() + 600 * n_tasks
    while not all(known.is_answered(document.text) for document in test):
        if time.monotonic() > deadline:
            sys.exit(f"Not every task was answered: {team.status()['language_model']}")
        thread.tick()
        time.sleep(0.5)
    found = [item.document for item in known.predict(test)]
    shown = team.ask([document.text for document in test])
    counts = metrics.total(metrics.mention_counts, zip(test, found, strict=True))
    print(team.status()["language_model"]["summary"])
    print(f"Alone: {counts.correct} of {counts.predicted} right, of {counts.gold} mentions; F1 {counts.f1:.3f}")
    print(f"/predict, with memory, gives {sum(len(document.mentions) for document in shown)} suggestions")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--server", default="llama-server")
    parser.add_argument("--tasks", type=int, default=5)
    given, port, key = parser.parse_args(), free_port(), secrets.token_hex()
    command = [given.server, "-m", given.model, "--host", "127.0.0.1", "--port", str(port), "--api-key", key]
    command += ["--ctx-size", "4096", "--parallel", "1", "--threads", "1"]
    with tempfile.TemporaryDirectory() as home, subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: answers(f"http://127.0.0.1:{port}"))
            trial(given.corpora, f"http://127.0.0.1:{port}/v1", key, given.tasks, Path(home))
        finally:
            server.terminate()
