"""Auditing a project's gold, and keeping the findings for the dashboard."""

from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any

from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.review.findings import Places
from arcloop_projects.store import audits, projects
from arcloop_projects.store.database import Database
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.mistakes import audit
from arcloop_trainer.training.recipe import Recipe, read_recipe

_KEPT = 1000


def audit_project(
    database: Database, key: int, recipe: Recipe | None, device: str, progress: Callable[[float], None]
) -> list[dict[str, Any]]:
    """Find the likely mistakes in a project's gold, store them, and return them. Without a recipe, only rules look.

    Findings that the lead has dismissed are left out.
    """
    with database.read() as db:
        project, dismissed = projects.by_key(db, key), audits.dismissed(db, key)
        by_task = {task.id: task.document for task in iter_gold_tasks(db, project)}
    ids, documents = list(by_task), list(by_task.values())
    found = audit(documents, recipe, device=device, progress=progress)
    places = cache(lambda index: Places(ids[index], documents[index]))
    described = (f.as_json(documents) | places(f.document).placed(f.kind, f.mentions) for f in found)
    findings = list(islice((finding for finding in described if finding["id"] not in dismissed), _KEPT))
    with database.write() as db:
        audits.replace(db, key, findings, project.revision)
    return findings


def work(context: JobContext) -> None:
    """Audit the project with the `quick` recipe."""

    def progress(fraction: float) -> None:
        context.progress = fraction

    audit_project(context.database, context.job.project, read_recipe("quick"), context.settings.device, progress)
    with context.finishing():
        pass
