"""Loading a corpus into a project, a batch at a time."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from arcloop.document import Document
from arcloop.formats.brat.remainder import ann_of
from arcloop.formats.corpus import Corpus
from arcloop.problems.output import Output
from arcloop.problems.problem import Problem
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_labelstudio.files.staged import Staged
from arcloop_labelstudio.task_list import tidy_task_list
from arcloop_labelstudio.tasks import BRAT, IMPORTED_VERSION, metadata_of, name_of, with_all_texts, write_task
from arcloop_projects.corpora.copies import Copy, CopyFinder
from arcloop_projects.corpora.existing import ExistingTasks, digest
from arcloop_projects.intake.sync import Progress, no_progress

_BATCH_TASKS, _BATCH_BYTES = 250, 10_000_000
_MAX_WAIT_SECONDS = 1800  # for one batch that Label Studio imports in the background
Task = dict[str, Any]


@dataclass
class Imported:
    """`copies` are those among the added documents, and `earlier_copies` the rest."""

    n_added: int = 0
    n_present: int = 0
    tab: int = 0  # the id of the project's list of tasks
    copies: list[Copy] = field(default_factory=list)
    earlier_copies: list[Copy] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def import_staged(
    studio: LabelStudio,
    number: int,
    staged: Staged,
    *,
    gold: bool,
    progress: Progress = no_progress,
) -> Imported:
    """Add the documents that the project lacks. Their annotations become gold, or else suggestions."""
    project = studio.project(number)
    config = read_config(project["label_config"])
    imported = Imported(problems=staged.labels.require_shown(config))

    def documents() -> Iterator[Document]:
        for done, document in enumerate(staged):
            progress(done, len(staged))
            yield with_all_texts(document, config)

    new = _new_documents(documents(), *_project_texts(studio, number, config, imported), imported)
    for batch in _batches(write_task(document, config, gold=gold) for document in new):
        _import_batch(studio, number, batch)
        imported.n_added += len(batch)
    if imported.n_added and staged.n_labelled and not gold and not project.get("model_version"):
        studio.call("PATCH", f"/api/projects/{number}/", {"model_version": IMPORTED_VERSION})
    imported.tab = tidy_task_list(studio, number)
    return imported


def import_corpus(studio: LabelStudio, number: int, corpus: Corpus, *, gold: bool) -> Imported:
    """`import_staged` for a corpus that is in memory."""
    with Staged(corpus.documents()) as staged:
        return import_staged(studio, number, staged, gold=gold)


def _project_texts(
    studio: LabelStudio, number: int, config: LabelConfig, imported: Imported
) -> tuple[ExistingTasks, CopyFinder]:
    existing, finder = ExistingTasks(), CopyFinder()
    for page, _ in studio.task_pages(number, annotations=False):
        for task in page:
            data = task["data"]
            if (text := config.text_of(data)) is not None:
                name = name_of(data, task["id"])
                existing.add(name, text, metadata_of(data, config), data.get(BRAT))
                if copy := finder.add(name, text):
                    imported.earlier_copies.append(copy)
    return existing, finder


def _new_documents(
    documents: Iterable[Document], existing: ExistingTasks, finder: CopyFinder, imported: Imported
) -> Iterator[Document]:
    for document in documents:
        if task := existing.claim(document):
            imported.n_present += 1
            if document.is_labelled and task.ann != digest(ann_of(document)):
                imported.problems.append(Output.OTHER_ANNOTATIONS.at(document.name))
            continue
        if document.is_name_derived:
            document = existing.with_free_name(document)
        elif document.name in existing.names:
            imported.problems.append(Output.NAME_TAKEN.at(document.name))
        existing.names.add(document.name)
        if copy := finder.add(document.name, document.text):
            imported.copies.append(copy)
        yield document


def _batches(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    batch, size = [], 0
    for task in tasks:
        batch.append(task)
        size += len(json.dumps(task))
        if len(batch) == _BATCH_TASKS or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _import_batch(studio: LabelStudio, number: int, batch: Sequence[Task]) -> None:
    """Returns once the tasks are stored. Editions other than Community answer at once, and import afterwards."""
    reply = studio.import_tasks(number, batch)
    again = "Run the same command again: it adds only what is missing."
    deadline, pause = time.monotonic() + _MAX_WAIT_SECONDS, 0.05
    job = reply.get("import")
    while job is not None and reply.get("status") != "completed":
        if reply.get("status") == "failed":
            message = f"Label Studio's import {job} failed; its log says why. {again}"
            raise LabelStudioError(message, 200, str(reply.get("error") or ""))
        if time.monotonic() > deadline:
            raise LabelStudioError(
                f"Label Studio has not finished import {job}. Check that its workers run. {again}", 200
            )
        time.sleep(pause)
        pause = min(2 * pause, 2.0)
        reply = studio.call("GET", f"/api/projects/{number}/imports/{job}/")
    if (n_stored := reply.get("task_count")) not in (None, len(batch)):
        raise LabelStudioError(f"Label Studio stored {n_stored} of {len(batch)} tasks. {again}", 200)
