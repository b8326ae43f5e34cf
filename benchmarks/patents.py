"""How well procedures are told from the rest of a patent.

python benchmarks/patents.py ../shared/corpora/patents

Each paragraph, labelled by Daniel Lowe (dan2097/patent-reaction-extraction), is put into a patent under a heading that
tells nothing. The rules were written from every other paragraph, and the rest were not read.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

from arcloop.formats.corpus import read_corpus


def kept_paragraphs(texts: list[str], scratch: Path) -> set[int]:
    """The places of those that become a task, when each stands alone under a heading that tells nothing."""
    body = "".join(f'<heading>Part {n}</heading><p num="{n}">{escape(text)}</p>' for n, text in enumerate(texts, 1))
    path = scratch / "paragraphs.xml"
    path.write_text(f"<us-patent-grant><description>{body}</description></us-patent-grant>", encoding="utf-8")
    return {int(document.metadata["paragraphs"]) - 1 for document in read_corpus(path).documents()}


def report_accuracy(folder: Path, scratch: Path) -> None:
    """The cues were chosen on every other paragraph of each kind; the rest were not read."""
    records = [json.loads(line) for line in gzip.decompress((folder / "paragraphs.jsonl.gz").read_bytes()).splitlines()]
    kept = kept_paragraphs([record["text"] for record in records], scratch)
    for title, wanted in (("procedures kept", True), ("others left out", False)):
        right = [(place in kept) == wanted for place, record in enumerate(records) if record["procedure"] == wanted]
        for part, own in (("all", right), ("half used to choose cues", right[::2]), ("unseen half", right[1::2])):
            print(f"{title}, {part}: {sum(own)} of {len(own)} = {sum(own) / len(own):.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        report_accuracy(Path(sys.argv[1]), Path(temporary))
