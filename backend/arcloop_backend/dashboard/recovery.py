"""The page of annotations that Label Studio has lost, and its buttons."""

from flask import Blueprint, request
from werkzeug.wrappers import Response

from arcloop.errors import describe
from arcloop_backend.dashboard.context import PAGE, PageContext, go_to, render, skipped_rows
from arcloop_projects.intake import recovery

_SENDING_SECONDS = 10.0  # then the page is shown, and says that the sending goes on


def add_pages(pages: Blueprint, context: PageContext) -> None:
    """Add these routes to the dashboard."""

    @pages.route("/projects/<int:number>/lost")
    def lost(number: int) -> str:
        skip = skipped_rows()
        with context.looking_at(number) as (db, project):
            job = context.recoveries.latest(project)
            is_sending = bool(job and not job.done())
            found = recovery.listing(db, project, limit=PAGE, skip=skip)
        ended = job if job and not is_sending and "sent" in request.args else None
        error = ended.exception() if ended else None
        return render(
            "lost.html",
            project=project,
            found=found,
            skip=skip,
            is_sending=is_sending,
            sent=ended.result() if ended and not error else None,
            error=error and describe(error),
            advice=recovery.ADVICE,
        )

    @pages.route("/projects/<int:number>/recover", methods=["POST"])
    def recover(number: int) -> Response:
        project, as_me = context.project(number), "as_me" in request.form
        context.recoveries.run(
            project,
            lambda: recovery.send_back(context.database, context.settings, project, as_me=as_me),
            _SENDING_SECONDS,
        )
        return go_to("lost", number=number, sent=1)

    @pages.route("/projects/<int:number>/discard", methods=["POST"])
    def discard(number: int) -> Response:
        project = context.project(number)
        with context.database.write() as db:
            recovery.discard(db, project, confirmed=request.form.get("confirm", ""))
        return go_to("lost", number=number)
