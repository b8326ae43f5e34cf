"""A project's gold corpus in any format, with a manifest and a datasheet. Tasks are read a few at a time."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.brat.folder import BratFolder, write_folder
from arcloop.formats.options import Columns, WriteOptions, column_key
from arcloop.formats.output import new_output
from arcloop.formats.tables.columns import name_from_id
from arcloop.problems.problem import Problem
from arcloop.problems.untyped import untyped
from arcloop.settings import Settings
from arcloop.text.words import text_digest
from arcloop_labelstudio.client import task_link
from arcloop_labelstudio.files.export_file import all_formats
from arcloop_labelstudio.gold import GoldTask, agreement_of
from arcloop_labelstudio.reading import Reading
from arcloop_labelstudio.tasks import NAME, as_imported, metadata_of
from arcloop_projects.config import config_of
from arcloop_projects.corpora.datasheet import Datasheet
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.store import people, queries
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project

MANIFEST_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """The flags of `arcloop export`."""

    split: Sequence[float] = ()  # shares of train, dev and test
    seed: int = 0
    per_annotator: bool = False
    drop_columns: Sequence[str] = ()
    names: bool = False  # whether the manifest and the datasheet name the annotators, beside their numbers
    strict: bool = False
    link_url: str | None = None
    settings: Settings | None = None  # for their terminology, by which codes are checked


@dataclass
class Exported:
    """`columns` are the user's own that were written."""

    n_documents: int = 0
    n_unreviewed: int = 0
    columns: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_shares(split: str) -> list[float]:
    """The shares of a split as a person types it: 80,10,10 or 80/20."""
    try:
        shares = [float(share) for share in split.replace("/", ",").replace(":", ",").split(",")]
    except ValueError:
        shares = []
    if len(shares) not in (2, 3) or min(shares) < 0 or not 0 < sum(shares) < math.inf:
        raise FormatError("A split needs two or three shares, such as 80,10,10.")
    return shares


def split_of(texts: Iterable[str], shares: Sequence[float], seed: int) -> Mapping[str, str]:
    """From a text's digest to its part. Copies of one text land in the same part."""
    digests = sorted(
        set(map(text_digest, texts)), key=lambda digest: hashlib.sha256(f"{seed}/{digest}".encode()).digest()
    )
    ends = [round(len(digests) * sum(shares[: n + 1]) / sum(shares)) for n in range(len(shares))]
    names = ("train", "dev", "test") if len(shares) == 3 else ("train", "test")
    return {
        digest: next(n for n, end in zip(names, ends, strict=True) if place < end)
        for place, digest in enumerate(digests)
    }


def _source(reading: Reading) -> dict[str, Any]:
    annotation = reading.annotation
    suggested_by = (annotation.suggestion or {}).get("model_version")
    source: dict[str, Any] = {
        "annotation": annotation.id,
        "annotator": annotation.annotator,
        "suggested_by": suggested_by,
    }
    if reading.guessed:
        source["guessed_arcs"] = [
            {"label": arc.label, "source": arc.source.fragments, "target": arc.target.fragments}
            for arc in reading.document.relations
            if arc in reading.guessed
        ]
        source["guessed_by"] = sorted({guess["version"] for guess in annotation.guesses or ()})
    return source


def export_project(
    database: Database,
    project: Project,
    out: Path,
    options: ExportOptions,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Exported:
    """The name of `out` gives the format. The same corrections give the same bytes, except in a workbook."""
    with database.read() as db, new_output(out, all_formats(project.label_config)) as (write, path):
        export = _Export(db, project, options, progress)
        config, problems = export.config, export.exported.problems
        if write is write_folder:
            folder = BratFolder(path, problems)
            for item, subfolder, listed in export.versions():
                listed["sha256"] = folder.add(item, subfolder)
            folder.finish(config.mention_labels.values(), config.relation_labels.values())
            export.describe(path / "manifest.json", path / "datasheet.md")
        else:
            write(
                (_in_one_file(*version) for version in export.versions()),
                path,
                WriteOptions(problems=problems, progress=lambda done: progress(done, 1)),
            )
            export.describe(Path(f"{path}.manifest.json"), Path(f"{path}.datasheet.md"))
        if options.strict and problems:
            raise FormatError("\n".join([*map(str, problems), "Nothing was written, because of --strict."]))
    return export.exported


def _in_one_file(document: Document, subfolder: str, listed: dict[str, Any]) -> Document:
    """What a folder's sub-folders would say, a file says in the documents' names: train/report-1."""
    return replace(document, name=f"{subfolder}/{document.name}") if subfolder else document


class _Export:
    def __init__(
        self, db: Connection, project: Project, options: ExportOptions, progress: Callable[[float, float], None]
    ) -> None:
        self.db, self.project, self.options, self.progress = db, project, options, progress
        self.config = config_of(project, options.settings)
        self.exported, self.datasheet, self.columns = Exported(), Datasheet(), Columns(options.drop_columns)
        self.drops_names = NAME in map(column_key, options.drop_columns)
        self.listed: list[dict[str, Any]] = []
        self.doubled: list[int] = []  # the tasks that several annotators have done

    def link(self, task: int) -> str:
        return task_link(self.options.link_url, self.project.number, task)

    def versions(self) -> Iterator[tuple[Document, str, dict[str, Any]]]:
        """Each document to write, with its sub-folder and its item in the manifest."""
        db, project, options = self.db, self.project, self.options
        unwritten = set(queries.gold_task_ids(db, project.key))
        total = len(unwritten)
        texts = (task.document.text for task in iter_gold_tasks(db, project, config=self.config))
        parts = split_of(texts, options.split, options.seed) if options.split else {}
        for task in iter_gold_tasks(db, project, config=self.config):
            self.progress(total - len(unwritten), total)
            unwritten.discard(task.id)
            yield from self.versions_of(task, parts.get(text_digest(task.document.text), ""))
        cause = f"the task is annotated, but has no text in data.{self.config.field}."
        self.exported.problems += [untyped(self.link(id_), cause, skipped=True) for id_ in sorted(unwritten)]
        self.exported.n_documents = total - len(unwritten)
        self.exported.n_unreviewed = queries.count_tasks(db, project.key) - self.exported.n_documents
        self.exported.columns = self.columns.carried
        if self.exported.n_documents:
            self.columns.require_dropped()

    def versions_of(self, task: GoldTask, part: str) -> Iterator[tuple[Document, str, dict[str, Any]]]:
        self.datasheet.add(task, part)
        if len(task.readings) > 1:
            self.doubled.append(task.id)
        versions = [("gold" if self.options.per_annotator else "", task.document, task.used, task.rule)]
        if self.options.per_annotator:
            versions += [
                (f"annotator-{r.annotation.annotator}", r.document, [r], "one annotator") for r in task.readings
            ]
        warnings: dict[str, None] = {}
        for owner, document, readings, rule in versions:
            faults = [fault for reading in readings for fault in reading.faults]
            written, lost = self.written(task, document, faults)
            warnings |= dict.fromkeys([*faults, *map(str, lost)])
            sources = [_source(reading) for reading in readings]
            self.listed.append(
                {"name": written.name, "task": task.id, "split": part or None, "rule": rule, "sources": sources}
            )
            yield written, "/".join(filter(None, (owner, part))), self.listed[-1]
        self.exported.problems += [untyped(f"{written.name} ({self.link(task.id)})", warning) for warning in warnings]

    def written(self, task: GoldTask, document: Document, faults: Sequence[str]) -> tuple[Document, list[Problem]]:
        """A document that is named by a column which is left out takes its task's number instead."""
        metadata = metadata_of(task.data, self.config)
        if self.drops_names and NAME in task.data:
            metadata = {NAME: task.data[NAME]} | metadata
        kept = self.columns.kept(metadata)
        dropped = [str(value) for key, value in metadata.items() if key not in kept]
        name = document.name
        if any(f"{name}-".startswith(f"{id_}-") for value in dropped for id_ in (value, name_from_id(value))):
            name = f"task-{task.id}"
        written, lost = as_imported(replace(document, name=name), task.data, self.config, faults)
        return replace(written, metadata=kept), lost

    def describe(self, manifest_path: Path, datasheet_path: Path) -> None:
        project, options, exported = self.project, self.options, self.exported
        manifest = {
            "format_version": MANIFEST_VERSION,
            "project": {"id": project.number, "title": project.title},
            "split": {"shares": list(options.split), "seed": options.seed} if options.split else None,
            "columns": exported.columns,
            "documents": self.listed,
            "warnings": [str(problem) for problem in exported.problems],
        }
        if options.names:
            names = people.names(self.db, project.key)
            numbers = {source["annotator"] for item in self.listed for source in item["sources"]}
            numbers.update(map(int, self.datasheet.annotators))
            manifest["annotators"] = self.datasheet.names = {str(number): names[number] for number in sorted(numbers)}
        with manifest_path.open("w") as file:
            json.dump(manifest, file, indent=1)
            file.write("\n")
        agreement = agreement_of(iter_gold_tasks(self.db, project, self.doubled, self.config))
        sheet = self.datasheet.markdown(
            project.title, agreement, exported.columns, exported.n_unreviewed, len(exported.problems)
        )
        datasheet_path.write_text(sheet, encoding="utf-8", errors="replace")
