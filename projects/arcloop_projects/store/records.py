"""What goes into the store and comes out of it. Times are seconds since 1970, in UTC."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from arcloop_labelstudio.records import ProjectRecord


@dataclass(frozen=True, kw_only=True)
class Project(ProjectRecord):
    """A stored project. Other tables refer to it by `key`."""

    key: int
    settings: dict[str, Any] = field(default_factory=dict)
    revision: int = 0  # rises with each change to the annotations
    changed: float = 0.0
    trained_revision: int = 0
    serving: int = 0  # a version's number; 0 is the model that the project started with
    rolled_back: float = 0.0  # when a person last chose the serving version
    refresh_wanted: bool = True
    synced: float | None = None
    read_until: float = 0.0  # by Label Studio's clock: whatever changed there before this is in the store
    sync_error: str | None = None
    n_tasks: int = 0
    gone: bool = False  # Label Studio answers, and no longer has it
    archived: float | None = None  # since then it is neither read again, refreshed, nor trained unasked
    doubling: dict[str, Any] | None = None  # how far `double_share` has been carried out
    replaced: bool = False  # its number is now that of another stored project
    read_wanted: bool = False  # something did not fit, so all of it is to be read again soon
    n_predictions: int = 0  # in Label Studio, at the last reading
    n_updates: int = 0  # rises with any change to the project, so that an idle one is known at a glance
    matches: dict[str, Any] | None = None  # between its labels and the starters', and how far they were looked for


class RunState(StrEnum):
    """Where a training run stands. The last three are final."""

    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Track(StrEnum):
    """A project has one running run on each track, so that a trial of hours never holds up the run of a minute."""

    MAIN = "main"
    TRIAL = "trial"


@dataclass(frozen=True, kw_only=True)
class Run:
    """One attempt to make a better version from a project's corrections."""

    id: int
    project: int
    track: Track
    state: RunState
    reason: str
    attempt: int
    not_before: float
    created: float
    revision: int | None  # of the corrections that it trains on, once it has begun
    basis: str | None  # a digest of the settings and the config that it began with
    ended: float | None
    outcome: str | None


class JobKind(StrEnum):
    """The first five are a run's steps. The backend does a refresh itself, and workers do the rest."""

    PREPARE = "prepare"
    PRETRAIN = "pretrain"
    TEACH = "teach"
    MEMBER = "member"
    FINISH = "finish"
    REFRESH = "refresh"
    AUDIT = "audit"


class JobState(StrEnum):
    """Where a job stands. A running job whose lease ends is waiting again."""

    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True, kw_only=True)
class Job:
    """Work for one process."""

    id: str
    project: int
    run: int | None
    kind: JobKind
    member: int
    gpu: bool
    state: JobState
    claim: int  # rises with each claim, which fences off an earlier holder
    n_lost: int
    until: float  # the lease's end; afterwards, when the job ended
    progress: float
    created: float
    error: str | None


@dataclass(frozen=True, kw_only=True)
class Version:
    """A model that a run made, whether or not it was served."""

    project: int
    number: int
    created: float
    promoted: bool
    report: dict[str, Any]
    folder: str | None  # relative to the models folder; None once pruned
    revision: int  # of the corrections that it was trained on
    learnt: list[str] | None  # keys of the corrected phrases for which it needs no memory


@dataclass(frozen=True, kw_only=True)
class WorkerRecord:
    """A worker's last sign of life."""

    name: str
    queues: list[str]
    cuda: bool
    seen: float


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The likely mistakes that an audit found."""

    created: float
    findings: list[dict[str, Any]]
    revision: int = 0  # findings that were fixed up to this revision have been taken out
