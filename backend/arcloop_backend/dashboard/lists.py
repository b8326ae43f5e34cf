"""The lead's work lists: the tasks of one concern, and the audit's findings."""

from flask import Blueprint, abort, request
from werkzeug.wrappers import Response

from arcloop.errors import ArcloopError
from arcloop_backend.dashboard.context import PAGE, PageContext, go_to, render, skipped_rows
from arcloop_projects.review.concerns import Concern, listing
from arcloop_projects.review.findings import dismiss, work_list
from arcloop_projects.status import worker_status
from arcloop_projects.store import jobs, ledger
from arcloop_projects.store.database import StoreError
from arcloop_projects.store.records import JobKind


def add_pages(pages: Blueprint, context: PageContext) -> None:
    """Add these routes to the dashboard."""

    @pages.route("/projects/<int:number>/tasks")
    def tasks(number: int) -> str:
        if (concern := request.args.get("concern", "")) not in list(Concern):
            abort(404, f"There is no such list. The lists are: {', '.join(Concern)}.")
        skip = skipped_rows()
        with context.looking_at(number) as (db, project):
            totals = ledger.of(db, project.key).totals
            found = listing(db, context.settings, project, totals, Concern(concern), limit=PAGE, skip=skip)
        settled = request.args.get("settled", type=int)
        return render("tasks.html", project=project, concern=concern, found=found, skip=skip, settled=settled)

    @pages.route("/projects/<int:number>/findings")
    def findings(number: int) -> str:
        skip = skipped_rows()
        with context.looking_at(number) as (db, project):
            return render(
                "findings.html",
                project=project,
                audit=work_list(db, context.settings, project, limit=PAGE, skip=skip),
                job=next(iter(jobs.find_jobs(db, project=project.key, kind=JobKind.AUDIT)), None),
                workers=worker_status(db),
                skip=skip,
                dismissed=request.args.get("dismissed"),
            )

    @pages.route("/projects/<int:number>/dismiss", methods=["POST"])
    def dismiss_finding(number: int) -> Response:
        project, id_, undo = context.project(number), request.form.get("finding", ""), "undo" in request.form
        try:
            with context.database.write() as db:
                dismiss(db, project, [id_], undo=undo)
        except ArcloopError as error:
            abort(503 if isinstance(error, StoreError) else 409, str(error))
        return go_to("findings", number=number, skip=skipped_rows() or None, dismissed=None if undo else id_)
