"""Public encoders: getting their files, and checking that they are those that an adapter was trained on. No torch."""

import hashlib
import logging
import os
import shutil
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from arcloop.errors import EncoderUnavailable
from arcloop.models.config import Config
from arcloop.system.files import checksum, new_folder

log = logging.getLogger(__name__)
DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"  # on which a project learns with `recipe=auto`
PIN_FILE = "encoder.json"
INCLUDED = "encoders"  # the folder, in a model or a backup, for encoders that travel with it
_SAFETENSORS, _PICKLED = "model*.safetensors*", "pytorch_model*.bin*"  # transformers opens the second as weights only
_OTHER_FILES = ("config.json", "tokenizer*", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model")

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


class EncoderPin(Config):
    """The very encoder that an adapter belongs to."""

    name: str  # a Hugging Face id, or a folder
    revision: str | None = None  # a folder has none
    checksum: str


# Those that Arcloop's own recipes name. Whatever their publishers upload later, these are what is downloaded.
TESTED = (
    EncoderPin(
        name="FacebookAI/xlm-roberta-base",
        revision="e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
        checksum="a3f1d91a17c98bbd1549bd03a257cd6342a75efcdf5a110e6e00ef29fc6a77bc",
    ),
    EncoderPin(
        name="FacebookAI/xlm-roberta-large",
        revision="c23d21b0620b635a76227c604d44e43a9f0ee389",
        checksum="ef589535ff996b29f92b2ef6e28b7c4bedcad9b0f7c54adf45e93111dac83366",
    ),
)


def _weight_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(_SAFETENSORS)) or sorted(folder.glob(_PICKLED))


def _checksum(folder: Path) -> str:
    """Of all that decides the states which the encoder gives."""
    paths = [*_weight_files(folder), *folder.glob("config.json"), *folder.glob("tokenizer.json")]
    sums = [_file_checksum(path, path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha256("".join(sums).encode()).hexdigest()


@cache
def _file_checksum(path: Path, _changed: int) -> str:
    return checksum(path)


def read_pin(folder: Path) -> EncoderPin:
    """The pin in a member's folder, or beside a copy of an encoder."""
    try:
        return EncoderPin.model_validate_json((folder / PIN_FILE).read_bytes())
    except ValidationError as error:
        raise EncoderUnavailable(f"{folder / PIN_FILE} is damaged. Restore it from a copy.") from error


def write_pin(pin: EncoderPin, folder: Path) -> None:
    """The reverse of `read_pin`."""
    (folder / PIN_FILE).write_text(pin.model_dump_json(indent=1) + "\n")


def pins_of(model: Path) -> list[EncoderPin]:
    """The encoders that a model folder needs and does not hold among its weights."""
    return list(dict.fromkeys(read_pin(path.parent) for path in sorted(model.rglob(f"member-*/{PIN_FILE}"))))


def _cache_folder(name: str, revision: str) -> Path:
    """Where Hugging Face's libraries keep that revision."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots", revision)


def _home_of(pin: EncoderPin) -> Path:
    """An encoder that came from a folder is cached under its checksum, for machines that lack that folder."""
    return _cache_folder(pin.name, pin.revision) if pin.revision else _cache_folder("arcloop/local", pin.checksum[:40])


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import constants, snapshot_download

    log.info("Fetching the encoder %s into %s, where it is kept.", name, constants.HF_HUB_CACHE)
    try:
        for weights in (_SAFETENSORS, _PICKLED):
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=[weights, *_OTHER_FILES]))
            if _weight_files(folder):
                return folder
        reason = "it has no weights"
    except Exception as error:  # the hub's client passes on those of its HTTP library, which share no base
        reason = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else type(error).__name__
    raise EncoderUnavailable(
        f"The encoder {name} is not on this machine, and could not be downloaded ({reason}). "
        f"{'' if revision else 'Check its name. '}{_without_network(name)}"
    )


def _without_network(name: str) -> str:
    return (
        f"Without a network, run `arcloop fetch-encoder {name} --out FOLDER` on another machine, bring the folder "
        "here, and run `arcloop fetch-encoder --from FOLDER`."
    )


def tested_pin(name: str) -> EncoderPin | None:
    """The pin of one of Arcloop's own encoders, which is known without its files."""
    return next((pin for pin in TESTED if pin.name == name), None)


def pin_encoder(name: str) -> EncoderPin:
    """The encoder that a new adapter gets under this name, which is a Hugging Face id or a folder."""
    if Path(name).is_dir():
        pin = _pin_of_copy(Path(name).resolve())
        return install_encoders(Path(name))[0] if pin.revision else pin  # a public one is looked for in the cache
    if tested := tested_pin(name):
        return tested
    revisions = sorted(_cache_folder(name, "").glob(f"*/{PIN_FILE}"))  # brought here from another machine
    if revisions:
        return read_pin(revisions[0].parent)
    folder = _download(name, None)
    return EncoderPin(name=name, revision=folder.name, checksum=_checksum(folder))


def _pin_of_copy(folder: Path) -> EncoderPin:
    if not _weight_files(folder) or not (folder / "config.json").is_file():
        raise EncoderUnavailable(f"{folder} is not an encoder: it needs a config.json and a model.safetensors.")
    found = _checksum(folder)
    if (folder / PIN_FILE).is_file():
        if (pin := read_pin(folder)).checksum != found:
            raise EncoderUnavailable(f"The copy of {pin.name} in {folder} is damaged or incomplete. Copy it again.")
        return pin
    return next((pin for pin in TESTED if pin.checksum == found), EncoderPin(name=str(folder), checksum=found))


def _places(pin: EncoderPin, model: Path | None) -> list[Path]:
    """The folders on this machine that may hold it."""
    places = [_home_of(pin), *([] if pin.revision else [Path(pin.name)])]
    # A model may lie among the sources of the one that includes it.
    places += [folder / INCLUDED / copy_name(pin) for folder in (model, *model.parents)] if model else []
    return [place for place in places if _weight_files(place)]


def _whole_place(pin: EncoderPin, model: Path | None) -> Path | None:
    return next((place for place in _places(pin, model) if _checksum(place) == pin.checksum), None)


def is_absent(pin: EncoderPin, model: Path | None = None) -> bool:
    """Whether this machine has no copy of it, whole or not."""
    return not _places(pin, model)


def encoder_folder(pin: EncoderPin, model: Path | None = None, *, download: bool = True) -> Path:
    """The folder that holds exactly this encoder. A `model` folder may have it included."""
    if download and pin.revision and not _whole_place(pin, model):
        try:
            _download(pin.name, pin.revision)
        except EncoderUnavailable:
            if is_absent(pin, model):
                raise
    if found := _whole_place(pin, model):
        return found
    places = _places(pin, model)
    if not pin.revision:
        raise EncoderUnavailable(
            f"The encoder that this model was trained on, {pin.name}, {'has changed' if places else 'is missing'}. "
            "Find the folder as it was, and run `arcloop fetch-encoder --from FOLDER`."
        )
    fetch = f"`arcloop fetch-encoder {pin.name}`. {_without_network(pin.name)}"
    if not places:
        raise EncoderUnavailable(f"The encoder {pin.name} is not on this machine. Run {fetch}")
    spoilt = places[0].parents[1] if places[0] == _home_of(pin) else places[0]  # the cache's files are links
    raise EncoderUnavailable(
        f"The files in {places[0]} are not those of the {pin.name} that this model needs: they were changed or "
        f"damaged. Delete {spoilt}, and run {fetch}"
    )


def copy_name(pin: EncoderPin) -> str:
    """The name of the folder that holds a copy."""
    return f"{Path(pin.name).name}-{pin.checksum[:8]}"


def _copy(pin: EncoderPin, source: Path, target: Path) -> None:
    with new_folder(target) as staging:
        for path in {*_weight_files(source), *(path for pattern in _OTHER_FILES for path in source.glob(pattern))}:
            shutil.copyfile(path, staging / path.name)
        write_pin(pin, staging)


def copy_encoder(pin: EncoderPin, parent: Path, model: Path | None = None) -> None:
    """Put a copy in a folder of its own inside `parent`, for another machine."""
    _copy(pin, encoder_folder(pin, model), parent / copy_name(pin))


def install_encoders(folder: Path) -> list[EncoderPin]:
    """Put the encoders that lie in or below a folder into this machine's cache."""
    copies = [path.parent.resolve() for path in sorted(folder.glob("**/config.json")) if _weight_files(path.parent)]
    pins = {copy: _pin_of_copy(copy) for copy in copies}
    for copy, pin in pins.items():
        if (home := _home_of(pin)).resolve() != copy and _checksum(home) != pin.checksum:
            shutil.rmtree(home, ignore_errors=True)  # an unfinished or damaged one
            _copy(pin, copy, home)
    return list(pins.values())
