"""`backup`, `restore` and `doctor`, with whole files and with damaged ones."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from safetensors.numpy import save_file

from arcloop.settings import load_settings, save_secrets
from arcloop_labelstudio.payloads import Event, checked
from arcloop_projects.intake.events import take_event
from arcloop_projects.store import versions
from arcloop_projects.store.database import Database
from events import annotated
from samples import files_of, garden
from servers import free_port

WEIGHTS = "member-1/weights.safetensors"


@pytest.fixture
def home(tmp_path, garden_model, monkeypatch):
    """Three corrections and two versions, of which the second serves."""
    home = tmp_path / "home"
    monkeypatch.setenv("ARCLOOP_BACKEND_URL", f"http://127.0.0.1:{free_port()}")
    with closing(Database(f"sqlite:///{home}/arcloop.db")) as database:
        for number, document in enumerate(garden(3), 1):
            key = take_event(database, checked(Event, annotated(document, number))).key
        for name in ("project-1/first", "project-1/second"):
            shutil.copytree(garden_model, home / "models" / name)
            with database.write() as db:
                versions.add_version(db, key, name, {}, promoted=True)
    return home


@pytest.fixture
def backup(home, cli, tmp_path):
    assert cli("backup", tmp_path / "backup").err == ""
    return tmp_path / "backup"


def standing(cli, home):
    [project] = json.loads(cli("status", "--json", "--home", home).out)["projects"]
    return project["corrected"], project["serving"], [version["kept"] for version in project["versions"]]


def failures(cli, *arguments):
    return [line for line in cli("doctor", *arguments, code=1).out.splitlines() if line.startswith("FAIL")]


def test_a_backup_goes_through_either_kind_of_database(backup, home, cli, database_url, tmp_path, monkeypatch):
    cli("export", "--out", tmp_path / "before")
    home.rename(tmp_path / "lost")
    monkeypatch.setenv("ARCLOOP_DATABASE_URL", database_url)
    cli("restore", backup)
    assert "already holds projects" in cli("restore", backup, code=1).err
    cli("backup", tmp_path / "second")
    monkeypatch.delenv("ARCLOOP_DATABASE_URL")
    cli("restore", tmp_path / "second", "--home", tmp_path / "new")
    assert standing(cli, tmp_path / "new") == (3, 2, [True, True])
    assert files_of(tmp_path / "new/models") == files_of(tmp_path / "lost/models")
    cli("export", "--out", tmp_path / "after", "--home", tmp_path / "new")
    before, after = ({p.name: p.read_text() for p in (tmp_path / name).glob("*.ann")} for name in ("before", "after"))
    assert after == before and len(before) == 3


def test_restoring_beside_the_same_models_keeps_them_and_mends_a_damaged_one(backup, home, cli):
    (home / "arcloop.db").rename(home / "old.db")
    os.truncate(home / "models/project-1/first" / WEIGHTS, 100)
    cli("restore", backup)
    assert files_of(home / "models") == files_of(backup / "models")


def reworded(path):
    """SQLite itself sees nothing wrong with this."""
    path.write_bytes(path.read_bytes().replace(b" was ", b" wax ", 1))


def with_a_broken_row(path):
    path.with_suffix(".db.sha256").unlink()  # as in a backup by 0.1.0
    path.write_bytes(path.read_bytes().replace(b'{"text"', b'{{text"'))


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("arcloop.db", lambda path: os.truncate(path, path.stat().st_size // 2)),
        ("arcloop.db", lambda path: os.truncate(path, 0)),
        ("arcloop.db", lambda path: path.write_text("not a database, " * 100)),
        ("arcloop.db", reworded),
        ("arcloop.db", with_a_broken_row),
        (f"models/project-1/second/{WEIGHTS}", lambda path: os.truncate(path, 1000)),
        (f"models/project-1/first/{WEIGHTS}", os.unlink),
        ("models/project-1/first/model.json", lambda path: os.truncate(path, 50)),
        ("models/project-1/first", shutil.rmtree),
    ],
)
def test_a_damaged_backup_is_named_before_anything_is_changed(backup, cli, tmp_path, file, damage):
    assert "is whole" in cli("doctor", backup).out
    damage(backup / file)
    before = files_of(backup)
    assert str(backup / file) in cli("restore", backup, "--home", tmp_path / "new", code=1).err
    assert str(backup / file) in failures(cli, backup)[0]
    assert not (tmp_path / "new").exists() and files_of(backup) == before


def test_a_later_releases_backup_is_refused_under_its_own_name(backup, cli, tmp_path):
    (backup / "arcloop.db.sha256").unlink()
    with closing(sqlite3.connect(backup / "arcloop.db")) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '99'")
    assert f"{backup}/arcloop.db has format 99" in cli("restore", backup, "--home", tmp_path / "new", code=1).err


def test_a_damaged_model_never_costs_the_corrections(backup, home, cli, tmp_path):
    for folder in (backup, home):
        os.truncate(folder / "models/project-1/second" / WEIGHTS, 1000)
    assert WEIGHTS in cli("restore", backup, "--skip-damaged-models", "--home", tmp_path / "new").err
    assert standing(cli, tmp_path / "new") == (3, 1, [True, False])
    assert WEIGHTS in cli("backup", tmp_path / "later").err
    cli("restore", tmp_path / "later", "--home", tmp_path / "newer")
    assert standing(cli, tmp_path / "newer") == (3, 1, [True, False])
    assert standing(cli, home) == (3, 2, [True, True])


def test_doctor_names_each_damaged_model_and_checkpoint(home, cli, garden_model, tmp_path):
    chosen, checkpoint = (
        shutil.copytree(garden_model, tmp_path / "half"),
        home / "models/project-1/work-4/checkpoint-0.safetensors",
    )
    checkpoint.parent.mkdir()
    save_file({"weights": np.zeros(1000)}, checkpoint)
    cli("set", f"model={chosen}")
    assert "ok    Models: whole" in cli("doctor", code=1).out  # though nothing runs
    damaged = [home / "models/project-1/first" / WEIGHTS, chosen / WEIGHTS, checkpoint]
    for path in damaged:
        os.truncate(path, 1000)
    lines = [line for line in failures(cli) if "Models" in line]
    assert len(lines) == 3 and all(str(path) in line for path, line in zip(damaged, lines, strict=True))
    assert "version 1 of project 1" in lines[0] and str(chosen / WEIGHTS) in failures(cli, chosen)[0]
    stopped = checkpoint.parent.rename(tmp_path / "m.training")
    assert "m.training/checkpoint-0.safetensors is damaged" in failures(cli, stopped)[0]
    assert "neither a backup" in failures(cli, tmp_path / "absent")[0]


def test_doctor_names_a_damaged_store_and_leaves_it_as_it_is(home, cli):
    os.truncate(home / "arcloop.db", 20_000)
    before = (home / "arcloop.db").read_bytes()
    assert f"{home}/arcloop.db is damaged" in failures(cli)[0] and (home / "arcloop.db").read_bytes() == before


def test_the_settings_and_the_label_studio_of_up_are_restored_but_overwrite_nothing(cli, tmp_path):
    home, backup = tmp_path / "home", tmp_path / "backup"
    Database(f"sqlite:///{home}/arcloop.db").close()
    (home / "settings.toml").write_text("min_corrections = 3\n")
    save_secrets(home, label_studio_url="http://127.0.0.1:1", label_studio_token="another's")
    cli("backup", tmp_path / "plain")
    assert not (tmp_path / "plain/secrets.json").exists()
    (home / "label-studio").mkdir()
    with closing(sqlite3.connect(home / "label-studio/label_studio.sqlite3")) as studio:
        studio.execute("CREATE TABLE drafts (id)")
    cli("backup", backup)
    assert "has a Label Studio already" in cli("restore", backup).err
    cli("restore", backup, "--home", tmp_path / "new")
    restored = load_settings(tmp_path / "new", {})
    assert (restored.min_corrections, restored.label_studio_token) == (3, "another's")
    assert b"drafts" in (tmp_path / "new/label-studio/label_studio.sqlite3").read_bytes()
    (backup / "label-studio/label_studio.sqlite3").write_bytes(b"")
    assert "is damaged" in cli("restore", backup, "--home", tmp_path / "third", code=1).err
    assert not (tmp_path / "third").exists()
