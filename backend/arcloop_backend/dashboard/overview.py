"""The list of projects, a project's own page, and what its buttons do."""

from typing import Any

from flask import Blueprint, abort, request
from sqlalchemy import Connection
from werkzeug.wrappers import Response

from arcloop.errors import ArcloopError
from arcloop.scoring.metrics import ENOUGH_DOCUMENTS
from arcloop.system.clock import moment
from arcloop_backend.dashboard.charts import Value, chart
from arcloop_backend.dashboard.context import PageContext, go_to, render
from arcloop_projects import folders, retiring
from arcloop_projects.loop_status import shown_f1
from arcloop_projects.review import effort
from arcloop_projects.review.concerns import Concern, listing
from arcloop_projects.review.counting import glance
from arcloop_projects.review.findings import work_list
from arcloop_projects.review.team import team_of
from arcloop_projects.review.vouching import vouch_for_scrambled
from arcloop_projects.status import project_status, status, worker_status
from arcloop_projects.store import jobs, ledger, projects, runs
from arcloop_projects.store.records import JobKind, Project
from arcloop_projects.suggesting.choice import TRAINED, roll_back
from arcloop_projects.suggesting.origins import by_source

_FIRST_FEW = 5
_READING_SECONDS = 10.0  # then the page is shown, and says that the reading goes on
_ERASING_SECONDS = 10.0  # for whoever is reading the store


def _charts(db: Connection, project: Project, summary: dict[str, Any]) -> dict[str, Any]:
    tested = (version for version in summary["versions"] if version.get("held_out", 0) >= ENOUGH_DOCUMENTS)
    scored = [version for version in tested if version["scores"]["f1"] is not None]
    f1 = [Value(f"v{version['number']}", version["scores"]["f1"], version["promoted"]) for version in scored]
    if scored and scored[0]["its_scores"] and not scored[0].get("compared_with", "").startswith(TRAINED):
        f1.insert(0, Value("start", scored[0]["its_scores"]["f1"]))
    edits, seconds = effort.over_time(db, project.key)
    return {
        "f1": chart(f1, from_zero=False),
        "edits": chart([Value(moment(time), amount) for time, amount in edits]),
        "seconds": chart([Value(moment(time), amount) for time, amount in seconds]),
    }


def _act(db: Connection, project: Project, action: str) -> None:
    if action == "retrain":
        runs.request_run(db, project.key, "the dashboard")
    elif action == "audit":
        jobs.request_job(db, project.key, JobKind.AUDIT)
    elif action == "cancel":
        runs.cancel_runs(db, project)
    elif action == "trust":
        vouch_for_scrambled(db, project)
    else:
        retiring.archive(db, project, undo=action == "unarchive")


def add_pages(pages: Blueprint, context: PageContext) -> None:
    """Add these routes to the dashboard."""
    pages.add_app_template_filter(shown_f1, "f1")
    pages.add_app_template_filter(by_source)

    @pages.route("/")
    @pages.route("/dashboard")
    def index() -> str:
        glance(context.database, context.settings)
        with context.database.read() as db:
            return render("index.html", **status(db, context.settings))

    @pages.route("/projects/<int:number>")
    def project(number: int) -> str:
        with context.looking_at(number) as (db, found):
            summary, totals = project_status(db, context.settings, found), ledger.of(db, found.key).totals
            return render(
                "project.html",
                project=found,
                summary=summary,
                reading=context.syncs.is_running(found) and not found.archived,
                workers=worker_status(db),
                accepted=effort.kept_suggestions(totals),
                team=team_of(db, found.key, totals),
                disputes=listing(db, context.settings, found, totals, Concern.DISPUTED, limit=_FIRST_FEW),
                audit=work_list(db, context.settings, found, limit=_FIRST_FEW),
                **_charts(db, found, summary),
            )

    actions = "retrain, cancel, trust, audit, archive, unarchive"

    @pages.route(f"/projects/<int:number>/<any({actions}):action>", methods=["POST"])
    def act(number: int, action: str) -> Response:
        key = context.project(number).key
        with context.database.write() as db:
            _act(db, projects.by_key(db, key), action)
        if action in ("cancel", "archive"):
            folders.sweep_leftovers(context.database, context.settings)
        return go_to("findings" if request.form.get("then") == "findings" else "project", number=number)

    @pages.route("/projects/<int:number>/rollback", methods=["POST"])
    def rollback(number: int) -> Response:
        try:
            roll_back(
                context.database, context.settings, context.project(number), request.form.get("version", -1, type=int)
            )
        except ArcloopError as error:
            abort(409, str(error))
        return go_to("project", number=number)

    @pages.route("/projects/<int:number>/borrow", methods=["POST"])
    def borrow(number: int) -> Response:
        key, wanted = context.project(number).key, request.form.get("labels")
        with context.database.write() as db:
            found = projects.by_key(db, key)
            if wanted not in (each["labels"] for each in project_status(db, context.settings, found)["proposals"]):
                abort(409, "Other matches have been found since that page was shown. Reload it.")
            projects.update(db, key, settings=found.settings | {"labels": wanted}, refresh_wanted=True)
        return go_to("project", number=number)

    @pages.route("/projects/<int:number>/read", methods=["POST"])
    def read(number: int) -> Response:
        context.syncs.read(context.project(number), _READING_SECONDS)
        return go_to("checklist" if request.form.get("then") == "checklist" else "project", number=number)

    @pages.route("/projects/<int:number>/erase", methods=["GET", "POST"])
    def erase(number: int) -> str | tuple[str, int]:
        found, is_sent = context.project(number), request.method == "POST"
        if is_sent and request.form.get("confirm", "").strip() == str(number):
            outcome = retiring.erase(context.database, context.settings, found, seconds=_ERASING_SECONDS)
            return render("erased.html", erased=number, **outcome._asdict())
        stake = retiring.erasure_summary(context.database, context.settings, found)
        return render("erase.html", project=found, stake=stake, refused=is_sent), 400 if is_sent else 200
