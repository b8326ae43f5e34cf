"""A string is planted in texts. After each way of deleting, cancelling and being killed, no file may hold it."""

import json
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sa

from arcloop_backend.sign_in import dashboard_link
from arcloop_cli.commands import erase
from arcloop_cli.up.supervisor import arcloop
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.store import tables
from samples import GARDEN, garden, marked
from servers import Stack, crash, is_in_files, stop, wait_for

pytestmark = pytest.mark.studio
ENDLESS = 'encoders = ["light"]\n[network]\nn_rows = 1024\nhidden_width = 32\n[training]\nmin_steps = 10000000\n'


def note(word):
    return marked(f"The [fern|PLANT] of {word} was watered.")


class Site:
    """A backend with its own home and temporary folder, and a project in Label Studio."""

    def __init__(self, stack, studio, cli, places, postgres):
        self.stack, self.studio, self.cli, self.places, self.postgres = stack, studio, cli, places, postgres
        self.number = studio.new_project(GARDEN)
        self.run("connect")

    def run(self, *arguments, code=0):
        return self.cli(*arguments, "--project", self.number, code=code)

    def holds(self, word):
        if self.postgres:
            self.postgres.execute("CHECKPOINT")
        return is_in_files(word, *self.places)

    def plant(self, word, *, annotated=True):
        self.studio.api.import_tasks(self.number, [{"data": {"text": note(word).text, "name": word}}])
        task = self.studio.tasks(self.number)[-1]["id"]
        if annotated:
            self.studio.submit(task, write_result(note(word), read_config(GARDEN)))
        self.run("checklist")
        assert self.holds(word)
        return task

    def download(self):
        page = self.stack.http.get(f"/projects/{self.number}/checklist").text
        assert "http-equiv" not in page  # a reload would clear the ticks that leave columns out
        token = re.search(r'name="token" value="(\w+)"', page)[1]
        assert self.stack.http.post(f"/projects/{self.number}/gold.zip", data={"token": token}).status_code == 200

    def without_events(self, action):
        [hook] = self.studio.api.call("GET", "/api/webhooks/", project=self.number)
        self.studio.api.call("PATCH", f"/api/webhooks/{hook['id']}/", {"is_active": False})
        action()
        self.studio.api.call("PATCH", f"/api/webhooks/{hook['id']}/", {"is_active": True})


def delete_tasks(site):
    api = site.studio.api
    announced, edited = site.plant("Abelardo"), site.plant("Bernarda", annotated=False)
    site.run("audit", "--no-models")
    site.download()
    api.call("DELETE", f"/api/tasks/{announced}/")
    wait_for(lambda: not site.holds("Abelardo"))
    api.call("PATCH", f"/api/tasks/{edited}/", {"data": {"text": "Redacted."}})
    unheard = [site.plant("Casimiro", annotated=False), site.plant("Dorotea")]
    site.without_events(lambda: [api.call("DELETE", f"/api/tasks/{task}/") for task in unheard])
    site.run("recover", "--discard", 1)  # an annotated one might have been lost in a restore
    wait_for(lambda: not any(map(site.holds, ("Bernarda", "Casimiro", "Dorotea"))))


def end_runs(site):
    def work_folders():
        return is_in_files("Eustaquio", site.stack.settings.models)

    site.plant("Eustaquio")
    for document in garden(4):
        task = site.studio.api.call("POST", "/api/tasks/", {"project": site.number, "data": {"text": document.text}})
        site.studio.submit(task["id"], write_result(document, read_config(GARDEN)), lead_time=300)
    site.run("retrain")
    wait_for(work_folders)
    site.run("cancel")
    wait_for(lambda: not work_folders())
    site.run("retrain")
    wait_for(work_folders)
    crash(site.stack.parts["backend"])
    site.run("cancel")
    assert not work_folders()
    site.stack.start("backend")


def kill_writers(site, folder):
    source, outputs = folder / "notes.jsonl", folder / "outputs"
    source.write_text("".join(json.dumps({"text": f"Fulgencio took {n} ferns."}) + "\n" for n in range(50_000)))
    outputs.mkdir()
    for ending, *arguments in (
        (signal.SIGTERM, "predict", "--model", "chemistry", "--out", outputs / "brat"),
        (signal.SIGKILL, "convert", outputs / "brat"),
        (signal.SIGKILL, "convert", outputs / "table.xlsx"),
    ):
        with subprocess.Popen(arcloop(arguments[0], source, *arguments[1:]), env=site.stack.environment) as writer:
            wait_for(lambda: is_in_files("Fulgencio", outputs, *site.places) or writer.poll() is not None)
            assert writer.poll() is None and all(stat.S_IMODE(p.stat().st_mode) == 0o700 for p in outputs.iterdir())
            writer.send_signal(ending)
        if ending == signal.SIGKILL:
            wait_for(lambda: not any(outputs.iterdir()) and not site.holds("Fulgencio"))
        assert not is_in_files("Fulgencio", outputs) and not site.holds("Fulgencio")
        shutil.rmtree(outputs / "brat.arcloop-resume", ignore_errors=True)
        assert not any(outputs.iterdir())


def erase_beside_a_reader(site, monkeypatch):
    """Label Studio cannot be reached at that moment, so the project there goes on calling the backend."""
    stack, task = site.stack, site.plant("Gumersindo", annotated=False)
    site.download()
    with stack.database.read() as db, monkeypatch.context() as changed:
        db.execute(sa.select(tables.tasks)).all()
        changed.setattr(erase, "_WAIT_SECONDS", 0)
        changed.delenv("ARCLOOP_LABEL_STUDIO_TOKEN")
        (stack.home / "secrets.json").unlink()
        ran = site.run("erase", "--confirm", site.number, code=1)
        assert "still in the files" in ran.err and "is erased" not in ran.out and site.holds("Gumersindo")
    wait_for(lambda: not site.holds("Gumersindo"))
    stop(stack.parts["backend"])
    stack.start("backend")
    site.studio.submit(task, write_result(note("Gumersindo"), read_config(GARDEN)))
    site.studio.api.call("GET", f"/api/projects/{site.number}/next/")  # which calls /setup and /predict
    for command in ("people", "checklist"):
        assert "was erased" in site.run(command, code=1).err
    other = site.studio.new_project(GARDEN, ["Another project is read after it."])
    site.studio.api.call("GET", "/api/ml/", project=site.number)
    site.cli("connect", "--project", other)
    wait_for(lambda: stack.status(other)["synced"] and not stack.status(other)["jobs"])
    assert stack.status(site.number) is None and not any(map(site.holds, ("Gumersindo", "Eustaquio")))
    assert "is erased" in site.run("erase").out
    site.run("connect")
    assert stack.status(site.number)["tasks"] and site.holds("Gumersindo")


def test_no_file_keeps_a_text_that_was_deleted_cancelled_or_cut_short(
    studio, database_url, request, cli, monkeypatch, tmp_path
):
    postgres = request.getfixturevalue("postgres") if database_url.startswith("postgres") else None
    (temporary := tmp_path / "tmp").mkdir()
    (recipe := tmp_path / "endless.toml").write_text(ENDLESS)
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    settings = {"label_studio_url": studio.url, "label_studio_token": studio.token, "secret": "sesame"}
    with Stack(tmp_path, database_url=database_url, model="none", recipe=recipe, **settings) as stack:
        for name, value in stack.environment.items():
            monkeypatch.setenv(name, value)
        stack.http.auth, places = ("arcloop", "sesame"), [stack.home, temporary]
        if postgres:
            oid = postgres.execute(f"SELECT oid FROM pg_database WHERE datname = '{httpx.URL(database_url).path[1:]}'")
            places.append(Path(postgres.execute("SHOW data_directory"), "base", str(oid)))
        site = Site(stack, studio, cli, places, postgres)
        delete_tasks(site)
        if not postgres:  # these do not depend on the database
            end_runs(site)
            kill_writers(site, tmp_path)
        erase_beside_a_reader(site, monkeypatch)
        proxied = httpx.get(
            dashboard_link(stack.url, "sesame"), headers={"X-Forwarded-Proto": "https"}, trust_env=False
        )
        assert "; Secure" in proxied.headers["Set-Cookie"]
    assert "Traceback" not in stack.logs() and "Gumersindo" not in stack.logs()
