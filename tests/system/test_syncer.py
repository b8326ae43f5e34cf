"""When the backend reads a project again."""

import os

import pytest

from arcloop_backend.background import syncer
from arcloop_backend.service import Service
from arcloop_projects.intake.identity import fetch_project
from arcloop_projects.intake.sync import sync
from arcloop_projects.retiring import archive
from arcloop_projects.store import projects
from samples import GARDEN

pytestmark = pytest.mark.studio


def test_only_a_project_that_shows_a_sign_of_change_is_read_again(studio, cli, monkeypatch):
    def stored(number):
        with service.database.read() as db:
            return projects.find(db, number)

    monkeypatch.setattr(syncer, "_IDLE_INTERVALS", 10**9)
    settings = {"LABEL_STUDIO_URL": studio.url, "LABEL_STUDIO_TOKEN": studio.token, "SYNC_SECONDS": "0.001"}
    service = Service(
        None, {"ARCLOOP_HOME": os.environ["ARCLOOP_HOME"]} | {f"ARCLOOP_{k}": v for k, v in settings.items()}
    )
    idle, busy, archived, by_hand = (studio.new_project(GARDEN, ["A fern."]) for _ in range(4))
    for number in (idle, busy, archived):
        last = sync(service.database, studio.api, number)
    with service.database.write() as db:
        archive(db, last)
    thread = syncer.Syncer(service)
    thread.tick()
    before = stored(idle).synced
    studio.submit(studio.tasks(busy)[0]["id"], [])  # no webhook tells of it
    studio.api.call("DELETE", f"/api/projects/{archived}/")
    service.setup({"project": f"{by_hand}.5", "schema": GARDEN})  # from another Label Studio
    thread.tick()
    assert (stored(idle).synced, stored(busy).revision, stored(by_hand)) == (before, 1, None)
    assert "only copy" in cli("status", "--project", archived).out
    service.setup({"project": f"{by_hand}.{fetch_project(studio.api, by_hand).created}", "schema": GARDEN})
    thread.tick()
    thread.tick()
    assert stored(by_hand).n_tasks == 1
