"""The files that Label Studio writes to a target storage: one for each annotation, with its task inside."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from arcloop.formats.records.reader import json_items
from arcloop.formats.sources.source import Source
from arcloop.problems.records import Tasks
from arcloop.system.json_stream import top_keys


def is_stored_annotation(head: str) -> bool:
    """Whether a text starts like such a file. Older releases gave them no ending."""
    keys = top_keys(head) if head.lstrip().startswith("{") else set()
    return "result" in keys and not keys & {"data", "text"}


class Storage:
    """`source` stands for all of the files in messages."""

    def __init__(self, sources: list[Source]) -> None:
        first = sources[0]
        self.source = replace(first, file=replace(first.file, place=posixpath.dirname(first.place) or first.place))
        self._by_task: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            with source.skipping():
                task = _annotation(source).get("task")
                if not isinstance(task, dict) or not isinstance(task.get("data"), dict):
                    raise Tasks.NO_TASK_DATA.error()
                self._by_task[repr([task.get("project"), task.get("id", source.place)])].append(source.quiet())

    def tasks(self, source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each as an export has it, after its number. Its data is that of its latest annotation's time."""
        for number, files in enumerate(self._by_task.values(), 1):
            annotations = sorted(map(_annotation, files), key=lambda own: str(own.get("updated_at")))
            yield number, {**annotations[-1]["task"], "annotations": [own | {"task": None} for own in annotations]}


def _annotation(source: Source) -> dict[str, Any]:
    return dict(next(json_items(source))[1])
