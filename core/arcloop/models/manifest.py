"""A model folder's model.json. Imports without torch."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from arcloop.errors import FormatError, ModelError
from arcloop.models.calibration import Calibration
from arcloop.models.config import Config, MemberSpec, Schema
from arcloop.models.migrations import EARLIER, migrated
from arcloop.models.renaming import Renaming
from arcloop.packs.known import in_order
from arcloop.system.files import checksum
from arcloop.system.json_input import first_fault

MANIFEST = "model.json"
FORMAT_VERSION = 3  # `migrations` brings the earlier ones up to it


class Decoding(Config):
    """The least raw probability at which each thing is suggested."""

    mention: float = 0.48
    inner_mention: float = 0.4
    word: float | None = None  # for a word's lying in any mention; the mentions that this adds may overlap
    relation: float = 0.4  # below one half: drawing an arc costs about eight clicks, deleting one two
    whole_relation: float = 0.0  # for an arc's probability times those of its two ends
    attribute: float = 0.5  # for all of an attribute's values together; the likeliest is then given
    sieves: bool = True  # whether dutt2021 uses a pack's rules for the edges of mentions
    calibration: Calibration = Calibration()


class Manifest(Config):
    """All that model.json holds."""

    format_version: int = FORMAT_VERSION
    labels: Schema
    members: tuple[MemberSpec, ...] = Field(min_length=1)
    decoding: Decoding
    about: dict[str, Any]
    checksums: dict[str, str]
    sources: dict[str, Annotated[str, Field(pattern=r"^\w+$")]] = Field(default_factory=dict)  # see sources.py
    renamed: dict[str, Renaming] = Field(default_factory=dict)  # by source, if its labels are borrowed
    dense_codes: tuple[tuple[str, ...], ...] = ()  # the classes of format 1's coder, if its first member has that one


def read_manifest(folder: Path) -> Manifest:
    """Raises ModelError if the folder is not a model, or is one of a later release."""
    path = folder / MANIFEST
    if not path.is_file():
        raise ModelError(f"{folder} is not a model folder: it has no {MANIFEST}.")
    try:
        content = json.loads(path.read_bytes())
        if (version := content.get("format_version")) not in (*EARLIER, FORMAT_VERSION):
            raise ModelError(
                f"{path} has format version {version}; this Arcloop reads up to {FORMAT_VERSION}. Upgrade Arcloop."
            )
        manifest = Manifest.model_validate(migrated(content) if version in EARLIER else content)
        in_order(manifest.labels.domains)
        return manifest
    except FormatError as error:
        raise ModelError(f"{path} needs a pack that this Arcloop lacks. {error}") from error
    except ValidationError as error:
        raise ModelError(f"{path}: {first_fault(error)}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{path} is damaged: {error}. Restore the model folder from a copy.") from error


def check_model(folder: Path) -> Manifest:
    """The manifest, once every file that it lists has been found whole. Otherwise a ModelError names the file."""
    manifest = read_manifest(folder)
    for name, expected in manifest.checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise ModelError(f"{folder / name} is missing or damaged. Restore the model folder from a copy.")
    return manifest
