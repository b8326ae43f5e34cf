"""How well procedures are told from the rest of a patent, and how the cost of a bulk file grows.

python benchmarks/patents.py ../shared/corpora/patents
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.sax.saxutils import escape

from arcloop.formats.corpus import read_corpus


def kept_paragraphs(texts: list[str], scratch: Path) -> set[int]:
    """The places of those that become a task, when each stands alone under a heading that tells nothing."""
    body = "".join(f'<heading>Part {n}</heading><p num="{n}">{escape(text)}</p>' for n, text in enumerate(texts, 1))
    path = scratch / "paragraphs.xml"
    path.write_text(f"<us-patent-grant><description>{body}</description></us-patent-grant>", encoding="utf-8")
    return {int(entry.metadata["paragraphs"]) - 1 for entry in read_corpus(path).entries}


def report_accuracy(folder: Path, scratch: Path) -> None:
    """The cues were chosen on every other paragraph of each kind; the rest were not read."""
    records = [json.loads(line) for line in gzip.open(folder / "paragraphs.jsonl.gz")]
    kept = kept_paragraphs([record["text"] for record in records], scratch)
    for title, wanted in (("procedures kept", True), ("others left out", False)):
        right = [(place in kept) == wanted for place, record in enumerate(records) if record["procedure"] == wanted]
        for part, own in (("all", right), ("half used to choose cues", right[::2]), ("unseen half", right[1::2])):
            print(f"{title}, {part}: {sum(own)} of {len(own)} = {sum(own) / len(own):.3f}")


def cost_of_converting(source: Path, target: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "arcloop_cli", "convert", source, target]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"convert failed on {source}")
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def report_scaling(folder: Path, scratch: Path) -> None:
    """A bulk file of the sample's patents, 10 times over and 100 times over."""
    names = ("ipg120327.18.xml.gz", "US06840965B2.xml.gz", "US07470803-20081230.XML.gz", "US08927118.xml.gz")
    once = b"".join(gzip.decompress((folder / name).read_bytes()) for name in names)
    costs = []
    for n_times in (10, 100):
        source = scratch / f"bulk-{n_times}.xml.gz"
        with gzip.open(source, "wb", compresslevel=1) as file:
            for _ in range(n_times):
                file.write(once)
        costs.append(cost_of_converting(source, scratch / f"bulk-{n_times}.jsonl"))
        print(f"{n_times * len(once) / 1e6:.0f} MB: {costs[-1][0]:.1f} s, {costs[-1][1]:.0f} MB of memory")
    print(
        f"ten times the file: {costs[1][0] / costs[0][0]:.1f} times as long, {costs[1][1] / costs[0][1]:.2f} the memory"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        report_accuracy(Path(sys.argv[1]), Path(temporary))
        if "--accuracy" not in sys.argv:
            report_scaling(Path(sys.argv[1]), Path(temporary))
