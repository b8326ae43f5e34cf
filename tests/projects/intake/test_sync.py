"""Reading Label Studio to the end, against a stand-in that pages, fails and changes as the real one can."""

import json

import httpx
import pytest

from arcloop_labelstudio.client import LabelStudio
from arcloop_projects.intake.sync import sync, try_sync
from arcloop_projects.store import projects, queries
from arcloop_projects.store.database import Database
from events import moment
from samples import GARDEN


class StandIn:
    def __init__(self, n_tasks):
        self.ids, self.n_reads, self.before_read = list(range(1, n_tasks + 1)), 0, lambda: None
        self.created = moment(0)
        self.studio = LabelStudio("http://127.0.0.1:1", "token")
        self.studio._http = httpx.Client(transport=httpx.MockTransport(self.answer))

    def answer(self, request):
        params, path = request.url.params, request.url.path
        if path == "/api/projects/1/":
            return httpx.Response(200, json={"id": 1, "label_config": GARDEN, "created_at": self.created})
        if path == "/api/users/":
            return httpx.Response(200, json=[])
        self.n_reads += 1
        if status := self.before_read():
            return httpx.Response(status)
        chosen = json.loads(params.get("query", "{}")).get("selectedItems", {}).get("included", self.ids)
        ids, page = [id_ for id_ in self.ids if id_ in chosen], int(params["page"])
        items = [{"id": id_, "title": "x", "data": {"text": "x"}} for id_ in ids[(page - 1) * 100 : page * 100]]
        if page > 1 and not items:
            return httpx.Response(404)
        return httpx.Response(200, json={"tasks": items, "total": len(ids), "results": items, "count": len(ids)})


@pytest.fixture
def store(tmp_path):
    return Database(f"sqlite:///{tmp_path}/store.db")


def stored(store):
    with store.read() as db:
        return sorted(queries.live_task_ids(db, projects.find(db, 1).key))


@pytest.mark.parametrize("count", [0, 100, 101, 450])
def test_pages_smaller_than_those_asked_for_are_read_to_the_end(store, count):
    server = StandIn(count)
    assert sync(store, server.studio, 1) and stored(store) == server.ids
    assert [project["id"] for project in server.studio.projects()] == server.ids


@pytest.mark.parametrize("status", [404, 502])
@pytest.mark.parametrize("n_good", range(6))
def test_nothing_is_set_aside_after_a_read_that_failed_at_any_point(store, status, n_good):
    server = StandIn(450)
    sync(store, server.studio, 1)
    server.ids.remove(7)
    server.n_reads, server.before_read = 0, lambda: status if server.n_reads > n_good else None
    assert str(status) in try_sync(store, server.studio, 1) and len(stored(store)) == 450
    server.before_read = lambda: None
    assert try_sync(store, server.studio, 1) is None and stored(store) == server.ids


def test_a_deletion_in_mid_read_hides_no_other_task(store):
    server = StandIn(450)
    server.before_read = lambda: server.ids.remove(1) if server.n_reads == 2 else None
    assert sync(store, server.studio, 1) and set(stored(store)) >= set(server.ids)


@pytest.mark.parametrize("n_good", range(6))
def test_a_restore_in_mid_read_that_gives_the_number_to_another_project_changes_no_task(store, n_good):
    def restore():
        if server.n_reads > n_good:
            server.ids, server.created = list(range(1001, 1451)), moment(60)

    server = StandIn(450)
    sync(store, server.studio, 1)
    server.ids.remove(7)
    server.n_reads, server.before_read = 0, restore
    assert "another one now" in try_sync(store, server.studio, 1) and stored(store) == list(range(1, 451))
