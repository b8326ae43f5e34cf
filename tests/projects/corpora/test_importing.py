"""Importing, against a stand-in that finishes imports in the background, as editions other than Community do."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from arcloop.document import Document
from arcloop.formats.corpus import Corpus
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_projects.corpora.copies import CopyFinder
from arcloop_projects.corpora.importing import import_corpus
from samples import GARDEN
from user_files import BACKGROUND, PROCEDURE, read


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        server, path = self.server, urlsplit(self.path).path
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        if path.endswith("/import"):
            server.waiting, server.statuses = body, ["created", "in_progress", server.ending]
            reply = {"import": 7}
        elif path.endswith("/imports/7/"):
            reply = {"id": 7, "status": server.statuses.pop(0), "task_count": 0}
            if reply["status"] == "completed":
                stored = server.waiting[server.n_lost :]
                server.data += [task["data"] for task in stored]
                reply["task_count"] = len(stored)
        elif path == "/api/tasks/":
            reply = {"tasks": [{"id": n, "data": d} for n, d in enumerate(server.data, 1)], "total": len(server.data)}
        elif path == "/api/dm/views/":
            reply = [] if self.command == "GET" else {"id": 1}
        else:
            reply = {"id": 1, "label_config": GARDEN}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as started:
        started.data, started.ending, started.n_lost = [], "completed", 0
        threading.Thread(target=started.serve_forever, args=(0.01,), daemon=True).start()
        with LabelStudio(f"http://127.0.0.1:{started.server_port}", "token") as studio:
            started.load = lambda corpus: import_corpus(studio, 1, corpus, gold=True)
            yield started
        started.shutdown()


def texts(count):
    return Corpus(_documents=[Document(name=f"d{number}", text=f"Text {number}.").bare() for number in range(count)])


def test_an_import_that_is_finished_in_the_background_is_waited_for(server):
    assert server.load(texts(260)).n_added == len(server.data) == 260
    again = server.load(texts(261))
    assert (again.n_added, again.n_present, len(server.data)) == (1, 260, 261)


def test_an_import_that_fails_or_loses_tasks_in_the_background_is_an_error_and_can_be_repeated(server):
    server.ending = "failed"
    with pytest.raises(LabelStudioError, match="import 7 failed"):
        server.load(texts(3))
    server.ending, server.n_lost = "completed", 1
    with pytest.raises(LabelStudioError, match="stored 2 of 3"):
        server.load(texts(3))
    server.n_lost = 0
    assert server.load(texts(3)).n_added == 1 and len(server.data) == 3


def test_rows_that_differ_in_any_column_stay_apart_and_a_longer_table_adds_only_its_new_rows(server, tmp_path):
    rows = ["7,Sin hallazgos", "8,Sin hallazgos", "8,Sin hallazgos"]
    first = server.load(read(tmp_path, "r.csv", "\n".join(["NHC,text", *rows])))
    assert first.n_added == 3 and [copy.name for copy in first.copies] == ["r-00002", "r-00003"]
    second = server.load(read(tmp_path, "r.csv", "\n".join(["NHC,text", "9,Sin hallazgos", *rows])))
    assert (second.n_added, second.n_present, second.problems) == (1, 3, [])
    assert server.data[-1] == {"name": "r-00001-2", "text": "Sin hallazgos", "NHC": "9"}


def test_a_task_that_was_imported_without_its_columns_is_not_added_again(server, tmp_path):
    server.data.append({"name": "7", "text": "Nevus."})
    assert server.load(read(tmp_path, "r.jsonl", '{"id": "7", "text": "Nevus.", "fecha": "2024"}')).n_added == 0


def test_exact_and_near_copies_are_told_from_other_texts():
    finder = CopyFinder()
    found = [
        finder.add(name, text)
        for name, text in {
            "first": PROCEDURE,
            "other": BACKGROUND,
            "spaced": PROCEDURE.replace(" ", "  "),
            "amounts": PROCEDURE.replace("2.0 g", "5.5 g"),
            "word": PROCEDURE.replace("Phenol", "Cresol"),
            "half": PROCEDURE[:90] + BACKGROUND,
            "short": "Grado 2",
            "shorter": "Grado 3",
        }.items()
    ]
    assert list(filter(None, found)) == [
        ("spaced", "first", True),
        ("amounts", "first", False),
        ("word", "first", False),
    ]
