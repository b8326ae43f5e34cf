"""Label Studio's JSON files, read and written without a server. With their rows, the table of formats is whole."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from arcloop.document import Document
from arcloop.formats.corpus import Corpus, read_corpus
from arcloop.formats.known import FORMATS, Format
from arcloop.formats.options import ReadOptions, WriteOptions
from arcloop.formats.records.reader import is_jsonl, json_items, read_jsonl, read_records
from arcloop.formats.sources.source import Source
from arcloop.problems.records import Tasks
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.files.exported_tasks import read_tasks
from arcloop_labelstudio.files.staged import Staged
from arcloop_labelstudio.files.storage import Storage, is_stored_annotation
from arcloop_labelstudio.files.unsettled import UnsettledTasks
from arcloop_labelstudio.tasks import write_task


def all_formats(
    config_xml: str | None = None, *, gold: bool = True, unsettled: UnsettledTasks | None = None
) -> tuple[Format, ...]:
    """The table of formats. A .json file is read and written for this config; `gold` is as in `write_task`.

    Its tasks that are not gold yet are read as unlabelled, unless `unsettled` is there to take them.
    """
    read = partial(_read_json, config_xml=config_xml, unsettled=unsettled)
    write = partial(_write_json, config_xml=config_xml, gold=gold)
    read_storage = partial(_read_storage, config_xml=config_xml, unsettled=unsettled)
    storage = Format("Label Studio's storage", (".json",), None, None, is_stored_annotation, read_storage)
    return (*FORMATS, storage, Format("Label Studio", (".json",), read, write))


def read_any(path: Path, options: ReadOptions | None = None) -> Corpus:
    """The corpus at `path`, in whichever format it is."""
    return read_corpus(path, options, all_formats())


def _write_json(
    documents: Iterable[Document], path: Path, options: WriteOptions, *, config_xml: str | None, gold: bool
) -> None:
    """A file that Label Studio imports, for the given config or else the corpus's own."""
    with Staged(documents) as staged, path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        config = read_config(config_xml or staged.labels.config(options.annotation_confs) or write_config(["ENTITY"]))
        options.problems.extend(staged.labels.require_shown(config))
        file.write("[")
        for index, document in enumerate(staged):
            task = write_task(document, config, gold=gold)
            file.write((",\n" if index else "\n") + json.dumps(task, ensure_ascii=False))
        file.write("\n]\n")


def _read_json(source: Source, *, config_xml: str | None, unsettled: UnsettledTasks | None) -> Iterator[Document]:
    """Label Studio's export or import file, or else other tools' records."""
    head = source.head()
    if is_jsonl(head) and head.lstrip().partition("\n")[2].lstrip().startswith("{"):
        return read_jsonl(source)
    match next(json_items(source.quiet()), None):
        case None:
            raise Tasks.NO_TASK.error()
        case _, {"data": dict()}:
            return read_tasks(json_items, source, config_xml, unsettled)
        case _, {"annotation_id": _}:
            raise Tasks.JSON_MIN.error()
    return read_records(json_items, source)


def _read_storage(
    sources: list[Source], *, config_xml: str | None, unsettled: UnsettledTasks | None
) -> Iterator[Document]:
    storage = Storage(sources)
    return read_tasks(storage.tasks, storage.source, config_xml, unsettled)
