"""A small client for Label Studio's API."""

import itertools
import json
import ssl
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, Self

import httpx

from arcloop.errors import ArcloopError
from arcloop.settings import Settings
from arcloop.system.addresses import host_of, is_this_machine
from arcloop_labelstudio.payloads import AnnotatedTask, Annotation

_PAGE_SIZE = 200
_IDS_AT_ONCE = 100  # they go in the address, whose length is limited
_MAX_PASSES = 3
# Label Studio applies `include` to a task's annotations as well, so their fields are named too.
_TASK_FIELDS = ",".join(sorted({*AnnotatedTask.model_fields, *Annotation.model_fields}))


class LabelStudioError(ArcloopError):
    """`status` is None if Label Studio did not answer. `detail` is its reply, which may quote a task: never log it."""

    def __init__(self, message: str, status: int | None = None, detail: str = "") -> None:
        super().__init__(message)
        self.status, self.detail = status, detail


def require_address(url: str) -> None:
    """Raises unless a Label Studio could be there."""
    if not host_of(url):
        raise LabelStudioError(
            f"Label Studio's address must start with http:// or https:// and a host, unlike {url!r}."
        )


@cache
def _tls(trust_env: bool) -> ssl.SSLContext:
    """Shared, since loading the certificates costs more than a whole reading of an idle project."""
    return httpx.create_ssl_context(trust_env=trust_env)


class LabelStudio:
    """Takes a legacy token or a personal access token."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        require_address(url)
        if not token.strip().isascii() or len(token.split()) != 1:
            raise LabelStudioError("The API token holds characters that no token has. Copy it again.")
        self._token = token.strip()
        self._access, self._access_expires = "", 0.0
        self.clock = 0.0  # the time of its last answer, as it gave it
        # A proxy from the environment must not be handed the texts of a Label Studio on this machine.
        local = is_this_machine(self.url)
        self._http = httpx.Client(timeout=httpx.Timeout(120, connect=5), trust_env=not local, verify=_tls(not local))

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
        with suppress(ValueError):
            self.clock = parsedate_to_datetime(response.headers.get("Date", "")).timestamp()
        status = response.status_code
        if status == 401:
            self._access_expires = 0.0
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
        """Send a request with the token, and return the JSON of the answer. Any failure is a LabelStudioError."""
        authorization = self._authorization()
        try:
            return self._send(method, path, body, params, {"Authorization": authorization})
        except LabelStudioError as error:
            if error.status != 401 or not self._access:
                raise
        # The bought token ran out early, as when this computer has slept. A refused request did nothing.
        return self._send(method, path, body, params, {"Authorization": self._authorization()})

    def public_file(self, path: str) -> str | None:
        """What Label Studio gives anyone at this path, if anything."""
        try:
            response = self._http.get(self.url + path)
        except httpx.HTTPError:
            return None
        return response.text if response.is_success else None

    def find(self, path: str, **params: Any) -> Any:
        """None if there is no such thing."""
        try:
            return self.call("GET", path, **params)
        except LabelStudioError as error:
            if error.status != 404:
                raise
            return None

    def project(self, number: int, fields: str = "") -> dict[str, Any]:
        """The project's settings and counts. Naming `fields` spares Label Studio the other counts, which are slow."""
        params = {"include": fields} if fields else {}
        found: dict[str, Any] | None = self.find(f"/api/projects/{number}/", **params)
        if found is None:
            raise LabelStudioError(
                f"Label Studio at {self.url} has no project {number}. Its number is in the project's address.", 404
            )
        return found

    def projects(self, fields: str = "id,title") -> list[dict[str, Any]]:
        """These fields of every project."""
        return [item for page, _ in self._pages("/api/projects/", "results", "count", include=fields) for item in page]

    def create_project(self, title: str, label_config: str) -> dict[str, Any]:
        """Make a project that is ready to label, and return it."""
        project = self.call("POST", "/api/projects/", {"title": project_title(title), "label_config": label_config})
        # Until a project has a tab, a link to one of its tasks opens without suggestions.
        self.call(
            "POST",
            "/api/dm/views/",
            {"project": project["id"], "data": {"title": "Default", "type": "list", "target": "tasks"}},
        )
        return dict(project)

    def _pages(self, path: str, items: str, count: str, **params: Any) -> Iterator[tuple[list[dict[str, Any]], int]]:
        """Each page of a list, with the list's length. It ends only when that many have come; else it raises.

        Label Studio may give smaller pages than were asked for. A deletion moves items onto pages that were read
        already, so the list is then read again, and only what was missed is yielded.
        """
        seen: set[int] = set()
        for _ in range(_MAX_PASSES):
            n_received = longest = 0
            for page in itertools.count(1):
                found = self.call("GET", path, page=page, page_size=_PAGE_SIZE, **params)
                if not (isinstance(found, dict) and isinstance(found.get(items), list) and count in found):
                    raise LabelStudioError(f"{self.url} does not answer like Label Studio. Check the address.")
                yield [item for item in found[items] if item["id"] not in seen], found[count]
                seen.update(item["id"] for item in found[items])
                n_received, longest = n_received + len(found[items]), max(longest, found[count])
                if found[count] < longest:
                    break
                if n_received >= longest:
                    return
                if not found[items]:
                    raise LabelStudioError(f"Label Studio listed only {n_received} of its {longest} items at {path}.")
        raise LabelStudioError(f"Items kept being deleted from {path} while it was read. Try again in a moment.")

    def task_pages(
        self, project: int, *, annotations: bool = True, since: float | None = None
    ) -> Iterator[tuple[list[dict[str, Any]], int]]:
        """Each page of tasks, without their predictions, and the number of tasks.

        With `since`, a time by Label Studio's clock, only the tasks that changed from then on.
        """
        wanted = {"fields": "all", "include": _TASK_FIELDS} if annotations else {"include": "id,data"}
        if since is not None:
            moment = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            changed = {"filter": "filter:tasks:updated_at", "operator": "greater_or_equal", "type": "Datetime"}
            wanted["query"] = json.dumps({"filters": {"conjunction": "and", "items": [changed | {"value": moment}]}})
        # With resolve_uri on, Label Studio would rewrite texts that look like storage addresses.
        return self._pages("/api/tasks/", "tasks", "total", project=project, resolve_uri="false", **wanted)

    def whole_task_pages(self, project: int) -> Iterator[tuple[list[dict[str, Any]], int]]:
        """As `task_pages`, with each task's `predictions` and `draft_exists`."""
        fields = f"{_TASK_FIELDS},predictions,draft_exists,meta"
        params = {"project": project, "resolve_uri": "false", "fields": "all", "include": fields}
        return self._pages("/api/tasks/", "tasks", "total", **params)

    def tasks_by_id(self, project: int, ids: Iterable[int], fields: str = _TASK_FIELDS) -> Iterator[dict[str, Any]]:
        """Those of these tasks that exist. Unlike a 404, which a proxy may give, absence here means deletion."""
        listed = sorted(ids)
        for start in range(0, len(listed), _IDS_AT_ONCE):
            query = json.dumps({"selectedItems": {"all": False, "included": listed[start : start + _IDS_AT_ONCE]}})
            params = {"project": project, "resolve_uri": "false", "fields": "all", "include": fields, "query": query}
            for tasks, _ in self._pages("/api/tasks/", "tasks", "total", **params):
                yield from tasks

    def predictions_of(self, project: int, task_ids: Iterable[int]) -> dict[int, list[dict[str, Any]]]:
        """From each of these tasks that exists to its predictions."""
        return {task["id"]: task["predictions"] for task in self.tasks_by_id(project, task_ids, "id,predictions")}

    def totals(self, project: int) -> tuple[int, int, int]:
        """How many tasks the project has, how many annotations that are no skips, and how many predictions."""
        found = self.call("GET", "/api/tasks/", project=project, page_size=1, include="id")
        return found["total"], found["total_annotations"], found.get("total_predictions", 0)

    def drafts(self, task: int) -> list[dict[str, Any]]:
        """Everyone's. A task itself lists only those of the token's owner."""
        return list(self.call("GET", f"/api/tasks/{task}/drafts"))

    def has_draft(self, task: int, annotation: int) -> bool:
        """Whether anyone has unsaved changes to the annotation. Label Studio deletes them at any write to it."""
        return any(draft["annotation"] == annotation for draft in self.drafts(task))

    def import_tasks(self, project: int, tasks: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """Add tasks to a project, and return the answer. It names an `import` if they are stored only later."""
        return dict(self.call("POST", f"/api/projects/{project}/import", tasks))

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
    """The address that opens a task in the editor."""
    return f"{(url or '').rstrip('/')}/projects/{project}/data?task={task}"
