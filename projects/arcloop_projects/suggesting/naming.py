"""With `name_arcs` on, an arc that was drawn without a name gets one after Submit, if the model is sure of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from arcloop.document import Document
from arcloop.settings import Settings
from arcloop_labelstudio.client import LabelStudio
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.editor.questions import NameArcs
from arcloop_labelstudio.payloads import Annotation, checked
from arcloop_labelstudio.records import AnnotationRecord, Guess
from arcloop_labelstudio.results.faults import is_unfit
from arcloop_labelstudio.results.guesses import Ends, ends_of, names_of, stamped, unnamed_arcs, with_names
from arcloop_labelstudio.results.reader import read_result
from arcloop_projects.config import config_of
from arcloop_projects.store import corrections, queries
from arcloop_projects.store.database import Database, in_chunks
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import served

SURE = 0.95  # `benchmarks/arc_names.py` measures what this names, and how rightly


def _guess(ends: Ends, label: str, score: float, version: str) -> Guess:
    return Guess(from_id=ends[0], to_id=ends[1], direction=ends[2], label=label, score=round(score, 4), version=version)


def _part_arcs(result: Sequence[object], config: LabelConfig) -> list[Ends]:
    """A fragment with just one arc is joined to its mention by it, so that name needs no model."""
    items = [item for item in result if isinstance(item, dict)]
    n_arcs = Counter(end for item in items if item.get("type") == "relation" for end in ends_of(item)[:2])
    values = ((str(item.get("id")), item.get("value")) for item in items)
    fragments = {
        id_ for id_, value in values if isinstance(value, dict) and value.get("labels") == [config.fragment_label]
    }
    return [ends for ends in unnamed_arcs(result) if any(end in fragments and n_arcs[end] == 1 for end in ends[:2])]


def guess_names(
    annotation: AnnotationRecord, text: str, config: LabelConfig, name_arcs: NameArcs, version: str
) -> list[Guess]:
    """New guesses for the annotation. An arc that points both ways, or that the model is unsure of, gets none."""
    result = with_names(annotation.result, names_of(annotation.guesses or ()))
    guesses = [_guess(ends, config.part_arc, 1.0, version) for ends in _part_arcs(result, config) if config.part_arc]
    result = with_names(result, names_of(guesses))
    # Each stands in under a name of its own, by which it is found again among the document's arcs.
    stand_ins = {f"\0{number}": ends for number, ends in enumerate(unnamed_arcs(result))}
    document, faults = read_result(with_names(result, {ends: name for name, ends in stand_ins.items()}), text, config)
    n_read_as = Counter(arc.label for arc in document.relations)
    drawn = {
        (arc.source, arc.target): stand_ins[arc.label]
        for arc in document.relations
        if arc.label in stand_ins and n_read_as[arc.label] == 1
    }
    if not drawn or is_unfit(faults):
        return guesses
    asked = [
        replace(arc, label="")
        for arc in document.relations
        if drawn.get((arc.source, arc.target)) and arc.label in stand_ins
    ]
    for arc in name_arcs([document.annotated(document.mentions, asked)])[0].relations:
        if (name := config.arc_on_screen(arc.label)) and (score := arc.score or 0) >= SURE:
            guesses.append(_guess(drawn[arc.source, arc.target], name, score, version))
    return guesses


def name_in_store(
    database: Database, project: Project, config: LabelConfig, tasks: Iterable[int], name_arcs: NameArcs, version: str
) -> list[AnnotationRecord]:
    """Guess names in these tasks' annotations, and store them. Returns those that have any, new or old."""
    guessed = []
    for chunk in in_chunks(tasks):
        with database.read() as db:
            found = queries.annotations_by_task(db, project.key, chunk)
            wanted = [
                a for own in found.values() for a in own if a.is_gold and (a.guesses or any(unnamed_arcs(a.result)))
            ]
            data = {task.id: task.data for task in queries.live_tasks(db, project.key, {a.task for a in wanted})}
        for annotation in wanted:
            text = config.text_of(data.get(annotation.task))
            if text and (new := guess_names(annotation, text, config, name_arcs, version)):
                annotation = replace(annotation, guesses=[*(annotation.guesses or ()), *new])
                with database.write() as db:
                    corrections.put_guesses(db, project.key, annotation)
            if annotation.guesses:
                guessed.append(annotation)
    return guessed


def name_outstanding(database: Database, settings: Settings, project: Project) -> None:
    """Name in the store what no backend has named yet, so that an export does not depend on one running."""
    if not settings.for_project(project.settings).name_arcs:
        return
    config = config_of(project, settings)
    with database.read() as db:
        serving, tasks = served(db, settings, project, config), queries.gold_task_ids(db, project.key)

    @cache
    def load(folder: Path) -> NameArcs:
        from arcloop.neural.sources import load_predictor  # most exports have nothing to name, and need no torch

        return load_predictor(folder, settings.device).name_arcs

    def name_arcs(documents: Sequence[Document]) -> list[Document]:
        return load(serving.folder)(documents) if serving.folder else list(documents)

    name_in_store(database, project, config, tasks, name_arcs, serving.version)


def send_names(studio: LabelStudio, annotation: AnnotationRecord) -> bool:
    """Write the guessed names to Label Studio, unless a person has saved the annotation since the store heard of it.

    Label Studio cannot make a write depend on what was read. Should a person save in the instant between the two,
    their event still reaches the store, and the next call finds an older version there and puts theirs back.
    False if it must be tried again later, because someone has a draft of the annotation, which the write would delete.
    """
    path = f"/api/annotations/{annotation.id}/"
    if (found := studio.find(path)) is None:
        return True
    there = checked(Annotation, found).record(annotation.task)
    if found.get("task") != annotation.task or there.created != annotation.created:
        return True  # the id is now another annotation's
    wanted = stamped(annotation.result, annotation.updated, annotation.guesses or ())
    is_same = (there.updated, there.result) == (annotation.updated, annotation.result)
    lacks_names = not set(names_of(annotation.guesses or ())).isdisjoint(unnamed_arcs(found["result"] or ()))
    was_overwritten = there.updated < annotation.updated and there.guesses is not None
    if (is_same and lacks_names) or was_overwritten:
        if studio.has_draft(annotation.task, annotation.id):
            return False
        studio.call("PATCH", path, {"result": wanted})
    return True
