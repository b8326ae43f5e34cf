"""A project's gold corpus as a BRAT folder with a manifest."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arcloop.errors import FormatError, Problem
from arcloop.files import new_folder
from arcloop.formats.brat.folder import BratFolder
from arcloop.store import corrections
from arcloop.store.database import Database
from arcloop.store.records import Project
from arcloop.words import text_digest
from arcloop_labelstudio.client import task_link
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.gold import GoldTask, Reading, gold_tasks
from arcloop_labelstudio.tasks import entry_of

MANIFEST_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    split: Sequence[float] = ()  # shares of train, dev and test
    seed: int = 0
    per_annotator: bool = False
    strict: bool = False
    link_url: str | None = None


@dataclass
class Exported:
    n_documents: int = 0
    n_unreviewed: int = 0
    problems: list[Problem] = field(default_factory=list)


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
    return {"annotation": annotation.id, "annotator": annotation.annotator, "suggested_by": suggested_by}


def export_project(
    database: Database,
    project: Project,
    out: Path,
    options: ExportOptions,
    track: Callable[[list[GoldTask]], Iterable[GoldTask]] = iter,
) -> Exported:
    """Holds no time stamp, so the same corrections give the same bytes."""
    config, exported = read_config(project.label_config), Exported()
    with database.read() as db:
        tasks = gold_tasks(db, project)
        exported.n_unreviewed = len(corrections.live_task_ids(db, project.key)) - len(tasks)
        annotated = {
            id_ for id_, own in corrections.annotations_by_task(db, project.key).items() if any(a.is_gold for a in own)
        }
    for id_ in sorted(annotated - {task.id for task in tasks}):
        link = task_link(options.link_url, project.number, id_)
        exported.problems.append(
            Problem(link, f"the task is annotated, but has no text in data.{config.field}.", skipped=True)
        )
    parts = split_of((task.document.text for task in tasks), options.split, options.seed) if options.split else {}
    with new_folder(out) as staging:
        folder, listed = BratFolder(staging, exported.problems), []
        for task in track(tasks):
            link = f"{task.document.name} ({task_link(options.link_url, project.number, task.id)})"
            part = parts.get(text_digest(task.document.text), "")
            versions = [("gold" if options.per_annotator else "", task.document, task.used)]
            if options.per_annotator:
                versions += [(f"annotator-{r.annotation.annotator}", r.document, [r]) for r in task.readings]
            warnings: dict[str, None] = {}
            for owner, document, readings in versions:
                entry, lost = entry_of(document, task.data, config)
                warnings |= dict.fromkeys(
                    [*(fault for reading in readings for fault in reading.faults), *map(str, lost)]
                )
                checksums = folder.add(entry, "/".join(filter(None, (owner, part))))
                rule = task.rule if readings is task.used else "one annotator"
                sources = [_source(reading) for reading in readings]
                listed.append(
                    {
                        "name": entry.name,
                        "task": task.id,
                        "split": part or None,
                        "rule": rule,
                        "sources": sources,
                        "sha256": checksums,
                    }
                )
            exported.problems += [Problem(link, warning) for warning in warnings]
        folder.finish(config.mention_labels.values(), config.relation_labels.values())
        manifest = {
            "format_version": MANIFEST_VERSION,
            "project": {"id": project.number, "title": project.title},
            "split": {"shares": list(options.split), "seed": options.seed} if options.split else None,
            "documents": listed,
            "warnings": [str(problem) for problem in exported.problems],
        }
        (staging / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")
        if options.strict and exported.problems:
            raise FormatError("\n".join([*map(str, exported.problems), "Nothing was written, because of --strict."]))
    exported.n_documents = len(tasks)
    return exported
