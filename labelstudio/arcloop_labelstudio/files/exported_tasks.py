"""The tasks of an export file or a storage folder, as documents."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.options import ReadOptions
from arcloop.formats.records.reader import Items
from arcloop.formats.sources.source import Source
from arcloop.formats.tables.columns import id_column, name_from_id
from arcloop.formats.versions import ANNOTATOR
from arcloop.problems.annotations import Fault
from arcloop.problems.gold import NotGold
from arcloop.problems.records import Tasks
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_labelstudio.files.guess import guess_config
from arcloop_labelstudio.files.text_field import text_fields
from arcloop_labelstudio.files.unsettled import UnsettledTasks
from arcloop_labelstudio.gold import GoldTask, gold_of, reasons_in_words
from arcloop_labelstudio.payloads import AnnotatedTask, checked
from arcloop_labelstudio.records import AnnotationRecord
from arcloop_labelstudio.submission import Submission, Unsettled
from arcloop_labelstudio.tasks import BRAT, NAME, as_imported, metadata_of, name_of


def read_tasks(
    items: Items, source: Source, config_xml: str | None, unsettled: UnsettledTasks | None
) -> Iterator[Document]:
    """The file is parsed a task at a time, and several times over, since the config must be known first."""

    def valid_tasks() -> Iterator[AnnotatedTask]:
        return (task for _, _, task in _tasks(items, source.quiet()) if isinstance(task, AnnotatedTask))

    if config_xml:
        config = read_config(config_xml)
    else:
        config = guess_config(_representative(valid_tasks()), text_fields(valid_tasks(), source.options))
    n_unsubmitted, reasons = 0, unsettled.reasons if unsettled else Counter[Unsettled]()
    for number, item, task in _tasks(items, source):
        if isinstance(task, FormatError):
            source.warn(Tasks.MALFORMED.at(number=number, fault=str(task)).skipping())
        elif (text := config.text_of(task.data)) is None:
            source.report.problems.append(config.why_no_text(task.data).within(_place(source, task.id)).skipping())
        else:
            n_unsubmitted += not task.annotations and bool(item.get("predictions") or item.get("drafts"))
            gold = gold_of(task.id, task.data or {}, _records(task, item), config)
            if gold and source.options.every_version:
                for own in gold.submissions:
                    document = as_imported(own.document, task.data, config, own.faults)[0]
                    document = replace(document, metadata={**document.metadata, ANNOTATOR: own.folder})
                    yield _named(document, task, source.options)
                continue
            if gold and gold.unsettled:
                reasons[gold.unsettled] += 1
            yield _named(_document(task, text, gold, config, source, unsettled), task, source.options)
    if n_unsubmitted:
        source.warn(Tasks.UNSUBMITTED.at(count=n_unsubmitted))
    if reasons and not unsettled:
        problem = NotGold.UNLABELLED.at(source.place, count=reasons.total(), reasons=reasons_in_words(reasons))
        source.report.problems.append(problem)


def _tasks(items: Items, source: Source) -> Iterator[tuple[int, Any, AnnotatedTask | FormatError]]:
    for number, item in items(source):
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


def _representative(tasks: Iterable[AnnotatedTask]) -> list[AnnotatedTask]:
    """The tasks that show a tag, a label or a BRAT type for the first time. They tell all that the others would."""
    seen: set[str] = set()
    kept: list[AnnotatedTask] = []
    for task in tasks:
        ann = (task.data or {}).get(BRAT)
        lines = [line.split() for line in ann.split("\n")] if isinstance(ann, str) else []
        signs = {str([f[0][0], f[1], f[3:] if f[0][0] in "AM" else None]) for f in lines if len(f) > 1}
        for item in (item for annotation in task.annotations for item in annotation.result if isinstance(item, dict)):
            value = item["value"] if isinstance(item.get("value"), dict) else {}
            chosen = [value.get(key) for key in ("labels", "choices", "taxonomy")]
            signs.add(str([item.get("type"), item.get("from_name"), item.get("to_name"), item.get("labels"), chosen]))
        if not signs <= seen or not kept:
            seen |= signs
            kept.append(task)
    return kept


def _named(document: Document, task: AnnotatedTask, options: ReadOptions) -> Document:
    """A task's `name` names its document, unless the user chooses another column or leaves this one out."""
    if options.drops(NAME) and NAME not in document.metadata:
        document = replace(document, name=f"task-{task.id}", metadata={NAME: document.name, **document.metadata})
    if options.id_column:
        values = {NAME: document.name, **document.metadata}
        name = name_from_id(values[id_column(list(values), options) or NAME])
        document = replace(document, name=name or document.name, is_name_derived=True)
    return document


def _place(source: Source, task: int) -> str:
    return f"{source.place}: task {task}"


def _records(task: AnnotatedTask, item: dict[str, Any]) -> Iterator[AnnotationRecord]:
    """A file has a copy of each annotation's suggestion. Annotations that name nobody are by different people."""
    in_file = item.get("annotations") or item.get("completions") or []
    for number, (annotation, whole) in enumerate(zip(task.annotations, in_file, strict=True), 1):
        record, copy = annotation.record(task.id), whole.get("prediction")
        suggestion = copy if isinstance(copy, dict) and isinstance(copy.get("result"), list) else None
        annotator = -number if annotation.completed_by is None else record.annotator
        yield replace(record, annotator=annotator, suggestion=suggestion and {"result": suggestion["result"]})


def _document(
    task: AnnotatedTask,
    text: str,
    gold: GoldTask | None,
    config: LabelConfig,
    source: Source,
    unsettled: UnsettledTasks | None,
) -> Document:
    """Skips, drafts, predictions and rejected annotations leave a task unlabelled."""
    place, problems = _place(source, task.id), source.report.problems

    def restored(document: Document, submissions: list[Submission]) -> Document:
        faults = [fault for submission in submissions for fault in submission.faults]
        document, lost = as_imported(document, task.data, config, faults)
        problems.extend([*lost, *(fault.within(place) for fault in faults)])
        return document

    if gold and (not gold.unsettled or (unsettled and unsettled.included)):
        return restored(gold.document, gold.used)
    if gold:
        versions = [(folder, restored(document, own)) for folder, document, own in gold.versions_aside()]
        if unsettled:
            unsettled.expect(versions)
    elif n_rejected := sum(annotation.accepted is False for annotation in task.annotations):
        problems.append(Fault.REJECTED.at(place, count=n_rejected))
    metadata = metadata_of(task.data, config)
    return Document(name=name_of(task.data, task.id), text=text, metadata=metadata, is_labelled=False)
