"""A stored project's labelling config, with the codes of its terminology, and its thresholds."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from arcloop.codes.codebook import Codebook
from arcloop.codes.reader import read_terminology
from arcloop.codes.terminology import Terminology
from arcloop.errors import FormatError
from arcloop.models.config import Thresholds
from arcloop.models.manifest import read_manifest
from arcloop.problems.problem import Problem
from arcloop.settings import ProjectSettings, Settings
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_projects.store.records import Project


@lru_cache(maxsize=8)
def _codebook(terminology: Terminology) -> Codebook:
    return Codebook(terminology.system, terminology)


def with_terminology(config: LabelConfig, path: str | None, encoding: str | None = None) -> LabelConfig:
    """The config, naming and checking codes by this file. A file that cannot be read must not stop an export."""
    if not path or not config.code_tag:
        return config
    try:
        terminology = read_terminology(Path(path), encoding)
    except FormatError:
        return config
    return replace(config, codebook=_codebook(terminology)) if terminology else config


@lru_cache(maxsize=8)
def _relabelled(terminology: Terminology, names: tuple[tuple[str, str], ...]) -> Terminology:
    present = {old.casefold(): new for old, new in names}
    labels = {code: present.get(label.casefold(), label) for code, label in terminology.labels.items()}
    phrases = (own._replace(label=present.get(own.label.casefold(), own.label)) for own in terminology.phrases)
    return Terminology(terminology.terms, labels, terminology.problems, phrases)


def terminology_of(own: ProjectSettings, config: LabelConfig) -> Terminology | None:
    """The terminology or the term list that the settings name. Its file may have the labels' former names."""
    if not own.terminology:
        return None
    terminology, names = read_terminology(Path(own.terminology), own.encoding), config.former.mentions
    return _relabelled(terminology, tuple(names.items())) if names else terminology


def config_of(project: Project, settings: Settings | None = None) -> LabelConfig:
    """Without `settings`, only a terminology that was set on the project itself is used."""
    own = dict(settings.for_project(project.settings)) if settings else project.settings
    return with_terminology(read_config(project.label_config), own.get("terminology"), own.get("encoding"))


def thresholds_of(own: ProjectSettings) -> Thresholds:
    """The user's own, which outrank a model's."""
    return Thresholds(mention=own.mention_threshold, relation=own.relation_threshold)


def unshown_codes(config: LabelConfig, model: Path | None, terminology: str | None) -> list[Problem]:
    """A warning for each box that may have been meant for codes, if this model or terminology gives any."""
    problems = config.why_no_codes()
    return problems if problems and (terminology or (model and read_manifest(model).labels.has_codes)) else []
