"""The dashboard's routes."""

import hashlib
import hmac
import secrets
import shutil
import tempfile
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from sqlalchemy import Connection
from werkzeug.wrappers import Response as Redirect

from arcloop.errors import ArcloopError, FormatError
from arcloop.store import audits, jobs, projects, runs, versions
from arcloop.store.records import JobKind, Project
from arcloop_backend.access import same
from arcloop_backend.dashboard.charts import Value, chart
from arcloop_backend.dashboard.effort import effort_of
from arcloop_backend.dashboard.messages import as_html
from arcloop_backend.service import Service
from arcloop_labelstudio.client import studio_of, task_link
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.exporting import ExportOptions, export_project
from arcloop_labelstudio.gold import agreement_of, gold_tasks
from arcloop_labelstudio.sync import try_sync
from arcloop_trainer.learning.scrambling import vouch
from arcloop_trainer.status import project_status, status, worker_status


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(max(0, min(seconds, 2**37)), UTC).strftime("%d %b %H:%M")


def _project(db: Connection, number: int) -> Project:
    project = projects.find(db, number) if number < 2**63 else None
    return project or abort(404, f"There is no project {number}.")


def _details(db: Connection, project: Project, summary: dict[str, Any]) -> dict[str, Any]:
    try:
        tasks = gold_tasks(db, project)
        effort = effort_of(tasks, read_config(project.label_config))
    except FormatError:
        return {}  # the summary has the cause
    scored = [version for version in summary["versions"] if version["scores"]["f1"] is not None]
    f1 = [Value(f"v{version['number']}", version["scores"]["f1"], version["promoted"]) for version in scored]
    if scored and scored[0]["number"] == 1 and scored[0]["its_scores"]:
        f1.insert(0, Value("start", scored[0]["its_scores"]["f1"]))
    return {
        "f1": chart(f1, from_zero=False),
        "edits": chart([Value(_moment(time), amount) for time, amount in effort.edits]),
        "seconds": chart([Value(_moment(time), amount) for time, amount in effort.seconds]),
        "accepted": effort.accepted,
        "agreement": agreement_of(tasks),
        "audit": audits.latest(db, project.key),
    }


def dashboard(service: Service) -> Blueprint:
    pages = Blueprint(
        "dashboard", __name__, template_folder="templates", static_folder="static", static_url_path="/static"
    )
    pages.add_app_template_filter(_moment, "moment")
    pages.add_app_template_filter(partial(as_html, service.settings.home), "message")
    own_key = secrets.token_hex()

    def form_token() -> str:
        """Browsers send Basic auth by themselves, so a form must also prove that it came from our page."""
        return hmac.new((service.settings.secret or own_key).encode(), b"dashboard form", hashlib.sha256).hexdigest()

    @pages.before_request
    def check_form() -> None:
        if request.method == "POST" and not same(request.form.get("token", ""), form_token()):
            abort(403, "This form did not come from the dashboard, or the page is out of date. Reload it.")

    @pages.route("/")
    @pages.route("/dashboard")
    def index() -> str:
        with service.database.read() as db:
            return render_template("index.html", **status(db, service.settings))

    @pages.route("/projects/<int:number>")
    def project(number: int) -> str:
        with service.database.read() as db:
            found = _project(db, number)
            summary = project_status(db, service.settings, found)
            details, workers = _details(db, found, summary), worker_status(db)
        url = service.settings.link_url
        link = partial(task_link, url, number) if url else None
        return render_template(
            "project.html", project=summary, workers=workers, token=form_token(), link=link, studio=url, **details
        )

    @pages.route("/projects/<int:number>/<any(retrain, cancel, trust, rollback, audit):action>", methods=["POST"])
    def act(number: int, action: str) -> Redirect:
        with service.database.write() as db:
            found = _project(db, number)
            if action == "retrain":
                runs.request_run(db, found.key, "the dashboard")
            elif action == "audit":
                jobs.request_job(db, found.key, JobKind.AUDIT)
            elif action == "cancel":
                runs.cancel_runs(db, found)
            elif action == "trust":
                vouch(db, found)
            else:
                try:
                    versions.roll_back(db, found, request.form.get("version", -1, type=int))
                except ArcloopError as error:
                    abort(409, str(error))
        return redirect(url_for(".project", number=number), 303)

    @pages.route("/projects/<int:number>/gold.zip", methods=["POST"])
    def gold(number: int) -> Response:
        with service.database.read() as db:
            _project(db, number)
        failure: str | None = "no Label Studio is set up"
        if studio := studio_of(service.settings):
            with studio:
                failure = try_sync(service.database, studio, number)
        with service.database.read() as db:
            found = _project(db, number)
        name = f"project-{number}-gold" + ("-from-store-alone" if failure else "")
        with tempfile.TemporaryDirectory(prefix="arcloop-") as scratch:
            export_project(
                service.database, found, Path(scratch, name), ExportOptions(link_url=service.settings.link_url)
            )
            archive = Path(shutil.make_archive(str(Path(scratch, name)), "zip", scratch, name)).read_bytes()
        return Response(
            archive,
            content_type="application/zip",
            headers={"Content-Disposition": f'attachment; filename="{name}.zip"'},
        )

    return pages
