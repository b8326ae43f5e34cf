"""Label Studio's JSON files, read and written without a server."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError, Problem
from arcloop.formats.corpus import Corpus
from arcloop.formats.entry import Entry, decode
from arcloop.json_input import parse_json
from arcloop_labelstudio.config.guess import guess_config
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.gold import gold_of
from arcloop_labelstudio.payloads import AnnotatedTask, checked
from arcloop_labelstudio.tasks import config_for, entry_of, name_of, require_shown, write_task


def write_tasks(
    corpus: Corpus, documents: Sequence[Document], config_xml: str | None = None, *, gold: bool = True
) -> Iterator[str]:
    """The lines of a JSON file that Label Studio imports, for this config or else the corpus's own."""
    config = read_config(config_xml or config_for(documents, corpus.annotation_confs) or write_config(["ENTITY"]))
    require_shown(documents, config)
    for index, (entry, document) in enumerate(zip(corpus.entries, documents, strict=True)):
        yield (",\n" if index else "[\n") + json.dumps(
            write_task(entry, document, config, gold=gold), ensure_ascii=False
        )
    yield "\n]\n"


def read_tasks(path: Path, config_xml: str | None = None) -> Corpus:
    """Read an export or an import file. Predictions, drafts and skips give no annotations."""
    corpus = Corpus()
    if not path.is_file():
        raise FormatError(f"{path} does not exist.")
    try:
        tasks = parse_json(decode(path.read_bytes(), str(path), corpus.problems).removeprefix("\ufeff"))
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from error
    parsed = list(_parse(tasks if isinstance(tasks, list) else [tasks], path, corpus.problems))
    config = read_config(config_xml) if config_xml else guess_config(parsed)
    for task in parsed:
        place = f"{path}: task {task.id}"
        if (text := config.text_of(task.data)) is None:
            corpus.problems.append(Problem(place, f"it has no text in data.{config.field}.", skipped=True))
        elif gold := gold_of(task.id, task.data or {}, [a.record(task.id) for a in task.annotations], config):
            entry, problems = entry_of(gold.document, task.data, config)
            corpus.entries.append(entry)
            corpus.problems += [
                *problems,
                *(Problem(place, fault) for reading in gold.used for fault in reading.faults),
            ]
        else:
            corpus.entries.append(Entry(name=name_of(task.data, task.id), text=text))
    if not corpus.entries:
        reason = f" {corpus.problems[0]}" if corpus.problems else ""
        raise FormatError(
            f"{path} holds no task that can be read. Export from Label Studio as JSON, not JSON-MIN.{reason}"
        )
    return corpus


def _parse(tasks: list[Any], path: Path, problems: list[Problem]) -> Iterator[AnnotatedTask]:
    for number, task in enumerate(tasks, 1):
        if isinstance(task, dict):  # import files have no ids
            annotations = task.get("annotations") or []
            if isinstance(annotations, list):
                annotations = [{"id": n, **a} if isinstance(a, dict) else a for n, a in enumerate(annotations)]
            task = {"id": number, **task, "annotations": annotations}
        try:
            yield checked(AnnotatedTask, task)
        except FormatError as error:
            problems.append(Problem(f"{path}: item {number}", str(error), skipped=True))
