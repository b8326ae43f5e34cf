"""The script as one file, and the folder by which a Label Studio serves it."""

import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from arcloop.drawing.bundle import STYLE, bundle
from arcloop.drawing.looks import LOOKS
from arcloop_labelstudio.config.vocabulary import code_tag_pattern

# The script relies on the editor's insides, so on any other version it stays off.
TESTED_VERSIONS = ("1.23.2",)
SCRIPT_PATH = "/arcloop/editor.js"  # as the files in mount/ have it
SETTINGS_MODULE = "arcloop_studio_settings"
USERSCRIPT = "arcloop.user.js"
_HERE = Path(__file__).parent


@cache
def script() -> str:
    """It holds no address, no secret and nothing of any project."""
    style = "".join(path.read_text(encoding="utf-8") for path in (STYLE, _HERE / "view/editor.css"))
    settings = {"versions": TESTED_VERSIONS, "style": style, "looks": LOOKS, "codeTag": code_tag_pattern()}
    return bundle(_HERE / "main.js", settings)


def userscript(studio_url: str) -> str:
    """For a browser's userscript manager, where Label Studio's settings cannot be changed."""
    address = urlsplit(studio_url.rstrip("/"))
    host = address.hostname or ""
    hosts = (
        ("localhost", "127.0.0.1") if host in ("localhost", "127.0.0.1") else (f"[{host}]" if ":" in host else host,)
    )
    header = [
        ("name", "Arcloop"),
        ("description", "Draws and edits arcs in Label Studio's editor."),
        ("version", version("arcloop")),
        *(("match", f"{address.scheme}://{each}{address.path}/*") for each in hosts),  # a pattern has no port
        ("include", f"{address.geturl()}/*"),  # for a manager that wants one
        ("run-at", "document-start"),
        ("grant", "none"),
        ("noframes", ""),
    ]
    lines = (f"// @{name} {json.dumps(value)[1:-1]}".rstrip() for name, value in header)
    return "\n".join(["// ==UserScript==", *lines, "// ==/UserScript==", script()])


def write_mount(folder: Path, studio_url: str | None = None) -> None:
    """The folder to put on Label Studio's PYTHONPATH; with an address, the userscript too. Anyone may read them."""
    files = {
        f"{SETTINGS_MODULE}.py": (_HERE / f"mount/{SETTINGS_MODULE}.py").read_text(encoding="utf-8"),
        "base.html": (_HERE / "mount/base.html").read_text(encoding="utf-8"),
        "editor.js": script(),
        **({USERSCRIPT: userscript(studio_url)} if studio_url else {}),
    }
    if not folder.exists():
        folder.mkdir(parents=True)
        folder.chmod(0o755)  # Label Studio often runs as another user
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
        (folder / name).chmod(0o644)
