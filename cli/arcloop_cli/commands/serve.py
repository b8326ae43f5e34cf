"""`arcloop serve`."""

from typing import Annotated

from typer import Option

from arcloop_cli.options import Home, Port


def command(
    home: Home = None,
    host: Annotated[str, Option(help="Any address but a loopback one needs a secret.")] = "127.0.0.1",
    port: Port = 9090,
    model: Annotated[
        str | None, Option(help="A starter or a model folder for projects that have trained none.")
    ] = None,
    device: Annotated[str | None, Option(help="auto, cpu, cuda, cuda:N or mps.")] = None,
) -> None:
    """Run the backend. Without a Redis URL it also trains, in a child process."""
    import os

    from arcloop.models.catalogue import find_model
    from arcloop.system.processes import log_to_stderr
    from arcloop_cli.lifetime import until_stopped

    if model:  # through the environment, so that this backend's own jobs see it too
        os.environ["ARCLOOP_MODEL"] = str(find_model(model).resolve())
    if device:
        os.environ["ARCLOOP_DEVICE"] = device
    log_to_stderr()
    with until_stopped():
        from arcloop_backend.listener import serve
        from arcloop_backend.service import Service

        serve(Service(home, os.environ), host, port)
    # A thread may still be importing torch or loading a model, which Python's own teardown would trip over.
    os._exit(0)
