from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop_cli.options import Device, Out, Strict

_CHUNK = 256


def command(
    path: Annotated[Path, Argument(help="A .txt file, a folder or zip of them, or JSON Lines.")],
    model: Annotated[str, Option(help="A starter (chemistry, oncology-es) or a model folder.")],
    out: Out,
    gold_mentions: Annotated[
        bool, Option("--gold-mentions", help="Keep the input's own mentions, and predict only arcs.")
    ] = False,
    device: Device = "auto",
    strict: Strict = False,
) -> None:
    """Annotate texts, and write BRAT."""
    from dataclasses import replace

    from arcloop.api import load
    from arcloop.document import Document
    from arcloop.files import new_folder, require_vacant
    from arcloop.formats.brat.folder import BratFolder
    from arcloop.formats.brat.writer import write_ann
    from arcloop_cli.corpora import read_any
    from arcloop_cli.terminal import progress, say, warn

    require_vacant(out)
    corpus = read_any(path)
    documents = corpus.documents() if gold_mentions else [Document(text=entry.text) for entry in corpus.entries]
    network = load(model, device=device).model
    with new_folder(out) as staging:
        folder = BratFolder(staging, corpus.problems)
        with progress("Annotating") as update:
            for start in range(0, len(documents), _CHUNK):
                update(start, len(documents))
                found = (network.relate if gold_mentions else network.annotate)(documents[start : start + _CHUNK])
                for entry, document in zip(corpus.entries[start : start + _CHUNK], found, strict=True):
                    folder.add(replace(entry, ann=write_ann(document)[0]))
        folder.finish(network.schema.mention_labels, network.schema.relation_labels)
        warn(corpus.problems, strict=strict)
    say(f"Wrote {len(documents)} document(s) to {out}.")
