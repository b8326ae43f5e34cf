"""The lead's work lists: the tasks of one concern, and the audit's findings."""

from flask import Blueprint, abort, request
from werkzeug.wrappers import Response

from arcloop.errors import ArcloopError
from arcloop_backend.dashboard.context import PAGE, PageContext, go_to, render, skipped_rows
from arcloop_projects.review.concerns import CAN_BE_VOUCHED_FOR, WORDING, listing
from arcloop_projects.review.findings import dismiss, work_list
from arcloop_projects.review.vouching import NothingToVouchFor, vouch_for
from arcloop_projects.status import worker_status
from arcloop_projects.store import jobs, ledger
from arcloop_projects.store.database import StoreError
from arcloop_projects.store.records import JobKind


def add_pages(pages: Blueprint, context: PageContext) -> None:
    """Add these routes to the dashboard."""

    @pages.route("/projects/<int:number>/tasks")
    def tasks(number: int) -> str:
        if (concern := request.args.get("concern", "")) not in WORDING:
            abort(404, f"There is no such list. The lists are: {', '.join(WORDING)}.")
        skip = skipped_rows()
        with context.looking_at(number) as (db, project):
            totals = ledger.of(db, project.key).totals
            found = listing(db, context.settings, project, totals, concern, limit=PAGE, skip=skip)
        done = {name: request.args.get(name, type=int) for name in ("settled", "vouched")}
        return render(
            "tasks.html",
            project=project,
            concern=concern,
            found=found,
            skip=skip,
            can_vouch=concern in CAN_BE_VOUCHED_FOR,
            **done,
        )

    @pages.route("/projects/<int:number>/vouch", methods=["POST"])
    def vouch(number: int) -> Response:
        project, task, undo = context.project(number), request.form.get("task", -1, type=int), "undo" in request.form
        try:
            with context.database.write() as db:
                vouch_for(db, project, [task], undo=undo)
        except NothingToVouchFor as error:
            abort(409, str(error))
        place = {"concern": request.form.get("concern"), "skip": skipped_rows() or None}
        return go_to("tasks", number=number, vouched=None if undo else task, **place)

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
