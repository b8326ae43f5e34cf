"""`arcloop fetch-encoder`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    names: Annotated[
        list[str] | None,
        Argument(
            help="Twins (NAME-trf), model folders or Hugging Face ids. "
            "Without any, XLM-R base, on which projects learn."
        ),
    ] = None,
    out: Annotated[Path | None, Option(help="Also copy them into this new folder, for another machine.")] = None,
    source: Annotated[
        Path | None, Option("--from", help="Take them from this folder, and download nothing.", exists=True)
    ] = None,
) -> None:
    """Get pretrained encoders ahead of time, or onto a machine without a network."""
    from arcloop.errors import ArcloopError
    from arcloop.models import encoders
    from arcloop.models.catalogue import starters
    from arcloop.models.manifest import MANIFEST
    from arcloop.system.files import new_folder, require_vacant
    from arcloop_cli.terminal import say

    if source:
        if names or out:
            raise ArcloopError("--from takes all the encoders in its folder. Give it no name and no --out.")
        if not (pins := encoders.install_encoders(source)):
            raise ArcloopError(f"{source} holds no encoder. `arcloop fetch-encoder --out FOLDER` makes one.")
        say(f"Ready: {', '.join(pin.name for pin in pins)}.")
        return
    if out:
        require_vacant(out)
    needed: dict[encoders.EncoderPin, Path | None] = {}
    for name in names or [encoders.DEFAULT_ENCODER]:
        if not ((model := starters().get(name, Path(name))) / MANIFEST).is_file():
            needed[encoders.pin_encoder(name)] = None
        elif own := encoders.pins_of(model):
            needed |= dict.fromkeys(own, model)
        else:
            say(f"{name} needs no encoder.")
    for pin, holder in needed.items():
        say(f"{pin.name} is in {encoders.encoder_folder(pin, holder)}.")
    if out and needed:
        with new_folder(out) as staging:
            for pin, holder in needed.items():
                encoders.copy_encoder(pin, staging, holder)
        say(f"Take {out} to the other machine, and there run: arcloop fetch-encoder --from {out.name}")
