"""`arcloop up`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from arcloop_cli.options import Home, Port


def command(
    home: Home = None,
    port: Port = 9090,
    studio_port: Annotated[
        int, Option(min=1, max=65535, envvar="ARCLOOP_STUDIO_PORT", help="Label Studio's port.")
    ] = 8080,
    studio_dir: Annotated[
        Path | None, Option(help="Where Label Studio is installed; else under ~/.cache/arcloop.")
    ] = None,
    demo: Annotated[bool, Option(help="Make a demo project for each starter.")] = True,
) -> None:
    """Start Label Studio, the backend and a worker, with a demo project per starter."""
    from arcloop_cli.up.stack import run_stack

    run_stack(home, port, studio_port, studio_dir, demo=demo)
