"""The checklist, the download that follows it, and that of the model."""

import os
from concurrent.futures import wait

from flask import Blueprint, abort, request
from werkzeug.wrappers import Response
from werkzeug.wsgi import wrap_file

from arcloop.errors import FormatError
from arcloop.masking.options import MaskOptions
from arcloop.settings import Settings
from arcloop_backend.dashboard.context import PageContext, go_to, is_browser, render
from arcloop_backend.dashboard.page_jobs import Download
from arcloop_projects.corpora import packing
from arcloop_projects.corpora.exporting import ExportOptions
from arcloop_projects.corpora.splitting import read_shares
from arcloop_projects.review.checklist import checklist as checklist_of

BROWSER_SECONDS = 20.0  # then a browser is sent to a page that waits, before any proxy gives up
_FIRST_FEW = 3
_GONE = "This download is no longer kept. Ask for it again."


def _options(settings: Settings) -> ExportOptions:
    form = request.form
    split, seed = form.get("split", "").strip(), form.get("seed", "").strip() or "0"
    if not (seed.isdecimal() and len(seed) < 19):
        raise FormatError("The seed must be a whole number.")
    return ExportOptions(
        split=read_shares(split) if split else (),
        seed=int(seed),
        per_annotator="per_annotator" in form,
        include_unsettled="include_unsettled" in form,
        names="names" in form,
        drop_columns=form.getlist("drop_column"),
        masking=MaskOptions() if "deidentify" in form else None,
        settings=settings,
    )


def _sent(download: Download) -> Response:
    """The server sends the file from disk as the client takes it, and holds no thread for that."""
    path = download.file.result()
    try:
        file = path.open("rb")
    except FileNotFoundError:
        abort(404, _GONE)
    headers = {
        "Content-Disposition": f'attachment; filename="{path.name}"',
        "Content-Length": str(os.fstat(file.fileno()).st_size),
    }
    body = wrap_file(request.environ, file)
    return Response(body, headers=headers, content_type="application/zip", direct_passthrough=True)


def _sent_or_awaited(found: Download, number: int) -> Response:
    wait([found.file], BROWSER_SECONDS if is_browser() else None)
    return _sent(found) if found.file.done() else go_to("download", number=number, id=found.id)


def add_pages(pages: Blueprint, context: PageContext) -> None:
    """Add these routes to the dashboard."""

    @pages.route("/projects/<int:number>/checklist")
    def checklist(number: int) -> str:
        with context.looking_at(number) as (db, project):
            report = checklist_of(db, context.settings, project, limit=_FIRST_FEW)
        reading = context.syncs.is_running(project)
        return render("checklist.html", project=project, report=report, reading=reading, formats=packing.FORMATS)

    @pages.route("/projects/<int:number>/gold.zip", methods=["POST"])
    def gold(number: int) -> Response:
        project = context.project(number)
        if (format_ := request.form.get("format", "brat")) not in packing.FORMATS:
            raise FormatError(f"The format must be one of: {', '.join(packing.FORMATS)}.")
        return _sent_or_awaited(context.downloads.begin(project, format_, _options(context.settings)), number)

    @pages.route("/projects/<int:number>/model.zip", methods=["POST"])
    def model(number: int) -> Response:
        return _sent_or_awaited(context.downloads.begin_model(context.project(number)), number)

    @pages.route("/projects/<int:number>/download")
    def download(number: int) -> Response | str:
        project = context.project(number)
        found = context.downloads.find(project, request.args.get("id", "")) or abort(404, _GONE)
        if found.file.done() and "fetch" in request.args:
            return _sent(found)
        name = found.file.result().name if found.file.done() else None
        return render("download.html", project=project, id=found.id, name=name)
