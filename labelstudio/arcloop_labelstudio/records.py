"""Label Studio's projects, tasks and annotations, as Arcloop holds them. Times are seconds since 1970, in UTC."""

from dataclasses import dataclass
from typing import Any, TypedDict


@dataclass(frozen=True, kw_only=True)
class ProjectRecord:
    """`number` is Label Studio's id. A reinstalled Label Studio reuses it, so `created` is part of the identity."""

    number: int
    created: int  # 0 if unknown
    title: str = ""
    label_config: str = ""
    updated: float = 0.0


@dataclass(frozen=True, kw_only=True)
class TaskRecord:
    """A task as Label Studio has it."""

    id: int
    data: dict[str, Any]
    updated: float
    created: float = 0.0
    overlap: int = 1  # how many annotators it needs


class Guess(TypedDict):
    """The name that a model's `version` gave to an arc which was drawn without one. The rest is as in a result."""

    from_id: str
    to_id: str
    direction: str
    label: str
    score: float
    version: str


@dataclass(frozen=True, kw_only=True)
class AnnotationRecord:
    """An annotation as Label Studio has it, with what its annotator had before them."""

    id: int
    task: int
    annotator: int
    result: list[Any]
    updated: float
    created: float = 0.0
    skipped: bool = False
    unreviewed: bool = False  # a prediction turned into an annotation in bulk
    ground_truth: bool = False
    made_as_truth: bool = False  # outside the editor, as a verdict is. That stays so when someone edits it
    accepted: bool | None = None  # by a reviewer, in Label Studio Enterprise; False if rejected
    seconds: float | None = None
    prediction: int | None = None  # the one that the annotator started from
    offered: list[str] | None = None  # the config's labels when the task was opened
    # That prediction's `model_version` and `result`. If it was ours, also `unaided` and `blind`, as in `Shown`.
    suggestion: dict[str, Any] | None = None
    doubted: bool | None = None  # True if a run found it in a scrambled batch; False once the lead has vouched for it
    guesses: list[Guess] | None = None  # `result` is the person's own, without these

    @property
    def is_gold(self) -> bool:
        """Whether a person submitted it as their reading of the task, and no reviewer rejected it."""
        return not self.skipped and not self.unreviewed and self.accepted is not False


@dataclass(frozen=True, kw_only=True)
class Shown:
    """One suggestion that went to Label Studio for a task. The two documents are stored without their text."""

    task: int
    version: str
    digest: str  # of the exact text that it was made for
    document: dict[str, Any]
    unaided: dict[str, Any]  # what the suggester gave without its memory
    score: float
    blind: bool = False
    basis: str = ""  # a digest of what the config could show
    at: float = 0.0
