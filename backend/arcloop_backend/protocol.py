"""The bodies of /setup and /predict, and the errors that requests get."""

import re
from typing import Any

from pydantic import BaseModel, Field

from arcloop.errors import ArcloopError


class TooLarge(ArcloopError):
    """Answered with 413."""


class Busy(ArcloopError):
    """Answered with 503."""


class _OfProject(BaseModel):
    project: str | int | None = None

    def identity(self) -> tuple[int, int] | None:
        """The project's number and the second of its creation, from "3.1798198868"."""
        match = re.fullmatch(r"([0-9]{1,18})(?:\.([0-9]{1,18}))?", str(self.project))
        return (int(match[1]), int(match[2] or 0)) if match else None


class Setup(_OfProject):
    """The body also has an address and a token, which are neither used nor kept."""

    project: str | int
    label_config: str | None = Field(default=None, alias="schema")


class Predict(_OfProject):
    """Tasks are checked one by one, so that an odd one costs only its own suggestion."""

    tasks: list[Any]
    label_config: str | None = None
    params: Any = None

    def context(self) -> dict[str, Any] | None:
        """What the editor sends when an annotator has marked a mention; None in a request for whole predictions."""
        context = self.params.get("context") if isinstance(self.params, dict) else None
        return context if isinstance(context, dict) and "result" in context else None
