"""A dispute's page, and settling it."""

import re

from flask import Blueprint, abort, request
from werkzeug.wrappers import Response

from arcloop.errors import FormatError
from arcloop_backend.dashboard.context import PageContext, go_to, render
from arcloop_labelstudio.client import LabelStudioError
from arcloop_projects.review import settling
from arcloop_projects.review.concerns import Concern
from arcloop_projects.review.disputes import Dispute, NoDispute


def _task() -> int:
    task = request.values.get("task", -1, type=int)
    return task if 0 <= task < 2**63 else abort(404, "The address names no task.")


def _chosen() -> dict[int, str]:
    fields = ((re.fullmatch(r"difference-([0-9]{1,9})", name), value) for name, value in request.form.items())
    return {int(match[1]): value for match, value in fields if match}


def add_pages(pages: Blueprint, context: PageContext) -> None:
    """Add these routes to the dashboard."""

    def page(number: int, error: str | None = None) -> str:
        """After an error, the lead's choices stay ticked, as long as the differences are the same ones."""
        with context.looking_at(number) as (db, project):
            try:
                found = Dispute(db, context.settings, project, _task()).as_json()
            except NoDispute as absent:
                abort(404, str(absent))
        chosen = _chosen() if request.form.get("stamp") == found["stamp"] else {}
        return render("dispute.html", project=project, dispute=found, error=error, chosen=chosen)

    @pages.route("/projects/<int:number>/dispute", methods=["GET", "POST"])
    def dispute(number: int) -> Response | str | tuple[str, int]:
        if request.method != "POST":
            return page(number)
        form, project, task = request.form, context.project(number), _task()
        try:
            if "reopen" in form:
                settling.reopen(context.database, context.settings, project, task)
                return go_to("dispute", number=number, task=task)
            take, stamp = form.get("take"), form.get("stamp", "")
            settling.settle(context.database, context.settings, project, task, take=take, chosen=_chosen(), stamp=stamp)
        except (FormatError, NoDispute, settling.Outdated) as error:
            return page(number, str(error)), 400 if isinstance(error, FormatError) else 409
        except LabelStudioError as error:
            return page(number, f"The verdict needs Label Studio. {error}"), 503
        return go_to("tasks", number=number, concern=Concern.DISPUTED.value, settled=task)
