"""What goes into the store and comes out of it. Times are seconds since 1970, in UTC."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class ProjectRecord:
    """`number` is Label Studio's id. A reinstalled Label Studio reuses it, so `created` is part of the identity."""

    number: int
    created: int  # 0 if unknown
    title: str = ""
    label_config: str = ""
    updated: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Project(ProjectRecord):
    key: int
    settings: dict[str, Any] = field(default_factory=dict)
    revision: int = 0  # rises with each change to the annotations
    changed: float = 0.0
    trained_revision: int = 0
    serving: int = 0  # a version's number; 0 is the model that the project started with
    refresh_wanted: bool = True
    synced: float | None = None
    sync_error: str | None = None


@dataclass(frozen=True, kw_only=True)
class TaskRecord:
    id: int
    data: dict[str, Any]
    updated: float
    created: float = 0.0


@dataclass(frozen=True, kw_only=True)
class AnnotationRecord:
    id: int
    task: int
    annotator: int
    result: list[Any]
    updated: float
    created: float = 0.0
    skipped: bool = False
    unreviewed: bool = False  # a prediction turned into an annotation in bulk
    ground_truth: bool = False
    seconds: float | None = None
    prediction: int | None = None  # the one that the annotator started from
    offered: list[str] | None = None  # the config's labels at the time
    suggestion: dict[str, Any] | None = None  # that prediction's model_version and result

    @property
    def is_gold(self) -> bool:
        return not self.skipped and not self.unreviewed
