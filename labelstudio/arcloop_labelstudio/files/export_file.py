"""Label Studio's JSON files, read and written without a server. With their row, the table of formats is whole."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.corpus import Corpus, read_corpus
from arcloop.formats.known import FORMATS, Format
from arcloop.formats.options import ReadOptions, WriteOptions
from arcloop.formats.records.reader import is_jsonl, read_jsonl, read_records
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.text import decode
from arcloop.formats.tables.columns import id_column, name_from_id
from arcloop.system.json_input import parse_items
from arcloop_labelstudio.config.guess import guess_config
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.files.staged import Staged
from arcloop_labelstudio.files.text_field import is_address, text_field
from arcloop_labelstudio.gold import gold_of
from arcloop_labelstudio.payloads import AnnotatedTask, checked
from arcloop_labelstudio.tasks import BRAT, NAME, as_imported, metadata_of, name_of, write_task


def all_formats(config_xml: str | None = None, *, gold: bool = True) -> tuple[Format, ...]:
    """The table of formats. A .json file is read and written for this config; `gold` is as in `write_task`."""
    read, write = partial(_read_json, config_xml=config_xml), partial(_write_json, config_xml=config_xml, gold=gold)
    return (*FORMATS, Format("Label Studio", (".json",), read, write))


def read_any(path: Path, options: ReadOptions | None = None) -> Corpus:
    """The corpus at `path`, in whichever format it is."""
    return read_corpus(path, options, all_formats())


def _write_json(
    documents: Iterable[Document], path: Path, options: WriteOptions, *, config_xml: str | None, gold: bool
) -> None:
    """A file that Label Studio imports, for the given config or else the corpus's own."""
    with Staged(documents) as staged, path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        config = read_config(config_xml or staged.labels.config(options.annotation_confs) or write_config(["ENTITY"]))
        staged.labels.require_shown(config)
        file.write("[")
        for index, document in enumerate(staged):
            task = write_task(document, config, gold=gold)
            file.write((",\n" if index else "\n") + json.dumps(task, ensure_ascii=False))
        file.write("\n]\n")


def _read_json(source: Source, *, config_xml: str | None) -> Iterator[Document]:
    """Label Studio's export or import file, or else a list of other tools' records."""
    head = source.head()
    if is_jsonl(head) and head.lstrip().partition("\n")[2].lstrip().startswith("{"):
        yield from read_jsonl(source)
        return
    content = decode(source.whole(), source.place)
    try:
        first = next(parse_items(content), None)
        if isinstance(first, dict) and not isinstance(first.get("data"), dict):
            if "annotation_id" in first:
                raise FormatError("it is JSON-MIN, which lacks arcs and skips. Export from Label Studio as JSON.")
            yield from read_records(enumerate(parse_items(content), 1), source)
        elif first is None:
            raise FormatError("it holds no task.")
        else:
            yield from _read_tasks(content, source, config_xml)
    except FormatError as error:
        raise FormatError(f"{source.place}: {error}") from error


def _read_tasks(content: str, source: Source, config_xml: str | None) -> Iterator[Document]:
    """The file is parsed a task at a time, and several times over, since the config must be known first."""

    def valid_tasks() -> Iterator[AnnotatedTask]:
        return (task for _, _, task in _tasks(content) if isinstance(task, AnnotatedTask))

    if config_xml:
        config = read_config(config_xml)
    else:
        config = guess_config(_telling(valid_tasks()), *text_field(valid_tasks(), source.options))
    n_unsubmitted = n_outvoted = 0
    for number, item, task in _tasks(content):
        if isinstance(task, FormatError):
            source.warn(f"item {number}: {task}", skipped=True)
        elif entry := _entry(task, config, source):
            n_unsubmitted += not task.annotations and bool(item.get("predictions") or item.get("drafts"))
            n_outvoted += sum(not annotation.was_cancelled for annotation in task.annotations) > 1
            yield _named(entry, task, source.options)
    if n_unsubmitted:
        source.warn(f"{n_unsubmitted} task(s) hold only predictions or drafts, and are read as unlabelled.")
    if n_outvoted:
        source.note(
            f"{n_outvoted} task(s) have several annotations: the ground truth, a majority or the latest is read."
        )


def _tasks(content: str) -> Iterator[tuple[int, Any, AnnotatedTask | FormatError]]:
    for number, item in enumerate(parse_items(content), 1):
        task = item
        if isinstance(item, dict):  # import files have no ids, and Label Studio 0.x wrote "completions"
            annotations = item.get("annotations") or item.get("completions") or []
            if isinstance(annotations, list):
                annotations = [{"id": n, **a} if isinstance(a, dict) else a for n, a in enumerate(annotations)]
            task = {"id": number, **item, "annotations": annotations}
        try:
            yield number, item, checked(AnnotatedTask, task)
        except FormatError as error:
            yield number, item, error


def _telling(tasks: Iterable[AnnotatedTask]) -> list[AnnotatedTask]:
    """The tasks that show a tag, a label or a BRAT type for the first time. They tell all that the others would."""
    seen: set[str] = set()
    telling: list[AnnotatedTask] = []
    for task in tasks:
        ann = (task.data or {}).get(BRAT)
        lines = [line.split() for line in ann.split("\n")] if isinstance(ann, str) else []
        signs = {str([f[0][0], f[1], f[3:] if f[0][0] in "AM" else None]) for f in lines if len(f) > 1}
        for item in (item for annotation in task.annotations for item in annotation.result if isinstance(item, dict)):
            value = item["value"] if isinstance(item.get("value"), dict) else {}
            chosen = [value.get(key) for key in ("labels", "choices", "taxonomy")]
            signs.add(str([item.get("type"), item.get("from_name"), item.get("labels"), chosen]))
        if not signs <= seen or not telling:
            seen |= signs
            telling.append(task)
    return telling


def _named(entry: Document, task: AnnotatedTask, options: ReadOptions) -> Document:
    """A task's `name` names its document, unless the user chooses another column or leaves this one out."""
    if options.drops(NAME) and NAME not in entry.metadata:
        entry = replace(entry, name=f"task-{task.id}", metadata={NAME: entry.name, **entry.metadata})
    if options.id_column:
        values = {NAME: entry.name, **entry.metadata}
        name = name_from_id(values[id_column(list(values), options) or NAME])
        entry = replace(entry, name=name or entry.name, is_name_derived=True)
    return entry


def _entry(task: AnnotatedTask, config: LabelConfig, source: Source) -> Document | None:
    """Skips, drafts and predictions give no annotations."""
    if (text := config.text_of(task.data)) is None:
        source.warn(f"task {task.id}: it has no text in data.{config.field}.", skipped=True)
        return None
    if is_address(text):
        cause = 'it holds a path or an address (valueType="url"), not the text. Arcloop never fetches one.'
        source.warn(f"task {task.id}: {cause}", skipped=True)
        return None
    gold = gold_of(task.id, task.data or {}, [annotation.record(task.id) for annotation in task.annotations], config)
    if gold is None:
        return Document(
            name=name_of(task.data, task.id), text=text, metadata=metadata_of(task.data, config), is_labelled=False
        )
    faults = [fault for reading in gold.used for fault in reading.faults]
    entry, lost = as_imported(gold.document, task.data, config, faults)
    source.report.problems += lost
    for fault in faults:
        source.warn(f"task {task.id}: {fault}")
    return entry
