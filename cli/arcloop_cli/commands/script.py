"""`arcloop script`: the editor's script, for a Label Studio of your own."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop_cli.options import Home


def command(
    folder: Annotated[Path, Argument(help="Where to write. Files from an earlier run of this are replaced.")],
    url: Annotated[
        str | None,
        Option(help="Label Studio's address as browsers see it, for the userscript. By default, the connected one."),
    ] = None,
    home: Home = None,
) -> None:
    """Write the editor's script, with settings that make Label Studio load it, and as a userscript."""

    from arcloop_cli.home import settings_of
    from arcloop_cli.terminal import say
    from arcloop_labelstudio.client import require_address
    from arcloop_labelstudio.editor.script import SETTINGS_MODULE, USERSCRIPT, write_mount

    url = url or settings_of(home).link_url
    if url:
        require_address(url)
    write_mount(folder, url)
    say("Start Label Studio with these in its environment, and the folder where it can read it:")
    say(f"  PYTHONPATH={folder.resolve()}")
    say(f"  DJANGO_SETTINGS_MODULE={SETTINGS_MODULE}")
    if url:
        say(f"Or have each annotator add {folder / USERSCRIPT} to a userscript manager.")
    else:
        say("For a userscript too, give --url.")
