"""A small client for Label Studio's API."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import Any, Self
from urllib.parse import urlsplit

import httpx

from arcloop.errors import ArcloopError
from arcloop.settings import Settings
from arcloop_labelstudio.payloads import AnnotatedTask, Annotation

_PAGE_SIZE = 200
# Label Studio applies `include` to a task's annotations as well, so their fields are named too.
_TASK_FIELDS = ",".join(sorted({*AnnotatedTask.model_fields, *Annotation.model_fields}))


class LabelStudioError(ArcloopError):
    """`status` is None if Label Studio did not answer. `detail` is its reply, which may quote a task: never log it."""

    def __init__(self, message: str, status: int | None = None, detail: str = "") -> None:
        super().__init__(message)
        self.status, self.detail = status, detail


class LabelStudio:
    """Takes a legacy token or a personal access token."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise LabelStudioError(f"Label Studio's address must start with http:// or https://, unlike {url!r}.")
        if not token.strip().isascii() or len(token.split()) != 1:
            raise LabelStudioError("The API token holds characters that no token has. Copy it again.")
        self._token = token.strip()
        self._access, self._access_expires = "", 0.0
        # A proxy from the environment must not be handed the texts of a Label Studio on this machine.
        local = urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        self._http = httpx.Client(timeout=httpx.Timeout(120, connect=5), trust_env=not local)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def _authorization(self) -> str:
        if self._token.count(".") != 2:
            return f"Token {self._token}"
        if time.monotonic() > self._access_expires:  # a personal token only buys five-minute ones
            self._access = self._send("POST", "/api/token/refresh/", {"refresh": self._token}, {}, {})["access"]
            self._access_expires = time.monotonic() + 120
        return f"Bearer {self._access}"

    def _send(self, method: str, path: str, body: object, params: dict[str, Any], headers: dict[str, str]) -> Any:
        content = None if body is None else json.dumps(body)
        try:
            response = self._http.request(
                method,
                self.url + path,
                content=content,
                params=params,
                headers={"Content-Type": "application/json", **headers},
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise LabelStudioError(
                f"Label Studio does not answer at {self.url} ({type(error).__name__}). "
                "Check the address, and that it runs."
            ) from error
        status = response.status_code
        if status == 401:
            raise LabelStudioError(
                "Label Studio refused the API token. Copy a personal access token from Account & Settings; "
                "a legacy token works only while the organisation allows them.",
                status,
            )
        if not response.is_success:
            raise LabelStudioError(f"Label Studio answered {status} to {method} {path}.", status, response.text[:2000])
        try:
            return response.json() if response.content else None
        except ValueError as error:
            raise LabelStudioError(
                f"{self.url} does not answer like Label Studio. Check the address.", status
            ) from error

    def call(self, method: str, path: str, body: object = None, **params: Any) -> Any:
        return self._send(method, path, body, params, {"Authorization": self._authorization()})

    def find(self, path: str, **params: Any) -> Any:
        """None if there is no such thing."""
        try:
            return self.call("GET", path, **params)
        except LabelStudioError as error:
            if error.status != 404:
                raise
            return None

    def project(self, number: int) -> dict[str, Any]:
        found: dict[str, Any] | None = self.find(f"/api/projects/{number}/")
        if found is None:
            raise LabelStudioError(
                f"Label Studio at {self.url} has no project {number}. Its number is in the project's address.", 404
            )
        return found

    def projects(self) -> list[dict[str, Any]]:
        return list(self.call("GET", "/api/projects/", page_size=10_000, include="id,title")["results"])

    def create_project(self, title: str, label_config: str) -> dict[str, Any]:
        project = self.call("POST", "/api/projects/", {"title": project_title(title), "label_config": label_config})
        # Until a project has a tab, a link to one of its tasks opens without suggestions.
        self.call(
            "POST",
            "/api/dm/views/",
            {"project": project["id"], "data": {"title": "Default", "type": "list", "target": "tasks"}},
        )
        return dict(project)

    def task_pages(self, project: int, *, annotations: bool = True) -> Iterator[tuple[list[dict[str, Any]], int]]:
        """Each page of tasks, without their predictions, and the project's number of tasks."""
        wanted = {"fields": "all", "include": _TASK_FIELDS} if annotations else {"include": "id,data"}
        page = 1
        # With resolve_uri on, Label Studio would rewrite texts that look like storage addresses.
        while found := self.find(
            "/api/tasks/", project=project, page=page, page_size=_PAGE_SIZE, resolve_uri="false", **wanted
        ):
            yield found["tasks"], found["total"]
            if page * _PAGE_SIZE >= found["total"]:
                return
            page += 1

    def import_tasks(self, project: int, tasks: Sequence[dict[str, Any]]) -> None:
        self.call("POST", f"/api/projects/{project}/import", tasks)

    def import_predictions(self, project: int, predictions: Sequence[dict[str, Any]]) -> int:
        """How many were stored: Label Studio drops those it finds invalid and still answers 201."""
        return int(self.call("POST", f"/api/projects/{project}/import/predictions", predictions)["created"])


def project_title(name: str) -> str:
    """Label Studio takes titles of 3 to 50 characters."""
    return name.strip()[:50].strip().ljust(3, "_")


def studio_of(settings: Settings) -> LabelStudio | None:
    """From our own settings only: the address and token inside Label Studio's requests are never used."""
    url, token = settings.label_studio_url, settings.label_studio_token
    return LabelStudio(url, token) if url and token else None


def task_link(url: str | None, project: int, task: int) -> str:
    return f"{(url or '').rstrip('/')}/projects/{project}/data?task={task}"
