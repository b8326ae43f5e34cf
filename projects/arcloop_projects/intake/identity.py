"""Whether Label Studio still has a stored project. After a restore, its number may be another's."""

from arcloop.errors import FormatError
from arcloop_labelstudio import payloads
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.records import ProjectRecord
from arcloop_projects.store import projects
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project


class NumberTaken(LabelStudioError):
    """Label Studio was made anew or restored, and has given a project's number to another."""

    def __init__(self, number: int) -> None:
        super().__init__(
            f"Label Studio's project {number} is another one now, so it is left alone. "
            f"To use Arcloop with that one, run `arcloop connect --project {number}`."
        )


def fetch_project(studio: LabelStudio, number: int) -> ProjectRecord:
    """The project that has this number in Label Studio now."""
    return payloads.checked(payloads.Project, studio.project(number, ",".join(payloads.Project.model_fields))).record()


def is_same_project(studio: LabelStudio, project: Project) -> bool:
    """False if Label Studio was made anew or restored, and the number is now another project's."""
    return projects.is_same_creation(project.created, fetch_project(studio, project.number).created)


def require_same_project(studio: LabelStudio, project: Project) -> None:
    """Call this before changing anything in Label Studio by the project's number."""
    if not is_same_project(studio, project):
        raise NumberTaken(project.number)


def _is_gone(studio: LabelStudio, number: int, error: Exception) -> bool:
    """A proxy may answer 404 too, so Label Studio must also list its projects without this one."""
    if getattr(error, "status", None) != 404:
        return isinstance(error, NumberTaken)
    try:
        return all(item["id"] != number for item in studio.projects())
    except LabelStudioError:
        return False


def record_failure(database: Database, studio: LabelStudio, number: int, error: LabelStudioError | FormatError) -> None:
    """Keep why the project could not be read. That it is gone stays known while Label Studio is down."""
    is_gone = _is_gone(studio, number, error)
    with database.write() as db:
        project = projects.find(db, number)
        if project and (project.sync_error != str(error) or is_gone > project.gone):
            projects.update(db, project.key, sync_error=str(error), gone=is_gone or project.gone)


def check_exists(database: Database, studio: LabelStudio, project: Project) -> None:
    """Find out whether Label Studio still has the project, without reading its tasks."""
    try:
        require_same_project(studio, project)
    except (LabelStudioError, FormatError) as error:
        if not project.replaced:
            record_failure(database, studio, project.number, error)
        return
    if project.gone or project.sync_error:
        with database.write() as db:
            projects.reinstate(db, project)
            projects.update(db, project.key, gone=False, sync_error=None)
