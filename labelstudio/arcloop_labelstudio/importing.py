"""Loading a corpus into a project."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from arcloop.document import Document
from arcloop.errors import Problem
from arcloop.formats.corpus import Corpus
from arcloop_labelstudio.client import LabelStudio
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.tasks import BRAT, IMPORTED_VERSION, NAME, require_shown, write_task

_BATCH_TASKS, _BATCH_CHARACTERS = 250, 5_000_000


def _digest(text: object) -> bytes:
    return hashlib.sha256(repr(text).encode()).digest()


def import_corpus(
    studio: LabelStudio,
    number: int,
    corpus: Corpus,
    documents: Sequence[Document],
    *,
    gold: bool,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> int:
    """Add the documents that the project lacks, and count them. A document is known by its name and text."""
    project = studio.project(number)
    config = read_config(project["label_config"])
    require_shown(documents, config)
    known: dict[str, dict[bytes, bytes]] = {}
    for page, _ in studio.task_pages(number, annotations=False):
        for data in (task["data"] for task in page):
            known.setdefault(str(data.get(NAME)), {})[_digest(config.text_of(data))] = _digest(data.get(BRAT))
    batch: list[dict[str, Any]] = []
    n_added = n_characters = 0
    for done, (entry, document) in enumerate(zip(corpus.entries, documents, strict=True), 1):
        texts = known.setdefault(entry.name, {})
        if (ann := texts.get(_digest(entry.text))) is None:
            if texts:
                corpus.problems.append(Problem(entry.name, "another text has this name already; both are kept."))
            texts[_digest(entry.text)] = _digest(entry.ann)
            batch.append(write_task(entry, document, config, gold=gold))
            n_characters += len(entry.text) + len(entry.ann or "")
        elif entry.ann is not None and ann != _digest(entry.ann):
            corpus.problems.append(
                Problem(entry.name, "it is in the project already, with other annotations, which are left as they are.")
            )
        if batch and (len(batch) == _BATCH_TASKS or n_characters > _BATCH_CHARACTERS or done == len(documents)):
            studio.import_tasks(number, batch)
            n_added, n_characters, batch = n_added + len(batch), 0, []
        progress(done, len(documents))
    if (
        n_added
        and not gold
        and not project.get("model_version")
        and any(entry.ann is not None for entry in corpus.entries)
    ):
        studio.call("PATCH", f"/api/projects/{number}/", {"model_version": IMPORTED_VERSION})
    return n_added
