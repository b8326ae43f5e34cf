"""What an exported model holds beside its networks: the rest of its project's suggester, memory aside."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ValidationError

from arcloop.codes.terminology import Listed, Terminology
from arcloop.errors import ModelError
from arcloop.models.config import Config, Thresholds
from arcloop.predicting.aids import Standing
from arcloop.predicting.offered import Offered
from arcloop.predicting.suggester import Suggester
from arcloop.system.json_input import first_fault

SUGGESTER, TERMINOLOGY = "suggester.json", "terminology.json"
Shape = TypeVar("Shape", bound=Config)


class _Stages(Config):
    format_version: Literal[1] = 1
    has_model: bool
    has_terminology: bool
    thresholds: Thresholds
    offered: Offered | None
    domains: tuple[str, ...]
    withheld: tuple[str, ...]
    held: dict[str, str]
    unlisted: tuple[str, ...]


class _Terms(Config):
    """As they were read, so the file's other columns and sheets stay behind."""

    terms: dict[str, tuple[str, ...]]
    labels: dict[str, str]
    phrases: tuple[Listed, ...]


def save_stages(suggester: Suggester, folder: Path, *, has_model: bool) -> None:
    """Write them into a folder that is being made. The suggester need have no predictor."""
    terminology, standing = suggester.terminology, suggester.standing
    stages = _Stages(
        has_model=has_model,
        has_terminology=terminology is not None,
        thresholds=suggester.thresholds,
        offered=suggester.offered,
        domains=suggester.domains,
        withheld=tuple(standing.withheld),
        held=dict(standing.held),
        unlisted=tuple(standing.unlisted),
    )
    (folder / SUGGESTER).write_text(json.dumps(stages.model_dump(), indent=1, default=sorted) + "\n")
    if terminology is not None:
        terms = _Terms(terms=terminology.terms, labels=terminology.labels, phrases=terminology.phrases)
        (folder / TERMINOLOGY).write_text(json.dumps(terms.model_dump()) + "\n")


def _read(shape: type[Shape], path: Path) -> Shape:
    try:
        return shape.model_validate(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError) as error:
        fault = f" ({first_fault(error)})" if isinstance(error, ValidationError) else ""
        raise ModelError(f"{path} is missing, damaged or of a later Arcloop{fault}. Export the model again.") from error


def has_networks(folder: Path) -> bool:
    """False for the export of a project that had only its terminology."""
    return not (folder / SUGGESTER).is_file() or _read(_Stages, folder / SUGGESTER).has_model


def stages_of(folder: Path, thresholds: Thresholds | None = None, terminology: Terminology | None = None) -> Suggester:
    """The suggester of any model folder, as yet without its predictor. What is given replaces an export's own."""
    suggester = Suggester()
    if (folder / SUGGESTER).is_file():
        own = _read(_Stages, folder / SUGGESTER)
        if own.has_terminology and terminology is None:
            terms = _read(_Terms, folder / TERMINOLOGY)
            terminology = Terminology(terms.terms, terms.labels, phrases=terms.phrases)
        withheld = () if thresholds and thresholds.mention else own.withheld
        standing = Standing(withheld=withheld, held=own.held, unlisted=own.unlisted)
        suggester = Suggester(None, own.thresholds, offered=own.offered, domains=own.domains, standing=standing)
    given = thresholds.model_dump(exclude_none=True) if thresholds else {}
    return replace(suggester, thresholds=suggester.thresholds.model_copy(update=given), terminology=terminology)
