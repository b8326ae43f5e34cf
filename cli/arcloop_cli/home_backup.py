"""What a backup holds of the home folder, beside the store and the models: the settings, and `up`'s own Label Studio.

That Label Studio's database has the accounts, the drafts and the token, so its secrets go with it. Any other
home's secrets file stays out, and so does a language model's key.
"""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

from arcloop.errors import ArcloopError
from arcloop.settings import LLM_SECRETS, SECRETS_FILE, SETTINGS_FILE, Settings, save_secrets
from arcloop.system.files import checksum, new_file, new_folder
from arcloop_projects.store.backup import copy_files

STUDIO = "label-studio"  # its data folder, in a home or a backup
_DATABASE, _CHECKSUM = "label_studio.sqlite3", "label_studio.sqlite3.sha256"
_ELSEWHERE = ("database_url", "models_dir")  # settings that would turn a restored home away from what was restored


def add_to_backup(settings: Settings, backup: Path) -> None:
    """Call it after the store is copied, so that the copy of Label Studio has all that the store has."""
    home = settings.home
    if (home / SETTINGS_FILE).is_file():
        shutil.copyfile(home / SETTINGS_FILE, backup / SETTINGS_FILE)
    if not ((original := home / STUDIO / _DATABASE).is_file() and (home / SECRETS_FILE).is_file()):
        return
    secrets = json.loads((home / SECRETS_FILE).read_bytes())
    (backup / SECRETS_FILE).write_text(json.dumps({n: v for n, v in secrets.items() if n not in LLM_SECRETS}, indent=1))
    copy_files(home / STUDIO, backup / STUDIO, but=(_DATABASE,))
    copy = backup / STUDIO / _DATABASE
    try:
        with closing(sqlite3.connect(original, timeout=60)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    except sqlite3.Error as error:
        raise ArcloopError(f"{original} cannot be copied: {error}.") from None
    copy.with_name(_CHECKSUM).write_text(f"{checksum(copy)}  {_DATABASE}\n")


def studio_fault(backup: Path) -> str | None:
    """What is wrong with the backup's copy of Label Studio, if it has one."""
    copy, stated = backup / STUDIO / _DATABASE, backup / STUDIO / _CHECKSUM
    if stated.is_file() and not (copy.is_file() and stated.read_bytes().startswith(checksum(copy).encode())):
        return f"{copy} is damaged. Use another backup, or one without the folder {STUDIO}."
    return None


def restore_to_home(backup: Path, settings: Settings) -> list[str]:
    """Nothing in the home is overwritten. Returns a sentence for each part that was left in the backup."""
    home, left = settings.home, []
    if (kept := backup / SETTINGS_FILE).is_file() and not (home / SETTINGS_FILE).exists():
        if any(name in tomllib.loads(kept.read_text(encoding="utf-8-sig")) for name in _ELSEWHERE):
            left.append(f"{kept} names a database or a models folder, so copy from it what still holds.")
        else:
            with new_file(home / SETTINGS_FILE) as staging:
                shutil.copyfile(kept, staging)
    if not (backup / STUDIO / _CHECKSUM).is_file():
        return left
    if (home / STUDIO).exists() or settings.label_studio_url:
        return [*left, f"This home has a Label Studio already, which is kept. The backup's is in {backup / STUDIO}."]
    with new_folder(home / STUDIO, durable=True) as staging:
        copy_files(backup / STUDIO, staging, but=(_DATABASE,))
        shutil.copyfile(backup / STUDIO / _DATABASE, staging / _DATABASE)
    save_secrets(home, **json.loads((backup / SECRETS_FILE).read_bytes()))
    return left
