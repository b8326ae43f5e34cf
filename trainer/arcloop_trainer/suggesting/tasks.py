"""Tasks in, Label Studio predictions out. Shared by the backend and the worker."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from arcloop.assessment import Assessment
from arcloop.document import Document
from arcloop.errors import describe
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.tasks import imported_suggestion

log = logging.getLogger(__name__)
MAX_RUN = 10_000  # characters without white space: beyond any chemical name, so not prose
_CHUNK_CHARACTERS = 60_000
Assess = Callable[[Sequence[Document]], list[Assessment]]


def oddness(text: str | None, config: LabelConfig, max_length: int) -> str | None:
    """Why a task gets no suggestions, if it does not."""
    if text is None:
        return f"it has no text in the field {config.field!r}"
    if len(text) > max_length:
        return f"its {len(text)} characters are over the limit of {max_length} (max_text_length)"
    if not text.strip():
        return "its text is empty"
    if len(text) > MAX_RUN and (longest := max(map(len, re.split(r"\s", text)))) > MAX_RUN:
        return f"its text has {longest} characters in a row without a space"
    return None


def _each_survives(assess: Assess, documents: Sequence[Document]) -> list[Assessment]:
    try:
        return assess(documents)
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:
        if len(documents) > 1:
            return [found for document in documents for found in _each_survives(assess, [document])]
        log.error("Task %s gets no suggestions: the model failed (%s).", documents[0].name, describe(error))
        return [Assessment(document=documents[0])]


def assess_tasks(
    tasks: Sequence[tuple[int | None, Any]], config: LabelConfig, assess: Assess | None, max_length: int
) -> list[Assessment]:
    """One assessment per (id, data), in order. Work goes in chunks, so that a long request lets short ones by."""
    found: list[Assessment] = []
    chunks: list[list[int]] = [[]]
    size = 0
    for id_, data in tasks:
        text = config.text_of(data)
        if reason := oddness(text, config, max_length):
            log.warning("Task %s gets no suggestions: %s.", id_, reason)
        else:
            if size > _CHUNK_CHARACTERS:
                chunks, size = [*chunks, []], 0
            chunks[-1].append(len(found))
            size += len(text or "")
        found.append(Assessment(document=Document(name=str(id_), text="" if reason else text or "")))
    for chunk in chunks:
        if assess and chunk:
            for index, item in zip(
                chunk, _each_survives(assess, [found[index].document for index in chunk]), strict=True
            ):
                found[index] = item
    return [
        replace(item, document=imported_suggestion(data, item.document.text) or item.document)
        for item, (_, data) in zip(found, tasks, strict=True)
    ]


def task_score(usefulness: float) -> float:
    """Label Studio's uncertainty sampling takes the lowest score first, and wants it between 0 and 1."""
    return round(1 / (1 + usefulness), 6)
