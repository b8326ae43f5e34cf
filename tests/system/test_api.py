"""What a browser cannot show: tokens that run out, and the real Label Studio behind a proxy that misbehaves."""

import base64
import hmac
import json
import re
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from arcloop_labelstudio.client import LabelStudio
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.records import Shown
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.intake.sync import sync, try_sync
from arcloop_projects.store import projects, queries
from arcloop_projects.store.database import Database
from arcloop_projects.suggesting.predictions import Pusher
from samples import GARDEN, files_of, garden, write_brat

pytestmark = pytest.mark.studio
NOTES = garden(7)
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # httpx would load them all for each request


class Forwarding(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers}
        url = self.server.target + self.path

        def forward():
            options = {"timeout": 100, "trust_env": False, "verify": NO_CERTIFICATES}
            response = httpx.request(self.command, url, content=body, headers=headers, **options)
            return response.status_code, response.content

        status, content = self.server.rule(self.path, forward)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(studio):
    """Its `rule` takes a request's path and a function that forwards it, and gives the status and the content."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarding) as server:
        server.target, server.rule = studio.url, lambda path, forward: forward()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def project(studio):
    number = studio.new_project(GARDEN)
    results = [write_result(note, read_config(GARDEN)) for note in NOTES]
    tasks = [{"data": {"text": n.text}, "annotations": [{"result": r}]} for n, r in zip(NOTES, results, strict=True)]
    studio.api.import_tasks(number, tasks)
    return number


def n_gold(database, number):
    with database.read() as db:
        return queries.count_gold_tasks(db, projects.find(db, number).key)


def expired(token, studio):
    """The same token with its time run out, signed with the key of the test's own Label Studio."""
    key = re.search(r"SECRET_KEY=(.*)", (studio.folder / ".env").read_text())[1]
    header, claims, _ = token.split(".")

    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    def signed(exp):
        part = encoded(json.dumps(json.loads(base64.urlsafe_b64decode(claims + "==")) | {"exp": exp}).encode())
        return f"{header}.{part}.{encoded(hmac.digest(key.encode(), f'{header}.{part}'.encode(), 'sha256'))}"

    return signed(1), signed(2**32)


def test_an_expired_token_is_renewed_if_it_can_be_and_else_named_with_nothing_set_aside(studio, project, tmp_path):
    database = Database(f"sqlite:///{tmp_path}/arcloop.db")
    with studio.colleague() as person:
        personal = person.post("/api/token/").json()["token"]
        access = person.post("/api/token/refresh/", json={"refresh": personal}).json()["access"]
    old, lasting = expired(personal, studio)
    with LabelStudio(studio.url, lasting) as api:  # so it is the date alone that spoils the other
        sync(database, api, project)
        api._access = expired(access, studio)[0]
        assert try_sync(database, api, project) is None
    with LabelStudio(studio.url, old) as api:
        assert "refused the API token" in try_sync(database, api, project)
    with database.read() as db:
        assert not projects.find(db, project).gone
    assert n_gold(database, project) == len(NOTES)


@pytest.mark.parametrize("status", [502, 404])
def test_a_proxy_that_fails_in_mid_read_costs_no_document(studio, project, proxy, cli, tmp_path, monkeypatch, status):
    monkeypatch.setattr("arcloop_labelstudio.client._PAGE_SIZE", 2)
    monkeypatch.setenv("ARCLOOP_LABEL_STUDIO_URL", proxy.url)
    monkeypatch.setenv("ARCLOOP_LABEL_STUDIO_TOKEN", studio.token)
    cli("export", "--project", project, "--out", tmp_path / "before")
    paths = []

    def fail_from_the_third_page(path, forward):
        paths.append(path)
        return (status, b"<html>nginx</html>") if any("page=3" in seen for seen in paths) else forward()

    proxy.rule = fail_from_the_third_page
    warning = cli("export", "--project", project, "--out", tmp_path / "during").err
    assert str(status) in warning and "Using the store alone" in warning
    during = files_of(tmp_path / "during", "*.ann")
    assert during == files_of(tmp_path / "before", "*.ann") and len(during) == len(NOTES)
    assert "deleted" not in cli("status").out


def test_an_import_that_is_finished_in_the_background_is_waited_for(studio, proxy, cli, tmp_path):
    """Community imports at once, so the proxy answers as the other editions do, and imports at the third poll."""
    waiting, states = [], iter(["created", "in_progress"])

    def import_later(path, forward):
        if path.endswith("/import"):
            waiting.append(forward)
            return 201, b'{"import": 5}'
        if path.endswith("/imports/5/"):
            state = next(states, "completed")
            done = json.loads(waiting.pop()()[1]) if state == "completed" else {}
            return 200, json.dumps(done | {"id": 5, "status": state}).encode()
        return forward()

    proxy.rule, number = import_later, studio.new_project(GARDEN)
    source = write_brat(NOTES, tmp_path / "in")
    cli("import", source, "--project", number, "--url", proxy.url, "--token", studio.token)
    assert len(studio.tasks(number)) == len(NOTES) and not waiting


@pytest.mark.parametrize(("n_tasks", "route"), [(3, "/import/predictions"), (160, "/api/predictions/")])
def test_few_predictions_for_many_tasks_go_one_by_one_and_a_refused_one_is_named(
    studio, proxy, database, n_tasks, route
):
    notes, config = garden(n_tasks), read_config(GARDEN)
    project = sync(database, studio.api, studio.new_project(GARDEN, [note.text for note in notes]))
    ids, paths = [task["id"] for task in studio.tasks(project.number)][:3], []
    results = [write_result(note, config) for note in notes[:3]]
    results[0][0]["value"]["labels"] = ["UNKNOWN"]  # which the bulk import drops in silence

    def refuse_the_first(path, forward):
        paths.append(path)
        return (400, b"{}") if paths.count("/api/predictions/") == 1 and path == "/api/predictions/" else forward()

    proxy.rule = refuse_the_first
    records = [Shown(task=id_, version="v", digest="", document={}, unaided={}, score=0.5) for id_ in ids]
    predictions = [{"result": result, "score": 0.5, "model_version": "v"} for result in results]
    with LabelStudio(proxy.url, studio.token) as client:
        pusher = Pusher(database, client, project, config, ours=("v",))
        pusher.push(list(zip(records, predictions, strict=True)))
    assert {path.endswith(route) for path in paths if "predictions" in path.partition("?")[0]} == {True}
    assert pusher.dropped == {ids[0]}
    assert [len(own) for _, own in sorted(studio.api.predictions_of(project.number, ids).items())] == [0, 1, 1]
    with database.read() as db:
        assert set(queries.places(db, project.key)) == set(ids[1:])


def test_submits_and_pushes_at_the_same_moment_all_succeed_on_sqlite(studio):
    number = studio.new_project(GARDEN, [note.text for note in garden(24)])
    ids = [task["id"] for task in studio.tasks(number)]

    def write(task):
        if task % 2:
            return studio.submit(task, [])
        return studio.api.import_predictions(number, [{"task": task, "result": [], "model_version": "v"}])

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(write, ids))
    assert studio.api.totals(number) == (24, 12, 12)
