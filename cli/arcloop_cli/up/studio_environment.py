"""Label Studio in an environment of its own: it pins versions of rq and redis older than ours."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from arcloop.errors import ArcloopError
from arcloop_cli.terminal import note
from arcloop_labelstudio.editor.script import SETTINGS_MODULE, write_mount

VERSION = "1.23.2"
LOGIN = "annotator@example.com"
_PINS = Path(__file__).with_name("label-studio.txt")
_NEWEST_PYTHON = (3, 13)  # that its pinned packages support
_SWITCHES = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    # Both are needed before it will call a backend on this machine.
    "ML_BLOCK_LOCAL_IP": "false",
    "SSRF_PROTECTION_ENABLED": "false",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "DJANGO_SETTINGS_MODULE": SETTINGS_MODULE,
}
# Label Studio reads many plain names (HOST, PORT, DEBUG, DJANGO_DB), so it is not given our whole environment.
_INHERITED = ("PATH", "HOME", "LANG", "LC_", "TZ", "TMPDIR", "XDG_", "SSL_", "LABEL_STUDIO_")


def default_folder() -> Path:
    """Where this version is installed: in the user's cache, which all homes share."""
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "arcloop" / f"label-studio-{VERSION}"


def install(folder: Path) -> Path:
    """The `label-studio` program, installed first if need be. An interrupted installation starts afresh."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if not (folder / "installed").exists():
            note(f"Installing Label Studio {VERSION} (1 GB) into {folder}. This happens once.")
            shutil.rmtree(folder, ignore_errors=True)
            _install_afresh(folder)
            (folder / "installed").touch()
    return folder / "bin" / "label-studio"


def _install_afresh(folder: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command: object) -> bool:
        return subprocess.run(list(map(str, command)), env=environment, stdout=2, check=False).returncode == 0

    uv, python = (sys.executable, "-m", "uv"), folder / "bin" / "python"
    if sys.version_info[:2] <= _NEWEST_PYTHON:
        has_python = run(sys.executable, "-m", "venv", folder)
    else:  # uv finds that one on this machine, or downloads it
        has_python = run(*uv, "venv", "--seed", "--python", "{}.{}".format(*_NEWEST_PYTHON), folder)
    # uv is many times quicker, but only pip knows a mirror that is set in pip.conf.
    installers = [(*uv, "pip", "install", "--python", python), (python, "-m", "pip", "install")]
    if not (has_python and any(run(*installer, "-r", _PINS) for installer in installers)):
        raise ArcloopError("Label Studio could not be installed; the lines above say why. It needs the network once.")


def launch(program: Path, data: Path, port: int, password: str, token: str) -> tuple[list[str], Mapping[str, str]]:
    """The command and its environment. Secrets go in the second, which other users cannot list."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_mount(mount := data.resolve() / "arcloop")
    own = {"BASE_DATA_DIR": str(data), "USERNAME": LOGIN, "PASSWORD": password, "USER_TOKEN": token}
    inherited = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    command = [
        str(program),
        "start",
        "--no-browser",
        "--internal-host",
        "127.0.0.1",
        "--port",
        str(port),
        "--enable-legacy-api-token",
    ]
    switches = _SWITCHES | {"PYTHONPATH": str(mount)}
    return command, inherited | switches | {f"LABEL_STUDIO_{name}": value for name, value in own.items()}
