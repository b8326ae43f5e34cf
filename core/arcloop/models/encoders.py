"""Where a public encoder's files are, and whether they are those that an adapter was trained on. No torch."""

import hashlib
from functools import cache
from pathlib import Path

from arcloop.errors import EncoderUnavailable
from arcloop.models.config import Config
from arcloop.system.files import checksum

PIN_FILE = "encoder.json"
WEIGHT_FILES = "model*.safetensors*"
FILES = ("config.json", WEIGHT_FILES, "tokenizer*", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model")


class EncoderPin(Config):
    """The very encoder that an adapter belongs to."""

    name: str  # a Hugging Face id, or a folder
    revision: str | None = None  # a folder has none
    checksum: str


@cache
def weights_checksum(folder: Path) -> str:
    """The SHA-256 of an encoder's weights. For one file, that is the figure which Hugging Face shows."""
    sums = [checksum(path) for path in sorted(folder.glob(WEIGHT_FILES))]
    return sums[0] if len(sums) == 1 else hashlib.sha256("".join(sums).encode()).hexdigest()


def _folder(name: str, revision: str | None) -> Path:
    if Path(name).is_dir():
        return Path(name).resolve()
    from huggingface_hub import snapshot_download

    for offline in (True, False):
        try:
            folder = Path(
                snapshot_download(name, revision=revision, allow_patterns=list(FILES), local_files_only=offline)
            )
        except (OSError, ValueError):
            continue
        if any(folder.glob(WEIGHT_FILES)):
            return folder
    raise EncoderUnavailable(f"The encoder {name} is not on this machine, and could not be downloaded.")


def pin_encoder(name: str) -> EncoderPin:
    """The encoder of that name as it is today."""
    folder = _folder(name, None)
    revision = None if Path(name).is_dir() else folder.name
    return EncoderPin(name=name, revision=revision, checksum=weights_checksum(folder))


def encoder_folder(pin: EncoderPin) -> Path:
    """The folder that holds exactly this encoder."""
    folder = _folder(pin.name, pin.revision)
    if weights_checksum(folder) != pin.checksum:
        raise EncoderUnavailable(f"The encoder in {folder} is not the {pin.name} that this model was trained on.")
    return folder
