"""A project's gold corpus in any format, with a manifest and a datasheet. Tasks are read a few at a time."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection

from arcloop.document import Document, Span
from arcloop.errors import ArcloopError, FormatError
from arcloop.formats.brat.folder import BratFolder, write_folder
from arcloop.formats.known import Writer
from arcloop.formats.options import ColumnFilter, WriteOptions, column_key
from arcloop.formats.output import new_output
from arcloop.formats.tables.columns import name_from_id
from arcloop.masking.checked import Checked
from arcloop.masking.deidentifier import Deidentifier
from arcloop.masking.options import MaskOptions, Tally
from arcloop.models.terms_of_use import terms_of
from arcloop.problems.annotations import Fault
from arcloop.problems.gold import NotGold
from arcloop.problems.problem import Problem
from arcloop.settings import Settings
from arcloop_labelstudio.client import task_link
from arcloop_labelstudio.files.export_file import all_formats
from arcloop_labelstudio.files.unsettled import beside, set_aside
from arcloop_labelstudio.gold import GoldTask, Rule, agreement_of
from arcloop_labelstudio.submission import Submission, Unsettled
from arcloop_labelstudio.tasks import NAME, as_imported, metadata_of
from arcloop_projects.config import config_of
from arcloop_projects.corpora.datasheet import Datasheet
from arcloop_projects.corpora.splitting import split_of
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.store import llm, lost, people, queries
from arcloop_projects.store.database import Database, in_chunks
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import served

MANIFEST_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """The flags of `arcloop export`."""

    split: Sequence[float] = ()  # shares of train, dev and test
    seed: int = 0
    per_annotator: bool = False
    include_unsettled: bool = False
    drop_columns: Sequence[str] = ()
    names: bool = False  # whether the manifest and the datasheet name the annotators, beside their numbers
    strict: bool = False
    settings: Settings | None = None  # for links to tasks, terms of use, and the terminology that checks codes
    masking: MaskOptions | None = None
    checked: Checked | None = None  # the identifiers of the project that `masking` names


@dataclass
class Exported:
    """`columns` are the user's own that were written."""

    n_documents: int = 0
    n_unreviewed: int = 0
    unsettled: Counter[Unsettled] = field(default_factory=Counter)  # tasks, whether they were included or set aside
    aside: Path | None = None  # where they were written instead
    columns: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    masked: Tally | None = None

    def unsettled_as_json(self) -> dict[str, Any]:
        """For the manifest and for --json."""
        included = bool(self.unsettled) and not self.aside
        return {"tasks": self.unsettled.total(), "reasons": dict(self.unsettled), "included": included}


class _Version(NamedTuple):
    """A document to write."""

    document: Document
    subfolder: str
    listed: dict[str, Any]  # its item in the manifest


def _source(submission: Submission, moved: Callable[[Iterable[Span]], tuple[Span, ...]]) -> dict[str, Any]:
    annotation = submission.annotation
    suggested_by = (annotation.suggestion or {}).get("model_version")
    listed: dict[str, Any] = {
        "annotation": annotation.id,
        "annotator": annotation.annotator,
        "suggested_by": suggested_by,
    }
    if submission.guessed:
        listed["guessed_arcs"] = [
            {"label": arc.label, "source": source, "target": target}
            for arc in submission.document.relations
            if arc in submission.guessed
            and (source := moved(arc.source.fragments))
            and (target := moved(arc.target.fragments))
        ]
        listed["guessed_by"] = sorted({guess["version"] for guess in annotation.guesses or ()})
    return listed


def export_project(
    database: Database,
    project: Project,
    out: Path,
    options: ExportOptions,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Exported:
    """The name of `out` gives the format. The same corrections give the same bytes, except in a workbook."""
    formats = all_formats(project.label_config)
    with database.read() as db, ExitStack() as outputs:
        export = _Export(db, project, options, progress)
        exported = export.exported
        write, path = outputs.enter_context(new_output(out, formats))
        export.write(write, path, export.corpus())
        if export.held_back:
            exported.aside = beside(out, formats)
            export.write(*outputs.enter_context(new_output(exported.aside, formats)), export.aside())
            exported.problems.append(set_aside(exported.unsettled, Path(exported.aside.name)))
        export.finish()
        if write is write_folder:
            export.describe(path / "manifest.json", path / "datasheet.md")
        else:
            export.describe(Path(f"{path}.manifest.json"), Path(f"{path}.datasheet.md"))
        if options.strict and exported.problems:
            raise FormatError("\n".join([*map(str, exported.problems), "Nothing was written, because of --strict."]))
    return exported


class _Export:
    """One export: the documents to write, and what the manifest and the datasheet will say of them."""

    def __init__(
        self, db: Connection, project: Project, options: ExportOptions, progress: Callable[[float, float], None]
    ) -> None:
        self.db, self.project, self.options, self.progress = db, project, options, progress
        self.config = config_of(project, options.settings)
        self.exported, self.columns = Exported(), ColumnFilter(options.drop_columns)
        self.datasheet = Datasheet(unsettled=self.exported.unsettled, includes_unsettled=options.include_unsettled)
        with suppress(ArcloopError, OSError):  # a model that is lost must not hold the gold back
            serving = served(db, options.settings, project, self.config) if options.settings else None
            self.datasheet.terms_of_use = terms_of(serving.folder if serving else None)
        self.masker = Deidentifier(options.masking, options.checked) if options.masking else None
        self.exported.masked = self.datasheet.masked = self.masker.tally if self.masker else None
        self.drops_names = NAME in map(column_key, options.drop_columns)
        self.listed: list[dict[str, Any]] = []
        self.listed_aside: list[dict[str, Any]] = []
        self.held_back: list[int] = []
        self.doubled: list[int] = []  # the tasks that several annotators have done
        self.warned: set[Problem] = set()

    def tasks(self, ids: Iterable[int] | None = None) -> Iterator[GoldTask]:
        return iter_gold_tasks(self.db, self.project, ids, self.config)

    def link(self, task: int) -> str:
        settings = self.options.settings
        return task_link(settings.link_url if settings else None, self.project.number, task)

    def is_in_corpus(self, task: GoldTask) -> bool:
        return self.options.include_unsettled or not task.unsettled

    def write(self, writer: Writer, path: Path, versions: Iterable[_Version]) -> None:
        """What a folder's sub-folders would say, a file says in the documents' names: train/report-1."""
        problems = self.exported.problems
        if writer is write_folder:
            folder = BratFolder(path, problems)
            for document, subfolder, listed in versions:
                listed["sha256"] = folder.add(document, subfolder)
            folder.finish(self.config.mention_labels.values(), self.config.relation_labels.values())
        else:
            named = (replace(d, name=f"{subfolder}/{d.name}") if subfolder else d for d, subfolder, _ in versions)
            names = self.config.codebook.name if self.config.codebook else None
            options = WriteOptions(problems=problems, progress=lambda done: self.progress(done, 1), code_name=names)
            writer(named, path, options)

    def corpus(self) -> Iterator[_Version]:
        """The gold, and with `per_annotator` each annotator's own versions, settled or not."""
        options, exported = self.options, self.exported
        unread = set(queries.gold_task_ids(self.db, self.project.key))
        total = len(unread)
        texts = ((task.id, task.document.text) for task in self.tasks() if self.is_in_corpus(task))
        parts, uneven = split_of(texts, options.split, options.seed) if options.split else ({}, [])
        exported.problems += uneven
        for task in self.tasks():
            self.progress(total - len(unread), total)
            unread.discard(task.id)
            if task.unsettled:
                exported.unsettled[task.unsettled] += 1
            if len(task.submissions) > 1:
                self.doubled.append(task.id)
            part = parts.get(task.id, "")
            if self.is_in_corpus(task):
                exported.n_documents += 1
                owner = "gold" if options.per_annotator else ""
                version = self.version(task, task.document, task.used, owner, part, is_gold=True)
                self.listed.append(version.listed)
                self.datasheet.add(task, version.document if self.masker else task.document, part)
                yield version
            else:
                self.held_back.append(task.id)
            for own in task.submissions if options.per_annotator else ():
                version = self.version(task, own.document, [own], own.folder, part)
                self.listed.append(version.listed)
                yield version
        self.report_unwritten(unread)

    def aside(self) -> Iterator[_Version]:
        for task in self.tasks(self.held_back):
            for subfolder, document, submissions in task.versions_aside():
                version = self.version(task, document, submissions, subfolder)
                self.listed_aside.append(version.listed)
                yield version

    def report_unwritten(self, textless: Iterable[int]) -> None:
        """The tasks that were annotated, and give no document."""
        db, key, problems = self.db, self.project.key, self.exported.problems
        for chunk in in_chunks(sorted(textless)):
            for task in queries.live_tasks(db, key, chunk):
                problems.append(self.config.why_no_text(task.data).within(self.link(task.id)).skipping())
        for id_, count in queries.rejected_tasks(db, key).items():
            problems.append(Fault.REJECTED.at(self.link(id_), count=count).skipping())

    def version(
        self,
        task: GoldTask,
        document: Document,
        sources: list[Submission],
        owner: str,
        part: str = "",
        *,
        is_gold: bool = False,
    ) -> _Version:
        faults = [fault for submission in sources for fault in submission.faults]
        written, unshown = self.written(task, document, faults)
        moved: Callable[[Iterable[Span]], tuple[Span, ...]] = tuple
        if self.masker:  # every version of a task gets the same text
            marked = [mention for own in task.submissions for mention in own.document.mentions]
            written, mask = self.masker.masked(written, [*marked, *task.document.mentions], is_counted=is_gold)
            moved = mask.replacement.moved
        place = f"{written.name} ({self.link(task.id)})"
        for problem in (*(fault.within(place) for fault in faults), *(_within(each, place) for each in unshown)):
            if problem not in self.warned:
                self.warned.add(problem)
                self.exported.problems.append(problem)
        listed = {
            "name": written.name,
            "task": task.id,
            "split": part or None,
            "rule": task.rule if sources is task.used else Rule.ONE_ANNOTATOR,
            "sources": [_source(submission, moved) for submission in sources],
        }
        reason = {"unsettled": task.unsettled} if task.unsettled else {}
        return _Version(written, "/".join(filter(None, (owner, part))), listed | reason)

    def written(self, task: GoldTask, document: Document, faults: Sequence[Problem]) -> tuple[Document, list[Problem]]:
        """A document that is named by a column which is left out takes its task's number instead."""
        metadata = metadata_of(task.data, self.config)
        if self.drops_names and NAME in task.data:
            metadata = {NAME: task.data[NAME]} | metadata
        kept = self.columns.kept(metadata)
        dropped = [str(value) for key, value in metadata.items() if key not in kept]
        name = document.name
        is_hidden = self.options.masking and not self.options.masking.keep_names
        if is_hidden or any(
            f"{name}-".startswith(f"{id_}-") for value in dropped for id_ in (value, name_from_id(value))
        ):
            name = f"task-{task.id}"
        written, unshown = as_imported(replace(document, name=name), task.data, self.config, faults)
        return replace(written, metadata=kept), unshown

    def finish(self) -> None:
        exported = self.exported
        n_written = exported.n_documents + len(self.held_back)
        exported.n_unreviewed = queries.count_tasks(self.db, self.project.key) - n_written
        exported.columns = self.masker.columns if self.masker else self.columns.carried
        exported.problems += self.masker.finish() if self.masker else []
        if n_lost := lost.count(self.db, self.project.key):
            exported.problems.insert(0, NotGold.LOST.at(count=n_lost))
        if n_written:
            self.columns.require_dropped()

    def describe(self, manifest_path: Path, datasheet_path: Path) -> None:
        project, options, exported = self.project, self.options, self.exported
        aside = {"out": exported.aside and exported.aside.name, "documents": self.listed_aside}
        title = f"Project {project.number}" if self.masker else project.title  # which is often a file's name
        manifest: dict[str, Any] = {
            "format_version": MANIFEST_VERSION,
            "project": {"id": project.number, "title": title},
            "split": {"shares": list(options.split), "seed": options.seed} if options.split else None,
            "columns": exported.columns,
            "documents": self.listed,
            "unsettled": exported.unsettled_as_json() | aside,
            "warnings": [str(problem) for problem in exported.problems],
        }
        if exported.masked:  # a warning may quote a code or a line of BRAT, so only its kind is given
            manifest |= {"masked": exported.masked.as_json(), "warnings": [p.kind.name for p in exported.problems]}
        if len(self.config.texts) > 1:
            manifest["texts"] = [text.field for text in self.config.texts]
        if options.names:
            names = people.names(self.db, project.key)
            numbers = {source["annotator"] for item in (*self.listed, *self.listed_aside) for source in item["sources"]}
            numbers.update(map(int, self.datasheet.annotators))
            manifest["annotators"] = self.datasheet.names = {str(number): names[number] for number in sorted(numbers)}
        with manifest_path.open("w") as file:
            json.dump(manifest, file, indent=1)
            file.write("\n")
        agreement = agreement_of(self.tasks(self.doubled))
        self.datasheet.servers = llm.servers(self.db, project.key)
        sheet = self.datasheet.markdown(
            title, agreement, exported.columns, exported.n_unreviewed, len(exported.problems)
        )
        datasheet_path.write_text(sheet, encoding="utf-8", errors="replace")


def _within(problem: Problem, place: str) -> Problem:
    """A problem with a line of a task's original .ann, under the task's name and link."""
    return replace(problem, place=problem.place._replace(name=f"{place}: {problem.place.name}"))
