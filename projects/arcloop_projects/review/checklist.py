"""The checklist before an export."""

from typing import Any

from sqlalchemy import Connection

from arcloop.settings import Settings
from arcloop_projects.review.concerns import WORDING, Concern, listing
from arcloop_projects.review.counting import is_current
from arcloop_projects.review.findings import work_list
from arcloop_projects.store import ledger, lost
from arcloop_projects.store.records import Project

ONLY_COPY = (
    "The project was deleted in Label Studio, or Label Studio was replaced by one that lacks it. Arcloop now has the "
    "only copy of its corrections: save them with `arcloop export --out DIR`."
)


def reading_trouble(project: Project) -> str | None:
    """Why Label Studio could not be read last time, and what to do."""
    if project.gone:
        return ONLY_COPY + " Then put it away with `arcloop archive`, or remove it for good with `arcloop erase`."
    if project.sync_error:
        return (
            f"The project could not be read again: {project.sync_error} The corrections that have come are safe, and "
            "the backend keeps trying. `arcloop doctor` says what to mend."
        )
    return None


def checklist(db: Connection, settings: Settings, project: Project, *, limit: int | None) -> dict[str, Any]:
    """What an export would hold and what is wrong with it. Each check lists up to `limit` tasks."""
    kept = ledger.of(db, project.key)
    totals, counting = kept.totals, not is_current(settings, project, kept)
    trouble = reading_trouble(project)
    if not (settings.label_studio_url and settings.label_studio_token):
        trouble = "No Label Studio is set up here, so only the corrections that it sent are known."
    elif not trouble and not project.synced:
        trouble = "The project has not been read from Label Studio yet."
    checks = [
        {"concern": c.value, **WORDING[c]._asdict(), **listing(db, settings, project, totals, c, limit=limit)}
        for c in Concern
        if c != Concern.IDENTIFIERS or totals.get("tasks", {}).get("maskable")
    ]
    n_documents, n_unsettled = (totals.get("tasks", {}).get(name, 0) for name in ("gold", "unsettled"))
    n_lost = lost.count(db, project.key)
    failed = {check["concern"] for check in checks if check["tasks"]}
    is_whole = bool(n_documents) and not (trouble or counting or n_lost)
    return {
        "project": project.number,
        "ready": is_whole and not failed,
        "ready_if_masked": is_whole and failed <= {Concern.IDENTIFIERS},
        "counting": counting,
        "label_studio": {"read": not trouble, "synced": project.synced, "trouble": trouble},
        "lost": n_lost,
        "documents": n_documents,
        "unsettled": n_unsettled,
        "left_out": project.n_tasks - n_documents - n_unsettled,
        "half_done": totals.get("tasks", {}).get("half_done", 0),
        "open_findings": work_list(db, settings, project, limit=0)["open"],
        "columns": sorted(totals.get("columns", {})),
        "checks": checks,
    }
