"""`arcloop config`: a labelling config for a starter, a model or a corpus."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from arcloop.formats.options import ReadOptions
from arcloop_cli.options import reads_documents


def config_named(name: str, reading: ReadOptions | None = None) -> str:
    """The XML for a starter, a model folder, a corpus or an annotation.conf; or an XML file's own."""
    from arcloop.errors import FormatError
    from arcloop.models.catalogue import find_model, starters
    from arcloop.models.manifest import MANIFEST, read_manifest
    from arcloop_cli.corpora import read_any, read_config_file
    from arcloop_cli.terminal import warn
    from arcloop_labelstudio.config.writer import config_of_model
    from arcloop_labelstudio.tasks import config_for

    path = Path(name)
    if name in starters() or not path.exists() or (path / MANIFEST).is_file():
        return config_of_model(read_manifest(find_model(name)).labels)
    if path.suffix.lower() == ".xml":
        return read_config_file(path, reading) or ""
    if path.suffix.lower() == ".conf":
        xml = config_for((), [read_config_file(path, reading) or ""])
    else:
        corpus = read_any(path, reading)
        xml = config_for(corpus.documents(), corpus.annotation_confs)
        warn(corpus.problems)
    if not xml:
        raise FormatError(f"{path} holds no mention label to make a config from.")
    return xml


@reads_documents
def command(
    source: Annotated[str, Argument(help="A starter, a model folder, a corpus or an annotation.conf.")],
    *,
    reading: ReadOptions,
) -> None:
    """Print a legible labelling config."""
    print(config_named(source, reading), end="")
