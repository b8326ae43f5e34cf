"""Label Studio's projects, tasks and annotations as the store's records."""

from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from arcloop.errors import FormatError
from arcloop.system.json_input import first_fault
from arcloop_labelstudio.records import AnnotationRecord, ProjectRecord, TaskRecord
from arcloop_labelstudio.results.guesses import unstamped


def _id_of(value: object) -> object:
    return value.get("id") if isinstance(value, dict) else value


def _listed(value: object) -> object:
    return [] if value is None else value if isinstance(value, list) else [value]


def _objects(value: object) -> object:
    """An export that was not expanded lists bare ids, which say nothing."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Id = Annotated[int, Field(ge=0, lt=2**63)]
Reference = Annotated[Id | None, BeforeValidator(_id_of)]  # an id, or an object that has one
Moment = Annotated[datetime, AfterValidator(_zoned)] | None
VERDICT_ACTION = "propagated_annotation"  # a verdict's `last_action`, which editing it leaves as it is
# Actions that say how an annotation stands with its reviewers. One that was updated awaits a new review.
_ACCEPTED_AFTER = {
    "accepted": True,
    "fixed_and_accepted": True,
    "rejected": False,
    "updated": None,
    "deleted_review": None,
}
Payload = TypeVar("Payload", bound=BaseModel)


def _seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0.0


class Project(BaseModel):
    """A project, in an event or from the API."""

    id: Id
    title: str | None = None
    label_config: str | None = None
    created_at: Moment = None
    updated_at: Moment = None

    def record(self) -> ProjectRecord:
        """What the store keeps of it."""
        return ProjectRecord(
            number=self.id,
            created=int(_seconds(self.created_at)),
            title=self.title or "",
            label_config=self.label_config or "",
            updated=_seconds(self.updated_at),
        )


class Review(BaseModel):
    """A reviewer's word on an annotation, in Label Studio Enterprise."""

    id: int | None = None
    accepted: bool | None = None


class Annotation(BaseModel):
    """An annotation, in an event or from the API."""

    id: Id
    task: Reference = None
    # It has no default, which would erase a correction.
    result: Annotated[list[Any], BeforeValidator(lambda value: value or [])]
    completed_by: Reference = None
    updated_by: Reference = None
    parent_prediction: Reference = None
    was_cancelled: bool | None = False
    ground_truth: bool | None = False
    bulk_created: bool | None = False
    lead_time: float | None = Field(default=None, allow_inf_nan=False)
    last_action: str | None = None
    reviews: Annotated[list[Review], BeforeValidator(_objects)] = []
    created_at: Moment = None
    updated_at: Moment = None

    @property
    def accepted(self) -> bool | None:
        """By its last action, or else by its latest review."""
        reviews = sorted((review for review in self.reviews if review.accepted is not None), key=lambda r: r.id or 0)
        return _ACCEPTED_AFTER.get(self.last_action or "", reviews[-1].accepted if reviews else None)

    def record(self, task: int, *, in_bulk: bool = False) -> AnnotationRecord:
        """What the store keeps of it."""
        # A prediction turned into an annotation has a parent, but nobody spent time on it or saved it.
        untouched = self.parent_prediction is not None and self.lead_time is None and self.updated_by is None
        stamp = unstamped(self.result)  # if the last to save it was Arcloop, naming arcs
        return AnnotationRecord(
            id=self.id,
            task=task,
            annotator=self.completed_by or 0,
            result=stamp.result if stamp else self.result,
            guesses=stamp.guesses if stamp else None,
            updated=stamp.saved if stamp else _seconds(self.updated_at or self.created_at),
            created=_seconds(self.created_at),
            skipped=bool(self.was_cancelled),
            unreviewed=bool(in_bulk or untouched or (self.bulk_created and self.lead_time is None))
            and not self.accepted,
            ground_truth=bool(self.ground_truth),
            made_as_truth=self.last_action == VERDICT_ACTION or bool(self.ground_truth and self.lead_time is None),
            accepted=self.accepted,
            seconds=self.lead_time,
            prediction=self.parent_prediction,
        )


class Task(BaseModel):
    """A task, in an event or from the API."""

    id: Id
    data: dict[str, Any] | None = None
    overlap: int | None = Field(default=None, lt=2**31)
    created_at: Moment = None
    updated_at: Moment = None

    def record(self) -> TaskRecord:
        """What the store keeps of it."""
        return TaskRecord(
            id=self.id,
            data=self.data or {},
            created=_seconds(self.created_at),
            updated=_seconds(self.updated_at),
            overlap=max(1, self.overlap or 1),
        )


class AnnotatedTask(Task):
    """A task as the API lists it."""

    annotations: list[Annotation] = []


class Deleted(BaseModel):
    """All that an event says of a deleted annotation."""

    id: Id


class Event(BaseModel):
    """A webhook's body. Bulk events put lists under the singular keys."""

    action: str
    project: (
        Annotated[Project, BeforeValidator(lambda value: {"id": value} if type(value) is int else value)] | None
    ) = None
    task: Annotated[list[Task], BeforeValidator(_listed)] = []
    tasks: list[Task] = []
    annotation: Annotated[list[Annotation], BeforeValidator(_listed)] = []
    annotations: list[Deleted] = []


def checked(shape: type[Payload], content: object) -> Payload:
    """The content in this shape, or a FormatError that names the first field at fault."""
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        raise FormatError(first_fault(error)) from error
