"""Making a project call the backend, for predictions and for events."""

import hmac
from base64 import b64encode
from typing import Any

from arcloop.system.addresses import host_of
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.config.instructions import are_outdated, instructions_for
from arcloop_labelstudio.config.reader import require_servable

TITLE = USER = "arcloop"
CODES_PATH = "/codes"
WEBHOOK_SWITCHES = {"is_active": True, "send_payload": True, "send_for_all_actions": True}


def codes_key(secret: str, number: int) -> str:
    """Opens one project's list of codes and nothing else, so it may stand in a config that all annotators can read."""
    return hmac.new(secret.encode(), f"codes/{number}".encode(), "sha256").hexdigest()[:32]


def basic_auth(secret: str) -> str:
    """The Authorization header that the backend asks for."""
    return "Basic " + b64encode(f"{USER}:{secret}".encode()).decode()


def backend_login(secret: str) -> dict[str, str]:
    """The settings of an ML backend by which Label Studio sends that header."""
    return {"auth_method": "BASIC_AUTH", "basic_auth_user": USER, "basic_auth_pass": secret}


def _explained(error: LabelStudioError, backend_url: str) -> LabelStudioError:
    if error.status == 403:
        cause = (
            "Label Studio refuses local addresses. Start it with ML_BLOCK_LOCAL_IP=false and "
            "SSRF_PROTECTION_ENABLED=false; they lift that protection for the whole instance."
        )
    elif "authentication parameters" in error.detail:
        cause = "the backend has another secret. Give this command the backend's --home or its ARCLOOP_SECRET."
    elif "health check failed" in error.detail:
        cause = (
            "Label Studio cannot reach it. Start `arcloop serve`, and give "
            "--backend-url as Label Studio's host sees it."
        )
    else:
        cause = f"{error} {error.detail}"
    return LabelStudioError(f"Cannot connect the backend at {backend_url}: {cause}", error.status)


def our_webhooks(studio: LabelStudio, project: int, backend_urls: set[str]) -> list[dict[str, Any]]:
    """The project's webhooks that go to a backend at one of these addresses."""
    addresses = {f"{url.rstrip('/')}/webhook" for url in backend_urls}
    return [hook for hook in studio.call("GET", "/api/webhooks/", project=project) if hook["url"] in addresses]


def _is_ours(backend: dict[str, Any], backend_url: str) -> bool:
    """Its title may be a version's name, and its address an earlier one."""
    return (
        backend["title"] == TITLE or backend["url"].rstrip("/") == backend_url or backend.get("basic_auth_user") == USER
    )


def our_backend(studio: LabelStudio, project: int, backend_url: str) -> dict[str, Any] | None:
    """The project's ML backend, if it is Arcloop."""
    backends = studio.call("GET", "/api/ml/", project=project)
    return next((backend for backend in backends if _is_ours(backend, backend_url.rstrip("/"))), None)


def connect(studio: LabelStudio, number: int, backend_url: str, secret: str) -> dict[str, Any]:
    """Safe to repeat: it mends the backend and the webhook that are there. Returns the project."""
    backend_url = backend_url.rstrip("/")
    host = host_of(backend_url)
    if not (host == "localhost" or "." in host or ":" in host):
        raise LabelStudioError(
            f"Label Studio makes no webhook for {backend_url}. "
            "Give an http(s) address whose host has a dot, such as http://backend.internal:9090."
        )
    project = studio.project(number)
    require_servable(project["label_config"])
    backends = studio.call("GET", "/api/ml/", project=number)
    ours = next((found for found in backends if _is_ours(found, backend_url)), None)
    if backends and not ours:
        raise LabelStudioError(
            f"Project {number} already has the ML backend {backends[0]['url']}, and Label Studio asks only one. "
            "Remove it under Settings > Model first."
        )
    backend = {
        "project": number,
        "url": backend_url,
        "title": ours["title"] if ours else TITLE,
        "is_interactive": True,  # or Label Studio would not pass on the script's questions
        **backend_login(secret),
    }
    # Label Studio sends the backend's password with everything but events.
    hook = {"url": f"{backend_url}/webhook", "headers": {"Authorization": basic_auth(secret)}, **WEBHOOK_SWITCHES}
    try:
        if ours:
            studio.call("PATCH", f"/api/ml/{ours['id']}", backend)
        else:
            studio.call("POST", "/api/ml/", backend)
        hooks = our_webhooks(studio, number, {backend_url, ours["url"] if ours else backend_url})
        for spare in hooks[1:]:
            studio.call("DELETE", f"/api/webhooks/{spare['id']}/")
        if hooks:
            studio.call("PATCH", f"/api/webhooks/{hooks[0]['id']}/", hook)
        else:
            studio.call("POST", "/api/webhooks/", {"project": number, **hook})
    except LabelStudioError as error:
        raise _explained(error, backend_url) from error
    if not studio.project(number).get("model_version"):
        studio.call("PATCH", f"/api/projects/{number}/", {"model_version": backend["title"]})
    if not ours:
        give_instructions(studio, project)
    elif (former := f"{ours['url'].rstrip('/')}{CODES_PATH}/") in project["label_config"]:
        moved = project["label_config"].replace(former, f"{backend_url}{CODES_PATH}/")
        studio.call("PATCH", f"/api/projects/{number}/", {"label_config": moved})
    return project


def give_instructions(studio: LabelStudio, project: dict[str, Any]) -> bool:
    """Give a project its starter's instructions, unless it has its own, or a config from before they were written."""
    config, present = require_servable(project["label_config"]), (project.get("expert_instruction") or "").strip()
    if (present and not are_outdated(present)) or not config.is_live:
        return False
    if html := instructions_for(config):
        studio.call("PATCH", f"/api/projects/{project['id']}/", {"expert_instruction": html})
    return bool(html)
