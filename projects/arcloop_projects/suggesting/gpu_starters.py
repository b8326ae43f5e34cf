"""Whether a project begins with a light starter or with its GPU twin.

The backend tests each twin when it starts, and leaves the verdicts in the models folder. Workers and commands read them
there, so that all agree on what a project began with, whatever their own machines have.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from arcloop.models.catalogue import GPU_SUFFIX, starters
from arcloop.settings import ProjectSettings
from arcloop.system.files import new_file
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.suggesting.borrowing import given_model

_VERDICTS = "self-test.json"


def read_verdicts(models: Path) -> dict[str, str]:
    """From each twin that was tested to why it cannot be served, or to "" if it can."""
    path = models / _VERDICTS
    verdicts: dict[str, str] = json.loads(path.read_bytes()) if path.is_file() else {}
    return verdicts


def write_verdicts(models: Path, verdicts: Mapping[str, str]) -> None:
    """Replace them all."""
    models.mkdir(mode=0o700, parents=True, exist_ok=True)
    with new_file(models / _VERDICTS, overwrite=True) as staging:
        staging.write_text(json.dumps(verdicts))


def allows_twins(own: ProjectSettings) -> bool:
    """Whether runs with these settings could go on training one."""
    return own.recipe in ("auto", "ensemble") and not own.encoder


def _verdict(own: ProjectSettings, config: LabelConfig, models: Path) -> tuple[str, str | None]:
    """The fitting starter's twin and its verdict: None if it is untested, or if the settings choose otherwise."""
    if own.model or not allows_twins(own) or not (verdicts := read_verdicts(models)):
        return "", None
    name = f"{given_model(own, config)}{GPU_SUFFIX}"
    return name, verdicts.get(name) if name in starters() else None


def with_twin(own: ProjectSettings, config: LabelConfig, models: Path) -> ProjectSettings:
    """The settings with the fitting starter's twin as their `model`, if it has passed and no other was chosen."""
    name, fault = _verdict(own, config, models)
    return own.model_copy(update={"model": name}) if fault == "" else own


def why_no_twin(own: ProjectSettings, config: LabelConfig, models: Path) -> str:
    """Sentences for the status, if the backend has a GPU and yet serves the light starter."""
    name, fault = _verdict(own, config, models)
    return f"The more accurate starter {name}. {fault} Once that is mended, restart the backend." if fault else ""
