"""`arcloop config`: a labelling config for a starter, a model or a corpus."""

from typing import Annotated

from typer import Argument

from arcloop.formats.options import ReadOptions
from arcloop_cli.options import reads_documents


@reads_documents
def command(
    source: Annotated[str, Argument(help="A starter, a model folder, a corpus or an annotation.conf.")],
    *,
    reading: ReadOptions,
) -> None:
    """Print a legible labelling config."""
    from arcloop_cli.corpora import config_named

    print(config_named(source, reading), end="")
