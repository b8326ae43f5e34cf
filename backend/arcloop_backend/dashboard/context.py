"""What every page begins with: its project, with figures that are up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import abort, redirect, render_template, request, url_for
from sqlalchemy import Connection
from werkzeug.wrappers import Response

from arcloop.settings import Settings
from arcloop_backend.dashboard.page_jobs import DownloadJobs, ProjectJobs, SyncJobs
from arcloop_backend.service import Service
from arcloop_projects.intake.recovery import Sent
from arcloop_projects.review.counting import glance
from arcloop_projects.store import projects
from arcloop_projects.store.records import Project

PAGE = 50  # rows of a list


def _found(db: Connection, number: int) -> Project:
    project = projects.find(db, number) if number < 2**63 else None
    return project or abort(404, f"There is no project {number}.")


class PageContext:
    """One backend's store and settings, with the work that its pages have begun."""

    def __init__(self, service: Service) -> None:
        self.service, self.database = service, service.database
        self.syncs, self.downloads = SyncJobs(service), DownloadJobs(service)
        self.recoveries: ProjectJobs[Sent] = ProjectJobs()

    @property
    def settings(self) -> Settings:
        """As they are now: the service reloads them."""
        return self.service.settings

    def project(self, number: int) -> Project:
        """The project of this number, or else a 404."""
        with self.database.read() as db:
            return _found(db, number)

    @contextmanager
    def looking_at(self, number: int) -> Iterator[tuple[Connection, Project]]:
        """One consistent view of a project, after what has changed in it was counted."""
        project = self.project(number)
        self.syncs.read_if_stale(project)
        glance(self.database, self.settings, project.key)
        with self.database.read() as db:
            yield db, _found(db, number)


def is_browser() -> bool:
    """Browsers ask for HTML by name. Programs accept anything, or JSON."""
    return "text/html" in request.accept_mimetypes.values()


def render(template: str, **values: Any) -> str:
    """A page. A text may hold half of a surrogate pair, which JSON allows and UTF-8 does not."""
    return render_template(template, **values).encode(errors="replace").decode()


def skipped_rows() -> int:
    """Where in a list the page starts."""
    return min(max(0, request.values.get("skip", 0, type=int)), 2**31)


def go_to(page: str, **arguments: Any) -> Response:
    """The answer to a form, so that reloading does not send it again."""
    return redirect(url_for(f"dashboard.{page}", **arguments), 303)
