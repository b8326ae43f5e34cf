from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from arcloop_cli.options import Strict


def command(
    source: Annotated[Path, Argument(help="A BRAT folder or zip, Label Studio .json, .jsonl, .jsonlines or .conll.")],
    target: Annotated[Path, Argument(help="A new .json, .jsonl or .conll file; any other name is a BRAT folder.")],
    config: Annotated[Path | None, Option(help="The labelling config (XML) that a .json file is for.")] = None,
    as_: Annotated[
        Literal["gold", "suggestions"], Option("--as", help="What annotations become in a .json target.")
    ] = "gold",
    strict: Strict = False,
) -> None:
    """Convert a corpus between formats, without a server."""
    from arcloop.errors import FormatError
    from arcloop.files import new_file, new_folder
    from arcloop.formats.brat.folder import BratFolder
    from arcloop.formats.conll import write_conll
    from arcloop.formats.jsonl import write_jsonl
    from arcloop_cli.corpora import read_any, read_config_file
    from arcloop_cli.terminal import say, tracked, warn

    kind, xml = target.suffix.lower(), read_config_file(config)
    if kind in (".zip", ".gz", ".jsonlines", ".txt", ".ann", ".csv", ".tsv", ".xml"):
        raise FormatError(f"Cannot write {kind}. The target must be a folder, or end in .json, .jsonl or .conll.")
    corpus = read_any(source, xml)
    documents = corpus.documents()
    if kind in (".json", ".jsonl", ".conll"):
        with new_file(target) as staging, staging.open("w", encoding="utf-8", newline="") as file:
            if kind == ".json":
                from arcloop_labelstudio.export_file import write_tasks

                file.writelines(write_tasks(corpus, documents, xml, gold=as_ == "gold"))
            else:
                entries = tracked("Writing")(corpus.entries)
                file.writelines(write_jsonl(entries) if kind == ".jsonl" else write_conll(entries, corpus.problems))
            warn(corpus.problems, strict=strict)
    else:
        with new_folder(target) as staging:
            folder = BratFolder(staging, corpus.problems)
            for entry in tracked("Writing")(corpus.entries):
                folder.add(entry)
            folder.finish()
            warn(corpus.problems, strict=strict)
    say(f"Wrote {len(documents)} document(s) to {target}.")
    if kind == ".json" and not config:
        say(f"`arcloop config {source}` prints the labelling config for it.")
