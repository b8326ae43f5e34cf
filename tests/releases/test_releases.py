"""What each release stored opens whole today. Every archive here was written by the release that it is named after.

An archive holds a home folder whose backend died in mid-run, a backup of it, and a model of each kind. Beside them is
what that release made of them: status.json, gold.json and annotations.json.
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from arcloop.api import load, to_brat
from arcloop_projects.store import tables
from arcloop_projects.store.database import Database
from events import predict_body
from samples import files_of, garden, marked, write_brat
from servers import Stack

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
KEPT_TABLES = ("projects", "tasks", "annotations", "splits", "runs", "versions", "audits")
KEPT_SINCE_FORMAT = {
    2: ("erased", "people", "past_configs", "shown", "dismissals"),
    3: ("lost", "llm_answers", "llm_servers"),
}


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.removesuffix(".tar.xz"))
def release(request, tmp_path):
    """The unpacked archive. Its home folder is the test's own."""
    with tarfile.open(request.param) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python has it from 3.11.4
        archive.extractall(tmp_path)
    return tmp_path


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_bytes())


def assert_holds(found, expected, place="top"):
    """Later releases may add keys, but change no value."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{place}.{key}"
            assert_holds(found[key], value, f"{place}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, value in enumerate(expected):
            assert_holds(found[index], value, f"{place}.{index}")
    else:
        assert found == expected, place


def stored_rows(path, names):
    """Read without Arcloop, so before any migration."""
    with closing(sqlite3.connect(path)) as store:
        [own] = store.execute("SELECT version_num FROM alembic_version").fetchone()
        names = (*names, *(name for since, added in KEPT_SINCE_FORMAT.items() if since <= int(own) for name in added))
        store.row_factory = sqlite3.Row
        return {name: [dict(row) for row in store.execute(f"SELECT * FROM {name}")] for name in names}


def assert_rows_kept(database, before):
    for name, rows in before.items():
        table = tables.metadata.tables[name]
        keys = [column.name for column in table.primary_key]
        with database.read() as db:
            now = {tuple(row[key] for key in keys): row for row in db.execute(sa.select(table)).mappings()}
            lost = db.execute(sa.select(tables.lost)).all()
        assert rows and len(now) == len(rows), name
        for row in rows:
            in_json = [column for column, value in row.items() if value and isinstance(table.c[column].type, sa.JSON)]
            expected = row | {column: json.loads(row[column]) for column in in_json}
            key = tuple(row[key] for key in keys)
            if "lost" in before or row.get("state") != "missing":  # format 3 moved the missing rows there
                assert_holds(now[key], expected, name)
            elif name == "tasks":
                assert [each.data for each in lost if (each.project, each.task) == key] == [expected["data"]]
            else:
                [moved] = [each.record for each in lost if (each.project, each.annotation) == key]
                assert_holds(moved, expected, name)


def assert_same_gold(cli, release):
    expected = recorded(release, "gold")
    for project in {name.split("/")[0] for name in expected}:
        cli("export", "--project", project, "--out", release / "gold" / project, "--include-unsettled")
    written = [path for path in release.glob("gold/*/*") if path.suffix in (".txt", ".ann")]
    assert {f"{path.parent.name}/{path.name}": path.read_text() for path in written} == expected


def test_the_store_keeps_every_row_and_gives_the_same_status_and_gold(release, cli, monkeypatch):
    monkeypatch.setenv("ARCLOOP_MIN_CORRECTIONS", "1000")  # as when the archives were written
    before = stored_rows(release / "home/arcloop.db", (*KEPT_TABLES, "jobs"))
    with closing(Database(f"sqlite:///{release}/home/arcloop.db")) as database:
        assert_rows_kept(database, before)
    expected = recorded(release, "status")["projects"]
    for project in expected:
        if not project["serving"]:
            del project["model_version"]  # it names the starter that is installed
    assert_holds(json.loads(cli("status", "--json").out)["projects"], expected)
    assert "Serving: Version" in cli("status").out
    assert_same_gold(cli, release)
    findings = json.loads(cli("findings", "--project", 1, "--json").out)
    assert findings["open"] and all(finding["id"] and finding["text"] for finding in findings["listed"])


def test_the_same_rows_in_postgresql_are_migrated_too(release, cli, postgres_url, monkeypatch):
    before = stored_rows(release / "home/arcloop.db", KEPT_TABLES)
    source, target = sa.create_engine(f"sqlite:///{release}/home/arcloop.db"), sa.create_engine(postgres_url)
    with source.connect() as reading, target.begin() as writing:
        settings, old = Config(attributes={"connection": writing}), sa.MetaData()
        settings.set_main_option("script_location", str(Path(tables.__file__).with_name("migrations")))
        command.upgrade(settings, reading.scalar(sa.text("SELECT version_num FROM alembic_version")))
        old.reflect(reading, only=lambda name, _: name != "alembic_version")
        for table in old.sorted_tables:
            for row in reading.execute(sa.select(table)).mappings():
                writing.execute(sa.insert(table).values({name: v for name, v in row.items() if v is not None}))
    source.dispose()
    target.dispose()
    with closing(Database(postgres_url)) as database:
        assert_rows_kept(database, before)
    monkeypatch.setenv("ARCLOOP_DATABASE_URL", postgres_url)
    assert_same_gold(cli, release)


def test_the_backup_restores_into_either_database(release, cli, database_url, monkeypatch):
    (release / "home").rename(release / "lost")
    monkeypatch.setenv("ARCLOOP_DATABASE_URL", database_url)
    before = stored_rows(release / "backup/arcloop.db", KEPT_TABLES)
    files = files_of(release / "backup")
    cli("restore", release / "backup")
    assert files_of(release / "backup") == files  # the release that made it can still read it
    with closing(Database(database_url)) as database:
        assert_rows_kept(database, before)
    assert_same_gold(cli, release)
    folders = [release / "home/models" / version["folder"] for version in before["versions"]]
    assert len(folders) == 2 and all(load(folder).annotate(garden(2)[1].text).mentions for folder in folders)


def test_each_kind_of_model_gives_the_same_annotations(release):
    for name, expected in recorded(release, "annotations").items():
        annotator = load(release / "models" / name)
        assert {text: to_brat(annotator.annotate(text)) for text in expected} == expected, name


def test_a_continued_model_is_of_todays_format_and_has_a_coder_of_its_gold(release, cli):
    gold = write_brat([marked("We cut the [ivy|PLANT|p|77] with [the saw|TOOL].", name="a")], release / "gold")
    cli("train", gold, "--from", release / "models/joint", "--recipe", "light", "--epochs", 1, "--out", release / "new")
    manifest = json.loads((release / "new/model.json").read_bytes())
    assert (manifest["format_version"], manifest["dense_codes"]) == (3, [])
    [coded] = load(release / "new").suggester.predict_attributes([marked("[ivy|PLANT]")])
    assert coded.mentions[0].code == "77"


def test_the_stored_version_serves_and_the_interrupted_run_ends_in_a_new_one(release):
    with closing(sqlite3.connect(release / "home/arcloop.db")) as store, store:  # spare the other jobs' time
        store.execute("DELETE FROM jobs WHERE run IS NULL")
        store.execute("DELETE FROM runs WHERE project != 1")
        [serving] = store.execute("SELECT serving FROM projects WHERE key = 1").fetchone()
    with Stack(release, recipe=release / "recipe.toml", min_corrections=1000) as stack:
        [suggested] = stack.post("/predict", predict_body([garden(2, seed=9)[1].text]))["results"]
        assert suggested["model_version"].startswith(f"arcloop-v{serving}") and "hazel" in json.dumps(suggested)
        assert stack.settled(1, 3)["runs"][0]["state"] == "done"
