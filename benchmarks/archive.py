"""`predict` over a whole archive. Linux only.

python benchmarks/archive.py speed ../shared/corpora    # needs two idle cores, for under three minutes
python benchmarks/archive.py memory [CASE]...
"""

import gzip
import json
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from string import digits

from arcloop_trainer.training.members import train
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe
from files import compare, cost, garden

N_PROCEDURES = 15_000
TINY = """
encoders = ["light"]
network = {n_rows = 256, hidden_width = 8, n_layers = 1, pair_width = 8}
training = {epochs = 1, min_steps = 60, batch_words = 150, learning_rate = 2e-2}
"""
CASES = {"jsonl": ("in.jsonl", "out.jsonl"), "brat": ("in.jsonl", "out"), "folder": ("in", "out.csv")}


def speed(corpora: Path, scratch: Path) -> None:
    """The chemistry starter, by the wall clock, start-up included. Copies of a procedure get other digits."""
    with gzip.open(corpora / "uspto-procedures.jsonl.gz", "rt") as file:
        texts = [json.loads(line)["text"] for line in file]
    rng = random.Random(0)
    varied = (text.translate(str.maketrans(digits, "".join(rng.sample(digits, 10)))) for text in cycle(texts))
    lines = [json.dumps({"text": text}) + "\n" for text in islice(varied, N_PROCEDURES)]

    def seconds(count: int, n_workers: int) -> float:
        (scratch / "in.jsonl").write_text("".join(lines[:count]))
        arguments = [scratch / "in.jsonl", "--model", "chemistry", "--out", scratch / f"{count}-{n_workers}.jsonl"]
        start = time.monotonic()
        command = [sys.executable, "-m", "arcloop_cli", "predict", *arguments, "--workers", str(n_workers)]
        subprocess.run(command, check=True, capture_output=True)
        return time.monotonic() - start

    count, start_up = N_PROCEDURES, seconds(1, 1)
    one, two = seconds(count, 1), seconds(count, 2)
    same = (scratch / f"{count}-1.jsonl").read_bytes() == (scratch / f"{count}-2.jsonl").read_bytes()
    print(
        f"{count} documents: {one:.1f} s with one worker, {two:.1f} s with two; ratio {one / two:.2f}, or "
        f"{(one - start_up) / (two - start_up):.2f} without {start_up:.1f} s of start-up. Same bytes: {same}"
    )


def memory(cases: list[str], scratch: Path) -> None:
    """The peak at 10,000 and at 100,000 one-line documents with two columns, under a tiny model."""
    (scratch / "tiny.toml").write_text(TINY)
    train(make_plan(read_recipe(str(scratch / "tiny.toml")), garden(30)), scratch / "model", device="cpu")

    def run(case: str, count: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory(dir=scratch) as own:
            source, out = (Path(own, name) for name in CASES[case])
            rows = ({"id": f"note-{n}", "ward": n % 40, "text": f"our ivy {n}"} for n in range(count))
            if source.suffix:
                source.write_text("".join(json.dumps(row) + "\n" for row in rows))
            else:
                source.mkdir()
                for row in rows:
                    (source / f"{row['id']}.txt").write_text(str(row["text"]))
            return cost("predict", source, "--model", scratch / "model", "--out", out, "--workers", 1)

    for case in cases or CASES:
        compare(" to ".join(CASES[case]), 10_000, partial(run, case))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1] == "speed":
            speed(Path(sys.argv[2]), Path(folder))
        else:
            memory(sys.argv[2:], Path(folder))
