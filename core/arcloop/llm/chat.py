"""One call to an OpenAI-compatible server. A reply may quote a text or a key, so no message here quotes a reply."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import httpx

from arcloop.errors import ArcloopError
from arcloop.system.addresses import is_this_machine

MAX_TOKENS = 2048  # of a reply
_MAX_BYTES = 2**21
_ADVICE = {
    401: "Check llm_key.",
    403: "Check llm_key.",
    404: "Check llm_url and llm_model.",
    429: "It is busy, or a quota is spent.",
}


class ChatError(ArcloopError):
    """The server cannot answer just now. `wait` is how many seconds it asks to be left alone."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class NoAnswer(ChatError):
    """It did not answer this request in time or in form, and may well answer another."""


class Rejected(NoAnswer):
    """It will not take this request, most often because it is too long."""


class Reply(NamedTuple):
    """`is_cut` if it ran out of tokens."""

    content: str
    is_cut: bool


def _seconds_asked(response: httpx.Response) -> float:
    asked = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        if asked.replace(".", "", 1).isdigit():
            return float(asked)
        return parsedate_to_datetime(asked).timestamp() - time.time()
    return 0.0


def _reply(content: bytes) -> Reply:
    try:
        choice = json.loads(content)["choices"][0]
        text, is_cut = choice["message"].get("content") or "", choice.get("finish_reason") == "length"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ChatError("The reply is not that of an OpenAI-compatible server. Check llm_url.") from None
    return Reply(text if isinstance(text, str) else "", is_cut)


class Chat:
    """It follows no redirect, and hands no proxy the texts for a server on this machine."""

    def __init__(self, url: str, model: str | None, key: str | None, timeout: float) -> None:
        path = urlsplit(url).path
        self._url = url if path.endswith("/chat/completions") else f"{url}{'' if path else '/v1'}/chat/completions"
        self._model, self._timeout, self._is_reasoner = model, timeout, False
        self._headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {key.strip()}"} if key else {}
        )
        self._http = httpx.Client(timeout=httpx.Timeout(timeout, connect=10), trust_env=not is_this_machine(url))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def ask(
        self, messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any], before: Callable[[], None]
    ) -> Reply:
        """The reply under that JSON schema. `before` is called ahead of each request, and may raise to prevent it."""
        form = {"type": "json_schema", "json_schema": {"name": "mentions", "strict": True, "schema": schema}}
        body = {"messages": messages, "response_format": form} | ({"model": self._model} if self._model else {})
        # OpenAI's reasoning models take no temperature, and spend tokens on thinking, under another name for the limit.
        limits = (
            {"max_completion_tokens": 8 * MAX_TOKENS}
            if self._is_reasoner
            else {"max_tokens": MAX_TOKENS, "temperature": 0}
        )
        before()
        response, content = self._post(body | limits)
        if (status := response.status_code) == 200:
            return _reply(content)
        if status == 400 and not self._is_reasoner and b"unsupported_" in content:
            self._is_reasoner = True
            return self.ask(messages, schema, before)
        if status in (400, 413, 422):
            raise Rejected(
                f"The server refused the request ({status}). It needs JSON schemas, a model that is called as in "
                "llm_model, and a context that holds the guideline and 4,000 more tokens."
            )
        advice = _ADVICE.get(status, "Give llm_url as it is redirected." if response.is_redirect else "")
        raise ChatError(f"The server answered {status}. {advice}".strip(), _seconds_asked(response))

    def _post(self, body: Mapping[str, Any]) -> tuple[httpx.Response, bytes]:
        deadline, content = time.monotonic() + self._timeout, b""
        late = f"No whole reply came in {self._timeout:g} seconds (llm_timeout_seconds)."
        try:
            with self._http.stream("POST", self._url, content=json.dumps(body), headers=self._headers) as response:
                for chunk in response.iter_bytes():
                    if len(content := content + chunk) > _MAX_BYTES:
                        raise NoAnswer(f"The reply has more than {_MAX_BYTES // 2**20} MB, which is the limit.")
                    if time.monotonic() > deadline:
                        raise NoAnswer(late)
                return response, content
        except httpx.ReadTimeout:
            raise NoAnswer(late) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise ChatError(
                f"The server does not answer ({type(error).__name__}). Check llm_url, and that it runs."
            ) from None
